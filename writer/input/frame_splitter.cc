#include <absl/cleanup/cleanup.h>

#include "base/exceptions.h"
#include "base/status.h"
#include "wire/record_frames.h"
#include "writer/input/decompressor.h"
#include "writer/input/fit.h"
#include "writer/input/splitter.h"

namespace pinstripe {
namespace {

class FrameSplitter final : public Splitter {
 public:
  FrameSplitter(std::unique_ptr<SequentialInput> input, Framing framing, Schema schema,
                const WriteOptions& options, Watch watch)
      : Splitter(std::move(input), framing, std::move(watch)),
        framing_(framing),
        schema_(std::move(schema)),
        options_(options) {}

  absl::StatusOr<Reached> Fill(InputBatch& batch) override {
    InputBatch::RunOrigin origin = Resume(batch.text);
    origin.first_record = batch.records.size();
    // The batch is written even after an exception, so it must not keep half-added records.
    absl::Cleanup take_back = [&, first = origin.first_record] {
      batch.records.resize(first);
      batch.failure.reset();
    };
    absl::StatusOr<Reached> reached = AddRecords(batch, origin.end);
    if (!reached.ok()) batch.text.resize(origin.end);
    Suspend(origin, origin.end, batch.text);
    for (const size_t record : inflated_records_)
      batch.records[record] += MakeSlice(batch.text.size(), 0);
    batch.text.Append(inflated_);
    if (batch.records.size() > origin.first_record) batch.origins.push_back(std::move(origin));
    std::move(take_back).Cancel();
    inflated_records_.clear();
    inflated_.clear();
    return reached;
  }

 private:
  absl::StatusOr<Reached> AddRecords(InputBatch& batch, size_t& used) {
    Buffer<char>& text = batch.text;
    bool pausing = false;
    if (!is_judged_) {
      PIN_ASSIGN_OR_RETURN(const bool is_whole, Read(used + kFitSampleBytes + 1, text));
      pausing = !is_whole && !ended_;
      PIN_RETURN_IF_ERROR(Judge(text.view().substr(used)));
    }
    if (framing_ == Framing::kSingle) return pausing ? Reached::kPause : AddSingle(batch, used);
    while (!batch.IsFull(options_)) {
      const PaddedView rest(text.start() + used, text.size() - used);
      const RecordFrame frame = ReadRecordFrame(framing_, rest);
      if (frame.fault != nullptr) [[unlikely]]
        return RefuseRest(batch, used, frame.fault, /*skipped=*/false);
      if (frame.total_bytes() > rest.size()) [[unlikely]] {
        if (ended_) return End(batch, used, frame);
        if (pausing) return Reached::kPause;
        // The rest of a file is not read only to find it too short, unless it has to be saved.
        if (const uint64_t missing = frame.total_bytes() - rest.size();
            missing > options_.row_group_bytes && !options_.skip_bad) {
          const uint64_t unread = remaining_bytes().value_or(missing);
          if (unread < missing) return End(batch, used, frame, unread);
        }
        // A header's size is not known until all of it is there.
        const size_t needed =
            frame.header_bytes > rest.size() ? rest.size() + 1 : frame.total_bytes();
        PIN_ASSIGN_OR_RETURN(const bool has_it, Read(used + needed, text));
        pausing = !has_it && !ended_;
        continue;
      }
      const size_t offset = used + frame.header_bytes;
      used += frame.total_bytes();
      batch.Add(offset, frame.record_bytes);
      if (frame.compressed || frame.trailer_bytes != 0) {
        absl::Status fault = Unwrap(frame, {text.data() + offset, frame.record_bytes}, batch);
        if (fault.ok()) continue;
        batch.Refuse(batch.records.size() - 1, {std::move(fault)}, options_.skip_bad);
        if (!options_.skip_bad) return Reached::kEnd;
      }
    }
    return Reached::kFullBatch;
  }

  absl::StatusOr<Reached> AddSingle(InputBatch& batch, size_t& used) {
    bool too_large = batch.text.size() - used + remaining_bytes().value_or(0) > kMaxRecordBytes;
    if (!too_large) {
      PIN_ASSIGN_OR_RETURN(too_large, Read(used + kMaxRecordBytes + 1, batch.text));
    }
    if (too_large)
      return RefuseRest(batch, used, "it is above protobuf's limit of 2 GiB", /*skipped=*/false);
    if (!ended_) return Reached::kPause;
    if (!early_end_.ok()) return End(batch, used, {});
    batch.Add(used, batch.text.size() - used);
    used = batch.text.size();
    return Reached::kEnd;
  }

  absl::StatusOr<bool> Read(size_t size, Buffer<char>& text) {
    // As a status, a lack of memory here leaves the records so far in the batch.
    return CatchAsStatus([&] { return ReadUpTo(size, options_.row_group_bytes, text); });
  }

  absl::Status Judge(PaddedView start) {
    if (start.empty()) return absl::OkStatus();
    is_judged_ = true;
    const Sample sample = {start.substr(0, kFitSampleBytes),
                           ended_ && early_end_.ok() && start.size() <= kFitSampleBytes};
    Verdict verdict = JudgeFit(sample, framing_, schema_, options_.skip_bad);
    info_->hint = std::move(verdict.hint);
    return options_.check_fit ? At(info_->name, verdict.refusal) : absl::OkStatus();
  }

  // Checks or decompresses the record that was added last.
  absl::Status Unwrap(const RecordFrame& frame, std::string_view record, InputBatch& batch) {
    if (!PassesChecksum(frame, record))
      return absl::InvalidArgumentError("it fails TFRecord's checksum");
    if (!frame.compressed) return absl::OkStatus();
    const size_t offset = inflated_.size();
    const size_t room = kMaxPageBytes - std::min(kMaxPageBytes, batch.text.size() + offset);
    absl::Status status = inflater_.Inflate(record, std::min(kMaxRecordBytes, room), inflated_);
    if (!status.ok()) {
      inflated_.resize(offset);
      return status;
    }
    const size_t size = inflated_.size() - offset;
    batch.records.back() = MakeSlice(offset, size);
    batch.record_bytes += size - std::min(size, record.size());
    inflated_records_.push_back(batch.records.size() - 1);
    return status;
  }

  // The input ends before the end of `frame`, after `unread_bytes` more.
  Reached End(InputBatch& batch, size_t& used, const RecordFrame& frame,
              uint64_t unread_bytes = 0) {
    const size_t left = batch.text.size() - used + unread_bytes;
    if (is_stopped()) abandoned_bytes_ = left;
    if (is_stopped() || (left == 0 && early_end_.ok())) return Reached::kEnd;
    std::string fault(early_end_.message());
    if (early_end_.ok()) {
      fault = left < frame.header_bytes
                  ? "the input ends inside its length"
                  : absl::StrCat("its length is ", frame.record_bytes + frame.trailer_bytes,
                                 " bytes, but the input ends after ", left - frame.header_bytes);
      fault += "; the input is cut short, or has another framing";
    }
    return RefuseRest(batch, used, fault, options_.skip_bad);
  }

  static Reached RefuseRest(InputBatch& batch, size_t& used, const std::string& fault,
                            bool skipped) {
    batch.Add(used, batch.text.size() - used);
    batch.Refuse(batch.records.size() - 1, {absl::InvalidArgumentError(fault)}, skipped);
    used = batch.text.size();
    return Reached::kEnd;
  }

  Framing framing_;
  Schema schema_;
  const WriteOptions& options_;
  bool is_judged_ = false;

  // Decompressed records wait here, and join the batch's text after the run.
  MessageInflater inflater_;
  Buffer<char> inflated_;
  std::vector<size_t> inflated_records_;
};

}  // namespace

std::unique_ptr<Splitter> NewFrameSplitter(std::unique_ptr<SequentialInput> input, Framing framing,
                                           const Schema& schema, const WriteOptions& options,
                                           Splitter::Watch watch) {
  return std::make_unique<FrameSplitter>(std::move(input), framing, schema, options,
                                         std::move(watch));
}

}  // namespace pinstripe
