#include "table/partitions.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <filesystem>

namespace pinstripe {
namespace {

// Hive and Spark write what a name cannot hold as %XX.
std::string Unescaped(absl::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool escape = text[i] == '%' && i + 2 < text.size() &&
                        absl::ascii_isxdigit(text[i + 1]) && absl::ascii_isxdigit(text[i + 2]);
    plain += escape ? absl::HexStringToBytes(text.substr(i + 1, 2))[0] : text[i];
    if (escape) i += 2;
  }
  return plain;
}

}  // namespace

std::vector<PartitionKey> PartitionKeysOf(std::span<const std::string> paths) {
  std::vector<PartitionKey> keys;
  for (size_t file = 0; file < paths.size(); ++file) {
    std::vector<absl::string_view> folders = absl::StrSplit(paths[file], '/');
    folders.pop_back();
    for (const absl::string_view folder : folders) {
      const size_t equals = folder.find('=');
      if (equals == 0 || equals == absl::string_view::npos) continue;
      const std::string name = Unescaped(folder.substr(0, equals));
      auto key = std::ranges::find(keys, name, &PartitionKey::name);
      if (key == keys.end()) {
        key = keys.insert(key, {name});
        key->values.resize(paths.size());
      }
      const absl::string_view value = folder.substr(equals + 1);
      const bool is_null = value == "__HIVE_DEFAULT_PARTITION__" || value == "NULL";
      key->values[file] = is_null ? std::nullopt : std::optional(Unescaped(value));
    }
  }
  return keys;
}

std::optional<std::string> WarningOfLostValue(const PartitionKey& key, const std::string& output) {
  const std::optional<std::string>& value = key.values[0];
  std::error_code ignored;
  const std::vector<PartitionKey> kept =
      PartitionKeysOf(std::vector<std::string>{std::filesystem::absolute(output, ignored)});
  const auto same = std::ranges::find(kept, key.name, &PartitionKey::name);
  if (!value.has_value() || (same != kept.end() && same->values[0] == value)) return std::nullopt;
  return absl::StrCat("the output does not keep the inputs' ", key.name,
                      " unless it is moved into a folder ", key.name, "=", *value);
}

}  // namespace pinstripe
