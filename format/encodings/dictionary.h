// Dictionary: for values that recur, like service names. A column has one in each row group, with
// its entries in the order in which they first came, and a page stores their numbers as integers.
#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"

namespace pinstripe {

class DictionaryBuilder {
 public:
  // Writes a code for each of `values`, adding entries as needed. With `text`, the values are
  // slices of it (strings.h); without, numbers. Returns false if too many are new for a dictionary
  // to pay: the entries are then as they were before the call, and no more may be added.
  bool Encode(PaddedPointer<const char> text, PaddedSpan<const uint64_t> values, uint32_t* codes);

  // As they were given: numbers or slices.
  PaddedSpan<const uint64_t> entries() const { return entries_.span(); }

  void Clear();

 private:
  enum class Form { kNumbers, kShortStrings, kAnyStrings };

  struct Half {
    bool Differs(Half other) const { return low != other.low || high != other.high; }

    uint64_t low;
    uint64_t high;
  };
  // A number; or a string of up to 32 bytes, filled up with zeros; or a longer string's hash.
  struct Key {
    uint64_t Hash() const;

    Half head;
    Half tail;
    uint32_t size_class;
  };

  template <Form kForm>
  void Lookup(PaddedPointer<const char> text, PaddedSpan<const uint64_t> values, uint32_t* codes);
  template <Form kForm>
  static Key KeyOf(PaddedPointer<const char> text, uint64_t value);
  static Key AnyKeyOf(PaddedPointer<const char> text, uint64_t value);
  uint32_t FindOrAdd(PaddedPointer<const char> text, uint64_t value);
  void Rehash(PaddedPointer<const char> text, size_t slot_count);
  bool EncodeWithIndex(PaddedPointer<const char> text, PaddedSpan<const uint64_t> values,
                       uint32_t* codes);

  Buffer<uint64_t> entries_;
  // The index, which Rehash brings up to date. The halves of each entry's key lie apart, since
  // short strings need only the first.
  Buffer<Half> heads_;
  Buffer<Half> tails_;
  // A code, and below it the key's size class.
  Buffer<uint32_t> slots_;
  unsigned hash_shift_ = 0;
  size_t values_seen_ = 0;
};

}  // namespace pinstripe
