// The limits that Linux's control groups, and so a container, put on this process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace pinstripe {

// Each gives the tightest limit of the process's group and the groups around it, in either version
// of control groups, or nothing if there is none. Tests put a `root` before /proc and /sys.
std::optional<uint64_t> GroupMemoryBytes(const std::string& root = "");
// The quota of processor time as a number of cores, rounded up.
std::optional<uint64_t> GroupCores(const std::string& root = "");

}  // namespace pinstripe
