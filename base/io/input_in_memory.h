#pragma once

#include <string>
#include <utility>

#include "base/buffer.h"
#include "pinstripe/file_system.h"

namespace pinstripe {

// A file, or one part of a file, that is held in memory.
class InputInMemory final : public RandomAccessInput {
 public:
  InputInMemory(std::string name, Buffer<char> bytes)
      : name_(std::move(name)), size_bytes_(bytes.size()), bytes_(std::move(bytes)) {}
  // `bytes` are those of `file` from `offset` on.
  InputInMemory(const RandomAccessInput& file, uint64_t offset, Buffer<char> bytes)
      : name_(file.name()),
        size_bytes_(file.size_bytes()),
        offset_(offset),
        bytes_(std::move(bytes)) {}

  const std::string& name() const override { return name_; }
  uint64_t size_bytes() const override { return size_bytes_; }
  absl::Status ReadAt(uint64_t offset, std::span<char> into) const override {
    const uint64_t start = offset - offset_;
    if (start > bytes_.size() || into.size() > bytes_.size() - start)
      return absl::DataLossError("it points outside its part of the file");
    bytes_.view().copy(into.data(), into.size(), start);
    return absl::OkStatus();
  }

  Buffer<char> TakeBytes() { return std::exchange(bytes_, {}); }

 private:
  std::string name_;
  uint64_t size_bytes_;
  uint64_t offset_ = 0;
  Buffer<char> bytes_;
};

}  // namespace pinstripe
