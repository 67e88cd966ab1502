// What an encoding writes to and reads from.
#pragma once

#include <cstdint>
#include <string>

#include "base/buffer.h"
#include "base/bytes.h"
#include "pinstripe/options.h"

namespace pinstripe {

struct Encoder {
  void Byte(unsigned value) { out.push_back(static_cast<char>(value)); }
  void Varint(uint64_t value) { AppendVarint(out, value); }
  // What alternatives are compared by: bytes, and a charge in bytes for slow decoding.
  size_t cost() const { return out.size() + charge_bytes; }

  Buffer<char>& out;
  Compression compression;
  // How many schemes enclose the one being written.
  int depth = 0;
  size_t charge_bytes = 0;
};

// Every method that returns false has met malformed input.
class Decoder {
 public:
  explicit Decoder(PaddedView stored, std::string* description = nullptr)
      : rest_(stored), description_(description) {}

  bool at_end() const { return rest_.empty(); }

  [[nodiscard]] bool Bytes(uint64_t size, PaddedPointer<const char>& bytes) {
    if (size > rest_.size()) return false;
    bytes = rest_.start();
    rest_.remove_prefix(size);
    return true;
  }
  [[nodiscard]] bool Byte(unsigned& value) {
    PaddedPointer<const char> byte;
    if (!Bytes(1, byte)) return false;
    value = static_cast<uint8_t>(*byte);
    return true;
  }
  [[nodiscard]] bool Varint(uint64_t& value) {
    if (rest_.empty()) return false;
    const char* end = ReadVarint(rest_.data(), value);
    PaddedPointer<const char> bytes;
    return end != nullptr && Bytes(end - rest_.data(), bytes);
  }

  // Runs `decode` as the scheme `name`, and builds a description such as "delta(bit-packed)".
  template <typename Decode>
  [[nodiscard]] bool Within(const char* name, Decode decode) {
    if (++depth_ > kMaxDepth) return false;
    if (description_ != nullptr) {
      if (!description_->empty() && description_->back() != '(') *description_ += ", ";
      (*description_ += name) += '(';
    }
    const bool ok = decode();
    if (description_ != nullptr) {
      description_->back() == '(' ? description_->pop_back() : description_->push_back(')');
    }
    --depth_;
    return ok;
  }

 private:
  static constexpr int kMaxDepth = 16;

  PaddedView rest_;
  std::string* description_;
  int depth_ = 0;
};

}  // namespace pinstripe
