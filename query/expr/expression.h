// Bound expressions: typed, and each in a scope.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "query/aggregates/accumulator.h"
#include "query/expr/relation.h"
#include "query/functions/cast.h"
#include "query/functions/function.h"

namespace pinstripe::query {

using Exprs = std::vector<const Expr*>;

struct AggregateCall {
  std::string key;  // Equal for equal calls.
  AggregateFunction function;
  Exprs args;
  // It sees each occurrence of this scope once. Null if all its arguments are constant.
  const Field* scope = nullptr;
  Exprs filter;  // Terms, as of WHERE.
  Place place;
};

// A value of mixed types as one plain expression for each kind, so that work on it can use the
// kernels, dictionaries and statistics of plain columns. Its value is the first that is not NULL.
struct MixedParts {
  const Expr*& operator[](MixedKind kind) { return of_kind[static_cast<int>(kind)]; }
  const Expr* operator[](MixedKind kind) const { return of_kind[static_cast<int>(kind)]; }

  // Null for a kind that does not occur.
  std::array<const Expr*, std::size(kMixedKinds)> of_kind{};
  // Set if it is stored as doubles, which hold every value exactly.
  const Expr* as_double = nullptr;
  // Set if its text is stored, in which a time is as it was written.
  const Expr* as_written = nullptr;
};

// A comparison of two values that are not constant, as it was written. It may be computed in a form
// that hides them, since mixed values and ids take several steps.
struct Comparison {
  enum class Test { kEqual, kNotDistinct, kDistinct, kAscending };  // The last is < or <=.

  Test test;
  const Expr* left;
  const Expr* right;
};

// Has a value for each occurrence of `scope`. So have its `args`, unless its Op says otherwise.
struct Expr {
  enum class Op {
    kConstant,
    kField,
    kCall,
    kAnd,
    kOr,
    kIsNull,
    kNot,
    kCase,  // Conditions and values in turn, then the value of ELSE.
    kCoalesce,
    kLift,    // Repeats args[0], which is of an outer scope.
    kSome,    // Whether args[0], which is of an inner scope, is true anywhere inside.
    kWithin,  // `aggregate`, of an inner scope.
  };

  Op op = Op::kConstant;
  Type type;
  const Field* scope = nullptr;  // Null if it is the same everywhere.
  Exprs args;
  const Field* field = nullptr;
  Function function;
  std::string function_name;  // Tells it from others of the same arguments.
  AggregateCall aggregate;
  ValueStore constant;
  // Set if it is one, so that joins can find their keys.
  std::optional<Comparison> comparison;

  uint32_t id = 0;
  Place place;
  bool fallible = false;
  // Set if each value depends on nothing but this field's value in the same occurrence.
  const Field* only_input = nullptr;
  // Of the tree, in which a shared part counts each time.
  size_t depth = 1;
  size_t size = 1;
};

// Whether it has a value for each occurrence of a repeated field.
inline bool Repeats(const Expr* value) {
  return value->scope != nullptr && !value->scope->is_root();
}
// Fails if it does. `what` is as in "cannot join on".
void RefuseRepeated(const Expr& value, Place place, std::string_view what);

// Visits `expr` and all that it is computed from in its relation, with the keys of lookups.
void ForEachPart(const Expr& expr, absl::FunctionRef<void(const Expr&)> visit);
// Visits the fields and repeated scopes that `expr` depends on. A lookup depends on its map.
void ForEachInput(const Expr& expr, absl::FunctionRef<void(const Field&)> visit);

// The text of `value`, if that is a constant string.
std::optional<std::string_view> StringConstant(const Expr* value);

// The field of the input whose values `field` has, or null.
const Field* CopiedField(const Field& field);
// Whether two fields of one relation are known to be copies of each other.
bool HaveSameValues(const Field& a, const Field& b);

// Makes and owns expressions. It checks types and scopes, and gives equal expressions the same
// address. It also folds constants, since the type of a call may depend on a constant argument.
class ExprBuilder {
 public:
  // The place that new expressions are said to come from.
  void set_place(Place place) { place_ = place; }

  const Expr* Null(const Type& type = {});
  // NULL at each occurrence of the scope of `value`.
  const Expr* NullLike(const Expr* value, const Type& type);
  const Expr* Integer(Int128 value, const Type& type);
  const Expr* Real(double value);
  const Expr* Text(std::string_view value, const Type& type = kString);
  // Zero, or the empty text.
  const Expr* Default(const Type& type);
  const Expr* Read(const Field& field);
  // The field for `map[key]`, which is added under `name` if need be. `map` is a repeated message
  // with the fields key and value.
  Field& LookUp(Field& map, const Expr& key, const std::string& name);

  const Expr* Call(std::string_view name, Exprs args);
  // The same, by the declared types of `args` alone: without the rules for mixed values and ids.
  const Expr* PlainCall(std::string_view name, Exprs args);
  // `key` tells the function apart from others of the same arguments.
  const Expr* Apply(std::string_view key, Function function, Exprs args);
  // A call that is neither folded nor the same as any other.
  const Expr* Opaque(Function function, Exprs args = {});
  const Expr* Cast(const Expr* value, const CastTarget& to, bool or_null = false);
  const Expr* And(const Exprs& conditions);
  const Expr* Or(const Exprs& conditions);
  // The same conditions as the terms of a filter, each in its own scope and with ranges merged.
  Exprs Terms(const Exprs& conditions);
  const Expr* Not(const Expr* condition);
  const Expr* IsNull(const Expr* value);
  const Expr* IsTrue(const Expr* condition);
  const Expr* Case(Exprs args);
  const Expr* Coalesce(Exprs values);
  // The value that `parts` make up, which is `whole` if there is a quicker way to compute that.
  const Expr* Mixed(const MixedParts& parts, const Expr* whole = nullptr);
  // Those of any value that is or can be among mixed ones.
  MixedParts PartsOf(const Expr* value);
  // `value` for each occurrence of `scope`, which is its own or lies within it.
  const Expr* Lift(const Expr* value, const Field* scope);
  const Expr* Some(const Expr* condition, const Field& scope);
  const Expr* Within(AggregateCall call, const Field& scope);

  // `order_by` has a key for each one in `modifiers`.
  AggregateCall Aggregate(std::string_view name, Exprs args, const AggregateModifiers& modifiers,
                          const Exprs& order_by, Exprs filter);

  // The form of `value` to group or sort by, in which equal values are held alike.
  const Expr* Key(const Expr* value);
  // Converts two values so that equal ones are held alike. Fails if they cannot be compared.
  Exprs Comparable(Exprs values);
  // Fails unless `value` can serve as a condition.
  const Expr* Condition(const Expr* value);

 private:
  class BoundArguments;
  friend class ExprMover;

  const Expr* Compare(std::string_view name, Exprs args);
  // Notes that `result` is this comparison, and returns it.
  const Expr* Noted(const Expr* result, Comparison comparison);
  const Expr* Constant(const Type& type, const Vector& value);

  AggregateCall PlainAggregate(std::string_view name, Exprs args,
                               const AggregateModifiers& modifiers, const Exprs& order_by,
                               Exprs filter);
  const Expr* Range(const Expr* value, OrdinalRange range);
  const Expr* Connect(Expr::Op op, Exprs conditions);
  Exprs Flattened(Expr::Op op, const Exprs& conditions);
  const Field* Align(Exprs& args, const Field* scope = nullptr);
  const Expr* Intern(std::string_view key, Expr expr);

  Place place_;
  std::deque<Expr> exprs_;
  absl::flat_hash_map<std::string, const Expr*> by_key_;
  absl::flat_hash_map<const Expr*, MixedParts> parts_;
  Arena arena_;
};

}  // namespace pinstripe::query
