// One statement of `pinstripe query`, with its line of progress.
#pragma once

#include <string>
#include <string_view>

#include "pinstripe/query.h"
#include "tools/common/progress_line.h"

namespace pinstripe::tools {

inline constexpr std::pair<const char*, ResultFormat> kResultFormats[] = {
    {"table", ResultFormat::kTable}, {"csv", ResultFormat::kCsv}, {"json", ResultFormat::kJson}};

class QueryRun {
 public:
  // `output` is the name that the result will go to.
  QueryRun(const QueryOptions& options, std::string output);

  absl::Status WriteFile(std::string_view sql, bool overwrite);
  // A table that goes to a terminal is fitted to it.
  absl::StatusOr<TextSummary> WriteText(std::string_view sql, TextOptions text, Output& output);

 private:
  absl::StatusOr<Query> Prepare(std::string_view sql) const;

  QueryOptions options_;
  std::string output_name_;
  ProgressLine line_;
};

}  // namespace pinstripe::tools
