// Room on disk for what does not fit in memory.
#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/file_descriptor.h"

namespace pinstripe {

// A file in $TMPDIR, or else /tmp. It has no name, so no other user can open it, and the system
// takes its space back however the process ends. Any number of threads may use it at once.
class TemporaryFile {
 public:
  static absl::StatusOr<std::unique_ptr<TemporaryFile>> Create();

  // Returns the offset at which `bytes` now lie. A full disk is ResourceExhausted.
  absl::StatusOr<uint64_t> Append(std::string_view bytes);
  // Reads bytes whose Append has returned.
  absl::Status Read(uint64_t offset, size_t size_bytes, char* to) const;

  uint64_t size_bytes() const { return size_bytes_; }

 private:
  TemporaryFile(FileDescriptor file, std::string directory)
      : file_(std::move(file)), directory_(std::move(directory)) {}

  FileDescriptor file_;
  std::string directory_;
  std::atomic<uint64_t> size_bytes_ = 0;
};

}  // namespace pinstripe
