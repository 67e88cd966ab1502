#include "query/record_filter.h"

#include "query/exec/core/filtered_batch.h"
#include "query/exec/scan/page_batch.h"
#include "query/plan/bind/binder.h"
#include "query/plan/required_fields.h"

namespace pinstripe {

struct RecordFilter::State {
  explicit State(std::shared_ptr<const Table> table) : source(std::move(table), relations) {}

  std::deque<query::Relation> relations;
  query::ScanSource source;
  query::Statement statement;
  query::ExprBuilder expressions;
  query::Settings settings;
  query::Workspace workspace{settings};
  query::OperatorProfile profile;
  query::ScanCounts counts;
  std::optional<query::PageBatch> page;
  std::optional<size_t> open_part;
  std::optional<query::FilteredBatch> filtered;
};

RecordFilter::RecordFilter(std::unique_ptr<State> state) : state_(std::move(state)) {}

RecordFilter::~RecordFilter() = default;

absl::StatusOr<std::unique_ptr<RecordFilter>> RecordFilter::Create(
    std::shared_ptr<const Table> table, std::string_view condition) {
  auto state = std::make_unique<State>(std::move(table));
  state->statement.sql = condition;
  PIN_RETURN_IF_ERROR(query::Catch(condition, [&] {
    const query::Names names{&state->source.relation()};
    query::RecordBinder binder(state->statement, state->expressions, names);
    const query::Exprs terms = binder.BindTerms(ParseCondition(state->statement));
    for (const query::Expr* term : terms) RequireFieldsOf(*term);
    state->filtered.emplace(state->workspace, state->source.relation().root(), terms);
    state->page.emplace(state->source, state->workspace, state->profile, state->counts);
  }));
  return std::unique_ptr<RecordFilter>(new RecordFilter(std::move(state)));
}

absl::Status RecordFilter::Select(size_t part, size_t page, Buffer<uint32_t>& records) {
  return query::Catch(state_->statement.sql, [&] {
    if (std::exchange(state_->open_part, part) != part) state_->page->OpenPart(part);
    state_->page->TurnTo(page);
    state_->filtered->Reset(*state_->page);
    const query::Rows rows = state_->filtered->Survivors(state_->source.relation().root());
    records.Reset(rows.size);
    for (uint32_t i = 0; i < rows.size; ++i) records[i] = rows[i];
  });
}

}  // namespace pinstripe
