#include "tools/common/query_run.h"

#include <unistd.h>

#include "tools/common/command.h"
#include "tools/common/interrupts.h"

namespace pinstripe::tools {
namespace {

// Wipes the line of progress before the result shares a terminal with it. A terminal is slow, so
// Ctrl-C is looked for between small pieces.
class Screen final : public Output {
 public:
  Screen(Output& output, ProgressLine& line) : output_(output), line_(line) {}

  absl::Status Write(std::string_view lines) override {
    constexpr size_t kPieceBytes = 1 << 14;
    line_.End();
    absl::Status status;
    while (!lines.empty() && status.ok()) {
      const size_t size = std::min(lines.find('\n', kPieceBytes), lines.size() - 1) + 1;
      status = CheckCancelled();
      if (status.ok()) status = output_.Write(lines.substr(0, size));
      lines.remove_prefix(size);
    }
    return status;
  }

 private:
  Output& output_;
  ProgressLine& line_;
};

}  // namespace

QueryRun::QueryRun(const QueryOptions& options, std::string output)
    : options_(options), output_name_(std::move(output)) {
  options_.resources.check_interrupt = [this] {
    line_.Show({"querying"});
    return CheckCancelled();
  };
}

absl::StatusOr<Query> QueryRun::Prepare(std::string_view sql) const {
  absl::StatusOr<Query> query = Query::Prepare(sql, options_);
  if (query.ok()) RefuseToOverwrite(query->files(), output_name_);
  return query;
}

absl::Status QueryRun::WriteFile(std::string_view sql, bool overwrite) {
  absl::StatusOr<Query> query = Prepare(sql);
  if (!query.ok()) return query.status();
  WriteOptions options = {.resources = options_.resources};
  options.overwrite = overwrite;
  return query->WriteFile(output_name_, options);
}

absl::StatusOr<TextSummary> QueryRun::WriteText(std::string_view sql, TextOptions text,
                                                Output& output) {
  absl::StatusOr<Query> query = Prepare(sql);
  if (!query.ok()) return query.status();
  if (absl::Status status = output.AddSources(query->files()); !status.ok()) return status;
  const bool is_on_screen = output_name_ == "-" && isatty(STDOUT_FILENO) != 0;
  if (is_on_screen) text.width = TerminalWidth(STDOUT_FILENO);
  Screen screen(output, line_);
  TextSummary summary;
  absl::Status status = query->WriteText(text, is_on_screen ? screen : output, &summary);
  if (!status.ok()) return status;
  return summary;
}

}  // namespace pinstripe::tools
