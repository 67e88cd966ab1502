// The names by which users see and write columns.
#pragma once

#include <google/protobuf/descriptor.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pinstripe {

inline constexpr std::string_view kSpellingSuffix = "__spelling";

// Whether the type was derived from a query's result or from Arrow.
bool IsNumberedByPosition(const google::protobuf::Descriptor& type);

// A field that was made for a JSON key, an Arrow column or an alias goes by that name, which need
// not be an identifier. An extension is "(its.full.name)".
std::string ColumnName(const google::protobuf::FieldDescriptor& field);

// In double quotes, as in SQL.
std::string QuotedName(std::string_view name);
// Removes such a name from the start of `path`, if there is one.
std::optional<std::string> TakeQuotedName(std::string_view& path);
// As a step of a path: quoted, unless it is one word or an extension.
std::string SpellStep(const std::string& name);

// "; its fields are a, b", or "" for none.
std::string ListFields(const std::vector<std::string>& names,
                       std::string (*spell)(const std::string&) = SpellStep);
// What to add to "has no field `name`": its path further down in `type`, which may be null, or the
// nearest of `names`, or a list of them.
std::string HintAtFields(std::string_view name, const std::vector<std::string>& names,
                         const google::protobuf::Descriptor* type,
                         std::string (*spell)(const std::string&) = SpellStep);

}  // namespace pinstripe
