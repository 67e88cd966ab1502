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
  // `output` is the file's path. Those whom its own folders shut out need no further bar.
  explicit Audience(const std::string& output);

  // "-" is standard input. Unnamed pipes, devices and paths that do not exist change nothing. The
  // folders that a source lies in count too.
  void NarrowTo(const std::vector<std::string>& sources);

  bool operator==(const Audience&) const = default;
  bool is_everyone() const { return readers_.kind == Circle::kEveryone; }

  // For a new file that only its owner may read so far: lets in those whom the umask allows.
  void OpenUp(const FileDescriptor& file) const;
  // `mode` without the rights of outsiders, for a file of the group `group`.
  mode_t Limit(mode_t mode, gid_t group) const;

 private:
  struct Circle {
    enum Kind { kEveryone, kGroup, kOwner };

    // Those who have a right, given as the bit for others, such as S_IROTH.
    static Circle With(mode_t right, const std::string& path, const struct stat& facts);
    // Those who may enter every folder on the way to `file`.
    static Circle Reaching(const std::string& file, Circle already_limited_to);
    Circle Intersect(Circle other) const;
    bool operator==(const Circle&) const = default;

    Kind kind = kEveryone;
    gid_t group = 0;
  };

  Circle readers_;
  Circle reaching_output_;
};

}  // namespace pinstripe
