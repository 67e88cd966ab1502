// Where operators put the state that is beyond their MemoryGrant.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "base/io/temporary_file.h"
#include "query/values/vector_codec.h"

namespace pinstripe::query {

// What an operator has moved through all its temporary files.
struct SpillCounts {
  // For Operator::RunDetails: a line, if anything was spilled.
  std::vector<std::string> Details() const;

  std::atomic<uint64_t> written_bytes = 0;
  std::atomic<uint64_t> read_bytes = 0;
};

struct SpillExtent {
  uint64_t offset = 0;
  uint64_t size_bytes = 0;
};

// Any number of threads may use it at once.
class SpillFile {
 public:
  explicit SpillFile(SpillCounts& counts);

  // Returns the offset.
  uint64_t Write(std::string_view bytes);
  // The result reads from `buffer`.
  ByteSource Read(SpillExtent extent, Buffer<char>& buffer) const;

 private:
  SpillCounts& counts_;
  std::unique_ptr<TemporaryFile> file_;
};

}  // namespace pinstripe::query
