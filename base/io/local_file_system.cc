#include <dirent.h>
#include <glob.h>
#include <sys/stat.h>

#include "base/exceptions.h"
#include "base/file_descriptor.h"
#include "pinstripe/file_system.h"

namespace pinstripe {
namespace {

// Puts the home folder in the place of a leading `~` or `~user`, as a shell would.
std::string WithHomeFolder(const std::string& pattern) {
  if (!pattern.starts_with('~')) return pattern;
  const std::string first = pattern.substr(0, pattern.find('/'));
  if (first.find_first_of("*?[") != std::string::npos || access(first.c_str(), F_OK) == 0)
    return pattern;
  glob_t found{};
  const bool is_known = glob(first.c_str(), GLOB_TILDE, nullptr, &found) == 0;
  std::string expanded = is_known ? found.gl_pathv[0] + pattern.substr(first.size()) : pattern;
  globfree(&found);
  return expanded;
}

class LocalFileSystem final : public FileSystem {
 public:
  absl::StatusOr<std::unique_ptr<RandomAccessInput>> Open(const std::string& path) const override {
    return RandomAccessInput::Open(path);
  }

  absl::StatusOr<FileInfo> Examine(const std::string& path) const override {
    // With a final slash, lstat would follow a link.
    const size_t last = path.find_last_not_of('/');
    const std::string name = last == std::string::npos ? path : path.substr(0, last + 1);
    struct stat facts {};
    if (lstat(name.c_str(), &facts) != 0) {
      if (errno == ENOTDIR) errno = ENOENT;
      return SystemError(name, "open");
    }
    const bool is_link = S_ISLNK(facts.st_mode);
    if (is_link && stat(name.c_str(), &facts) != 0) {
      return absl::FailedPreconditionError(
          absl::StrCat(SystemError(name, "follow the link").message(), "; mend or remove it"));
    }
    return FileInfo{.is_folder = S_ISDIR(facts.st_mode),
                    .is_link = is_link,
                    .identity = absl::StrCat(facts.st_dev, ":", facts.st_ino)};
  }

  absl::StatusOr<std::vector<std::string>> List(const std::string& folder,
                                                bool /*will_descend*/) const override {
    const std::string path = folder.empty() ? "." : folder;
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(path.c_str()), closedir);
    if (listing == nullptr) return SystemError(path, "list it");
    std::vector<std::string> names;
    while (true) {
      errno = 0;
      const dirent* entry = readdir(listing.get());
      if (entry == nullptr) break;
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
    if (errno != 0) return SystemError(path, "list it");
    return names;
  }

  absl::StatusOr<std::vector<std::string>> Find(const std::string& pattern) const override {
    if (pattern == "-") return std::vector{pattern};
    return FileSystem::Find(WithHomeFolder(pattern));
  }
};

}  // namespace

std::shared_ptr<const FileSystem> FileSystem::Local() {
  return std::make_shared<LocalFileSystem>();
}

absl::StatusOr<std::vector<std::string>> FindInputFiles(const std::vector<std::string>& patterns) {
  return CatchAsStatus([&]() -> absl::StatusOr<std::vector<std::string>> {
    const LocalFileSystem local;
    for (const std::string& pattern : patterns) {
      if (pattern != "-" && local.Examine(WithHomeFolder(pattern)).value_or(FileInfo()).is_folder) {
        return absl::InvalidArgumentError(
            absl::StrCat(pattern, " is a folder; for the files in it, write '", pattern,
                         pattern.ends_with('/') ? "*'" : "/*'"));
      }
    }
    return local.FindAll(patterns);
  });
}

}  // namespace pinstripe
