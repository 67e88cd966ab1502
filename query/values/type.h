// The types of SQL values, and the one order that all numbers are compared in.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

namespace google::protobuf {
class Descriptor;
class EnumDescriptor;
class FieldDescriptor;
}  // namespace google::protobuf

namespace pinstripe::query {

using Int128 = __int128;

inline constexpr int64_t kMinWord = std::numeric_limits<int64_t>::min();
inline constexpr int64_t kMaxWord = std::numeric_limits<int64_t>::max();
inline constexpr Int128 kMaxUnsigned = std::numeric_limits<uint64_t>::max();
inline constexpr Int128 kMinWide = std::numeric_limits<Int128>::min();
inline constexpr Int128 kMaxWide = std::numeric_limits<Int128>::max();

inline bool FitsWord(Int128 value) { return value == static_cast<int64_t>(value); }

enum class Kind : uint8_t {
  kNull,  // Of the literal NULL, until it meets another type.
  kBool,
  kInteger,
  kFloat,  // Held as a double.
  kDouble,
  kString,
  kBytes,
  kEnum,
  kDate,       // A timestamp at midnight.
  kTimestamp,  // Nanoseconds since 1970 UTC.
  kDuration,   // Nanoseconds.
  kMessage,    // Wire bytes.
  kMixed,      // Each value has a type of its own; see mixed.h.
};

// What one value of a mixed type is. They sort in this order, but for the two kinds of number.
enum class MixedKind : uint8_t {
  kBool,
  kInteger,
  kReal,
  kTime,
  kText,
  kBytes,
  kJson,  // An object or an array, as its text.
};
inline constexpr MixedKind kMixedKinds[] = {
    MixedKind::kBool, MixedKind::kInteger, MixedKind::kReal, MixedKind::kTime,
    MixedKind::kText, MixedKind::kBytes,   MixedKind::kJson};

constexpr uint8_t BitOf(MixedKind kind) { return 1 << static_cast<int>(kind); }
inline constexpr uint8_t kNumberKinds = BitOf(MixedKind::kInteger) | BitOf(MixedKind::kReal);

// The values that an integer type admits.
enum class Range : uint8_t {
  kSigned,    // Those of int64.
  kUnsigned,  // Those of uint64.
  kEither,    // Those of both: arithmetic on unsigned values.
  kHuge,      // 128 bits: sums.
};

// How a Vector holds a type.
enum class Storage : uint8_t { kInteger, kReal, kText };

struct Type {
  static Type Of(const google::protobuf::FieldDescriptor& field);
  static Type Of(const google::protobuf::Descriptor& message);
  static Type Mixed(uint8_t kinds) { return {.kind = Kind::kMixed, .mixed_kinds = kinds}; }

  bool operator==(const Type&) const = default;
  bool is_real() const { return kind == Kind::kFloat || kind == Kind::kDouble; }
  bool is_number() const { return kind == Kind::kInteger || is_real(); }
  bool is_text() const { return kind == Kind::kString || kind == Kind::kBytes; }
  bool is_instant() const { return kind == Kind::kDate || kind == Kind::kTimestamp; }
  bool is_time() const { return is_instant() || kind == Kind::kDuration; }
  Storage storage() const {
    if (is_text() || kind >= Kind::kMessage) return Storage::kText;
    return is_real() ? Storage::kReal : Storage::kInteger;
  }
  // The least and greatest value of a type that is stored as integers.
  Int128 min() const;
  Int128 max() const;
  std::string name() const;

  Kind kind = Kind::kNull;
  Range range = Range::kSigned;
  uint8_t mixed_kinds = 0;  // Of a mixed type: the bit of each kind that its values may have.
  const google::protobuf::EnumDescriptor* enum_type = nullptr;
  const google::protobuf::Descriptor* message_type = nullptr;
};

inline constexpr Type kBool{Kind::kBool};
inline constexpr Type kInteger{Kind::kInteger};
inline constexpr Type kHugeInteger{Kind::kInteger, Range::kHuge};
inline constexpr Type kDouble{Kind::kDouble};
inline constexpr Type kString{Kind::kString};
inline constexpr Type kBytes{Kind::kBytes};
inline constexpr Type kDate{Kind::kDate};
inline constexpr Type kTimestamp{Kind::kTimestamp};
inline constexpr Type kDuration{Kind::kDuration};
// Mixed numbers that doubles hold exactly, and so are quicker to group and compare as doubles. One
// that is whole stands for an integer.
inline constexpr Type kMixedNumber{Kind::kDouble, Range::kEither};

// What a value of `type` is among mixed ones, if it can be among them.
std::optional<MixedKind> MixedKindOf(const Type& type);
// The bits of the kinds that the values of `type` are among mixed ones.
uint8_t MixedKindsOf(const Type& type);
// The type that holds any value of this kind.
Type TypeOf(MixedKind kind);

// The type that holds the values of both. Fails if there is none.
Type CommonType(const Type& a, const Type& b);

// Fails for a message, which has neither equality nor order.
void RequireComparable(const Type& type);

// A number's ordinal is an integer that compares as SQL compares the number. An integer is its own
// ordinal. Among doubles both zeros have one ordinal, and all NaNs have one, just above infinity's.
inline constexpr int64_t kInfinityOrdinal = 0x7ff0000000000000;
inline constexpr int64_t kNanOrdinal = kInfinityOrdinal + 1;

inline int64_t OrdinalOfBits(int64_t bits) {
  const int64_t magnitude = bits & kMaxWord;
  const int64_t sign = bits >> 63;
  return magnitude > kInfinityOrdinal ? kNanOrdinal : (magnitude ^ sign) - sign;
}
inline int64_t OrdinalOf(double value) { return OrdinalOfBits(std::bit_cast<int64_t>(value)); }
inline double RealOfOrdinal(int64_t ordinal) {
  if (ordinal >= kNanOrdinal) return std::numeric_limits<double>::quiet_NaN();
  return std::bit_cast<double>(ordinal < 0 ? -ordinal | kMinWord : ordinal);
}

}  // namespace pinstripe::query
