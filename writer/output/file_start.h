// What the first bytes of a file say of its content.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "pinstripe/output.h"

namespace pinstripe {

class FileStart {
 public:
  // Decompresses the file if need be.
  static absl::StatusOr<FileStart> Read(const std::string& path);

  // Takes as much of the file's next bytes as it has room for.
  void Append(std::string_view bytes);
  bool is_full() const { return bytes_.size() == kMaxBytes; }

  bool is_text() const;
  std::string_view first_line() const { return bytes_.view().substr(0, bytes_.view().find('\n')); }
  bool LooksLike(Content content) const;
  // The first content that it looks like.
  std::optional<Content> Guess() const;
  // Whether it has more than the heading that `content` always has.
  bool HasRecords(Content content) const;

 private:
  static constexpr size_t kMaxBytes = 64 << 10;

  Buffer<char> bytes_{0};
};

}  // namespace pinstripe
