#include "query/exec/join/join.h"

#include <algorithm>

namespace pinstripe::query {

Join::Join(std::string method, std::unique_ptr<Operator> probe, std::unique_ptr<Operator> build,
           Relation& joined, JoinPlan plan)
    : Operator(joined, std::move(probe)), method_(std::move(method)), plan_(std::move(plan)) {
  AddInput(std::move(build));
}

std::string Join::Describe() const {
  constexpr std::string_view kKinds[] = {"inner",  "left", "right", "full",
                                         "single", "semi", "mark"};
  const bool crosses = plan_.kind == JoinKind::kInner && plan_.text.empty();
  return Concat(method_, " join, ", crosses ? "cross" : kKinds[static_cast<int>(plan_.kind)],
                plan_.text.empty() ? "" : ", on ", plan_.text, "; build side: ", plan_.build_text);
}

// Each probe record is taken to have one of the keys that the build side had before its filters.
double Join::EstimateRows() {
  if (estimate_) return *estimate_;
  const double probed = probe().EstimateRows();
  const double built = build().EstimateRows();
  double keys = 1;
  for (const Field* key : plan_.build_keys) keys = std::max(keys, build().EstimateDistinct(*key));
  constexpr double kSelectivityOfConditions = 1.0 / 3;
  double partners = built / keys * (plan_.conditions.empty() ? 1 : kSelectivityOfConditions);
  if (!plan_.gives_pairs() || plan_.kind == JoinKind::kSingle) partners = std::min(partners, 1.0);
  if (plan_.keeps_probe()) partners = std::max(partners, 1.0);
  return estimate_.emplace(std::max(probed * partners, plan_.keeps_build() ? built : 0));
}

// Follows `field` down to the input that it comes from, if any.
Operator* Join::InputOf(const Field*& field) const {
  for (; field != nullptr && field->lookup == nullptr; field = field->source) {
    for (const auto& side : inputs()) {
      if (field->relation == &side->relation()) return side.get();
    }
  }
  return nullptr;
}

double Join::EstimateDistinct(const Field& field) {
  const Field* source = &field;
  Operator* side = InputOf(source);
  return side != nullptr ? side->EstimateDistinct(*source) : EstimateRows();
}

double Join::EstimatePerRecord(const Field& scope) {
  const Field* source = &scope;
  Operator* side = InputOf(source);
  return side != nullptr ? side->EstimatePerRecord(*source) : 1;
}

}  // namespace pinstripe::query
