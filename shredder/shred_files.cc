#include <filesystem>

#include "base/output.h"
#include "base/status.h"
#include "pinstripe/writer.h"
#include "shredder/input/inference.h"
#include "shredder/write_job.h"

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
  PIN_RETURN_IF_ERROR(WriteJob::Check(output, options));
  if (!IsWrittenInPlace(output)) PIN_RETURN_IF_ERROR(Output::Create(output).status());
  std::vector<SurveyedInput> surveyed;
  const auto shred = [&]() -> absl::StatusOr<WriteSummary> {
    PIN_ASSIGN_OR_RETURN(const Schema schema, InferSchema(inputs, framing.has_value(), output,
                                                          options, TotalBytes(inputs), surveyed));
    PIN_ASSIGN_OR_RETURN(const auto job, WriteJob::Create(output, schema, options));
    uint64_t total_bytes = 0;
    for (const SurveyedInput& input : surveyed) total_bytes += input.size_bytes;
    job->Expect(total_bytes);
    for (const SurveyedInput& input : surveyed)
      PIN_RETURN_IF_ERROR(job->AddInput(input.Reopen(), Framing::kJson));
    return job->Close();
  };
  absl::StatusOr<WriteSummary> summary = shred();
  PIN_RETURN_IF_ERROR(SettleCopies(surveyed, summary.status()));
  return summary;
}

}  // namespace

absl::StatusOr<WriteSummary> ShredFiles(const std::vector<std::string>& inputs,
                                        std::optional<Framing> framing, const std::string& output,
                                        const std::optional<Schema>& schema,
                                        const WriteOptions& options) {
  PIN_RETURN_IF_ERROR(CheckSparesInputs(output, options, inputs));
  if (!schema.has_value()) return ShredWithoutSchema(inputs, framing, output, options);
  PIN_ASSIGN_OR_RETURN(const auto job, WriteJob::Create(output, *schema, options));
  job->Expect(TotalBytes(inputs));
  for (const std::string& path : inputs) PIN_RETURN_IF_ERROR(job->AddFile(path, framing));
  return job->Close();
}

}  // namespace pinstripe
