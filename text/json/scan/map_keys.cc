#include "text/json/scan/map_keys.h"

#include <absl/container/flat_hash_map.h>

#include <string>

#include "text/json/scan/tokens.h"
#include "wire/wire.h"

namespace pinstripe::json {

void MapKeys::Compare(PaddedView entries, const char* token) {
  thread_local absl::flat_hash_map<std::string_view, std::string_view> values;
  values.clear();
  for (WireField entry, key;
       !entries.empty() && TakeField(entries, kMaxNesting, entry) == nullptr;) {
    PaddedView value = entry.payload;
    TakeField(value, kMaxNesting, key);
    if (values.emplace(key.whole, value).first->second == value) continue;
    const std::string name = WireTypeOf(key.tag) == WireType::kDelimited
                                 ? "the key \"" + std::string(key.payload) + '"'
                                 : "a key";
    throw Fault{token, name + " is given twice, with different values; keep one"};
  }
}

}  // namespace pinstripe::json
