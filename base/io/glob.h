// Walks the folders of any file system, to find the files that match a glob or make up a table.
//
// Links are followed. A file with several names is given once, by the name that passes through the
// fewest links, so that `day=2/a.pin` is preferred to `current/a.pin`. Files come in bytewise
// order. A folder that cannot be listed and a broken link are failures: either may hide records.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

#include "pinstripe/file_system.h"

namespace pinstripe {

bool HasWildcards(std::string_view pattern);

// `*`, `?` and `[...]` match within a name, and `**` any depth of folders. None matches a leading
// dot. A backslash takes the next character as it is.
absl::StatusOr<std::vector<std::string>> FilesMatching(const FileSystem& file_system,
                                                       const std::string& glob);

// The files at any depth in `folder` whose names match `name_glob`. Names that start with a dot or
// an underscore are passed over, since writers give them to unfinished work, but not `_key=value`.
absl::StatusOr<std::vector<std::string>> FilesBelow(const FileSystem& file_system,
                                                    const std::string& folder,
                                                    const std::string& name_glob);

// Whether the local folder or glob `pattern` would take in a new file at `path`.
bool WouldFind(const std::string& pattern, const std::string& path);

}  // namespace pinstripe
