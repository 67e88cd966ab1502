#include "query/output/field_names.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "query/runtime/failure.h"
#include "schema/proto_names.h"

namespace pinstripe::query {
namespace {

std::string Identifier(const std::string& name) {
  std::string identifier;
  const bool is_plain = std::all_of(name.begin(), name.end(),
                                    [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
  for (const char c : name) {
    if (absl::ascii_isalnum(c) || is_plain) {
      identifier += is_plain ? c : absl::ascii_tolower(c);
    } else if (!identifier.empty() && identifier.back() != '_') {
      identifier += '_';
    }
  }
  if (!is_plain && identifier.ends_with('_')) identifier.pop_back();
  return identifier.empty() || absl::ascii_isdigit(identifier[0]) ? "field_" + identifier
                                                                  : identifier;
}

}  // namespace

std::string DistinctNames::Take(const std::string& wanted) {
  std::string name = wanted;
  while (!taken_.insert(name).second) name = Concat(wanted, "_", ++copies_[wanted]);
  return name;
}

std::vector<std::string> FieldNames::TakeAll(const std::vector<std::string>& wanted) {
  std::vector<std::string> names;
  for (const std::string& name : wanted)
    names.push_back(Identifier(name) == name && TakeExactly(name) ? name : "");
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) names[i] = Take(wanted[i]);
  }
  return names;
}

std::string FieldNames::Take(const std::string& wanted) {
  const std::string identifier = Identifier(wanted);
  std::string name = identifier;
  while (!TakeExactly(name)) name = Concat(identifier, "_", ++copies_[identifier]);
  return name;
}

bool FieldNames::TakeExactly(const std::string& identifier) {
  return taken_.insert(absl::AsciiStrToLower(CamelCase(identifier))).second;
}

int FieldNumberAt(int position) {
  return position < google::protobuf::FieldDescriptor::kFirstReservedNumber ? position
                                                                            : position + 1000;
}

std::string NestedTypeName(const google::protobuf::FieldDescriptorProto& field, bool is_map_entry) {
  return is_map_entry ? MapEntryName(field.name())
                      : Concat("Group", field.number(), "_", CamelCase(field.name()));
}

}  // namespace pinstripe::query
