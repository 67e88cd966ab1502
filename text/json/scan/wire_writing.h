// Writing wire bytes where there is known to be room. Each function returns the new end.
#pragma once

#include <cstdint>
#include <string_view>

#include "wire/wire.h"

namespace pinstripe::json {

// A field's tag, ready to store.
class Tag {
 public:
  Tag() = default;
  Tag(uint32_t number, WireType type) : number_(number) {
    char bytes[kMaxVarintBytes];
    size_ = WriteVarint(MakeTag(number, type), bytes) - bytes;
    bytes_ = Load<uint64_t>(bytes);
  }

  explicit operator bool() const { return number_ != 0; }
  uint32_t number() const { return number_; }
  // For the elements of a packed list: it writes nothing.
  Tag Silent() const {
    Tag silent = *this;
    silent.size_ = 0;
    return silent;
  }

  char* Write(char* out) const {
    Store(bytes_, out);
    return out + size_;
  }

 private:
  uint64_t bytes_ = 0;
  uint32_t size_ = 0;
  uint32_t number_ = 0;
};

template <typename T>
char* WriteFixed(T value, char* out) {
  Store(value, out);
  return out + sizeof value;
}

inline char* WriteDelimited(PaddedView bytes, char* out) {
  if (bytes.size() < 0x80) [[likely]] {
    *out++ = static_cast<char>(bytes.size());
  } else {
    out = WriteVarint(bytes.size(), out);
  }
  CopyPadded(bytes, out);
  return out + bytes.size();
}

inline char* WriteUnpadded(std::string_view bytes, char* out) {
  return std::ranges::copy(bytes, WriteVarint(bytes.size(), out)).out;
}

// The fields of a Timestamp or Duration.
inline char* WriteSecondsAndNanos(int64_t seconds, int32_t nanos, char* out) {
  *out++ = static_cast<char>(MakeTag(1, WireType::kVarint));
  out = WriteVarint(seconds, out);
  *out++ = static_cast<char>(MakeTag(2, WireType::kVarint));
  return WriteVarint(int64_t{nanos}, out);
}

}  // namespace pinstripe::json
