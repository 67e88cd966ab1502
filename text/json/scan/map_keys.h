// Finds a key that a JSON object has twice, when the object is read as a map, which would keep
// only the last value.
#pragma once

#include <cstdint>

#include "base/padded.h"

namespace pinstripe::json {

// Use one for each object.
class MapKeys {
 public:
  // `end` is that of the key's wire bytes, of which there are `size`, with its tag.
  void Add(const char* end, size_t size) {
    const uint64_t bit = uint64_t{1} << ((end[-1] * 7 + end[-2] * 3 + size) & 63);
    collisions_ |= seen_ & bit;
    seen_ |= bit;
  }

  // Throws a Fault at `token` if two of the entries, which are whole fields, have one
  // key and different values.
  void Check(PaddedView entries, const char* token) const {
    if (collisions_ != 0) Compare(entries, token);
  }

 private:
  static void Compare(PaddedView entries, const char* token);

  // A bit for each hash of a key. It spares most small maps the comparison.
  uint64_t seen_ = 0;
  uint64_t collisions_ = 0;
};

}  // namespace pinstripe::json
