// Every set operation concatenates its operands. All but UNION ALL then group the rows, count how
// many came from each side, and give each group as often as is due.
#include "query/plan/bind/set_binder.h"

#include <absl/container/flat_hash_set.h>
#include <google/protobuf/descriptor.h>

#include <google/protobuf/descriptor.pb.h>

#include <algorithm>

#include "query/expr/inferred_fields.h"
#include "query/expr/mixed_calls.h"
#include "query/plan/bind/result_shape.h"
#include "query/plan/union_fields.h"

namespace pinstripe::query {
namespace {

bool AreSameMessages(const Type& a, const Type& b) {
  const auto name = [](const Type& type) {
    return type.message_type != nullptr ? type.message_type->full_name() : "";
  };
  return a.kind == b.kind && name(a) == name(b);
}

class SetBinder {
 public:
  SetBinder(const Context& context, const Select& select)
      : context_(context), builder_(context.plan.expressions), select_(select) {
    for (const Select* operand : select.operands)
      operands_.push_back(BindSelect(context, *operand));
    builder_.set_place(select.place);
  }

  BoundQuery Run() {
    if (operands_.size() == 1) return std::move(operands_[0]);
    Relation& all = context_.plan.relations.emplace_back();
    LayOut(all);
    inputs_.resize(operands_.size());
    for (size_t i = 0; i < operands_.size(); ++i) {
      if (const size_t count = operands_[i].columns.size(); count != columns_.size())
        FailAt(select_.operands[i]->place, "this has ", count, " columns, but the first has ",
               columns_.size());
      inputs_[i].fields[&all.root()] = &operands_[i].top->relation->root();
    }
    for (size_t column = 0; column < columns_.size(); ++column) {
      Match(column);
      for (size_t i = 0; i < inputs_.size(); ++i)
        inputs_[i].fields.emplace(columns_[column].field, operands_[i].columns[column].field);
    }
    Field* is_first = nullptr;
    if (select_.set_operator != SetOperator::kUnion) {
      is_first = &all.Add(all.root(), "", kInteger);
      for (size_t i = 0; i < inputs_.size(); ++i)
        inputs_[i].values[is_first] = builder_.Integer(i == 0, kInteger);
    }
    top_ = NewNode(UnionStep{std::move(inputs_), select_.place}, all);
    for (BoundQuery& operand : operands_) top_->inputs.push_back(std::move(operand.top));
    if (is_first != nullptr || !select_.keeps_duplicates) Group(is_first);
    return {std::move(top_), std::move(columns_)};
  }

 private:
  // The result has the shape of the first operand's.
  void LayOut(Relation& all) {
    ResultShape shape(all, *operands_[0].top->relation, {});
    absl::flat_hash_set<const Field*> taken;
    for (const auto& [name, source] : operands_[0].columns) {
      Field* field = &shape.AddPath({source});
      // What the first selects twice may be two things in the others.
      if (!taken.insert(field).second) {
        field = field->parent->members.emplace_back(
            &all.AddMirror(*field->parent, field->name, *source));
        Open(*field);
      }
      columns_.push_back({name, field});
    }
  }

  void Match(size_t column) {
    Field& field = *columns_[column].field;
    std::vector<Field*> sources;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      sources.push_back(operands_[i].columns[column].field);
      if (!MatchScopes(field.scope, sources[i]->scope, inputs_[i]))
        Fail("column ", column + 1, " does not repeat in the same way in all queries; use UNNEST");
    }
    const bool only_appends =
        select_.set_operator == SetOperator::kUnion && select_.keeps_duplicates;
    const bool are_alike = std::ranges::all_of(
        sources, [&](const Field* source) { return AreStoredAlike(*source, *sources[0]); });
    const auto is_message = [](const Field* source) {
      return source->type.kind == Kind::kMessage && !StoresMixedValues(*source);
    };
    if (std::ranges::none_of(sources, is_message) &&
        !(only_appends && are_alike && StoresMixedValues(field)))
      return MatchValues(field, sources, are_alike);
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (!AreSameMessages(field.type, sources[i]->type))
        Fail("column ", column + 1, " is ", field.type.name(), " in one query and ",
             sources[i]->type.name(), " in another");
      inputs_[i].fields[&field] = sources[i];
    }
  }

  void MatchValues(Field& field, const std::vector<Field*>& sources, bool are_alike) {
    Exprs values;
    for (Field* source : sources) {
      values.push_back(ReadValue(builder_, *source));
      if (values.back()->scope != source->scope || values.back()->type.kind == Kind::kMessage)
        Fail(source->path(), " holds lists or objects, and is not stored alike in all queries");
    }
    const Type type = TypeOfAll(values);
    for (size_t i = 0; i < inputs_.size(); ++i)
      inputs_[i].values[&field] = builder_.Cast(values[i], CastTarget::Of(type));
    if (!are_alike || type != field.type) {
      field.column = nullptr;
      field.open = false;
      if (StoresMixedValues(*sources[0])) field.source = nullptr;
    }
    field.type = type;
  }

  static Type TypeOfAll(const Exprs& values) {
    const auto has = [&](Kind kind) {
      return std::ranges::count(values, kind, [](const Expr* value) { return value->type.kind; }) >
             0;
    };
    uint8_t kinds = 0;
    for (const Expr* value : values) kinds |= MixedKindsOf(value->type);
    // Values of JSON keep their types, as they would in one table.
    const bool are_json = std::ranges::all_of(
        values, [](const Expr* value) { return MayBeMixed(value) || value->type == Type(); });
    const bool is_mixed = has(Kind::kMixed) || (are_json && std::popcount(kinds) > 1);
    // As in DuckDB, text takes in any other type.
    if (!is_mixed && has(Kind::kString) && !has(Kind::kBytes)) return kString;
    Type type = is_mixed ? Type::Mixed(kinds) : Type();
    for (const Expr* value : values) type = CommonType(type, value->type);
    return type;
  }

  static bool MatchScopes(const Field* scope, Field* source, ConcatenatedInput& input) {
    for (; !scope->is_root() && !source->is_root();
         scope = scope->parent->scope, source = source->parent->scope) {
      if (input.fields.emplace(scope, source).first->second != source) return false;
    }
    return scope->is_root() && source->is_root();
  }

  // `is_first` is null for UNION.
  void Group(Field* is_first) {
    Relation& groups = context_.plan.relations.emplace_back();
    AggregatePlan plan{.key_scope = &top_->relation->root()};
    for (const ResultColumn& column : columns_) {
      RequireComparable(column.field->type);
      plan.keys.push_back(builder_.Key(builder_.Read(*column.field)));
      RefuseRepeated(*plan.keys.back(), select_.place, "only UNION ALL can take");
      groups.AddMember(groups.root(), "", plan.keys.back()->type);
    }
    const auto aggregate = [&](std::string_view name, Exprs args) {
      const AggregateCall& call =
          plan.aggregates.emplace_back(builder_.Aggregate(name, std::move(args), {}, {}, {}));
      return builder_.Read(groups.AddMember(groups.root(), "", call.function.type));
    };
    const Expr* times = nullptr;
    if (is_first != nullptr) {
      const Expr* in_first = aggregate("sum", {builder_.Read(*is_first)});
      times = Times(in_first, builder_.Call("-", {aggregate("count", {}), in_first}));
    }
    top_ = NewNode(AggregateStep{std::move(plan), "equal rows"}, groups, std::move(top_));
    AggregateStep& equal_rows = *top_->As<AggregateStep>();
    if (times != nullptr) {
      top_ = NewFilter(context_.plan, std::move(top_),
                       {{builder_.Call(">", {times, builder_.Integer(0, kInteger)}), select_.place,
                         select_.set_operator == SetOperator::kExcept ? "EXCEPT" : "INTERSECT"}});
    }

    Relation& result = context_.plan.relations.emplace_back();
    ResultShape shape(result, groups, {});
    for (size_t i = 0; i < columns_.size(); ++i) {
      Field& key = *columns_[i].field;
      columns_[i].field =
          &shape.AddComputedAtPath(*builder_.Read(*groups.root().members[i]), {&key});
      if (!operands_[0].columns[i].field->selected_by_name)
        equal_rows.sources_of_keys[columns_[i].field] = &key;
    }
    top_ = NewNode(ProjectStep{}, result, std::move(top_));
    if (times != nullptr && select_.keeps_duplicates)
      top_ = NewNode(RepeatStep{&FieldOfView(result, *times)}, std::move(top_));
  }

  // How often a row is in the result, if that is positive.
  const Expr* Times(const Expr* in_first, const Expr* in_second) {
    if (select_.set_operator == SetOperator::kIntersect)
      return builder_.Call("least", {in_first, in_second});
    if (select_.keeps_duplicates) return builder_.Call("-", {in_first, in_second});
    return builder_.Call("-", {builder_.Integer(1, kInteger), in_second});
  }

  const Context& context_;
  ExprBuilder& builder_;
  const Select& select_;
  std::vector<BoundQuery> operands_;
  std::vector<ConcatenatedInput> inputs_;
  std::vector<ResultColumn> columns_;
  PlanPtr top_;
};

}  // namespace

BoundQuery BindSetOperation(const Context& context, const Select& select) {
  return Blaming(select.place, [&] { return SetBinder(context, select).Run(); });
}

}  // namespace pinstripe::query
