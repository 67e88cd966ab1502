#include "query/plan/bind/window_binder.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "query/plan/bind/window_functions.h"

namespace pinstripe::query {
namespace {

Nodes KeysOf(const WindowSyntax& window) {
  Nodes keys = window.partition_by;
  for (const OrderItem& item : window.order_by) {
    if (item.value == nullptr) FailAt(window.place, "ORDER BY ALL cannot stand in a window");
    keys.push_back(item.value);
  }
  return keys;
}

}  // namespace

WindowBinder::WindowBinder(const Context& context, const Select& select)
    : context_(context), select_(select) {
  for (const Node* node : ExpressionsAfterWhere(select)) {
    ForEachNode(*node, [&](const Node& part) {
      if (part.over != nullptr)
        calls_.push_back({&part, Complete(*part.over, select.windows.size())});
    });
  }
  if (select.qualify != nullptr && calls_.empty())
    FailAt(select.qualify->place, "QUALIFY needs a window function; use WHERE or HAVING");
}

// `window` may add to one of the first `named` windows of the WINDOW clause.
WindowSyntax WindowBinder::Complete(WindowSyntax window, size_t named) const {
  while (!window.base.empty()) {
    if (named-- == 0) FailAt(window.place, "the WINDOW clause has no window ", window.base);
    if (!absl::EqualsIgnoreCase(select_.windows[named].name, window.base)) continue;
    const WindowSyntax& base = *select_.windows[named].window;
    if (!window.partition_by.empty() && !base.partition_by.empty())
      FailAt(window.place, window.base, " has a PARTITION BY already");
    if (!window.order_by.empty() && !base.order_by.empty())
      FailAt(window.place, window.base, " has an ORDER BY already");
    if (window.partition_by.empty()) window.partition_by = base.partition_by;
    if (window.order_by.empty()) window.order_by = base.order_by;
    if (!window.frame) window.frame = base.frame;
    window.base = base.base;
  }
  return window;
}

void WindowBinder::BindInputs(Binder& binder, Relation& input) {
  view_ = &NewView(context_.plan, input);
  for (Call& call : calls_) {
    const auto add = [&](const Node& node, const Expr& value) {
      RefuseRepeated(value, node.place, "a window function cannot take");
      inputs_.emplace_back(&node, &FieldOfView(*view_, value));
    };
    for (const Node* key : KeysOf(call.window)) {
      const Expr& value = *binder.builder().Key(binder.BindOperand(*key));
      Blaming(key->place, [&] { RequireComparable(value.type); });
      add(*key, value);
      call.keys.push_back(inputs_.back().second);
    }
    Nodes args = call.node->args;
    for (const OrderItem& item : call.node->order_by) args.push_back(item.value);
    args.push_back(call.node->filter);
    for (const Node* arg : args) {
      if (arg == nullptr || arg->form == Node::Form::kStar) continue;
      if (const Expr& value = *binder.Bind(*arg); value.scope != nullptr) add(*arg, value);
    }
  }
}

void WindowBinder::BindAround(Binder& binder, const Node& node) {
  if (node.over != nullptr || !seen_.insert(&node).second) return;
  if (binder.HasWindow(node)) {
    for (const Node* arg : node.args) BindAround(binder, *arg);
  } else if (const Expr& value = *binder.Bind(node); value.scope != nullptr) {
    inputs_.emplace_back(&node, &FieldOfView(*view_, value));
  }
}

void WindowBinder::Apply(Source& source) {
  source.top = NewNode(ProjectStep{}, *view_, std::move(source.top));
  source.names.MoveTo(view_->root());
  for (const auto& [node, field] : inputs_)
    source.names.replacements[node] = {source.Hide(context_, *field, node->place)};
  const auto is_like = [](const Call& a, const Call& b) {
    const auto same_order = [](const OrderItem& x, const OrderItem& y) {
      return x.order.descending == y.order.descending && x.order.nulls_first == y.order.nulls_first;
    };
    return a.keys == b.keys && std::ranges::equal(a.window.order_by, b.window.order_by, same_order);
  };
  for (auto first = calls_.begin(); first != calls_.end();) {
    const auto end = std::stable_partition(first + 1, calls_.end(),
                                           [&](const Call& call) { return is_like(*first, call); });
    AddNode({first, end}, source);
    first = end;
  }
}

void WindowBinder::AddNode(std::span<const Call> calls, Source& source) const {
  RecordBinder binder(context_.plan.statement, context_.plan.expressions, source.names);
  const WindowSyntax& window = calls[0].window;
  WindowStep step;
  WindowPlan& plan = step.plan;
  // BindInputs has given each key a field.
  const auto field_of = [&](const Node* key) {
    return binder.Resolve(*source.names.replacements.at(key).value).field;
  };
  for (const Node* key : window.partition_by) plan.partition_by.push_back(field_of(key));
  for (const auto& [key, order] : window.order_by) plan.order_by.push_back({field_of(key), order});
  Relation& result = NewView(context_.plan, *source.names.relation);
  std::vector<Field*> fields;
  for (const Call& call : calls) {
    const Node& node = *call.node;
    WindowCall bound{.function = WindowCall::Function::kAggregate,
                     .ignores_nulls = node.ignores_nulls,
                     .place = node.place};
    Field& field =
        result.Add(result.root(), "",
                   Blaming(node.place, [&] { return BindWindowFunction(node, binder, bound); }));
    field.whole = true;
    bound.result = fields.emplace_back(&field);
    if (call.window.frame) bound.frame = BindWindowFrame(*call.window.frame, plan, binder);
    step.text += (plan.calls.empty() ? "" : ", ") + context_.TextAt(node.place);
    plan.calls.push_back(std::move(bound));
  }
  source.top = NewNode(std::move(step), result, std::move(source.top));
  source.names.MoveTo(result.root());
  for (size_t i = 0; i < calls.size(); ++i)
    source.names.replacements[calls[i].node] = {
        source.Hide(context_, *fields[i], calls[i].node->place)};
}

}  // namespace pinstripe::query
