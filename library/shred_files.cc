#include <algorithm>
#include <filesystem>

#include "base/exceptions.h"
#include "base/io/output.h"
#include "base/status.h"
#include "pinstripe/writer.h"
#include "table/partitions.h"
#include "writer/input/inference.h"
#include "writer/write_job.h"

namespace pinstripe {
namespace {

// 0 if there is a pipe among them.
uint64_t TotalBytes(const std::vector<std::string>& paths) {
  uint64_t total = 0;
  for (const std::string& path : paths) {
    std::error_code error;
    total += std::filesystem::file_size(path, error);
    if (error || path == "-") return 0;
  }
  return total;
}

// The values of the inputs' `key=value` folders are not part of their records. Refuses to lose
// those that tell the inputs apart, and gives a warning for each other one that the output lacks.
// `partial_keys` are those fields of `schema` that only some records have.
absl::StatusOr<std::vector<std::string>> CheckFolderKeys(
    const std::vector<std::string>& inputs, const std::string& output, const Schema& schema,
    const WriteOptions& options, const std::vector<std::string>& partial_keys = {}) {
  std::vector<std::string> warnings;
  if (options.drop_folder_keys) return warnings;
  for (const PartitionKey& key : PartitionKeysOf(inputs)) {
    const absl::StatusOr<const Column*> field = schema.columns().ChildNamed(key.name);
    if (field.ok() && std::ranges::count(partial_keys, (*field)->name()) == 0) continue;
    const std::optional<std::string>& value = key.values[0];
    const std::string folder = absl::StrCat(key.name, "=", value.value_or("VALUE"));
    if (std::ranges::count(key.values, value) != std::ssize(key.values)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the inputs' folders differ in ", key.name,
          ", which the output would lose; shred each folder apart, to a name such as TABLE/",
          folder, "/part.pin, or pass --drop-folder-keys (drop_folder_keys in a program)"));
    }
    if (field.ok() && value.has_value()) {
      warnings.push_back(absl::StrCat("some records have a key ", key.name,
                                      ", so the others do not get theirs from the folder ",
                                      folder));
    } else if (std::optional<std::string> warning = WarningOfLostValue(key, output)) {
      warnings.push_back(*std::move(warning));
    }
  }
  return warnings;
}

absl::StatusOr<WriteSummary> CloseWith(WriteJob& job, std::vector<std::string> warnings) {
  PIN_ASSIGN_OR_RETURN(WriteSummary summary, job.Close());
  summary.warnings = std::move(warnings);
  return summary;
}

absl::StatusOr<WriteSummary> ShredWithoutSchema(const std::vector<std::string>& inputs,
                                                std::optional<Framing> framing,
                                                const std::string& output,
                                                const WriteOptions& options) {
  if (framing.value_or(Framing::kJson) != Framing::kJson)
    return SchemaIsNeeded("only JSON can be read without a schema");
  if (Rolls(options)) {
    return SchemaIsNeeded(
        "a schema is inferred from all of the input, so rolling needs one beforehand, such as "
        "inspect --schema prints for a sample");
  }
  // An output that cannot be made should not be found out only after a pipe has been used up.
  PIN_RETURN_IF_ERROR(CheckCanWrite(output, options));
  if (!IsWrittenInPlace(output))
    PIN_RETURN_IF_ERROR(OpenOutput(output, Output::Sync::kNo, Audience(output)).status());
  std::vector<SurveyedInput> surveyed;
  const auto shred = [&]() -> absl::StatusOr<WriteSummary> {
    PIN_ASSIGN_OR_RETURN(JsonSurvey survey, SurveyInputs(inputs, framing.has_value(), output,
                                                         options, TotalBytes(inputs), surveyed));
    const std::vector<std::string> partial_keys = survey.KeysThatSomeRecordsLack();
    PIN_ASSIGN_OR_RETURN(const Schema schema, std::move(survey).Finish());
    PIN_ASSIGN_OR_RETURN(auto warnings,
                         CheckFolderKeys(inputs, output, schema, options, partial_keys));
    PIN_ASSIGN_OR_RETURN(const auto job, WriteJob::Create(output, schema, options));
    uint64_t total_bytes = 0;
    for (const SurveyedInput& input : surveyed) total_bytes += input.size_bytes;
    job->Expect(total_bytes);
    for (const SurveyedInput& input : surveyed)
      PIN_RETURN_IF_ERROR(job->AddInput(input.Reopen(), Framing::kJson));
    return CloseWith(*job, std::move(warnings));
  };
  absl::StatusOr<WriteSummary> summary = CatchAsStatus(shred);
  PIN_RETURN_IF_ERROR(SettleCopies(surveyed, summary.status()));
  return summary;
}

}  // namespace

absl::StatusOr<WriteSummary> ShredFiles(const std::vector<std::string>& inputs,
                                        std::optional<Framing> framing, const std::string& output,
                                        const std::optional<Schema>& schema,
                                        const WriteOptions& given) {
  return CatchAsStatus([&]() -> absl::StatusOr<WriteSummary> {
    WriteOptions options = given;
    options.made_from.insert(options.made_from.end(), inputs.begin(), inputs.end());
    if (!schema.has_value()) return ShredWithoutSchema(inputs, framing, output, options);
    PIN_ASSIGN_OR_RETURN(auto warnings, CheckFolderKeys(inputs, output, *schema, options));
    PIN_ASSIGN_OR_RETURN(const auto job, WriteJob::Create(output, *schema, options));
    job->Expect(TotalBytes(inputs));
    for (const std::string& path : inputs) PIN_RETURN_IF_ERROR(job->AddFile(path, framing));
    return CloseWith(*job, std::move(warnings));
  });
}

}  // namespace pinstripe
