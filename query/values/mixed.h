// Values of mixed types, each of which keeps its own. A Vector holds one as a text whose bytes sort
// as the values do: by kind, then by value. So sorts, groups and joins need not know of them.
//
//   kind              bytes after the one that gives the kind's rank
//   boolean           0 or 1
//   integer, double   8 for the greatest double that is not above it; the size and the bytes of
//                     what an integer has beyond that; and one for its own type
//   time              16 for its nanoseconds
//   any other         the text itself
//
// Numbers within them are big-endian, with the sign bit flipped.
#pragma once

#include <optional>
#include <string_view>

#include "query/values/vector.h"

namespace pinstripe::query {

// Every integer up to this one is a double.
inline constexpr double kMaxExactInteger = 0x1p53;

// One value that is not NULL. It does not own its text.
struct MixedValue {
  // values[i], of any type that MixedKindOf knows, or of a mixed one.
  static MixedValue At(const Type& type, const Vector& values, size_t i);

  bool is_number() const { return kind == MixedKind::kInteger || kind == MixedKind::kReal; }
  bool has_text() const { return kind >= MixedKind::kText; }

  MixedKind kind = MixedKind::kBool;
  Int128 integer = 0;  // Also of a boolean or a time.
  double real = 0;
  PaddedView text;
};

// Lends a value to code that takes vectors.
class OneValue {
 public:
  explicit OneValue(const MixedValue& value)
      : value_(value),
        bits_(std::bit_cast<int64_t>(value.real)),
        offsets_{0, static_cast<uint32_t>(value.text.size())} {}

  // Of TypeOf(value.kind). Valid while this lives.
  Vector view() const {
    return {.size = 1,
            .words = &bits_,
            .wides = value_.kind == MixedKind::kReal ? nullptr : &value_.integer,
            .texts = {offsets_, value_.text.start()}};
  }

 private:
  MixedValue value_;
  int64_t bits_;
  uint32_t offsets_[2];
};

void AppendMixed(const MixedValue& value, ValueStore& out);
// Appends it as a value of TypeOf(value.kind).
void AppendInOwnType(const MixedValue& value, ValueStore& out);
// Appends it as CAST to VARCHAR gives it.
void AppendAsText(const MixedValue& value, Buffer<char>& out);

// A double that is whole becomes the integer that equals it, so that equal numbers have equal
// bytes.
MixedValue Canonical(MixedValue value);
// Negative, zero or positive, without rounding either number.
int CompareNumbers(const MixedValue& a, const MixedValue& b);

// The number that `text` spells in decimal digits, perhaps with a sign, a fraction and an exponent.
std::optional<MixedValue> SpelledNumber(std::string_view text);
// Whether `text` begins as in "2024-05-01".
bool BeginsWithDate(std::string_view text);
// The time that `text` spells, if it begins with a date.
std::optional<Int128> SpelledTime(std::string_view text);

// For outputs whose columns have one type, as Arrow's do: that of numbers if all values are
// numbers, and else VARCHAR. Any other type, and its values, stay as they are.
Type PlainType(const Type& type);
// Fails for an integer that the plain type would round.
Vector PlainValues(const Type& type, const Vector& values, Arena& arena);

}  // namespace pinstripe::query
