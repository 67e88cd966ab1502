#include "query/plan/explain.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "query/runtime/failure.h"

namespace pinstripe::query {
namespace {

void AddLines(Operator& step, bool analyzed, const std::string& indent,
              std::vector<std::string>& lines) {
  if (step.Describe().empty()) {
    if (step.input() != nullptr) AddLines(*step.input(), analyzed, indent, lines);
    return;
  }
  std::string text = absl::StrReplaceAll(step.Describe(), {{"\n", " "}, {"\r", " "}, {"\t", " "}});
  absl::RemoveExtraAsciiWhitespace(&text);
  std::string figures = absl::StrFormat("estimated rows: %.0f", step.EstimateRows());
  if (analyzed) {
    absl::StrAppendFormat(&figures, ", rows: %d, time: %.2f ms", step.profile().rows.load(),
                          static_cast<double>(step.profile().nanoseconds) / 1e6);
  }
  lines.push_back(Concat(indent, text, "  (", figures, ")"));
  for (const std::string& detail : step.Details(analyzed))
    lines.push_back(Concat(indent, "  ", detail));
  for (const auto& input : step.inputs()) AddLines(*input, analyzed, indent + "  ", lines);
}

}  // namespace

std::vector<std::string> Explain(Operator& top, bool analyzed) {
  std::vector<std::string> lines;
  AddLines(top, analyzed, "", lines);
  return lines;
}

}  // namespace pinstripe::query
