// The file that an output is written to until it is complete: "NAME.partial", or if a dead writer
// has left that, "NAME.2.partial" and so on. A live writer holds a lock on its own.
#pragma once

#include <absl/status/statusor.h>
#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/file_descriptor.h"

namespace pinstripe {

// It removes the file, unless its path has been taken from it.
struct PartialFile {
  PartialFile(FileDescriptor file, std::string path)
      : file(std::move(file)), path(std::move(path)) {}
  PartialFile(PartialFile&& other) noexcept
      : file(std::move(other.file)), path(std::exchange(other.path, "")) {}
  ~PartialFile() {
    if (!path.empty()) unlink(path.c_str());
  }

  // Fails if another writer is at work on `target`. Errors speak of `name`.
  static absl::StatusOr<PartialFile> Create(const std::filesystem::path& target, mode_t mode,
                                            const std::string& name);
  // A further one, for the writer that is at work on `target`.
  static absl::StatusOr<PartialFile> CreateAnother(const std::filesystem::path& target, mode_t mode,
                                                   const std::string& name);

  FileDescriptor file;
  std::string path;
};

// The target of an output: where its symbolic links lead, even if nothing is there yet.
std::filesystem::path FollowLinks(std::filesystem::path path);

// The partial files of `output` whose writers have died.
std::vector<std::string> AbandonedPartialFiles(const std::filesystem::path& output);

}  // namespace pinstripe
