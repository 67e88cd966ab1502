// Window functions.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <vector>

#include "query/plan/bind/source.h"

namespace pinstripe::query {

// The calls with OVER of one SELECT. What they are given is bound by the clauses before them, and
// becomes the fields of a view. Then there is a node for each PARTITION BY and ORDER BY.
class WindowBinder {
 public:
  WindowBinder(const Context& context, const Select& select);

  bool empty() const { return calls_.empty(); }

  // `binder` binds expressions of the records or groups of `input`.
  void BindInputs(Binder& binder, Relation& input);
  // After grouping, the later clauses cannot see `input`: this binds what else they need of it.
  void BindAround(Binder& binder, const Node& node);
  // `source` gives the records of `input`. Afterwards its names have a replacement for each call.
  void Apply(Source& source);

 private:
  struct Call {
    const Node* node;
    WindowSyntax window;  // With what it has from the WINDOW clause.
    std::vector<const Field*> keys;
  };

  WindowSyntax Complete(WindowSyntax window, size_t named) const;

  void AddNode(std::span<const Call> calls, Source& source) const;

  const Context& context_;
  const Select& select_;
  std::vector<Call> calls_;
  Relation* view_ = nullptr;
  std::vector<std::pair<const Node*, Field*>> inputs_;
  absl::flat_hash_set<const Node*> seen_;
};

}  // namespace pinstripe::query
