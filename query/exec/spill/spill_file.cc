#include "query/exec/spill/spill_file.h"

#include <absl/strings/str_format.h>

#include "query/runtime/failure.h"

namespace pinstripe::query {

std::vector<std::string> SpillCounts::Details() const {
  if (written_bytes == 0) return {};
  return {absl::StrFormat("spilled: %d bytes written, %d bytes read", written_bytes.load(),
                          read_bytes.load())};
}

SpillFile::SpillFile(SpillCounts& counts)
    : counts_(counts), file_(Unwrap(TemporaryFile::Create())) {}

uint64_t SpillFile::Write(std::string_view bytes) {
  counts_.written_bytes += bytes.size();
  return Unwrap(file_->Append(bytes));
}

ByteSource SpillFile::Read(SpillExtent extent, Buffer<char>& buffer) const {
  counts_.read_bytes += extent.size_bytes;
  Check(file_->Read(extent.offset, extent.size_bytes, buffer.Reset(extent.size_bytes)));
  return ByteSource(buffer.view());
}

}  // namespace pinstripe::query
