#include "schema/inferred.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>

#include "base/status.h"
#include "base/text/utf8.h"

namespace pinstripe::inferred {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// A JSON name that starts with one of these goes on with the key, escaped as in C.
constexpr char kValueMark[] = "@key:";
constexpr char kSpellingMark[] = "@spelling:";

bool IsMarked(absl::string_view name) {
  return absl::StartsWith(name, kValueMark) || absl::StartsWith(name, kSpellingMark);
}

template <typename Test>
bool AnyInferredField(const Descriptor& root, Test holds) {
  for (int i = 0; IsInferred(root) && i < root.file()->message_type_count(); ++i) {
    const Descriptor& type = *root.file()->message_type(i);
    for (int j = 0; j < type.field_count(); ++j) {
      if (holds(*type.field(j))) return true;
    }
  }
  return false;
}

bool HasMark(const Descriptor& type, absl::string_view name, const char* mark) {
  return type.reserved_name_count() > 0 && IsInferred(type) &&
         type.IsReservedName(absl::StrCat(name, mark));
}

}  // namespace

bool IsInferred(const Descriptor& type) { return type.file()->package() == kPackage; }

bool IsVariant(const Descriptor& type) {
  return IsInferred(type) && absl::EndsWith(type.name(), kVariantSuffix);
}

bool IsSpelling(const FieldDescriptor& field) {
  const Descriptor& type = *field.containing_type();
  if (!IsInferred(type) || field.type() != FieldDescriptor::TYPE_STRING) return false;
  return IsVariant(type) ? field.number() == kSpellingArm
                         : absl::StartsWith(field.json_name(), kSpellingMark);
}

bool IsUntyped(const FieldDescriptor& field) {
  return IsInferred(*field.containing_type()) && field.type() == FieldDescriptor::TYPE_BYTES;
}

bool IsMixed(const FieldDescriptor& field) {
  const Descriptor& type = *field.containing_type();
  if (&field == type.map_value()) return HasMark(*type.containing_type(), type.name(), kMixedMark);
  return HasMark(type, field.name(), kMixedMark);
}

bool TakesLoneValues(const FieldDescriptor& field) {
  return field.is_repeated() && HasMark(*field.containing_type(), field.name(), kLoneMark);
}

bool HasLoneValues(const Descriptor& root) { return AnyInferredField(root, TakesLoneValues); }

bool HasListBesideValues(const Descriptor& root) {
  return AnyInferredField(root, [](const FieldDescriptor& field) {
    const Descriptor& type = *field.containing_type();
    return field.number() == kArrayArm && IsVariant(type) && !IsUntyped(field) &&
           type.field_count() > (SpellingOf(field) != nullptr ? 2 : 1);
  });
}

std::string KeyOf(const FieldDescriptor& field) {
  const absl::string_view name = field.json_name();
  std::string key;
  if (IsMarked(name) && absl::CUnescape(name.substr(name.find(':') + 1), &key)) return key;
  return std::string(name);
}

std::string ValueJsonName(std::string_view key) {
  // Newer versions of protoc refuse a JSON name that is in brackets, or holds a NUL.
  const bool plain = !key.empty() && !key.starts_with('[') && key.find('\0') == key.npos &&
                     IsUtf8(key) && !IsMarked(Absl(key));
  return plain ? std::string(key) : kValueMark + absl::CEscape(Absl(key));
}

std::string SpellingJsonName(std::string_view key) {
  return kSpellingMark + absl::CEscape(Absl(key));
}

const FieldDescriptor* SpellingOf(const FieldDescriptor& field) {
  const Descriptor& type = *field.containing_type();
  if (!IsInferred(type) || IsSpelling(field)) return nullptr;
  if (IsVariant(type)) return type.FindFieldByNumber(kSpellingArm);
  const FieldDescriptor* next = type.FindFieldByNumber(field.number() + 1);
  return next != nullptr && IsSpelling(*next) && KeyOf(*next) == KeyOf(field) ? next : nullptr;
}

}  // namespace pinstripe::inferred
