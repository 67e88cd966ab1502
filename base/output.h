// What the library needs of outputs, beyond their public interface.
#pragma once

#include <string>

#include "pinstripe/output.h"

namespace pinstripe {

// Whether Output::Create would write straight to `path`, and not to a partial file.
bool IsWrittenInPlace(const std::string& path);

// Has `output`, which is not written in place, appear under `path` instead, in the same folder.
void Redirect(Output& output, const std::string& path);

// The partial file of `path`, which only its owner may read. It is not meant to be committed.
absl::StatusOr<std::unique_ptr<Output>> CreatePrivateOutput(const std::string& path);

// Commits one after the other. If `second` fails, `first` is undone. Both have to sync.
absl::Status CommitBoth(Output& first, Output& second);

}  // namespace pinstripe
