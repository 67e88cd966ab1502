#include "base/io/audience.h"

#include <sys/xattr.h>

#include <filesystem>
#include <fstream>

namespace pinstripe {
namespace {

// umask() tells it only by changing it, which other threads would notice.
mode_t Umask() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (mode_t mask = 0; word == "Umask:" && status >> std::oct >> mask) return mask;
  }
  return S_IRWXG | S_IRWXO;
}

// The group's bits then cap the rights of the list's members, and need not be the group's own.
bool HasAccessList(const std::string& path) {
  return getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0;
}

}  // namespace

Audience::Circle Audience::Circle::With(mode_t right, const std::string& path,
                                        const struct stat& facts) {
  if ((facts.st_mode & right << 3) == 0) return {kOwner};
  if ((facts.st_mode & right) != 0) return {kEveryone};
  return HasAccessList(path) ? Circle{kOwner} : Circle{kGroup, facts.st_gid};
}

Audience::Circle Audience::Circle::Reaching(const std::string& file, Circle already_limited_to) {
  Circle circle;
  std::error_code error;
  auto folder = std::filesystem::weakly_canonical(std::filesystem::absolute(file, error), error);
  for (struct stat facts{}; folder.has_relative_path();) {
    folder = folder.parent_path();
    if (stat(folder.c_str(), &facts) != 0) continue;
    const Circle entering = With(S_IXOTH, folder, facts);
    if (already_limited_to.Intersect(entering) != already_limited_to)
      circle = circle.Intersect(entering);
  }
  return circle;
}

Audience::Circle Audience::Circle::Intersect(Circle other) const {
  if (kind == kEveryone) return other;
  return other.kind == kEveryone || other == *this ? *this : Circle{kOwner};
}

Audience::Audience(const std::string& output) : reaching_output_(Circle::Reaching(output, {})) {}

void Audience::NarrowTo(const std::vector<std::string>& sources) {
  for (const std::string& source : sources) {
    const std::string path = source == "-" ? "/dev/stdin" : source;
    struct stat facts {};
    if (readers_.kind == Circle::kOwner || stat(path.c_str(), &facts) != 0) continue;
    // An unnamed pipe has the mode 0600 whatever it carries.
    const bool is_named_pipe =
        S_ISFIFO(facts.st_mode) && !path.starts_with("/dev/") && !path.starts_with("/proc/");
    if (!S_ISREG(facts.st_mode) && !is_named_pipe) continue;
    readers_ = readers_.Intersect(Circle::With(S_IROTH, path, facts))
                   .Intersect(Circle::Reaching(path, reaching_output_));
  }
}

void Audience::OpenUp(const FileDescriptor& file) const {
  if (readers_.kind == Circle::kGroup && fchown(file.get(), -1, readers_.group) == 0)
    fchmod(file.get(), 0660 & ~Umask());
}

mode_t Audience::Limit(mode_t mode, gid_t group) const {
  if (is_everyone()) return mode;
  return mode & (readers_ == Circle{Circle::kGroup, group} ? S_IRWXU | S_IRWXG : S_IRWXU);
}

}  // namespace pinstripe
