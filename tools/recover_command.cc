#include <absl/strings/str_cat.h>

#include "tools/common/file_report.h"
#include "tools/common/progress_line.h"
#include "tools/common/schema_flags.h"

namespace pinstripe::tools {
namespace {

struct RecoverFlags : SchemaFlags {
  std::string file;
  std::string output;
  std::string type;
  VerifyOptions options;
};

absl::Status Recover(RecoverFlags& flags) {
  RefuseToOverwrite({flags.file, flags.descriptors}, flags.output);
  RefuseToOverwrite(flags.protos, flags.output);
  RefuseTerminal(flags.output);
  if (flags.has_schema()) {
    absl::StatusOr<Schema> schema = flags.LoadSchema(flags.type);
    if (!schema.ok()) return schema.status();
    flags.options.schema = *std::move(schema);
  }
  ProgressLine line;
  flags.options.on_progress = [&](const Progress& progress) { line.Show(progress); };
  const absl::StatusOr<FileReport> report = RecoverFile(flags.file, flags.output, flags.options);
  line.End();
  if (!report.ok()) return report.status();
  for (const std::string& fault : report->faults) PrintMessage(fault);
  PrintMessage(absl::StrCat("saved ", RecordCount(report->intact_records), " in ", flags.output,
                            "; ", DescribeLoss(*report)));
  return absl::OkStatus();
}

}  // namespace

Action DefineRecover(CLI::App& command) {
  const auto flags = std::make_shared<RecoverFlags>();
  command.add_option("FILE", flags->file, "A damaged .pin file, or a dead writer's .partial file")
      ->required()
      ->type_name("");
  command.add_option("-o,--output", flags->output, "The file to write")
      ->required()
      ->type_name("OUT.pin");
  AddOverwriteFlag(command, flags->options.overwrite);
  flags->AddSchema(command, "The schema, if the file has lost its own");
  command.add_option("--type", flags->type, "The records' message in that schema")
      ->type_name("FULL.NAME");
  AddResourceFlags(command, flags->options.resources);
  command.footer("Example: pinstripe recover logs.pin.partial -o recovered.pin");
  return [flags] { return Recover(*flags); };
}

}  // namespace pinstripe::tools
