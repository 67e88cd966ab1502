#include "base/io/glob.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_split.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <tuple>

#include "base/status.h"

namespace pinstripe {
namespace {

// A part of a glob between slashes. Neighbouring parts without wildcards make one step.
struct GlobPart {
  enum class Kind { kLiteral, kWildcards, kAnyDepth };

  Kind kind;
  std::string text;
};

std::string Unescaped(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i)
    plain += text[text[i] == '\\' && i + 1 < text.size() ? ++i : i];
  return plain;
}

std::vector<GlobPart> StepsOf(const std::string& glob) {
  using enum GlobPart::Kind;
  std::vector<GlobPart> steps;
  const std::vector<std::string> parts = absl::StrSplit(glob, '/');
  // The host of a URL is never a pattern, though an IPv6 address has brackets.
  const bool is_url = parts.size() > 2 && parts[0].ends_with(':') && parts[1].empty();
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::string& part = parts[i];
    if (!HasWildcards(part) || (is_url && i == 2)) {
      if (steps.empty() || steps.back().kind != kLiteral) steps.push_back({kLiteral, ""});
      steps.back().text += Unescaped(part) + (i + 1 < parts.size() ? "/" : "");
    } else if (part == "**") {
      steps.push_back({kAnyDepth, "*"});
      if (i + 1 == parts.size()) steps.push_back({kWildcards, "*"});
    } else {
      steps.push_back({kWildcards, part});
      if (part.ends_with("**") && i + 1 < parts.size()) steps.push_back({kAnyDepth, "*"});
    }
  }
  return steps;
}

// Whether these steps, of which the last is for files, enter every folder that they come to.
bool EntersAllFolders(std::span<const GlobPart> steps) {
  return steps.size() > 1 &&
         std::ranges::all_of(steps.first(steps.size() - 1), [](const GlobPart& step) {
           return step.kind != GlobPart::Kind::kLiteral &&
                  (step.text == "*" || step.text.ends_with("=*"));
         });
}

std::string Joined(const std::string& folder, const std::string& name) {
  return folder.empty() || folder.ends_with('/') ? folder + name : folder + "/" + name;
}

class Walk {
 public:
  Walk(const FileSystem& file_system, std::vector<GlobPart> steps, bool skips_underscores)
      : file_system_(file_system),
        steps_(std::move(steps)),
        skips_underscores_(skips_underscores) {}

  absl::StatusOr<std::vector<std::string>> From(const std::string& folder,
                                                const std::string& identity) {
    std::vector<std::string> files;
    absl::flat_hash_set<std::pair<std::string, size_t>> visited;
    pending_.emplace(Place{.path = folder}, identity);
    while (!pending_.empty()) {
      const auto next = pending_.extract(pending_.begin());
      const Place& place = next.key();
      if (!next.mapped().empty() && !visited.emplace(next.mapped(), place.step).second) continue;
      if (place.step == steps_.size()) {
        files.push_back(place.path);
      } else {
        PIN_RETURN_IF_ERROR(Enter(place));
      }
    }
    std::ranges::sort(files);
    files.erase(std::unique(files.begin(), files.end()), files.end());
    return files;
  }

 private:
  // A folder in which to take a step or, after the last step, a file.
  struct Place {
    bool operator<(const Place& other) const {
      return std::tie(links, path, step) < std::tie(other.links, other.path, other.step);
    }

    int links = 0;
    std::string path;
    size_t step = 0;
  };

  absl::Status Enter(const Place& folder) {
    // Only a file system that has links but no identities can lead this deep.
    constexpr int kMaxDepth = 200;
    if (std::ranges::count(folder.path, '/') > kMaxDepth)
      return absl::FailedPreconditionError(folder.path + ": its links form a loop; remove one");
    std::optional<std::vector<std::string>> names;
    // `**` also stands for no folder at all, so the step after it is taken here too.
    for (size_t i = folder.step;; ++i) {
      const GlobPart& step = steps_[i];
      if (step.kind == GlobPart::Kind::kLiteral) return Reach(folder, step.text, i + 1);
      if (!names) {
        PIN_ASSIGN_OR_RETURN(
            names, file_system_.List(folder.path, EntersAllFolders(std::span(steps_).subspan(i))));
      }
      const bool stays = step.kind == GlobPart::Kind::kAnyDepth;
      for (const std::string& name : *names) {
        if (Matches(step, name)) PIN_RETURN_IF_ERROR(Reach(folder, name, stays ? i : i + 1));
      }
      if (!stays) return absl::OkStatus();
    }
  }

  bool Matches(const GlobPart& step, const std::string& name) const {
    if (skips_underscores_ && name.starts_with('_') && name.find('=') == std::string::npos)
      return false;
    return fnmatch(step.text.c_str(), name.c_str(), FNM_PERIOD) == 0;
  }

  // Notes `name` for later, if it is what `next_step` needs: a folder, or in the end a file.
  absl::Status Reach(const Place& folder, const std::string& name, size_t next_step) {
    std::string path = Joined(folder.path, name);
    absl::StatusOr<FileInfo> info = file_system_.Examine(path);
    // A name that was listed may be gone by now, as a writer's partial file soon is.
    if (absl::IsNotFound(info.status())) return absl::OkStatus();
    if (!info.ok()) return info.status();
    if (info->is_folder == (next_step < steps_.size())) {
      pending_.emplace(Place{folder.links + (info->is_link ? 1 : 0), std::move(path), next_step},
                       std::move(info->identity));
    }
    return absl::OkStatus();
  }

  const FileSystem& file_system_;
  std::vector<GlobPart> steps_;
  bool skips_underscores_;
  // With their identities. Those behind the fewest links come first, so theirs is the name kept.
  std::map<Place, std::string> pending_;
};

// The local folders, as if they held only one file, which need not exist.
class WithOnlyOneFile final : public FileSystem {
 public:
  explicit WithOnlyOneFile(std::filesystem::path file) : file_(std::move(file)) {}

  absl::StatusOr<std::unique_ptr<RandomAccessInput>> Open(const std::string& path) const override {
    return absl::UnimplementedError(path);
  }
  absl::StatusOr<FileInfo> Examine(const std::string& path) const override {
    const std::filesystem::path name = path;
    if (name.filename() == file_.filename() && IsItsFolder(name.parent_path())) return FileInfo();
    absl::StatusOr<FileInfo> info = Local()->Examine(path);
    return info.ok() && info->is_folder ? info : absl::NotFoundError(path);
  }
  absl::StatusOr<std::vector<std::string>> List(const std::string& folder,
                                                bool will_descend) const override {
    absl::StatusOr<std::vector<std::string>> names = Local()->List(folder, will_descend);
    if (names.ok() && IsItsFolder(folder)) names->push_back(file_.filename());
    return names;
  }

 private:
  bool IsItsFolder(const std::filesystem::path& folder) const {
    std::error_code missing;
    return std::filesystem::equivalent(folder / ".", file_.parent_path() / ".", missing);
  }

  std::filesystem::path file_;
};

}  // namespace

bool WouldFind(const std::string& pattern, const std::string& path) {
  std::error_code missing;
  return !std::filesystem::is_regular_file(pattern, missing) &&
         WithOnlyOneFile(path).Find(pattern).ok();
}

bool HasWildcards(std::string_view pattern) {
  for (size_t i = 0; i < pattern.size(); i += pattern[i] == '\\' ? 2 : 1) {
    if (pattern[i] == '*' || pattern[i] == '?' || pattern[i] == '[') return true;
  }
  return false;
}

absl::StatusOr<std::vector<std::string>> FilesMatching(const FileSystem& file_system,
                                                       const std::string& glob) {
  return Walk(file_system, StepsOf(glob), /*skips_underscores=*/false).From("", "");
}

absl::StatusOr<std::vector<std::string>> FilesBelow(const FileSystem& file_system,
                                                    const std::string& folder,
                                                    const std::string& name_glob) {
  PIN_ASSIGN_OR_RETURN(const FileInfo info, file_system.Examine(folder));
  return Walk(file_system,
              {{GlobPart::Kind::kAnyDepth, "*"}, {GlobPart::Kind::kWildcards, name_glob}},
              /*skips_underscores=*/true)
      .From(folder, info.identity);
}

}  // namespace pinstripe
