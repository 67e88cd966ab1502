// The types of SQL values, and the one order that all numbers are compared in.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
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
};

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

  bool operator==(const Type&) const = default;
  bool is_real() const { return kind == Kind::kFloat || kind == Kind::kDouble; }
  bool is_number() const { return kind == Kind::kInteger || is_real(); }
  bool is_text() const { return kind == Kind::kString || kind == Kind::kBytes; }
  bool is_instant() const { return kind == Kind::kDate || kind == Kind::kTimestamp; }
  bool is_time() const { return is_instant() || kind == Kind::kDuration; }
  Storage storage() const {
    if (is_text() || kind == Kind::kMessage) return Storage::kText;
    return is_real() ? Storage::kReal : Storage::kInteger;
  }
  // The least and greatest value of a type that is stored as integers.
  Int128 min() const;
  Int128 max() const;
  std::string name() const;

  Kind kind = Kind::kNull;
  Range range = Range::kSigned;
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
