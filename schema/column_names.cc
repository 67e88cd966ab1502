#include "schema/column_names.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <deque>

#include "base/status.h"
#include "base/text/suggest.h"
#include "schema/inferred.h"

namespace pinstripe {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// Parentheses and brackets are an extension's.
bool CanBeWritten(const std::string& key) {
  return inferred::ValueJsonName(key) == key && !key.starts_with('(') &&
         std::ranges::none_of(key, absl::ascii_iscntrl);
}

// "count(*)" is better known as "count", and "@nulls:" marks a field that no Arrow column has.
bool KeepsGivenName(const FieldDescriptor& field) {
  return IsNumberedByPosition(*field.containing_type()) && field.has_json_name() &&
         !absl::StrContains(field.json_name(), '(') &&
         !absl::StartsWith(field.json_name(), "@nulls:");
}

// The shortest path to a field called `name` in the messages within `type`, or "".
std::string PathBelow(const Descriptor& type, std::string_view name,
                      std::string (*spell)(const std::string&)) {
  absl::flat_hash_set<const Descriptor*> seen{&type};
  for (std::deque<std::pair<const Descriptor*, std::string>> pending{{&type, ""}}; !pending.empty();
       pending.pop_front()) {
    const auto& [message, prefix] = pending.front();
    for (int i = 0; i < message->field_count(); ++i) {
      const FieldDescriptor& field = *message->field(i);
      const std::string own = ColumnName(field);
      if (own == name && !prefix.empty()) return prefix + spell(own);
      if (field.message_type() != nullptr && seen.insert(field.message_type()).second)
        pending.emplace_back(field.message_type(), prefix + spell(own) + ".");
    }
  }
  return "";
}

}  // namespace

bool IsNumberedByPosition(const Descriptor& type) {
  return absl::StartsWith(type.file()->package(), "pinstripe.") && !inferred::IsInferred(type);
}

std::string ColumnName(const FieldDescriptor& field) {
  if (field.is_extension()) return absl::StrCat("(", field.full_name(), ")");
  const Descriptor& type = *field.containing_type();
  std::string name(field.name());
  if (inferred::IsInferred(type) ? inferred::IsVariant(type) : !KeepsGivenName(field)) return name;
  std::string key = inferred::KeyOf(field);
  if (!CanBeWritten(key)) return name;
  if (!inferred::IsSpelling(field)) return key;
  return name.starts_with(key) ? name : key.append(kSpellingSuffix);
}

std::string QuotedName(std::string_view name) {
  return absl::StrCat("\"", absl::StrReplaceAll(Absl(name), {{"\"", "\"\""}}), "\"");
}

std::optional<std::string> TakeQuotedName(std::string_view& path) {
  std::string name;
  for (std::string_view rest = path; rest.starts_with('"'); name += '"') {
    const size_t end = rest.find('"', 1);
    if (end == std::string_view::npos) break;
    name += rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
    if (rest.empty() || rest.starts_with('.')) {
      path = rest;
      return name;
    }
  }
  return std::nullopt;
}

std::string SpellStep(const std::string& name) {
  const bool is_word = std::ranges::all_of(
      name, [](char c) { return absl::ascii_isalnum(c) || c == '_' || !absl::ascii_isascii(c); });
  return (is_word && !absl::ascii_isdigit(name[0])) || name.starts_with('(') ? name
                                                                             : QuotedName(name);
}

std::string ListFields(const std::vector<std::string>& names,
                       std::string (*spell)(const std::string&)) {
  constexpr size_t kMaxListed = 20;
  std::string hint;
  for (size_t i = 0; i < std::min(names.size(), kMaxListed); ++i)
    absl::StrAppend(&hint, i == 0 ? "; its fields are " : ", ", spell(names[i]));
  if (names.size() > kMaxListed)
    absl::StrAppend(&hint, " and ", names.size() - kMaxListed, " more");
  return hint;
}

std::string HintAtFields(std::string_view name, const std::vector<std::string>& names,
                         const Descriptor* type, std::string (*spell)(const std::string&)) {
  if (const std::string path = type != nullptr ? PathBelow(*type, name, spell) : ""; !path.empty())
    return Suggest(path);
  if (const std::string* nearest = FindNearest(name, names)) return Suggest(spell(*nearest));
  return ListFields(names, spell);
}

}  // namespace pinstripe
