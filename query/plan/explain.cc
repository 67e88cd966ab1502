#include "query/plan/explain.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "base/text/url_secrets.h"
#include "query/exec/scan/scan.h"
#include "query/plan/estimates.h"

namespace pinstripe::query {
namespace {

std::string TextOf(const Conditions& conditions) {
  std::vector<absl::string_view> texts;
  for (const Condition& condition : conditions) {
    // One term may have made several, as NOT (a OR b) does.
    if (texts.empty() || texts.back() != Absl(condition.text))
      texts.push_back(Absl(condition.text));
  }
  return absl::StrJoin(texts, " AND ");
}

void AddTableNames(PlanNode& node, std::vector<std::string>& names) {
  if (!node.table_name) {
    for (const PlanPtr& input : node.inputs) AddTableNames(*input, names);
  } else if (!node.table_name->empty()) {
    names.push_back(*node.table_name);
  }
}

std::string DescribeJoin(PlanNode& node, const JoinStep& join) {
  constexpr std::string_view kKinds[] = {"inner",  "left", "right", "full",
                                         "single", "semi", "mark"};
  const JoinPlan& plan = join.plan;
  const char* method = join.merges                ? "Merge"
                       : !plan.build_keys.empty() ? "Hash"
                       : plan.build_band.empty()  ? "Nested loop"
                                                  : "Band";
  Conditions shown = join.conditions;
  if (join.test) shown.push_back(*join.test);
  const bool crosses = plan.kind == JoinKind::kInner && shown.empty();
  std::vector<std::string> built;
  AddTableNames(node.input(1), built);
  return Concat(method, " join, ", crosses ? "cross" : kKinds[static_cast<int>(plan.kind)],
                shown.empty() ? "" : ", on ", TextOf(shown),
                "; build side: ", built.empty() ? "the second input" : absl::StrJoin(built, ", "));
}

std::string DescribeSort(const SortStep& sort) {
  const SortPlan& plan = sort.plan;
  const std::string offset = plan.offset > 0 ? Concat(" offset ", plan.offset) : "";
  if (sort.text.empty()) return Concat("Limit ", plan.limit ? Concat(*plan.limit) : "all", offset);
  return Concat(plan.limit ? Concat("Top ", *plan.limit) : "Sort", offset, " by ", sort.text,
                plan.keys.empty() ? ", already in order" : "");
}

// The lines below the node's own, which need no run.
std::vector<std::string> PlannedDetails(PlanNode& node) {
  if (const auto* join = node.As<JoinStep>(); join != nullptr && !join->merges &&
                                              !join->plan.keeps_probe() &&
                                              !join->plan.probe_keys.empty())
    return {"run-time filter: the keys of the build side skip pages of the probe side"};
  const auto* scan = node.As<ScanStep>();
  if (scan == nullptr) return {};
  std::vector<std::string> paths;
  for (const Field& field : node.relation->fields()) {
    if (field.is_read() && field.lookup == nullptr && field.packed.empty())
      paths.push_back(field.column != nullptr ? field.column->path() : field.name);
  }
  const ScanSource& source = *scan->source;
  return {Concat("files: ", source.table().paths().size(), ", row groups: ",
                 source.table().parts().size(), ", pages: ", source.table().TotalSize().pages,
                 ", pages planned: ", scan->planned_pages),
          Concat("columns: ", paths.empty() ? "none" : absl::StrJoin(paths, ", "),
                 "; estimated bytes: ", FormatBytes(EstimateBytes(source)), " before skipping")};
}

void AddLines(PlanNode& node, const OperatorTree* run, const std::string& indent,
              std::vector<std::string>& lines) {
  std::string text =
      absl::StrReplaceAll(DescribeNode(node), {{"\n", " "}, {"\r", " "}, {"\t", " "}});
  if (text.empty()) return AddLines(node.input(), run, indent, lines);
  absl::RemoveExtraAsciiWhitespace(&text);
  std::string figures = absl::StrFormat("estimated rows: %.0f", EstimateRows(node));
  std::vector<std::string> details = PlannedDetails(node);
  if (run != nullptr) {
    std::vector<Operator*> operators = {&run->Of(node)};
    if (const auto* window = node.As<WindowStep>(); window != nullptr && window->lookup)
      operators.push_back(operators[0]->input(1));
    int64_t nanoseconds = 0;
    for (Operator* each : operators) {
      nanoseconds += each->profile().nanoseconds;
      std::ranges::move(each->RunDetails(), std::back_inserter(details));
    }
    absl::StrAppendFormat(&figures, ", rows: %d, time: %.2f ms",
                          operators[0]->profile().rows.load(),
                          static_cast<double>(nanoseconds) / 1e6);
  }
  lines.push_back(Concat(indent, text, "  (", figures, ")"));
  for (const std::string& detail : details) lines.push_back(Concat(indent, "  ", detail));
  for (const PlanPtr& input : node.inputs) AddLines(*input, run, indent + "  ", lines);
}

}  // namespace

std::string DescribeNode(PlanNode& node) {
  return std::visit(
      Overloads{
          [](ScanStep& scan) { return Concat("Scan '", MaskUrlSecrets(scan.glob), "'"); },
          [](ConstantStep&) { return std::string("Constant"); },
          [](FilterStep& filter) { return "Filter " + TextOf(filter.conditions); },
          [](ProjectStep& project) {
            return project.text.empty() ? "" : "Project " + project.text;
          },
          [&](UnnestStep& unnest) {
            return (unnest.keeps_empty ? "Left unnest " : "Unnest ") +
                   node.relation->unnested()->path();
          },
          [](RepeatStep&) { return std::string("Repeat duplicates"); },
          [](AggregateStep& aggregate) { return "Aggregate " + aggregate.text; },
          [](SortStep& sort) { return DescribeSort(sort); },
          [](WindowStep& window) {
            return Concat("Window ", window.text,
                          window.lookup ? ", which reads its input twice" : "");
          },
          [&](JoinStep& join) { return DescribeJoin(node, join); },
          [](UnionStep&) { return std::string("Union all"); },
          [&](SubqueriesStep&) {
            return Concat(
                "Query and its ",
                node.inputs.size() == 2 ? "subquery, which runs" : "subqueries, which run",
                " first");
          },
      },
      node.step);
}

std::vector<std::string> Explain(PlanNode& top, const OperatorTree* run) {
  std::vector<std::string> lines;
  AddLines(top, run, "", lines);
  return lines;
}

}  // namespace pinstripe::query
