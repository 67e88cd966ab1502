#include "writer/input/splitter.h"

#include "base/status.h"
#include "writer/input/decompressor.h"

namespace pinstripe {

Splitter::Splitter(std::unique_ptr<SequentialInput> input, Framing framing, Watch watch)
    : info_(std::make_shared<InputInfo>(InputInfo{input->name(), framing})),
      input_(Decompressed(std::move(input), framing)),
      watch_(std::move(watch)) {}

InputBatch::RunOrigin Splitter::Resume(Buffer<char>& bytes) {
  const size_t begin = bytes.size();
  bytes.Append(pending_);
  return {.input = info_, .begin = begin, .end = begin, .input_offset = input_offset_};
}

absl::StatusOr<bool> Splitter::ReadUpTo(size_t size, size_t expected_bytes, Buffer<char>& bytes) {
  // Small enough that the bytes are still in the cache when their lengths are read.
  constexpr size_t kReadBytes = 256 << 10;
  while (bytes.size() < size) {
    if (ended_ || std::exchange(pausing_, false)) return false;
    const size_t before = bytes.size();
    // Once the input proves large, one allocation saves moving the bytes again and again.
    if (before >= kReadBytes) bytes.reserve(expected_bytes + 8 * kReadBytes);
    const absl::StatusOr<size_t> count = input_->Read({bytes.Extend(kReadBytes), kReadBytes});
    bytes.resize(before + count.value_or(0));
    if (!count.ok() && !absl::IsCancelled(count.status()) && !absl::IsOutOfRange(count.status()))
      return count.status();
    early_end_ = count.status();
    ended_ = !count.ok() || input_->ended();
    PIN_ASSIGN_OR_RETURN(pausing_, watch_(*input_, bytes.view().substr(before)));
  }
  return true;
}

void Splitter::Suspend(const InputBatch::RunOrigin& origin, size_t used, Buffer<char>& bytes) {
  pending_.clear();
  pending_.Append(bytes.view().substr(used));
  bytes.resize(used);
  input_offset_ = origin.input_offset + (used - origin.begin);
}

}  // namespace pinstripe
