// The names that protobuf derives from a field's, for schemas that we make.
#pragma once

#include <absl/strings/ascii.h>

#include <string>
#include <string_view>

namespace pinstripe {

// "span_tags" gives "SpanTags".
inline std::string CamelCase(std::string_view name) {
  std::string camel;
  for (size_t i = 0; i < name.size(); ++i) {
    if (name[i] != '_')
      camel += i == 0 || name[i - 1] == '_' ? absl::ascii_toupper(name[i]) : name[i];
  }
  return camel;
}

// What the message of a map's entries has to be called.
inline std::string MapEntryName(std::string_view field) { return CamelCase(field) + "Entry"; }

}  // namespace pinstripe
