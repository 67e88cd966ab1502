// Notes in a united schema that a field's values had another text in some files: `true` where the
// table has 1, or characters where it has bytes. A query refuses what would depend on that.
//
// A mark is a name that the message reserves, so it stays through `merge` and changes nothing for
// protobuf.
#pragma once

#include <absl/strings/str_cat.h>
#include <google/protobuf/descriptor.h>

#include <string>
#include <string_view>

namespace pinstripe {

// The field is a string, a bool or an enum in some files, and of another type in others.
inline constexpr char kRetypedMark[] = "__retyped";
// Its enum has a value that some files call otherwise.
inline constexpr char kRenamedValuesMark[] = "__renamed_values";

inline std::string ChangeMark(int field_number, const char* kind) {
  return absl::StrCat("field_", field_number, kind);
}

inline bool IsChangeMark(std::string_view reserved_name) {
  return reserved_name.ends_with(kRetypedMark) || reserved_name.ends_with(kRenamedValuesMark);
}

inline bool HasChangeMark(const google::protobuf::FieldDescriptor& field, const char* kind) {
  const google::protobuf::Descriptor& type = *field.containing_type();
  return type.reserved_name_count() > 0 && type.IsReservedName(ChangeMark(field.number(), kind));
}

}  // namespace pinstripe
