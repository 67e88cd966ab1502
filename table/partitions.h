#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace pinstripe {

// The `key` of folders that are named `key=value`.
struct PartitionKey {
  std::string name;
  // For each file. Nothing where it is in no such folder, or where the folder says NULL.
  std::vector<std::optional<std::string>> values;
};

// In the order in which they first occur. Of two folders with one key, the inner one counts.
std::vector<PartitionKey> PartitionKeysOf(std::span<const std::string> paths);

// A warning if all inputs share a value for `key`, and `output` does not lie in such a folder.
std::optional<std::string> WarningOfLostValue(const PartitionKey& key, const std::string& output);

}  // namespace pinstripe
