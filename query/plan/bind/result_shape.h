#pragma once

#include <string>
#include <vector>

#include "query/plan/bind/binder.h"

namespace pinstripe::query {

// Lays selected expressions out in a tree, where each keeps the scope that it has in the input.
class ResultShape {
 public:
  // `result` starts empty. `bindings` are those of `input`.
  ResultShape(Relation& result, Relation& input, std::vector<Binding> bindings);

  // A field of the input, under the path that it was named by.
  Field& AddPath(const NamedField& named);
  // A field of the input, under a new name.
  Field& AddRenamed(Field& field, const std::string& name);
  Field& AddComputed(const Expr& value, const std::string& name);
  // A value of the record, under the path of a field that it stands for, as a group's key does.
  Field& AddComputedAtPath(const Expr& value, const NamedField& named);
  // A value of the record that is not shown, such as a sort key.
  Field& AddHidden(const Expr& value);

 private:
  Field& Enclosing(Field& field, const Binding* start);
  Field& Around(Field& field, const Binding* start);
  Field& Holder(const Field* scope);

  Relation& result_;
  std::vector<Binding> bindings_;
};

// The path of `named`, as the query would spell it.
std::vector<std::string> PathNames(const NamedField& named);

}  // namespace pinstripe::query
