#include "query/plan/estimates.h"

#include <algorithm>

#include "format/column_reader.h"
#include "query/exec/core/evaluator.h"
#include "query/plan/build_operators.h"
#include "query/plan/join_conditions.h"
#include "query/plan/properties.h"
#include "query/plan/required_fields.h"

namespace pinstripe::query {
namespace {

// The customary guess, where the statistics give no better.
constexpr double kUnknownSelectivity = 1.0 / 3;

double Selectivity(const Expr& term, Evaluator& evaluator) {
  const Summary summary = evaluator.Summarize(term);
  if (summary.always_true() || !summary.may_be_true()) return summary.may_be_true() ? 1 : 0;
  const std::optional<OrdinalRange>& range = term.function.range;
  if (!range || term.args[0]->type.is_real()) return kUnknownSelectivity;
  const Summary values = evaluator.Summarize(*term.args[0]);
  if (values.low == kMinWide || values.high == kMaxWide) return kUnknownSelectivity;
  const auto width = [](Int128 low, Int128 high) {
    return low > high ? 0 : static_cast<double>(high - low + 1);
  };
  const double inside =
      width(std::max(values.low, range->low), std::min(values.high, range->high)) /
      width(values.low, values.high);
  return range->outside ? 1 - inside : inside;
}

// Visits a sample of the row groups, each of which stands for `weight` of them.
void SampleRowGroups(const Table& table,
                     absl::FunctionRef<void(const RowGroupReader&, double weight)> visit) {
  constexpr size_t kMaxSampled = 64;
  const size_t parts = table.parts().size();
  const size_t sampled = std::min(parts, kMaxSampled);
  for (size_t i = 0; i < sampled; ++i) {
    visit(Unwrap(table.OpenPart(i * parts / sampled, Projection())).reader,
          static_cast<double>(parts) / static_cast<double>(sampled));
  }
}

bool HasStatistics(const Field& field) {
  return field.column != nullptr && field.column->envelope() == nullptr;
}

// The input of a join that `field` comes from, if any. It turns `field` into the one there.
PlanNode* FollowToInput(PlanNode& join, const Field*& field) {
  for (; field != nullptr && field->lookup == nullptr; field = field->source) {
    for (const PlanPtr& input : join.inputs) {
      if (field->relation == input->relation) return input.get();
    }
  }
  return nullptr;
}

// How often `scope` occurs in a record.
double OccurrencesPerRecord(PlanNode& node, const Field* scope) {
  if (!HasStatistics(*scope)) return 1;
  if (const auto* scan = node.As<ScanStep>()) {
    double count = 0;
    SampleRowGroups(scan->source->table(), [&](const RowGroupReader& row_group, double weight) {
      const ColumnReader chunk = Unwrap(ColumnReader::Open(row_group, *scope->column));
      count += weight * static_cast<double>(chunk.RowGroupStatistics().count);
    });
    return count / std::max(EstimateRows(node), 1.0);
  }
  if (node.inputs.empty()) return 1;
  PlanNode* input = node.As<JoinStep>() ? FollowToInput(node, scope) : &node.input();
  return input != nullptr ? OccurrencesPerRecord(*input, scope) : 1;
}

// Row groups are taken to share their values as far as each repeats its own.
double DistinctInTable(const Table& table, const Column& column) {
  double most = 1;
  double total = 0;
  SampleRowGroups(table, [&](const RowGroupReader& row_group, double weight) {
    const ColumnReader chunk = Unwrap(ColumnReader::Open(row_group, column));
    const auto distinct = static_cast<double>(chunk.approximate_distinct_count());
    most = std::max(most, distinct);
    total += weight * distinct * distinct /
             std::max(static_cast<double>(chunk.RowGroupStatistics().count), 1.0);
  });
  return std::max(most, total);
}

double DistinctValues(PlanNode& node, const Field* field) {
  if (const auto* scan = node.As<ScanStep>()) {
    const Table& table = scan->source->table();
    if (field->column == nullptr) return static_cast<double>(table.paths().size());
    return HasStatistics(*field) ? DistinctInTable(table, *field->column) : EstimateRows(node);
  }
  if (node.As<FilterStep>() || node.As<SubqueriesStep>())
    return DistinctValues(node.input(), field);
  PlanNode* input = nullptr;
  if (node.As<JoinStep>()) {
    input = FollowToInput(node, field);
  } else if (node.As<ProjectStep>() || node.As<UnnestStep>() || node.As<WindowStep>()) {
    field = CopiedField(*field);
    if (field != nullptr && field->relation == node.input().relation) input = &node.input();
  }
  return input != nullptr ? DistinctValues(*input, field) : EstimateRows(node);
}

// Tries the terms on the statistics of each page.
double RowsOfFilter(PlanNode& node, const FilterStep& filter) {
  if (!StreamsPages(node.input())) return EstimateRows(node.input()) * kUnknownSelectivity;
  // A file that its folder rules out is not opened.
  Exprs terms = filter.terms;
  std::ranges::stable_partition(terms, [](const Expr* term) { return !ReadsColumns(*term); });
  RequireFieldsOf(node);
  const OperatorTree operators = BuildOperators(node.input());
  const Settings settings;
  PartRunner runner(*operators.top, settings);
  double rows = 0;
  uint64_t pages = 0;
  runner.Run([&](int worker, size_t part) {
    for (Cursor& cursor = runner.Open(worker, part); Batch* batch = cursor.Next();) {
      double kept = batch->Count(node.relation->root());
      for (size_t i = 0; i < terms.size() && kept > 0; ++i)
        kept *= Selectivity(*terms[i], batch->evaluator());
      rows += kept;
      pages += kept > 0;
    }
  });
  if (auto* scan = node.input().As<ScanStep>()) scan->planned_pages = pages;
  return rows;
}

double RowsOfAggregate(PlanNode& input, const AggregatePlan& plan) {
  if (plan.keys.empty()) return 1;
  const bool keys_repeat = plan.key_scope != nullptr && plan.key_scope->repeated;
  const double rows =
      EstimateRows(input) * (keys_repeat ? OccurrencesPerRecord(input, plan.key_scope) : 1);
  double groups = 1;
  for (const Expr* key : plan.keys) {
    // A function has no more values than its argument.
    while (key->op != Expr::Op::kField && !key->args.empty())
      key = key->args[key->args[0]->scope == nullptr ? key->args.size() - 1 : 0];
    groups *= key->op == Expr::Op::kField ? DistinctValues(input, key->field)
              : key->scope == nullptr     ? 1
                                          : rows;
  }
  return std::min(rows, groups);
}

// Each probe record is taken to have one of the keys that the build side had before its filters.
double RowsOfJoin(PlanNode& node, const JoinStep& join) {
  if (join.plan.kind == JoinKind::kMark || join.plan.kind == JoinKind::kSingle)
    return EstimateRows(node.input(0));
  const size_t build = BuildsFirstInput(node) ? 0 : 1;
  const double built = EstimateRows(node.input(build));
  double keys = 1;
  double selectivity = 1;
  for (const Condition& condition : join.conditions) {
    const std::optional<JoinKey> key = AsJoinKey(*condition.test, node);
    if (!key) {
      selectivity = kUnknownSelectivity;
      continue;
    }
    const Field* field = key->values[build]->field;
    PlanNode* input = FollowToInput(node, field);
    keys = std::max(keys, input != nullptr ? DistinctValues(*input, field) : built);
  }
  double partners = built / keys * selectivity;
  if (!join.plan.gives_pairs()) partners = std::min(partners, 1.0);
  const bool keeps[] = {join.plan.keeps_probe(), join.plan.keeps_build()};
  if (keeps[1 - build]) partners = std::max(partners, 1.0);
  return std::max(EstimateRows(node.input(1 - build)) * partners, keeps[build] ? built : 0);
}

}  // namespace

double EstimateRows(PlanNode& node) {
  if (node.estimated_rows) return *node.estimated_rows;
  return node.estimated_rows.emplace(std::visit(
      Overloads{
          [](const ScanStep& scan) {
            return static_cast<double>(scan.source->table().TotalSize().records);
          },
          [&](const ConstantStep& constant) {
            const auto fields = static_cast<double>(node.relation->root().members.size());
            return fields == 0 ? 1 : static_cast<double>(constant.texts.size()) / fields;
          },
          [&](const FilterStep& filter) { return RowsOfFilter(node, filter); },
          [&](const UnnestStep&) {
            return EstimateRows(node.input()) *
                   OccurrencesPerRecord(node.input(), node.relation->unnested());
          },
          [&](const AggregateStep& groups) { return RowsOfAggregate(node.input(), groups.plan); },
          [&](const SortStep& sort) {
            const double rows =
                std::max(EstimateRows(node.input()) - static_cast<double>(sort.plan.offset), 0.0);
            return sort.plan.limit ? std::min(rows, static_cast<double>(*sort.plan.limit)) : rows;
          },
          [&](const JoinStep& join) { return RowsOfJoin(node, join); },
          [&](const UnionStep&) {
            double rows = 0;
            for (const PlanPtr& input : node.inputs) rows += EstimateRows(*input);
            return rows;
          },
          [&](const auto&) { return EstimateRows(node.input()); },
      },
      std::as_const(node.step)));
}

double EstimateDistinct(PlanNode& node, const Expr& value) {
  return value.field != nullptr ? DistinctValues(node, value.field) : EstimateRows(node);
}

uint64_t EstimateBytes(const ScanSource& scan) {
  const Projection projection = scan.ColumnsRead();
  double bytes = 0;
  SampleRowGroups(scan.table(), [&](const RowGroupReader& row_group, double weight) {
    for (const ByteRange& range : Unwrap(projection.Ranges(row_group, ChunkPart::kAll)))
      bytes += weight * static_cast<double>(range.size_bytes);
  });
  return static_cast<uint64_t>(bytes);
}

bool BuildsFirstInput(PlanNode& join) {
  const JoinPlan& plan = std::get<JoinStep>(join.step).plan;
  if (!plan.gives_pairs() || plan.kind == JoinKind::kSingle) return false;
  // A build side whose records are all kept costs a second pass over the other.
  const double bias = plan.kind == JoinKind::kLeft ? 2 : plan.kind == JoinKind::kRight ? 0.5 : 1;
  return bias * EstimateRows(join.input(0)) < EstimateRows(join.input(1));
}

}  // namespace pinstripe::query
