// Reading files, from start to end or at any offset.
#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pinstripe/file_system.h"

namespace pinstripe {

class SequentialInput {
 public:
  // "-" is standard input. Once `*stop` is true, Read gives what a pipe holds by then, and after
  // that fails as Cancelled.
  static absl::StatusOr<std::unique_ptr<SequentialInput>> Open(
      const std::string& path, const std::atomic<bool>* stop = nullptr);

  virtual ~SequentialInput() = default;
  virtual const std::string& name() const = 0;
  // Gives bytes that are at hand. It waits only briefly for a pipe, so 0 need not be the end.
  virtual absl::StatusOr<size_t> Read(std::span<char> into) = 0;
  virtual bool ended() const = 0;
  // How much of the file has been read, as it is stored.
  virtual uint64_t position() const = 0;
  // How much more Read will give, if that is known.
  virtual std::optional<uint64_t> remaining_bytes() const { return std::nullopt; }
};

// "-" is standard input.
absl::StatusOr<std::string> ReadWholeFile(const std::string& path);

}  // namespace pinstripe
