#include "base/io/partial_file.h"

#include <absl/strings/str_format.h>
#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

namespace pinstripe {
namespace {

std::string PartialPath(const std::filesystem::path& target, int number) {
  // Leaves room for the ending within the usual 255 bytes of a name.
  constexpr size_t kMaxStemBytes = 220;
  std::string stem = target.filename();
  if (stem.size() > kMaxStemBytes)
    stem = absl::StrFormat("%s%x", stem.substr(0, kMaxStemBytes), std::hash<std::string>()(stem));
  if (number > 1) absl::StrAppend(&stem, ".", number);
  return target.parent_path() / (stem + ".partial");
}

struct Found {
  std::string path;
  bool has_live_writer;
};

std::vector<Found> FindAll(const std::filesystem::path& target) {
  std::vector<Found> all;
  // The user may have removed some, so the search goes on past a gap.
  constexpr int kLongestGap = 8;
  for (int number = 1, gap = 0; gap < kLongestGap; ++number) {
    std::string path = PartialPath(target, number);
    const FileDescriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    gap = file.is_open() ? 0 : gap + 1;
    if (!file.is_open()) continue;
    const bool is_locked = flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    all.push_back({std::move(path), is_locked});
  }
  return all;
}

// If a standard stream is closed, its number is free, and what is printed would land in the file.
FileDescriptor AboveStandardStreams(FileDescriptor file) {
  if (file.get() > STDERR_FILENO) return file;
  return FileDescriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

}  // namespace

std::filesystem::path FollowLinks(std::filesystem::path path) {
  // The system's own limit, which ends a walk round a cycle.
  constexpr int kMaxLinks = 40;
  for (int links = 0; links < kMaxLinks; ++links) {
    std::error_code is_no_link;
    const std::filesystem::path next = std::filesystem::read_symlink(path, is_no_link);
    if (is_no_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

absl::StatusOr<PartialFile> PartialFile::CreateAnother(const std::filesystem::path& target,
                                                       mode_t mode, const std::string& name) {
  for (int number = 1;; ++number) {
    std::string path = PartialPath(target, number);
    FileDescriptor made(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!made.is_open() && errno == EEXIST) continue;
    if (!made.is_open() && errno == ENOENT && target.has_parent_path()) {
      return absl::NotFoundError(absl::StrFormat("%s: cannot create: there is no folder %s", name,
                                                 target.parent_path().string()));
    }
    if (!made.is_open()) return SystemError(name, "create");
    FileDescriptor file = AboveStandardStreams(std::move(made));
    // Where the file system has no locks, rivals go unnoticed, and the last to finish wins.
    flock(file.get(), LOCK_EX);
    return PartialFile{std::move(file), std::move(path)};
  }
}

absl::StatusOr<PartialFile> PartialFile::Create(const std::filesystem::path& target, mode_t mode,
                                                const std::string& name) {
  PIN_ASSIGN_OR_RETURN(PartialFile own, CreateAnother(target, mode, name));
  // Each writer looks only once it holds its own lock, so of two that race, one at most goes on.
  const auto is_rival = [&](const Found& one) {
    return one.has_live_writer && one.path != own.path;
  };
  if (std::ranges::none_of(FindAll(target), is_rival)) return own;
  return absl::AbortedError(
      name + ": another writer is at work on it; wait for that, or choose another name");
}

std::vector<std::string> AbandonedPartialFiles(const std::filesystem::path& output) {
  std::vector<std::string> paths;
  for (Found& found : FindAll(FollowLinks(output))) {
    if (!found.has_live_writer) paths.push_back(std::move(found.path));
  }
  return paths;
}

}  // namespace pinstripe
