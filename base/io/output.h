// What the library needs of outputs, beyond their public interface.
#pragma once

#include <string>

#include "base/io/audience.h"
#include "pinstripe/output.h"

namespace pinstripe {

// Whether Output::Create would write straight to `path`, and not to a partial file.
bool IsWrittenInPlace(const std::string& path);

// As Output::Create, but it looks neither at the name's ending nor at what it will replace.
absl::StatusOr<std::unique_ptr<Output>> OpenOutput(const std::string& path, Output::Sync sync,
                                                   const Audience& audience);

// These three are for an output that is not written in place.
//
// Has it appear under `path` instead, in the same folder.
void Redirect(Output& output, const std::string& path);
// Cuts its partial file to that size, from where the writing goes on.
absl::Status Truncate(Output& output, uint64_t size_bytes);
// Another output to the same name, with a partial file of its own.
absl::StatusOr<std::unique_ptr<Output>> OpenTwin(Output& output);

// The partial file of `path`, which only its owner may read. It is not meant to be committed.
absl::StatusOr<std::unique_ptr<Output>> CreatePrivateOutput(const std::string& path);

// Commits one after the other. If `second` fails, `first` is undone. Both have to sync.
absl::Status CommitBoth(Output& first, Output& second);

}  // namespace pinstripe
