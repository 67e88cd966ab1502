// Lists the states that the assembler builds for a page, by following their own pointers.
#include <algorithm>

#include "assembler/states.h"
#include "assembler/stripe_reader.h"
#include "base/status.h"
#include "library/inspect/html/sections.h"

namespace pinstripe::html {
namespace {

std::string StepOf(const State& state) {
  if (state.step == Step::kOpen) return "open";
  if (state.step == Step::kClose) return "close";
  if (state.step == Step::kStop) return "stop";
  const std::string packed = state.step == Step::kPackedValues ? "packed " : "";
  switch (state.form) {
    case Form::kVarint:
      return packed + "varint";
    case Form::kShortVarint:
      return packed + "short varint";
    case Form::kFixed32:
      return packed + "fixed32";
    case Form::kFixed64:
      return packed + "fixed64";
    case Form::kDelimited:
      return state.stripe->values.codes != nullptr ? "coded string" : "string";
    case Form::kGroup:
      return "raw bytes";
  }
  __builtin_unreachable();
}

class StateList {
 public:
  explicit StateList(const Stripe& top) : states_(top) { AddFields(states_.start(), *top.column); }

  void ReportTo(Report& report) const {
    report.BeginList("states");
    for (const auto& [state, column] : listed_) {
      report.BeginSection();
      report.Fact("step", ReportCell::Label(StepOf(*state)));
      report.Fact("path", ReportCell::Label(column->path()));
      report.Fact("r", ReportCell::Count(column->repetition_level()));
      if (state->next != nullptr) report.Fact("next", IndexOf(state->next));
      if (state->step == Step::kOpen) report.Fact("inside", IndexOf(state->inside));
      if (state->parents != nullptr)
        report.Fact("occurs",
                    ReportCell::Label(column->repeated() ? "repeatedly" : "at most once"));
      report.EndSection();
    }
    report.EndList();
  }

 private:
  struct Listed {
    const State* state;
    const Column* column;
  };

  // Lists the states from `state` to the one that ends `message`.
  void AddFields(const State* state, const Column& message) {
    for (; !state->ends_fields(); state = state->next) {
      const Column& field = *state->stripe->column;
      listed_.push_back({state, &field});
      if (state->step == Step::kOpen) AddFields(state->inside, field);
    }
    listed_.push_back({state, &message});
  }

  ReportCell IndexOf(const State* state) const {
    return ReportCell::Count(std::ranges::find(listed_, state, &Listed::state) - listed_.begin());
  }

  States states_;
  std::vector<Listed> listed_;
};

struct PagePlace {
  const RowGroupReader* row_group = nullptr;
  size_t page = 0;
  size_t number = 0;  // In the file.
};

// Only columns that occur in a page have states, so this is the first with the most of them.
absl::StatusOr<PagePlace> FullestPage(const Inspected& inspected, const ShownLeaves& leaves) {
  PagePlace fullest;
  size_t most = 0;
  size_t pages_before = 0;
  for (const RowGroupReader& row_group : inspected.row_groups) {
    std::vector<size_t> occurring(row_group.pages().size());
    for (const Column* leaf : leaves.columns) {
      PIN_ASSIGN_OR_RETURN(const ColumnReader reader, ColumnReader::Open(row_group, *leaf));
      for (size_t page = 0; page < occurring.size(); ++page)
        occurring[page] += reader.count(page) > 0;
    }
    for (size_t page = 0; page < occurring.size(); ++page) {
      if (occurring[page] > most || fullest.row_group == nullptr)
        fullest = {&row_group, page, pages_before + page};
      most = std::max(most, occurring[page]);
    }
    if (fullest.row_group != nullptr && most == leaves.columns.size()) break;
    pages_before += occurring.size();
  }
  return fullest;
}

}  // namespace

absl::Status ReportMachine(const Inspected& inspected, const ShownLeaves& leaves, Report& report) {
  PIN_ASSIGN_OR_RETURN(const PagePlace place, FullestPage(inspected, leaves));
  StripeReader stripes;
  PIN_RETURN_IF_ERROR(stripes.Open(*place.row_group, leaves.projection, place.row_group->root()));
  PIN_ASSIGN_OR_RETURN(const Stripe top, stripes.Read(place.page));
  report.Fact("machine_page", ReportCell::Count(place.number));
  StateList(top).ReportTo(report);
  return absl::OkStatus();
}

}  // namespace pinstripe::html
