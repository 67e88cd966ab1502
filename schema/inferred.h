// How a schema that was inferred from JSON stands for that JSON. docs/json.md has examples.
//
// An object is a message with a field for each key, whose JSON name is the key. Where a field's
// value does not say all that the JSON did, the field of the next number holds its *spelling*:
//
//   value    spelling   the JSON
//   none     any JSON   that text: null, [], {}, or a value nested too deep for columns
//   double   "%d"       a whole number without ".0"
//   double   "%17"      the double to 17 (or "%16", 16) digits, though fewer would tell it apart
//   double   a number   that text, which no double equals
//   a list   "%1"       its one value, without brackets
//   time     "T3+02:00" the character after the date, the digits of the fraction, and the zone
//
// A *variant* is a message for a value that no plain field can hold. At most one of its arms is
// set, and it may have a spelling too. With neither it is null.
//
// A *mark* on a field says what else it holds. It is a name that the message reserves, since that
// survives in a .proto file and changes nothing for protobuf.
#pragma once

#include <google/protobuf/descriptor.h>

#include <string>
#include <string_view>

namespace pinstripe::inferred {

inline constexpr char kPackage[] = "pinstripe.inferred";
inline constexpr char kVariantSuffix[] = "_Variant";

inline constexpr std::string_view kLoneSpelling = "%1";

// What follows the name of a field in its mark. That of a map's values follows the entry's name.
inline constexpr char kMixedMark[] = "__mixed";
inline constexpr char kLoneMark[] = "__lone";

// A variant's field numbers.
enum Arm : uint8_t {
  kBoolArm = 1,
  kIntegerArm,
  kBigIntegerArm,  // The digits of an integer that the integer arm cannot hold.
  kDoubleArm,
  kStringArm,
  kTimeArm,
  kObjectArm,  // A message or a map.
  kArrayArm,
  kSpellingArm,
};

// Whether the type is part of an inferred schema.
bool IsInferred(const google::protobuf::Descriptor& type);
bool IsVariant(const google::protobuf::Descriptor& type);
bool IsSpelling(const google::protobuf::FieldDescriptor& field);
// The field of a key that was never seen with a value, only with null or []. Its type, bytes, says
// nothing, and it is never set.
bool IsUntyped(const google::protobuf::FieldDescriptor& field);

// Whether it is a string field that also holds times, or a double field that also holds integers.
bool IsMixed(const google::protobuf::FieldDescriptor& field);
// Whether it is a list that also holds lone values, as lists of one.
bool TakesLoneValues(const google::protobuf::FieldDescriptor& field);
// Whether the schema whose root this is has such a list.
bool HasLoneValues(const google::protobuf::Descriptor& root);
// Whether it has a variant with both a list and other values, as format version 1 stores those.
bool HasListBesideValues(const google::protobuf::Descriptor& root);

// The key that a field of an object holds the value or the spelling of.
std::string KeyOf(const google::protobuf::FieldDescriptor& field);
// The JSON names of those two fields. Either is the same in every inferred schema.
std::string ValueJsonName(std::string_view key);
std::string SpellingJsonName(std::string_view key);

// The field that holds the spelling of `field`, or null.
const google::protobuf::FieldDescriptor* SpellingOf(const google::protobuf::FieldDescriptor& field);

}  // namespace pinstripe::inferred
