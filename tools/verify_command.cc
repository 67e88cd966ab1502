#include <absl/strings/str_cat.h>

#include "pinstripe/output.h"
#include "tools/common/command.h"
#include "tools/common/file_report.h"
#include "tools/common/progress_line.h"

namespace pinstripe::tools {
namespace {

// Returns whether the file is sound. Running out of memory says nothing about that, and is an
// error.
absl::StatusOr<bool> Verify(const std::string& path, VerifyOptions options, std::string& text) {
  ProgressLine line;
  options.on_progress = [&](const Progress& progress) { line.Show(progress); };
  const absl::StatusOr<FileReport> report = VerifyFile(path, options);
  if (absl::IsResourceExhausted(report.status())) return report.status();
  if (!report.ok()) {
    absl::StrAppend(&text, report.status().message(), "\n");
    return false;
  }
  for (const std::string& fault : report->faults) absl::StrAppend(&text, fault, "\n");
  const std::string records = RecordCount(report->intact_records);
  if (report->faults.empty()) {
    absl::StrAppend(&text, path, ": ok, ", records, "\n");
  } else {
    absl::StrAppend(&text, path, ": damaged; pinstripe recover can save ", records, "; ",
                    DescribeLoss(*report), "\n");
  }
  return report->faults.empty();
}

absl::Status VerifyEach(const std::vector<std::string>& patterns, const VerifyOptions& options) {
  const absl::StatusOr<std::vector<std::string>> paths = FileSystem::Local()->FindAll(patterns);
  if (!paths.ok()) return paths.status();
  const absl::StatusOr<std::unique_ptr<Output>> output = Output::Create("-");
  if (!output.ok()) return output.status();
  size_t failures = 0;
  for (const std::string& path : *paths) {
    std::string text;
    const absl::StatusOr<bool> is_sound = Verify(path, options, text);
    if (!is_sound.ok()) return is_sound.status();
    failures += *is_sound ? 0 : 1;
    if (absl::Status status = (*output)->Write(PrintableLines(text)); !status.ok()) return status;
  }
  if (failures == 0) return absl::OkStatus();
  return absl::FailedPreconditionError(
      paths->size() == 1
          ? paths->front() + " failed the check"
          : absl::StrCat(failures, " of ", paths->size(), " files failed the check"));
}

}  // namespace

Action DefineVerify(CLI::App& command) {
  const auto files = std::make_shared<std::vector<std::string>>();
  const auto options = std::make_shared<VerifyOptions>();
  command.add_option("FILE", *files, ".pin files, folders or globs")->required()->type_name("");
  AddResourceFlags(command, options->resources);
  command.footer("Example: pinstripe verify 'logs/*.pin'");
  return [files, options] { return VerifyEach(*files, *options); };
}

}  // namespace pinstripe::tools
