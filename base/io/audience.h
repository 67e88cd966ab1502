#pragma once

#include <sys/stat.h>

#include <string>
#include <vector>

#include "base/file_descriptor.h"

namespace pinstripe {

// Who, beside its owner, may read a file that is made from others: those who may read all of them.
// At first that is everyone.
class Audience {
 public:
  // "-" is standard input. Unnamed pipes, devices and paths that do not exist change nothing.
  void NarrowTo(const std::vector<std::string>& sources);

  bool operator==(const Audience&) const = default;
  bool is_everyone() const { return circle_ == Circle::kEveryone; }

  // For a new file that only its owner may read so far: lets in those whom the umask allows.
  void OpenUp(const FileDescriptor& file) const;
  // `mode` without the rights of outsiders, for a file of the group `group`.
  mode_t Limit(mode_t mode, gid_t group) const;

 private:
  enum class Circle { kEveryone, kGroup, kOwner };

  Circle circle_ = Circle::kEveryone;
  gid_t group_ = 0;
};

}  // namespace pinstripe
