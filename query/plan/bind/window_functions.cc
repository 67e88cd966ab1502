#include "query/plan/bind/window_functions.h"

#include <absl/strings/ascii.h>

namespace pinstripe::query {
namespace {

using Which = WindowCall::Function;

struct WindowFunction {
  std::string_view names;
  Which function;
  size_t min_arguments;
  size_t max_arguments;
};

constexpr WindowFunction kFunctions[] = {
    {"row_number", Which::kRowNumber, 0, 0},
    {"rank", Which::kRank, 0, 0},
    {"dense_rank,rank_dense", Which::kDenseRank, 0, 0},
    {"percent_rank", Which::kPercentRank, 0, 0},
    {"cume_dist", Which::kCumeDist, 0, 0},
    {"ntile", Which::kNtile, 1, 1},
    {"lag", Which::kLag, 1, 3},
    {"lead", Which::kLead, 1, 3},
    {"first_value", Which::kFirstValue, 1, 1},
    {"last_value", Which::kLastValue, 1, 1},
    {"nth_value", Which::kNthValue, 2, 2},
};

const WindowFunction* Find(std::string_view name) {
  for (const WindowFunction& entry : kFunctions) {
    if (IsAmong(name, entry.names)) return &entry;
  }
  return nullptr;
}

const Expr* BindDistance(const Node& offset, WindowFrame::Unit unit, const WindowPlan& plan,
                         RecordBinder& binder) {
  const Expr* distance = binder.Bind(offset);
  Type wanted = kInteger;
  if (unit == WindowFrame::Unit::kRange) {
    const Type key = plan.order_by.size() == 1 ? plan.order_by[0].field->type : Type();
    if (!key.is_number() && !key.is_time())
      FailAt(offset.place, "RANGE with a distance needs one ORDER BY key, a number or a time");
    wanted = key.is_real() ? kDouble : key.is_time() ? kDuration : kInteger;
  }
  if (wanted == kDouble && distance->type.is_number())
    distance = binder.builder().Cast(distance, CastTarget::Of(kDouble));
  if (distance->op != Expr::Op::kConstant || distance->type.kind != wanted.kind ||
      distance->constant.is_null(0) || distance->constant.ordinal(0) < 0)
    FailAt(offset.place, "the distance must be a constant ", wanted.name(),
           " that is not negative");
  return distance;
}

}  // namespace

bool IsWindowFunction(std::string_view name) { return Find(name) != nullptr; }

std::string WindowFunctionNames() {
  std::string names;
  for (const WindowFunction& entry : kFunctions) (names += entry.names) += ',';
  names.pop_back();
  return names;
}

Type BindWindowFunction(const Node& node, RecordBinder& binder, WindowCall& call) {
  const std::string name = absl::AsciiStrToUpper(node.text);
  const auto* found = Find(node.text);
  const bool takes_value = found != nullptr && found->function >= Which::kLag;
  if (node.ignores_nulls && !takes_value) Fail(name, " takes no IGNORE NULLS");
  if (node.within != nullptr) Fail("a call takes WITHIN or OVER, not both");
  if (found == nullptr) {
    if (!IsAmong(node.text, AggregateNames()))
      Fail(name, " is neither a window function nor an aggregate, so it takes no OVER");
    call.aggregate = binder.BindAggregateCall(node);
    return call.aggregate.function.type;
  }
  if (node.distinct || node.filter != nullptr || !node.order_by.empty())
    Fail(name, " takes no DISTINCT, ORDER BY or FILTER");
  if (node.args.size() < found->min_arguments || node.args.size() > found->max_arguments) {
    Fail(name, " takes ", found->min_arguments,
         found->max_arguments > found->min_arguments ? Concat(" to ", found->max_arguments) : "",
         found->max_arguments == 1 ? " argument" : " arguments");
  }
  call.function = found->function;
  ExprBuilder& builder = binder.builder();
  for (const Node* arg : node.args) call.args.push_back(binder.Bind(*arg));
  builder.set_place(node.place);
  if (const size_t count = takes_value ? 1 : 0; count < call.args.size())
    call.args[count] = builder.Cast(call.args[count], CastTarget::Of(kInteger));
  if (call.args.size() == 3) {
    if (const Type& type = call.args[0]->type; type.kind == Kind::kMixed)
      call.args[0] =
          builder.Cast(call.args[0], CastTarget::Of(CommonType(type, call.args[2]->type)));
    call.args[2] = builder.Cast(call.args[2], CastTarget::Of(call.args[0]->type));
  }
  if (takes_value) return call.args[0]->type;
  return call.function == Which::kPercentRank || call.function == Which::kCumeDist ? kDouble
                                                                                   : kInteger;
}

WindowFrame BindWindowFrame(const WindowSyntax::FrameRows& frame, const WindowPlan& plan,
                            RecordBinder& binder) {
  using Unit = WindowFrame::Unit;
  using Kind = WindowFrame::Bound::Kind;
  // In the order of their counterparts in the syntax.
  constexpr Unit kUnits[] = {Unit::kRows, Unit::kRange, Unit::kGroups};
  constexpr Kind kKinds[] = {Kind::kUnbounded, Kind::kPreceding, Kind::kCurrentRow,
                             Kind::kFollowing, Kind::kUnbounded};
  const Unit unit = kUnits[static_cast<int>(frame.unit)];
  const auto bind = [&](const WindowSyntax::Bound& bound) {
    return WindowFrame::Bound{
        kKinds[static_cast<int>(bound.kind)],
        bound.offset != nullptr ? BindDistance(*bound.offset, unit, plan, binder) : nullptr};
  };
  return {unit, bind(frame.start), bind(frame.end)};
}

}  // namespace pinstripe::query
