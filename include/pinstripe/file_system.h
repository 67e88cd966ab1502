// Where .pin files are read from. Implement these to read from somewhere else than local disks.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace pinstripe {

struct ByteRange {
  uint64_t offset = 0;
  uint64_t size_bytes = 0;
};

// An open file. Any number of threads may read at once.
class RandomAccessInput {
 public:
  // A local file, or standard input for "-".
  static absl::StatusOr<std::unique_ptr<RandomAccessInput>> Open(const std::string& path);

  virtual ~RandomAccessInput() = default;
  virtual const std::string& name() const = 0;
  virtual uint64_t size_bytes() const = 0;
  // Fills all of `into`, or fails.
  virtual absl::Status ReadAt(uint64_t offset, std::span<char> into) const = 0;

  // If this is true, readers announce through WillRead what they are likely to read next. What was
  // announced is held as long as the result is.
  virtual bool prefers_large_reads() const { return false; }
  [[nodiscard]] virtual std::shared_ptr<void> WillRead(
      std::span<const ByteRange> /*ranges*/) const {
    return nullptr;
  }
};

// What a path leads to, after any symbolic link.
struct FileInfo {
  bool is_folder = false;
  // Whether the last name in the path is a symbolic link.
  bool is_link = false;
  // The same for all paths that lead to one file or folder. It may be empty where there are no
  // links.
  std::string identity;
};

// Any number of threads may call it at once. Implement Open, Examine and List. A store that has no
// folders to list may override Find in place of the last two.
class FileSystem {
 public:
  static std::shared_ptr<const FileSystem> Local();
  // The files of `remote`, where each read takes long to begin. What is wanted of a row group is
  // fetched ahead, in few reads that overlap.
  static std::shared_ptr<const FileSystem> Coalescing(std::shared_ptr<const FileSystem> remote);

  virtual ~FileSystem() = default;
  virtual absl::StatusOr<std::unique_ptr<RandomAccessInput>> Open(
      const std::string& path) const = 0;
  // NotFound means that nothing has this name. A broken link must be another failure.
  virtual absl::StatusOr<FileInfo> Examine(const std::string& path) const;
  // The names in `folder`, in any order; "" is the working folder. With `will_descend`, the folders
  // below it are listed next, so a store may fetch them all in one request.
  virtual absl::StatusOr<std::vector<std::string>> List(const std::string& folder,
                                                        bool will_descend) const;

  // The files that a path, a folder or a glob names, in bytewise order, as docs/tables.md
  // describes. No match is NotFound, and a folder that cannot be listed is a failure too.
  virtual absl::StatusOr<std::vector<std::string>> Find(const std::string& pattern) const;
  // The files of each pattern in turn, except those that an earlier one has found. Only a pattern
  // that is given twice, letter for letter, counts twice.
  absl::StatusOr<std::vector<std::string>> FindAll(const std::vector<std::string>& patterns) const;
};

// The local files that the inputs of a `shred` name, as FindAll gives them. A folder is
// InvalidArgument, since nothing says which of its files are meant.
absl::StatusOr<std::vector<std::string>> FindInputFiles(const std::vector<std::string>& patterns);

}  // namespace pinstripe
