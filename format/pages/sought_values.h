#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pinstripe {

// Values to look for in dictionaries and Bloom filters: integers or strings.
struct SoughtValues {
  // Both ascend. Numbers are as the column's ValueKind holds them.
  std::vector<uint64_t> numbers;
  std::vector<std::string> strings;
};

}  // namespace pinstripe
