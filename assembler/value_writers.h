// A writer for each Form. They are small, and are passed by value so that they stay in registers.
// Write returns the end of occurrence i, which takes at most MaxSize(i) bytes, and may touch
// kWriterOverrunBytes beyond.
#pragma once

#include <cstdint>
#include <string_view>

#include "assembler/short_varints.h"
#include "assembler/states.h"
#include "base/bytes.h"

namespace pinstripe {

inline constexpr size_t kWriterOverrunBytes = 64;
inline constexpr size_t kMaxLengthBytes = 5;

struct TagWriter {
  static TagWriter Of(const State& state) { return {state.tag, state.tag_size}; }
  char* Write(char* out) const {
    Store(bytes, out);
    return out + size;
  }
  TagWriter EndOfGroup() const { return {bytes + 1, size}; }

  uint64_t bytes = 0;
  size_t size = 0;
};

struct VarintWriter {
  static size_t MaxSize(size_t /*i*/) { return kMaxVarintBytes; }
  char* Write(size_t i, char* out) const { return WriteVarint(numbers[i], out); }

  const uint64_t* numbers;
};

struct ShortVarintWriter {
  static size_t MaxSize(size_t /*i*/) { return sizeof(uint64_t) - 1; }
  char* Write(size_t i, char* out) const {
    const uint64_t varint = varints[i];
    Store(varint, out);
    return out + ShortVarintSize(varint);
  }

  const uint64_t* varints;
};

template <typename T>
struct FixedWriter {
  static size_t MaxSize(size_t /*i*/) { return sizeof(T); }
  char* Write(size_t i, char* out) const {
    Store(static_cast<T>(numbers[i]), out);
    return out + sizeof(T);
  }

  const uint64_t* numbers;
};

// Up to kSureBytes, a copy has no branch on its size.
template <size_t kSureBytes>
[[gnu::always_inline]] inline char* WriteBytes(PaddedView bytes, char* out) {
  static_assert(kSureBytes <= kWriterOverrunBytes);
  std::memcpy(out, bytes.data(), kSureBytes);
  if (bytes.size() > kSureBytes) [[unlikely]]
    CopyPadded(bytes.Between(bytes.data() + kSureBytes, bytes.end()), out + kSureBytes);
  return out + bytes.size();
}

// `Source` gives the bytes of occurrence i.
template <typename Source, size_t kSureBytes>
struct DelimitedWriter {
  size_t MaxSize(size_t i) const { return kMaxLengthBytes + source(i).size(); }
  [[gnu::always_inline]] char* Write(size_t i, char* out) const {
    const PaddedView bytes = source(i);
    if (bytes.size() < 0x80) [[likely]] {
      *out++ = static_cast<char>(bytes.size());
    } else {
      out = WriteVarint(bytes.size(), out);
    }
    return WriteBytes<kSureBytes>(bytes, out);
  }

  Source source;
};

template <typename Source, size_t kSureBytes>
struct GroupWriter {
  size_t MaxSize(size_t i) const { return source(i).size() + end_tag.size; }
  [[gnu::always_inline]] char* Write(size_t i, char* out) const {
    return end_tag.Write(WriteBytes<kSureBytes>(source(i), out));
  }

  Source source;
  TagWriter end_tag;
};

// Calls `use` with the writer of a state whose occurrences are the bytes that `source` gives.
template <size_t kSureBytes, typename Source, typename Use>
void WithBytesWriter(const State& state, Source source, Use use) {
  if (state.form == Form::kDelimited) [[likely]]
    return use(DelimitedWriter<Source, kSureBytes>{source});
  use(GroupWriter<Source, kSureBytes>{source, TagWriter::Of(state).EndOfGroup()});
}

// Calls `use` with the writer of a state's values.
template <typename Use>
void WithValueWriter(const State& state, Use use) {
  // The commonest come first.
  const Strings strings = {state.offsets, state.text};
  const uint32_t* const codes = state.codes;
  const auto coded = [=](size_t i) { return strings[codes[i]]; };
  const auto plain = [=](size_t i) { return strings[i]; };
  if (codes != nullptr) return WithBytesWriter<32>(state, coded, use);
  if (state.form == Form::kShortVarint) return use(ShortVarintWriter{state.numbers});
  if (state.form == Form::kFixed64) return use(FixedWriter<uint64_t>{state.numbers});
  if (state.form == Form::kFixed32) return use(FixedWriter<uint32_t>{state.numbers});
  if (state.form == Form::kVarint) return use(VarintWriter{state.numbers});
  WithBytesWriter<32>(state, plain, use);
}

}  // namespace pinstripe
