#include "query/plan/bind/lists.h"

#include <absl/strings/ascii.h>

#include "query/expr/inferred_fields.h"

namespace pinstripe::query {
namespace {

// A value that is no list counts as a list of one, unless it is NULL.
const Expr* Length(ExprBuilder& builder, Field& field) {
  if (ListIn(field) == nullptr)
    return builder.Cast(builder.Not(builder.IsNull(ReadPresence(builder, field))),
                        CastTarget::Of(kInteger));
  Field& list = *ListIn(field);
  AggregateCall count = builder.Aggregate("count", {}, {}, {}, {});
  count.scope = &list;
  return builder.Within(std::move(count), list.outer_scope());
}

const Expr* IsEmpty(ExprBuilder& builder, Field& list) {
  const Expr* is_empty = builder.Call("=", {Length(builder, list), builder.Integer(0, kInteger)});
  // An object of JSON that has no keys is still there, whether or not it became a map.
  Field* spelling = IsInferredMap(list) ? Spelling(list) : nullptr;
  if (spelling == nullptr) return is_empty;
  return builder.And(
      {is_empty, builder.Call("is distinct from", {builder.Read(*spelling), builder.Text("{}")})});
}

// A key of JSON that holds one value here may hold lists elsewhere, and is then a list of one.
void RequireLoneValue(const Field& field, const std::string& function) {
  if (IsInferredValue(field) && field.scope->is_root()) return;
  if (field.scope->is_root())
    Fail(function, " takes a list, but ", field.path(), " is not repeated");
  Fail(function, " takes a list, but ", field.path(), " is one value in each ", field.scope->path(),
       "; write SOME(", field.path(), " = ...) or COUNT(", field.path(), ") WITHIN RECORD");
}

const Expr* Contains(RecordBinder& binder, Field& field, const Node& call) {
  ExprBuilder& builder = binder.builder();
  Field* list = ListIn(field);
  const Expr* value = binder.BindOperand(*call.args[1]);
  if (list != nullptr && value->scope != nullptr && !value->scope->Encloses(list->outer_scope()))
    Fail("the value to look for repeats in ", value->scope->path(), "; UNNEST that");
  const Expr* equal = builder.Call(
      "=", {binder.AsOperand(ReadValue(builder, list != nullptr ? *list : field)), value});
  const Field& holder = list != nullptr ? list->outer_scope() : *field.scope;
  const Expr* found = builder.Some(equal, holder);
  // As in DuckDB, a NULL to look for makes the answer unknown, and for = ANY so does a NULL item.
  const bool minds_items = call.text == "= any" && list != nullptr && IsVariant(*list);
  if (!minds_items && value->op == Expr::Op::kConstant && !value->constant.is_null(0)) return found;
  const Expr* is_unknown =
      minds_items ? builder.Some(builder.IsNull(equal), holder)
                  : builder.And({builder.IsNull(value), builder.Condition(Length(builder, field))});
  return builder.Case({builder.And({is_unknown, builder.Not(found)}), builder.Null(kBool), found});
}

// LEN of an AnyValue or a google.protobuf.Value counts the items if it holds a list, and else the
// characters. Null if `field` is neither.
const Expr* LengthOfAnyValue(ExprBuilder& builder, Field& field) {
  if (field.type.kind != Kind::kMessage || !StoresMixedValues(field) || IsVariant(field))
    return nullptr;
  Field* arm = FindChild(field, "array_value");
  if (arm == nullptr) arm = FindChild(field, "list_value");
  Field* items =
      arm != nullptr && !arm->column->kept_as_bytes() ? FindChild(*arm, "values") : nullptr;
  if (items == nullptr) return nullptr;
  return builder.Case({builder.IsNull(ReadPresence(builder, *arm)),
                       builder.Call("len", {ReadValue(builder, field)}), Length(builder, *items)});
}

[[noreturn]] void FailAmbiguous(const std::string& function, const std::string& list) {
  const std::string of_list = function == "CONTAINS"
                                  ? Concat("write LIST_CONTAINS(", list, ", ...)")
                              : function == "REVERSE" ? "there is no such function"
                                                      : Concat("write LEN(", list, ")");
  Fail(function, " of the repeated field ", list,
       " could mean the list or each item; for the list, ", of_list,
       "; for the items, put it in SOME(...) or EVERY(...), or use FROM ..., UNNEST(", list, ")");
}

}  // namespace

const Expr* BindListCall(RecordBinder& binder, const Node& call, bool is_in_quantifier) {
  if (call.form != Node::Form::kCall || call.over != nullptr) return nullptr;
  const bool counts = IsAmong(call.text, kListLengthNames);
  const bool searches = IsAmong(call.text, kListContainsNames);
  const bool takes_either =
      IsAmong(call.text, "is null,len,length,char_length,character_length,contains,reverse");
  if (!counts && !searches && (!takes_either || is_in_quantifier || call.args.empty()))
    return nullptr;
  const std::string function = absl::AsciiStrToUpper(call.text);
  Field* field = call.args.empty() ? nullptr : binder.FieldBehindAliases(*call.args[0]);
  Field* list = field != nullptr ? ListIn(*field) : nullptr;
  if (takes_either && list == nullptr) {
    const bool measures = field != nullptr && call.text == "len" && call.args.size() == 1;
    return measures ? LengthOfAnyValue(binder.builder(), *field) : nullptr;
  }
  if (takes_either && !IsAmong(call.text, "is null,len")) FailAmbiguous(function, field->path());

  if (call.distinct || call.filter != nullptr || call.within != nullptr || !call.order_by.empty())
    Fail(function, " is not an aggregate, so it takes no DISTINCT, ORDER BY, FILTER or WITHIN");
  if (field == nullptr || call.args.size() != (searches ? 2 : 1))
    Fail(function, " takes the path of a repeated field", searches ? ", and a value" : "");
  if (list == nullptr) RequireLoneValue(*field, function);
  ExprBuilder& builder = binder.builder();
  builder.set_place(call.place);
  if (searches) return Contains(binder, *field, call);
  if (call.text == "is null") return IsEmpty(builder, *list);
  return Length(builder, *field);
}

}  // namespace pinstripe::query
