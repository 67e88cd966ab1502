// Work on texts, several bytes at a time.
#pragma once

#include <string_view>

#include "base/text/utf8.h"

namespace pinstripe::query {

inline constexpr uint64_t kLowBits = kHighBits >> 7;

// Of eight bytes, 1 for each that continues a character.
inline uint64_t ContinuationBits(const char* bytes) {
  const auto word = Load<uint64_t>(bytes);
  return (word & ~(word << 1) & kHighBits) >> 7;
}
inline size_t SumOfBytes(uint64_t flags) { return flags * kLowBits >> 56; }

// As CountCharacters and BytesOfCharacters.
inline size_t CountCharactersPadded(PaddedView text) {
  size_t count = text.size();
  size_t done = 0;
  for (; done + 8 <= text.size(); done += 8) count -= SumOfBytes(ContinuationBits(&text[done]));
  const uint64_t rest = (uint64_t{1} << 8 * (text.size() - done)) - 1;
  return count - SumOfBytes(ContinuationBits(text.data() + done) & rest);
}
inline size_t BytesOfCharactersPadded(PaddedView text, size_t characters) {
  for (size_t done = 0; done < text.size(); done += 8) {
    // Each byte counts the characters that have started up to it.
    const uint64_t started = (ContinuationBits(&text[done]) ^ kLowBits) * kLowBits;
    if (started >> 56 > characters) {
      const uint64_t past = ((started | kHighBits) - (characters + 1) * kLowBits) & kHighBits;
      return std::min(done + std::countr_zero(past) / 8, text.size());
    }
    characters -= started >> 56;
  }
  return text.size();
}

// Most texts that differ do so at the start, which is tested without a branch or a call.
[[gnu::always_inline]] inline bool AreEqualPadded(PaddedView a, PaddedView b) {
  const Prefix left(a);
  const Prefix right(b);
  if (((left.low ^ right.low) | (left.high ^ right.high) | (a.size() ^ b.size())) != 0)
    return false;
  constexpr size_t kStep = sizeof(Prefix);
  if (a.size() > 3 * kStep) return a == b;
  // Two more steps that may overlap, since a branch on the length would often be mispredicted.
  const auto difference = [&](size_t at) {
    return Load<uint64_t>(a.data() + at) ^ Load<uint64_t>(b.data() + at);
  };
  const size_t tail = a.size() - std::min(a.size(), kStep);
  const size_t middle = tail / 2;
  const uint64_t beyond_prefix =
      difference(middle) | difference(middle + 8) | difference(tail) | difference(tail + 8);
  return (beyond_prefix & -uint64_t{tail != 0}) == 0;
}

// The first position from `from` on at which `holds`, or else `end`. It also asks about up to seven
// past the end, since a branch on each would be mispredicted where the runs are short.
template <typename Test>
size_t FirstWhere(size_t from, size_t end, Test holds) {
  for (; from < end; from += 8) {
    unsigned found = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < 8; i += 2)
      found |= (unsigned{holds(from + i)} + 2 * unsigned{holds(from + i + 1)}) << i;
    if (found != 0) return std::min(from + std::countr_zero(found), end);
  }
  return end;
}

// A call of memchr takes longer than a short text does.
inline size_t FindPadded(PaddedView text, std::string_view needle) {
  constexpr size_t kShortBytes = 32;
  if (needle.size() != 1) return text.find(needle);
  const uint64_t sought = kLowBits * static_cast<uint8_t>(needle[0]);
  for (size_t done = 0; done < kShortBytes; done += sizeof sought) {
    const uint64_t differences = Load<uint64_t>(text.data() + done) ^ sought;
    if (const uint64_t found = (differences - kLowBits) & ~differences & kHighBits; found != 0) {
      const size_t at = done + std::countr_zero(found) / 8;
      return at < text.size() ? at : std::string_view::npos;
    }
  }
  return text.find(needle[0], kShortBytes);
}

}  // namespace pinstripe::query
