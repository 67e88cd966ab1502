// Texts that are written in one pass, where a bound on their size is known beforehand. That keeps
// the loop in registers, which appending to a ValueStore does not.
#pragma once

#include "query/functions/function.h"

namespace pinstripe::query {

// Of all the values, with whatever stands in for NULLs.
inline uint64_t TotalBytes(const Vector& texts) {
  if (texts.codes == nullptr) return texts.texts.offsets[texts.size] - texts.texts.offsets[0];
  if (texts.constant) return texts.size * texts.texts[0].size();
  uint64_t total = 0;
  for (size_t i = 0; i < texts.size; ++i) total += texts.text(i).size();
  return total;
}

inline PaddedPointer<char> AllocateText(uint64_t size_bytes, Arena& arena) {
  if (size_bytes >= kNoRow) ValueStore::FailOnTooMuchText();
  return arena.AllocateText(size_bytes);
}

// Returns the end of the copy.
inline char* Copy(PaddedView text, char* to) {
  CopyPadded(text, to);
  return to + text.size();
}

// `write(i, to)` writes the text of row i, and returns its end. It may overrun as padding allows.
template <typename Write>
Vector WriteTexts(const Call& call, uint64_t max_bytes, Write write) {
  const PaddedPointer<char> data = AllocateText(max_bytes, call.arena);
  auto* const offsets = call.arena.Allocate<uint32_t>(call.size + size_t{1});
  char* to = data;
  offsets[0] = 0;
  for (size_t i = 0, size = call.size; i < size; ++i) {
    to = write(i, to);
    offsets[i + 1] = static_cast<uint32_t>(to - data);
  }
  return {.size = call.size, .entries = call.size, .texts = {offsets, data}};
}

// `cut(text, i)` gives a part of the first argument of row i.
template <typename Cut>
Vector CutTexts(const Call& call, Cut cut) {
  return WriteTexts(
      call, TotalBytes(call.args[0]),
      [cut, texts = call.args[0]](size_t i, char* to) { return Copy(cut(texts.text(i), i), to); });
}

// The same texts without codes, end to end from offset 0.
inline Vector EndToEnd(const Call& call) {
  const Vector& texts = call.args[0];
  if (texts.codes == nullptr && texts.texts.offsets[0] == 0) return Slice(texts, 0, texts.size);
  return CutTexts(call, [](PaddedView text, size_t) { return text; });
}

}  // namespace pinstripe::query
