// Vectors as bytes, for temporary files and for partial aggregates.
//   numbers  1 byte: the width, of 0, 1, 2, 4 or 8 bytes; 8 bytes: the least; each one's excess
//   vector   1 byte: 1 if it has NULLs, plus 2 if it is wide; a byte for each value if it has
//   NULLs;
//            then numbers, or the halves of wide ones as words, or the lengths as numbers and text
//   words    for structs of 8-byte words: the first word of each as numbers, then the second...
// The count and the storage are the caller's to remember.
#pragma once

#include <string_view>
#include <vector>

#include "query/values/vector.h"

namespace pinstripe::query {

// Takes bytes from the front, and fails if they run out.
class ByteSource {
 public:
  explicit ByteSource(PaddedView bytes) : rest_(bytes) {}

  [[noreturn]] static void FailAsDamaged();

  bool empty() const { return rest_.empty(); }
  PaddedPointer<const char> Take(size_t size_bytes) {
    if (size_bytes > rest_.size()) FailAsDamaged();
    return std::exchange(rest_, rest_.substr(size_bytes)).start();
  }
  template <typename T>
  T Take() {
    return Load<T>(Take(sizeof(T)));
  }
  // Each undoes AppendArray.
  PaddedView TakeText() {
    const auto size = Take<uint32_t>();
    return {Take(size), size};
  }
  template <typename T>
  std::vector<T> TakeArray() {
    const size_t size = Take<uint32_t>();
    const char* from = Take(size * sizeof(T));
    std::vector<T> values(size);
    std::copy_n(from, size * sizeof(T), reinterpret_cast<char*>(values.data()));
    return values;
  }

 private:
  PaddedView rest_;
};

// Appends the size of a string or a vector, and then its bytes.
template <typename Array>
void AppendArray(Buffer<char>& out, const Array& values) {
  AppendFixed(out, static_cast<uint32_t>(values.size()));
  out.Append({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0])});
}

inline void AppendBlock(Buffer<char>& out, std::string_view bytes) {
  AppendFixed<uint64_t>(out, bytes.size());
  out.Append(bytes);
}

// Undoes AppendBlock, at the front of `blocks`. The result reads from `copy`.
inline ByteSource TakeBlock(std::string_view& blocks, Buffer<char>& copy) {
  if (blocks.size() < sizeof(uint64_t)) ByteSource::FailAsDamaged();
  const auto size = Load<uint64_t>(blocks.data());
  blocks.remove_prefix(sizeof size);
  if (size > blocks.size()) ByteSource::FailAsDamaged();
  copy.clear();
  copy.Append(blocks.substr(0, size));
  blocks.remove_prefix(size);
  return ByteSource(copy.view());
}

// Returns the bytes that the values take in a ValueStore.
size_t EncodeVector(const Vector& values, Storage storage, Arena& arena, Buffer<char>& out);
// The result has no codes, and points into the source and the arena.
Vector DecodeVector(ByteSource& source, Storage storage, uint32_t size, Arena& arena);

// The same for `size` structs of `width` words each.
void EncodeWords(const void* structs, size_t size, size_t width, Buffer<char>& out);
void DecodeWords(ByteSource& source, size_t size, size_t width, void* structs);

// The same for the `size + 1` offsets of `size` runs, of which the first is 0.
void EncodeOffsets(const uint32_t* offsets, uint32_t size, Arena& arena, Buffer<char>& out);
const uint32_t* DecodeOffsets(ByteSource& source, uint32_t size, Arena& arena);

// The bytes of a vector without codes.
size_t SizeBytes(const Vector& values);

}  // namespace pinstripe::query
