#include "tools/common/write_flags.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <cstdio>

#include "tools/common/progress_line.h"

namespace pinstripe::tools {
namespace {

void PrintSummary(const WriteSummary& summary, const std::string& output,
                  const WriteOptions& options) {
  const bool rolls = options.roll_bytes != 0 || options.roll_age_ms != 0;
  absl::FPrintF(stderr, "%d record%s (%d normalised first), %d bytes as protobuf, %d bytes written",
                summary.records, summary.records == 1 ? "" : "s", summary.normalised_records,
                summary.record_bytes, summary.file_bytes);
  if (rolls)
    absl::FPrintF(stderr, " in %d file%s", summary.files.size(),
                  summary.files.size() == 1 ? "" : "s");
  std::fputs("\n", stderr);
  if (summary.skipped_records > 0) {
    std::string report =
        absl::StrCat("skipped ", summary.skipped_records, " bad record",
                     summary.skipped_records == 1 ? "" : "s", ", saved in ", summary.bad_files[0]);
    if (summary.bad_files.size() > 1)
      absl::StrAppend(&report, " and ", summary.bad_files.size() - 1, " more like it");
    for (const std::string& fault : summary.first_faults) absl::StrAppend(&report, "\n  ", fault);
    if (summary.skipped_records > summary.first_faults.size()) report += "\n  ...";
    PrintMessage(report);
  }
  for (const std::string& warning : summary.warnings) PrintMessage(warning);
  if (summary.unknown_field_bytes > summary.record_bytes / 2) {
    PrintMessage(absl::StrCat(100 * summary.unknown_field_bytes / summary.record_bytes,
                              "% of the bytes are unknown fields; they are kept, but check the "
                              "schema and --type"));
  }
  if (options.stop != nullptr && *options.stop) {
    const bool is_spared = !rolls && summary.files[0] != output;
    std::string notice = absl::StrCat(
        "interrupted; ",
        is_spared ? absl::StrCat(output, " stays as it was, and ", summary.files[0]) : "the output",
        " holds the records that had arrived");
    if (summary.abandoned_bytes > 0)
      absl::StrAppend(&notice, ", but not ", summary.abandoned_bytes,
                      " bytes of an incomplete one");
    PrintMessage(notice);
  }
}

}  // namespace

void WriteFlags::AddOutputAndSchema(CLI::App& command) {
  command.add_option("-o,--output", output, "The file to write")->required()->type_name("OUT.pin");
  AddOverwriteFlag(command, options.overwrite);
  AddSchema(command, "The schema");
  command.add_option("--type", type, "The records' message, if the schema leaves a doubt")
      ->type_name("FULL.NAME");
}

void WriteFlags::AddLayout(CLI::App& command) {
  CLI::Option* sort_by =
      AddPathsFlag(command, "--sort-by", options.sort_by, "Sort by these, one after another");
  AddPathsFlag(command, "--cluster-by", options.cluster_by, "Order by all of these at once")
      ->excludes(sort_by);
  AddPathsFlag(command, "--bloom", options.bloom,
               "Give these Bloom filters, as id-like columns get");
  AddChoice(command, "--compression", options.compression,
            {{"auto", Compression::kAuto},
             {"snappy", Compression::kSnappy},
             {"zstd", Compression::kZstd},
             {"none", Compression::kNone}},
            "What goes on top of the encodings");
  AddCount(command, "--page-records", options.page_records, 1, INT_MAX,
           "Records in a page (default: by the data)");
  AddCount(command, "--row-group-records", options.row_group_records, 1, INT_MAX,
           "Most records in a row group");
  AddSize(command, "--roll-size", options.roll_bytes,
          "Write files OUT-TIME.pin, each finished at this size, such as 256MB");
  AddResourceFlags(command, options.resources);
}

absl::Status WriteFlags::Run(Write write) const {
  RefuseToOverwrite(protos.empty() ? std::vector{descriptors} : protos, output);
  RefuseTerminal(output);
  std::optional<Schema> schema;
  if (has_schema()) {
    absl::StatusOr<Schema> loaded = LoadSchema(type);
    if (!loaded.ok()) return loaded.status();
    schema = *std::move(loaded);
  } else if (!type.empty()) {
    throw CLI::ValidationError("--type needs --proto or --descriptors");
  }
  for (const std::string& partial : FindPartialFiles(output, options)) {
    PrintMessage(absl::StrCat("a writer that did not finish left ", partial,
                              "; save its records with pinstripe recover, or delete it"));
  }
  ProgressLine line;
  WriteOptions watched = options;
  watched.on_progress = [&](const Progress& progress) { line.Show(progress); };
  const absl::StatusOr<WriteSummary> summary = write(schema, watched);
  line.End();
  if (summary.ok()) PrintSummary(*summary, output, options);
  return summary.status();
}

}  // namespace pinstripe::tools
