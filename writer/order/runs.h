// Runs of records with keys, in memory or in a temporary file, and merging those that are sorted.
// An entry is a varint size and the key, then a varint size and the record.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/io/temporary_file.h"

namespace pinstripe {

// Bytes, with the first eight as a number that settles most comparisons.
struct SortKey {
  SortKey() = default;
  explicit SortKey(PaddedView bytes)
      : prefix(__builtin_bswap64(Load<uint64_t>(bytes.data()) &
                                 LowBits(8 * std::min<size_t>(bytes.size(), 8)))),
        bytes(bytes) {}

  // Below, at or above 0. Neither key may be a prefix of the other, unless they are equal.
  int Compare(const SortKey& other) const {
    if (prefix != other.prefix) return prefix < other.prefix ? -1 : 1;
    return bytes.size() <= 8 ? 0 : bytes.compare(other.bytes);
  }

  uint64_t prefix = 0;
  PaddedView bytes;
};

struct KeyedRecord {
  SortKey key;
  std::string_view record;
};

// Takes a varint size and that many bytes off the front of `rest`.
inline PaddedView TakeDelimited(PaddedView& rest) {
  uint64_t size = 0;
  const char* begin = ReadVarint(rest.data(), size);
  const PaddedView taken = rest.Part(begin, size);
  rest = rest.Between(taken.end(), rest.end());
  return taken;
}

// Keeps equal keys in their order.
void SortStably(std::span<KeyedRecord> records);

struct StoredRun {
  Buffer<char> in_memory;
  // Where it lies in the file, if it is not in memory.
  uint64_t offset = 0;
  uint64_t size_bytes = 0;
  size_t longest_entry_bytes = 0;
};

// Any number of threads may put and take runs at once.
class RunStore {
 public:
  using Take = absl::FunctionRef<absl::Status(const KeyedRecord&)>;

  // Half of the memory holds runs, and half buffers those that are read back.
  explicit RunStore(uint64_t memory_bytes) : half_memory_bytes_(memory_bytes / 2) {}

  absl::StatusOr<StoredRun> Put(std::span<const KeyedRecord> records);
  // Gives up a run that Put made. The records point into `bytes`.
  absl::Status TakeBack(StoredRun run, Buffer<char>& bytes, std::vector<KeyedRecord>& records);

  // Passes on the entries of a run that Put made, which stays.
  absl::Status Visit(const StoredRun& run, Take take) const { return MergeAtOnce({&run, 1}, take); }

  // Passes on the entries of all the store's runs in order of their keys, and of their runs among
  // equal keys. That empties the store.
  absl::Status Merge(std::vector<StoredRun> runs, Take take);

 private:
  absl::Status MergeAtOnce(std::span<const StoredRun> runs, Take take) const;
  absl::StatusOr<StoredRun> MergeIntoFile(std::span<const StoredRun> runs,
                                          TemporaryFile& file) const;

  uint64_t half_memory_bytes_;
  std::mutex mutex_;
  uint64_t held_bytes_ = 0;
  std::unique_ptr<TemporaryFile> file_;
};

}  // namespace pinstripe
