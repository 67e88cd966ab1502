// Small files that between them hold every encoding, and the ways to read them.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <vector>

namespace pinstripe::test {

inline constexpr const char* kSampleNames[] = {"Integers", "Nested", "Snappy", "Zstd",
                                               "Fsst",     "Words",  "Groups", "Inferred"};

// The bytes of the file with that name.
std::string MakeSampleFile(const std::string& name);

struct Reading {
  std::string name;
  // Gives all that it read of the file at a path, as text.
  std::function<absl::StatusOr<std::string>(const std::string& path)> read;
};

// The first gives every record. Findings choose one by its place, so they keep it.
const std::vector<Reading>& Readings();

}  // namespace pinstripe::test
