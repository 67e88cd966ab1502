// What the values at one place in the records have been like.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "text/json/scan/key_lookup.h"
#include "text/json/scan/numbers.h"

namespace pinstripe::json {

// An array or object that has this many around it is kept as text. A level takes up to two
// messages.
inline constexpr int kMaxShapeDepth = 32;

using Traits = uint32_t;
enum Trait : Traits {
  kNull = 1 << 0,
  kBool = 1 << 1,
  kInteger = 1 << 2,
  kNegative = 1 << 3,    // An integer below zero.
  kPastDouble = 1 << 4,  // An integer that a double may not hold.
  kPastInt64 = 1 << 5,   // An integer that only a uint64 holds.
  kPastWord = 1 << 6,    // An integer that neither holds.
  kDouble = 1 << 7,
  kLongDouble = 1 << 8,  // One that may need a spelling.
  kString = 1 << 9,      // One that is not a time.
  kTime = 1 << 10,
  kOddTime = 1 << 11,  // One that needs a spelling.
  kObject = 1 << 12,
  kEmptyObject = 1 << 13,
  kArray = 1 << 14,
  kSpelled = 1 << 15,  // An empty array, or a value that is kept as text.
  kLone = 1 << 16,     // A value that has been moved to the elements, as a list of one.
};

Traits TraitsOfLongInteger(std::string_view text);

[[gnu::always_inline]] inline Traits TraitsOf(const Number& number) {
  if (!number.integer) return number.is_short_decimal() ? kDouble : kDouble | kLongDouble;
  if (number.digit_count > kSafeDigits) return TraitsOfLongInteger(number.text);
  if (!number.negative) return kInteger;
  // No integer type holds -0.
  return number.text[1] == '0' ? kDouble | kLongDouble : kInteger | kNegative;
}

struct Shape {
  // Orders keys as they first appear: a run's number, and a count within it.
  using Place = std::pair<uint64_t, uint64_t>;

  bool Has(Traits any) const { return (traits & any) != 0; }
  Shape& Elements();

  // The shape for a key that `keys` lacks. If that is one too many, this becomes a map, and it is
  // that of the map's values. Whether it does so never depends on the order of the keys.
  Shape& AddKey(std::string_view key, Place place);
  void BecomeMap();
  void Merge(Shape&& other);

  Traits traits = 0;
  bool is_record = false;
  uint64_t count = 0;  // Of values, if it is a key's.
  uint64_t object_count = 0;
  Place first_place;
  size_t data_like_keys = 0;
  KeyLookup<std::unique_ptr<Shape>> keys;
  std::unique_ptr<Shape> map_values;  // If its objects are maps. It then has no keys.
  std::unique_ptr<Shape> elements;
};

// Makes maps of the objects whose keys, now that all are known, look like data.
void ChooseMaps(Shape& shape);

// Where there are both lists and other values, takes each of those for a list of one.
void MakeListsOfLoneValues(Shape& shape);

// Makes maps of the widest objects, if a file could not hold a column for every key.
void LimitColumns(Shape& record);

}  // namespace pinstripe::json
