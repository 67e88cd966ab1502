// Protobuf's rules on changing the type of a field.
#pragma once

#include <google/protobuf/descriptor.h>

#include <string>

namespace pinstripe {

using FieldType = google::protobuf::FieldDescriptor::Type;

// Whether what was written as one can be parsed as the other.
bool AreCompatible(FieldType a, FieldType b);

// Of two compatible types, the one that holds the values of both, or else `later`. An enum stays
// one where its numbers do.
FieldType WiderType(FieldType later, FieldType earlier);

struct IntegerRange {
  bool Contains(__int128 value) const { return least <= value && value <= greatest; }

  __int128 least = 0;
  __int128 greatest = 0;
};

// The values of an integer type, a bool or an enum. Any other type has only zero.
IntegerRange RangeOf(FieldType type);

// Of two compatible types, whether `wide` has every number that `narrow` has.
bool HoldsAll(FieldType wide, FieldType narrow);

// The unsigned twin of int64, sfixed32 or sfixed64, and the reverse.
FieldType WithOtherSign(FieldType type);

// Such as "int32" or "pkg.Message".
std::string TypeNameOf(const google::protobuf::FieldDescriptor& field);

}  // namespace pinstripe
