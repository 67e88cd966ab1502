// Unless it is told to overwrite, an output replaces only a file of its own kind, and never one
// that has records with one that has none. Each refusal is AlreadyExists.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>

#include "pinstripe/output.h"

namespace pinstripe {

// Whether an output of that name would take the place of any bytes.
bool WouldReplace(const std::string& path);

// For a .pin file: before it is begun, and before it is committed without a record.
absl::Status CheckReplacesOnlyPinstripe(const std::string& path);
absl::Status CheckReplacesNoRecords(const std::string& path);

// For other content. What only the new bytes can settle is refused by a later Write or by Commit.
absl::StatusOr<std::unique_ptr<Output>> ProtectingEarlierFile(std::unique_ptr<Output> output,
                                                              const std::string& path,
                                                              std::optional<Content> content);

}  // namespace pinstripe
