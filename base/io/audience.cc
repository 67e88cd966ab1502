#include "base/io/audience.h"

#include <sys/xattr.h>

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

void Audience::NarrowTo(const std::vector<std::string>& sources) {
  for (const std::string& source : sources) {
    const std::string path = source == "-" ? "/dev/stdin" : source;
    struct stat facts {};
    if (circle_ == Circle::kOwner || stat(path.c_str(), &facts) != 0) continue;
    // An unnamed pipe has the mode 0600 whatever it carries.
    const bool is_named_pipe =
        S_ISFIFO(facts.st_mode) && !path.starts_with("/dev/") && !path.starts_with("/proc/");
    if (!S_ISREG(facts.st_mode) && !is_named_pipe) continue;
    const bool group_reads = (facts.st_mode & S_IRGRP) != 0;
    if (group_reads && (facts.st_mode & S_IROTH) != 0) continue;
    const bool keeps_group =
        group_reads && (is_everyone() || group_ == facts.st_gid) && !HasAccessList(path);
    circle_ = keeps_group ? Circle::kGroup : Circle::kOwner;
    group_ = facts.st_gid;
  }
}

void Audience::OpenUp(const FileDescriptor& file) const {
  if (circle_ == Circle::kGroup && fchown(file.get(), -1, group_) == 0)
    fchmod(file.get(), 0660 & ~Umask());
}

mode_t Audience::Limit(mode_t mode, gid_t group) const {
  if (is_everyone()) return mode;
  return mode & (circle_ == Circle::kGroup && group == group_ ? S_IRWXU | S_IRWXG : S_IRWXU);
}

}  // namespace pinstripe
