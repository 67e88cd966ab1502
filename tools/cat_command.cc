#include <unistd.h>

#include "pinstripe/reader.h"
#include "tools/common/command.h"
#include "tools/common/progress_line.h"

namespace pinstripe::tools {
namespace {

struct CatFlags {
  std::vector<std::string> files;
  std::string output = "-";
  bool overwrite = false;
  bool drop_unknown_fields = false;
  std::optional<Framing> framing;
  ReadOptions options;
};

class WatchedOutput final : public Output {
 public:
  explicit WatchedOutput(Output& output) : output_(output) {}

  absl::Status Write(std::string_view bytes) override {
    line_.Show({"writing", written_bytes_ += bytes.size()});
    return output_.Write(bytes);
  }

 private:
  Output& output_;
  ProgressLine line_;
  uint64_t written_bytes_ = 0;
};

absl::StatusOr<ExportSummary> Export(const std::vector<std::string>& files, const CatFlags& flags,
                                     Framing framing, Output& output) {
  // Records that reach the screen, perhaps through a pager, would mix with the line.
  if (flags.output == "-" && lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0)
    return ExportRecords(files, flags.options, framing, output);
  WatchedOutput watched(output);
  return ExportRecords(files, flags.options, framing, watched);
}

Content ContentOf(Framing framing) {
  if (framing == Framing::kJson) return Content::kJson;
  return IsTextual(framing) ? Content::kTextFormat : Content::kBinaryRecords;
}

absl::StatusOr<Framing> ChooseFraming(const CatFlags& flags) {
  const absl::StatusOr<std::optional<Content>> named = ContentOfName(flags.output);
  if (!named.ok()) return named.status();
  if (*named == Content::kPinstripe || *named == Content::kCsv) {
    return absl::InvalidArgumentError(
        flags.output + ": cat does not write that format; use pinstripe query \"SELECT ...\" -o " +
        flags.output);
  }
  if (flags.framing.has_value()) return *flags.framing;
  // So that shred reads the file back by its name.
  return *named == Content::kTextFormat || *named == Content::kBinaryRecords
             ? FramingOfName(flags.output)
             : Framing::kJson;
}

absl::Status Cat(const CatFlags& flags) {
  const absl::StatusOr<std::vector<std::string>> files = FileSystem::Local()->FindAll(flags.files);
  if (!files.ok()) return files.status();
  RefuseToOverwrite(*files, flags.output);
  const absl::StatusOr<Framing> framing = ChooseFraming(flags);
  if (!framing.ok()) return framing.status();
  if (!IsTextual(*framing)) RefuseTerminal(flags.output);
  const absl::StatusOr<std::unique_ptr<Output>> output =
      Output::Create(flags.output, {ContentOf(*framing), flags.overwrite, *files});
  if (!output.ok()) return output.status();
  const absl::StatusOr<ExportSummary> summary = Export(*files, flags, *framing, **output);
  if (!summary.ok()) return summary.status();
  if (summary->left_out_unknown_fields && !flags.drop_unknown_fields) {
    const std::string notice =
        "JSON has no place for the records' unknown fields; --to text or --to delimited has them";
    // A file would be taken for a copy of the records.
    if (flags.output != "-")
      return absl::InvalidArgumentError(notice + ", and --drop-unknown-fields goes without");
    PrintMessage(notice);
  }
  return (*output)->Commit();
}

}  // namespace

Action DefineCat(CLI::App& command) {
  const auto flags = std::make_shared<CatFlags>();
  command.add_option("FILE", flags->files, ".pin files, folders or globs")
      ->required()
      ->type_name("");
  AddColumnsFlag(command, flags->options.columns);
  command
      .add_option("--where", flags->options.where, "A SQL condition; its records come back whole")
      ->type_name("EXPR");
  AddCount(command, "--limit", flags->options.limit, 0, INT64_MAX, "Stop after this many records");
  AddFramingFlag(command, "--to", flags->framing,
                 "The framing (default: by the ending of -o, or else json)");
  command.add_option("-o,--output", flags->output, "Write here, not to standard output")
      ->type_name("OUT");
  command.add_flag("--drop-unknown-fields", flags->drop_unknown_fields,
                   "Write JSON although it leaves out fields that the schema lacks");
  AddOverwriteFlag(command, flags->overwrite);
  AddResourceFlags(command, flags->options.resources);
  command.footer(
      "Example: pinstripe cat requests.pin --columns url,spans.name --where 'status = 500'");
  return [flags] { return Cat(*flags); };
}

}  // namespace pinstripe::tools
