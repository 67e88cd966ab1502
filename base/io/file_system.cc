// Chooses the files that a path, a folder or a glob stands for, alike on every file system.
#include "pinstripe/file_system.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>
#include <fnmatch.h>

#include "base/exceptions.h"
#include "base/io/glob.h"
#include "base/status.h"
#include "base/text/suggest.h"

namespace pinstripe {
namespace {

using Paths = std::vector<std::string>;

// "NAME.pin.partial" or "NAME.pin.2.partial".
bool IsPartialFile(const std::string& path) {
  return fnmatch("*.pin.partial", path.c_str(), FNM_CASEFOLD) == 0 ||
         fnmatch("*.pin.[0-9]*.partial", path.c_str(), FNM_CASEFOLD) == 0;
}

// The end of a message, if there are files that are still being written.
std::string NoteOnUnfinished(const absl::StatusOr<Paths>& partial_files) {
  if (!partial_files.ok() || partial_files->empty()) return "";
  return absl::StrCat("; ", partial_files->front(),
                      " is unfinished, and gets its name when its writer closes or rolls");
}

// The end of a message, if a writer has made other files in place of those that `pattern` names.
std::string NoteOnMissing(const FileSystem& file_system, const std::string& pattern) {
  if (pattern.ends_with(".pin") && !HasWildcards(pattern)) {
    const std::string series = pattern.substr(0, pattern.rfind('.')) + "-*.pin";
    if (!FilesMatching(file_system, series).value_or(Paths()).empty()) return Suggest(series);
    std::string note = NoteOnUnfinished(FilesMatching(file_system, series + ".partial"));
    if (!note.empty()) return note;
  }
  return NoteOnUnfinished(FilesMatching(file_system, pattern + ".partial"));
}

absl::StatusOr<Paths> FindInFolder(const FileSystem& file_system, const std::string& folder) {
  PIN_ASSIGN_OR_RETURN(Paths files, FilesBelow(file_system, folder, "*.[pP][iI][nN]"));
  if (!files.empty()) return files;
  return absl::NotFoundError(
      absl::StrCat("the folder ", folder, " holds no .pin file",
                   NoteOnUnfinished(FilesBelow(file_system, folder, "*.pin.partial"))));
}

}  // namespace

absl::StatusOr<FileInfo> FileSystem::Examine(const std::string& path) const {
  return absl::UnimplementedError(path + ": its file system implements neither Find nor Examine");
}

absl::StatusOr<Paths> FileSystem::List(const std::string& folder, bool /*will_descend*/) const {
  return absl::UnimplementedError(folder + ": its file system does not implement List");
}

absl::StatusOr<Paths> FileSystem::Find(const std::string& pattern) const {
  return CatchAsStatus([&]() -> absl::StatusOr<Paths> {
    // A file or a folder with exactly this name wins over a glob.
    const absl::StatusOr<FileInfo> exact = Examine(pattern);
    if (exact.ok()) return exact->is_folder ? FindInFolder(*this, pattern) : Paths{pattern};
    // A store may refuse a name with wildcards in any way, so only a plain name's failure counts.
    const bool may_be_glob = HasWildcards(pattern) && !absl::IsCancelled(exact.status());
    if (!may_be_glob && !absl::IsNotFound(exact.status())) return exact.status();

    PIN_ASSIGN_OR_RETURN(Paths files, FilesMatching(*this, pattern));
    if (!pattern.ends_with("partial")) std::erase_if(files, IsPartialFile);
    if (!files.empty()) return files;
    const std::string fault =
        may_be_glob ? "no file matches " + pattern : std::string(exact.status().message());
    return absl::NotFoundError(fault + NoteOnMissing(*this, pattern));
  });
}

absl::StatusOr<Paths> FileSystem::FindAll(const std::vector<std::string>& patterns) const {
  return CatchAsStatus([&]() -> absl::StatusOr<Paths> {
    if (patterns.size() == 1) return Find(patterns[0]);
    Paths all;
    // By the identity of each file, the pattern that found it first.
    absl::flat_hash_map<std::string, std::string_view> finders;
    for (const std::string& pattern : patterns) {
      PIN_ASSIGN_OR_RETURN(Paths files, Find(pattern));
      for (std::string& path : files) {
        const std::string identity = Examine(path).value_or(FileInfo()).identity;
        if (finders.emplace(identity.empty() ? path : identity, pattern).first->second == pattern)
          all.push_back(std::move(path));
      }
    }
    return all;
  });
}

}  // namespace pinstripe
