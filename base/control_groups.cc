#include "base/control_groups.h"

#include <absl/functional/function_ref.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>

#include <algorithm>
#include <vector>

#include "base/file_descriptor.h"

namespace pinstripe {
namespace {

using Limit = std::optional<uint64_t>;

// Empty if there is no such file.
std::string ReadKernelFile(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) return "";
  std::string text(4096, '\0');
  text.resize(std::max<ssize_t>(read(file.get(), text.data(), text.size()), 0));
  return text;
}

// "max" in version 2, and -1 in version 1, mean that there is no limit.
Limit ParseLimit(absl::string_view text) {
  uint64_t number = 0;
  return absl::SimpleAtoi(text, &number) && number > 0 ? Limit(number) : std::nullopt;
}

// The least that `read_limit` finds in the folders of the groups that `controller` has us in.
Limit TightestLimit(const std::string& root, absl::string_view controller,
                    absl::FunctionRef<Limit(const std::string& folder, int version)> read_limit) {
  Limit tightest;
  const std::string groups = ReadKernelFile(root + "/proc/self/cgroup");
  for (const absl::string_view line : absl::StrSplit(groups, '\n')) {
    // "0::/path" in version 2, and "4:cpu,cpuacct:/path" in version 1.
    const std::vector<std::string> parts = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() < 3) continue;
    const int version = parts[1].empty() ? 2 : 1;
    if (version == 1 &&
        !absl::StrContains(absl::StrCat(",", parts[1], ","), absl::StrCat(",", controller, ",")))
      continue;
    const std::string mount = absl::StrCat(root, "/sys/fs/cgroup/", version == 1 ? controller : "");
    // Each enclosing group limits the process too. A container sees its own as the root.
    for (std::string path = parts[2] == "/" ? "/" : parts[2] + "/"; path.starts_with('/');) {
      path.resize(path.rfind('/'));
      if (const Limit limit = read_limit(absl::StrCat(mount, path, "/"), version))
        tightest = std::min(*limit, tightest.value_or(*limit));
    }
  }
  return tightest;
}

}  // namespace

std::optional<uint64_t> GroupMemoryBytes(const std::string& root) {
  return TightestLimit(root, "memory", [](const std::string& folder, int version) {
    return ParseLimit(
        ReadKernelFile(folder + (version == 1 ? "memory.limit_in_bytes" : "memory.max")));
  });
}

std::optional<uint64_t> GroupCores(const std::string& root) {
  return TightestLimit(root, "cpu", [](const std::string& folder, int version) -> Limit {
    // Version 2 has the quota and the period in one file.
    const std::string text =
        ReadKernelFile(folder + (version == 1 ? "cpu.cfs_quota_us" : "cpu.max"));
    const std::pair<std::string, std::string> words = absl::StrSplit(text, ' ');
    const Limit quota = ParseLimit(words.first);
    if (!quota) return std::nullopt;
    const Limit period =
        ParseLimit(version == 1 ? ReadKernelFile(folder + "cpu.cfs_period_us") : words.second);
    return period ? Limit((*quota - 1) / *period + 1) : std::nullopt;
  });
}

}  // namespace pinstripe
