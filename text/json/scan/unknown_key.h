#pragma once

#include <string_view>
#include <vector>

#include "base/text/suggest.h"
#include "text/json/scan/key_lookup.h"

namespace pinstripe::json {

// For a key at `token` that `keys` lacks.
template <typename T>
[[noreturn]] void RefuseUnknownKey(const KeyLookup<T>& keys, std::string_view type_name,
                                   const char* token, std::string_view key) {
  std::vector<std::string> names;
  for (const auto& entry : keys.entries()) names.push_back(entry->key);
  const std::string hint = SuggestNearest(key, names);
  throw Fault{token,
              absl::StrCat(Absl(type_name), " has no field for the key ", Tokens::Describe(token),
                           hint, hint.empty() ? "; add" : " If not, add",
                           " it to the schema, or pass --drop-unknown-keys")};
}

}  // namespace pinstripe::json
