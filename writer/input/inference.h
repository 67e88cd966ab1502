// The first of the two passes over JSON that comes without a schema.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/io/input.h"
#include "pinstripe/options.h"
#include "pinstripe/output.h"
#include "text/json/inferred/survey.h"

namespace pinstripe {

// A failure that NeedsSchema recognises.
absl::Status SchemaIsNeeded(const std::string& reason);

// An input that can be read again, and then gives the same bytes, though it is a pipe or a log that
// has grown.
struct SurveyedInput {
  absl::StatusOr<std::unique_ptr<SequentialInput>> Reopen() const;

  std::string path;
  std::string name;
  uint64_t size_bytes = 0;
  // What a pipe gave, and whether it was stopped before its end. The copy outlasts this.
  std::unique_ptr<Output> copy;
  std::string copy_path;
  bool was_stopped = false;
};

// Unless `is_json`, an input has to be named as JSON or to start as JSON does. It fills `inputs`
// even if it fails. Pipes are copied beside `output`.
absl::StatusOr<JsonSurvey> SurveyInputs(const std::vector<std::string>& paths, bool is_json,
                                        const std::string& output, const WriteOptions& options,
                                        uint64_t total_bytes, std::vector<SurveyedInput>& inputs);

// `path`, if it is named as the copy of a pipe is. Or, if it is the partial file that a dead writer
// had not yet begun, the one copy that this has left.
std::optional<std::string> CopyOfPipeFor(const std::string& path);
// The copies that dead writers of `output` have left.
std::vector<std::string> AbandonedCopies(const std::string& output);

// Removes the copies of pipes if `outcome` is OK, and otherwise adds to it where they are.
absl::Status SettleCopies(const std::vector<SurveyedInput>& inputs, const absl::Status& outcome);

}  // namespace pinstripe
