// Cuts an input into batches, on the thread that reads it.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>

#include "base/io/input.h"
#include "pinstripe/schema.h"
#include "writer/records/input_batch.h"

namespace pinstripe {

// Where batches end depends only on the input's bytes, unless `watch` asks for a pause.
class Splitter {
 public:
  // Called after each read, and so now and then while a pipe is idle, with the bytes that
  // came. Returns whether to pause, which hands over the whole records so far.
  using Watch =
      std::function<absl::StatusOr<bool>(const SequentialInput&, std::string_view new_bytes)>;

  enum class Reached { kFullBatch, kPause, kEnd };

  // Decompresses `input` if need be.
  Splitter(std::unique_ptr<SequentialInput> input, Framing framing, Watch watch);
  virtual ~Splitter() = default;

  // After a failure to read, the batch holds records that came before it. A bad record is no such
  // failure, but is marked in the batch.
  virtual absl::StatusOr<Reached> Fill(InputBatch& batch) = 0;

  // Of an incomplete record, where the input was stopped.
  uint64_t abandoned_bytes() const { return abandoned_bytes_; }

 protected:
  // Starts a run at the end of `bytes`, and appends what was read beyond the last one.
  InputBatch::RunOrigin Resume(Buffer<char>& bytes);
  // Reads until `bytes` has `size`. Returns false if the end or a pause comes first.
  // `expected_bytes` is what it is likely to grow to.
  absl::StatusOr<bool> ReadUpTo(size_t size, size_t expected_bytes, Buffer<char>& bytes);
  // Keeps what lies from `used` on for the next run.
  void Suspend(const InputBatch::RunOrigin& origin, size_t used, Buffer<char>& bytes);

  // What the input holds beyond all that has been read, if that is known.
  std::optional<uint64_t> remaining_bytes() const { return input_->remaining_bytes(); }
  bool is_stopped() const { return absl::IsCancelled(early_end_); }

  std::shared_ptr<InputInfo> info_;
  bool ended_ = false;
  // Why the input ended, if it did so early.
  absl::Status early_end_;
  uint64_t abandoned_bytes_ = 0;

 private:
  std::unique_ptr<SequentialInput> input_;
  Watch watch_;
  bool pausing_ = false;
  Buffer<char> pending_;
  uint64_t input_offset_ = 0;
};

// For a binary framing. Borrows `options`.
std::unique_ptr<Splitter> NewFrameSplitter(std::unique_ptr<SequentialInput> input, Framing framing,
                                           const Schema& schema, const WriteOptions& options,
                                           Splitter::Watch watch);

// Sees the first records of a textual input, and may refuse it.
using JudgeFirstRun = std::function<absl::Status(const TextRun&)>;

// A batch takes about `batch_bytes` of text. Its origins point to `syntax`. With a `schema`, the
// fault of an early record names a framing that would fit.
std::unique_ptr<Splitter> NewTextSplitter(std::unique_ptr<SequentialInput> input, Framing framing,
                                          const TextSyntax& syntax, std::optional<Schema> schema,
                                          size_t batch_bytes, Splitter::Watch watch,
                                          JudgeFirstRun judge = nullptr);

}  // namespace pinstripe
