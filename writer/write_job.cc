#include "writer/write_job.h"

#include <thread>

#include "base/status.h"
#include "format/column_writer.h"
#include "pinstripe/paths.h"
#include "text/json/syntax.h"
#include "text/text_format/text_format.h"
#include "writer/input/json_fit.h"
#include "writer/input/splitter.h"
#include "writer/order/sort_keys.h"
#include "writer/output/replacement.h"
#include "writer/records/progress.h"

namespace pinstripe {
namespace {

// Text takes two or three times the room of its wire bytes.
constexpr size_t kTextPerRowGroup = 2;

absl::Status Closed() { return absl::FailedPreconditionError("the writer is closed"); }

absl::Status TooLarge() {
  return absl::InvalidArgumentError("it is above protobuf's limit of 2 GiB");
}

}  // namespace

absl::StatusOr<std::unique_ptr<WriteJob>> WriteJob::Create(const std::string& path,
                                                           const Schema& schema,
                                                           const WriteOptions& options) {
  PIN_RETURN_IF_ERROR(CheckCanWrite(path, options));
  PIN_RETURN_IF_ERROR(BloomColumns(schema.columns(), options.bloom).status());
  PIN_ASSIGN_OR_RETURN(const RecordOrder order, OrderFor(schema.columns(), options));
  WriteOptions fitted = options;
  // A file can end only with a row group, so those must be small beside it.
  if (options.roll_bytes != 0)
    fitted.row_group_bytes = std::min<uint64_t>(options.row_group_bytes, options.roll_bytes);
  auto job = std::make_unique<WriteJob>(path, schema, order, std::move(fitted));
  PIN_RETURN_IF_ERROR(job->files_.Open());
  return job;
}

WriteJob::WriteJob(const std::string& path, Schema schema, const RecordOrder& order,
                   WriteOptions options)
    : schema_(std::move(schema)),
      options_(std::move(options)),
      checker_(schema_.columns(), tables_),
      files_(path, schema_, order, options_),
      writer_(schema_.columns(), tables_, order, options_,
              std::bind_front(&WriteJob::ReportSorting, this), files_),
      deadlines_(options_.roll_age_ms, mutex_) {}

absl::Status WriteJob::Call(absl::FunctionRef<absl::Status()> work) {
  PIN_RETURN_IF_ERROR(process_.Check(path()));
  const std::lock_guard lock(mutex_);
  absl::Status status = FailIfThrows(work);
  is_status_told_ = !status_.ok();
  if (status_.ok() && deadlines_.needs_timer()) {
    deadlines_.StartTimer([this] {
      is_quiet_ = true;
      // A failure stays in `status_`, for the next call.
      absl::Status done = FailIfThrows([&] { return DoWhatIsDue(); });
      is_quiet_ = false;
      return done;
    });
  }
  return status;
}

absl::Status WriteJob::FailIfThrows(absl::FunctionRef<absl::Status()> work) {
  try {
    return status_.ok() ? work() : status_;
  } catch (...) {
    // It may be a callback that threw.
    is_quiet_ = true;
    return FailOn(CurrentExceptionAsStatus());
  }
}

std::optional<bool> WriteJob::IsOpen() {
  constexpr int kTries = 500;
  for (int tries = 0; tries < kTries; ++tries) {
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) return !is_status_told_;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return std::nullopt;
}

size_t WriteJob::BeginRecord(size_t size) {
  if (batch_.origins.size() == drafted_origins_ || batch_.origins.back().input != nullptr) {
    const size_t begin = batch_.text.size();
    batch_.origins.push_back({.first_record = batch_.records.size(), .begin = begin, .end = begin});
  }
  AppendVarint(batch_.text, size);
  batch_.text.Extend(size);
  return batch_.text.size() - size;
}

absl::Status WriteJob::EndRecord(size_t offset, size_t size) {
  batch_.Add(offset, size);
  batch_.origins.back().end = offset + size;
  if (!is_protecting_ && options_.keep_unfinished) ProtectRecords();
  deadlines_.NoteArrival(is_protecting_);
  return batch_.IsFull(options_) ? Submit() : absl::OkStatus();
}

absl::Status WriteJob::AddChecked(size_t size, absl::FunctionRef<void(char*)> fill) {
  return Call([&] {
    PIN_RETURN_IF_ERROR(RollIfDue());
    if (batch_.is_textual()) PIN_RETURN_IF_ERROR(Submit());
    const auto refused = [&](const absl::Status& cause) {
      return At(absl::StrCat("record ", submitted_records_ + batch_.records.size() + 1), cause);
    };
    if (size > kMaxRecordBytes) return refused(TooLarge());
    const size_t offset = BeginRecord(size);
    fill(batch_.text.data() + offset);
    // Another thread will shred it later, but the caller has to hear of a bad record now.
    absl::Status verdict = checker_.Add(batch_.text, offset, size);
    if (absl::IsResourceExhausted(verdict)) {
      checker_.DropColumns();
      verdict = checker_.Add(batch_.text, offset, size);
    }
    // Emptying the page visits every column, so it waits for some records to share the cost.
    constexpr uint32_t kRecordsPerPage = 256;
    if (checker_.root().size >= kRecordsPerPage) Truncate(checker_.root(), 0);
    batch_.text.resize(verdict.ok() ? offset + size : batch_.origins.back().end);
    return verdict.ok() ? EndRecord(offset, size) : refused(verdict);
  });
}

absl::Status WriteJob::AddMany(std::span<const std::string_view> records) {
  return Call([&] {
    PIN_RETURN_IF_ERROR(RollIfDue());
    if (batch_.is_textual()) PIN_RETURN_IF_ERROR(Submit());
    for (const std::string_view record : records) {
      if (record.size() > kMaxRecordBytes) {
        return FailOn(At(absl::StrCat("record ", submitted_records_ + batch_.records.size() + 1),
                         TooLarge()));
      }
      const size_t offset = BeginRecord(record.size());
      record.copy(batch_.text.data() + offset, record.size());
      PIN_RETURN_IF_ERROR(EndRecord(offset, record.size()));
    }
    return absl::OkStatus();
  });
}

absl::Status WriteJob::AddSource(const std::string& path) {
  PIN_RETURN_IF_ERROR(CheckOutputIsNotAnInput(files_.path(), options_, {path}));
  if (!files_.IsMorePublicThan(path)) return absl::OkStatus();
  // No other thread may be writing to the files meanwhile.
  PIN_RETURN_IF_ERROR(writer_.Drain());
  return files_.AddSource(path);
}

absl::Status WriteJob::AddSources(const std::vector<std::string>& paths) {
  return Call([&] {
    for (const std::string& path : paths) PIN_RETURN_IF_ERROR(FailOn(AddSource(path)));
    return absl::OkStatus();
  });
}

absl::Status WriteJob::AddFile(const std::string& path, std::optional<Framing> framing) {
  return Call([&] {
    const absl::Status status = AddSource(path);
    if (IsStream(path)) ProtectRecords();
    PIN_RETURN_IF_ERROR(FailOn(status));
    return FailOn(
        Split(SequentialInput::Open(path, options_.stop), framing.value_or(FramingOfName(path))));
  });
}

absl::Status WriteJob::AddInput(absl::StatusOr<std::unique_ptr<SequentialInput>> input,
                                Framing framing) {
  return Call([&] { return FailOn(Split(std::move(input), framing)); });
}

absl::Status WriteJob::Split(absl::StatusOr<std::unique_ptr<SequentialInput>> input,
                             Framing framing) {
  PIN_RETURN_IF_ERROR(input.status());
  has_read_input_ = true;
  const bool is_textual = IsTextual(framing);
  if (is_textual != batch_.is_textual()) PIN_RETURN_IF_ERROR(Submit());
  if (is_textual) PIN_RETURN_IF_ERROR(writer_.ExpectText());
  const uint64_t bytes_before = progress_.done_bytes;
  const auto watch = [&](const SequentialInput& read,
                         std::string_view new_bytes) -> absl::StatusOr<bool> {
    progress_.done_bytes = bytes_before + read.position();
    PIN_RETURN_IF_ERROR(ReportProgress(options_, progress_));
    PIN_RETURN_IF_ERROR(writer_.status());
    if (!new_bytes.empty()) deadlines_.NoteArrival(is_protecting_);
    return deadlines_.IsAnyDue();
  };
  // The sorter's batches do not become row groups, and it has other uses for the memory.
  const size_t text_bytes = (writer_.sorts() ? 1 : kTextPerRowGroup) * options_.row_group_bytes;
  JudgeFirstRun judge;
  if (framing == Framing::kJson && options_.drop_unknown_keys && options_.check_fit)
    judge = [this](const TextRun& run) { return CheckKeysFit(run, schema_); };
  const std::unique_ptr<Splitter> splitter =
      is_textual ? NewTextSplitter(*std::move(input), framing, SyntaxFor(framing), schema_,
                                   text_bytes, watch, judge)
                 : NewFrameSplitter(*std::move(input), framing, schema_, options_, watch);
  for (auto reached = Splitter::Reached::kPause; reached != Splitter::Reached::kEnd;) {
    PIN_ASSIGN_OR_RETURN(reached, splitter->Fill(batch_));
    // FailOn reports this fault with its place, or that of an earlier record, in place of this one.
    if (batch_.failure.has_value()) return absl::InternalError("a bad record went unreported");
    if (reached == Splitter::Reached::kFullBatch || batch_.IsFull(options_) ||
        batch_.source.size() >= text_bytes)
      PIN_RETURN_IF_ERROR(Submit());
    if (reached != Splitter::Reached::kFullBatch) PIN_RETURN_IF_ERROR(DoWhatIsDue());
  }
  abandoned_bytes_ += splitter->abandoned_bytes();
  return absl::OkStatus();
}

const TextSyntax& WriteJob::SyntaxFor(Framing framing) {
  std::unique_ptr<TextSyntax>& syntax = syntaxes_[framing];
  if (syntax == nullptr) {
    syntax = framing == Framing::kJson
                 ? NewJsonSyntax(schema_, options_.drop_unknown_keys)
                 : NewTextFormatSyntax(schema_, framing == Framing::kTextProto);
  }
  return *syntax;
}

absl::Status WriteJob::Submit() {
  drafted_origins_ = 0;
  if (batch_.empty()) {
    batch_.Clear();
    return absl::OkStatus();
  }
  Truncate(checker_.root(), 0);
  checker_.DropColumnsIfMany();
  // The batch now goes to the file, so it needs no draft. One that goes to the sorter does, unless
  // records are arriving fast.
  constexpr size_t kLeastFastBytes = 4 << 20;
  const bool is_fast = batch_.text.size() + batch_.source.size() >= kLeastFastBytes;
  if (is_protecting_ && (!writer_.sorts() || is_fast)) deadlines_.PostponeDraft();
  submitted_records_ += batch_.records.size();
  return FailOn(writer_.Submit(batch_, /*is_last=*/false));
}

absl::Status WriteJob::Drain() {
  submitted_records_ += batch_.records.size();
  if (!batch_.empty()) writer_.Submit(batch_, /*is_last=*/true).IgnoreError();
  batch_ = {};
  drafted_origins_ = 0;
  return writer_.Drain();
}

absl::Status WriteJob::DrainToFile() {
  absl::Status verdict = Drain();
  if (verdict.ok() || files_.keeps_partial_files()) verdict.Update(writer_.EmptySorter());
  return verdict;
}

absl::Status WriteJob::FailOn(const absl::Status& failure) {
  if (failure.ok()) return failure;
  PIN_RETURN_IF_ERROR(status_);
  // A fault in an earlier record is the one to report, and often the cause of this one.
  status_ = files_.keeps_partial_files() ? DrainToFile() : Drain();
  status_.Update(failure);
  // In a series, a file that ends early replaces nothing and is as good as any other.
  if (files_.rolls()) files_.Finish(/*keep_empty=*/false).IgnoreError();
  return status_ = CatchAsStatus([&] { return files_.Abandon(status_); });
}

void WriteJob::ProtectRecords() {
  is_protecting_ = true;
  files_.KeepPartialFiles();
}

absl::Status WriteJob::ReportSorting(const Progress& progress) const {
  if (is_quiet_) return absl::OkStatus();
  // To interrupt the sorter is to lose its records.
  if (!is_protecting_) return ReportProgress(options_, progress);
  if (options_.on_progress) options_.on_progress(progress);
  return absl::OkStatus();
}

absl::Status WriteJob::RollIfDue() {
  if (!deadlines_.TakeRoll()) return absl::OkStatus();
  PIN_RETURN_IF_ERROR(FailOn(DrainToFile()));
  return FailOn(files_.Finish(/*keep_empty=*/false));
}

absl::Status WriteJob::DoWhatIsDue() {
  PIN_RETURN_IF_ERROR(RollIfDue());
  if (!deadlines_.TakeDraft()) return absl::OkStatus();
  PIN_RETURN_IF_ERROR(FailOn(WriteDraft()));
  return FailOn(files_.Persist());
}

absl::Status WriteJob::WriteDraft() {
  // A stream cannot take a draft back, so it gets a short row group for good.
  if (files_.is_written_in_place()) return Drain();
  PIN_RETURN_IF_ERROR(writer_.sorts() ? Drain() : writer_.Drain());
  if (writer_.sorts()) return writer_.DraftFromSorter();
  if (batch_.origins.size() == drafted_origins_) return absl::OkStatus();
  const size_t first = std::exchange(drafted_origins_, batch_.origins.size());
  PIN_ASSIGN_OR_RETURN(const bool has_bad_record, writer_.Draft(batch_.CopyFrom(first)));
  // The real batch has that record too, and its failure says where the record lies.
  return has_bad_record ? Drain() : absl::OkStatus();
}

absl::Status WriteJob::Flush() {
  return Call([&] {
    if (writer_.sorts()) {
      return absl::FailedPreconditionError(
          "a writer that orders its records cannot flush them; order the file later, with merge");
    }
    deadlines_.CancelDraft();
    PIN_RETURN_IF_ERROR(FailOn(DrainToFile()));
    return FailOn(files_.Persist());
  });
}

absl::StatusOr<WriteSummary> WriteJob::Close(bool is_early) {
  WriteSummary summary;
  absl::Status status = Call([&] {
    is_quiet_ = is_early;
    // Nothing may fail for want of memory once the file has its name.
    absl::Status closed = Closed();
    PIN_RETURN_IF_ERROR(FailOn(DrainToFile()));
    summary.first_faults = writer_.bad_records().first_faults();
    PIN_RETURN_IF_ERROR(FailOn(FinishFile(is_early)));
    status_ = std::move(closed);
    files_.TakeDescription(summary);
    summary.records = writer_.counts().records;
    summary.normalised_records = writer_.counts().normalised_records;
    summary.record_bytes = writer_.counts().record_bytes;
    summary.unknown_field_bytes = writer_.counts().unknown_field_bytes;
    summary.skipped_records = writer_.bad_records().skipped_records();
    summary.abandoned_bytes = abandoned_bytes_;
    return absl::OkStatus();
  });
  if (!is_inherited()) deadlines_.StopTimer();
  if (!status.ok()) return status;
  return summary;
}

absl::Status WriteJob::FinishFile(bool is_early) {
  const bool is_stopped = !is_early && options_.stop != nullptr && *options_.stop;
  const RecordCounts& counts = writer_.counts();
  if (counts.records == 0) {
    if (writer_.bad_records().skipped_records() > 0)
      return absl::InvalidArgumentError("every record is bad; the first is " +
                                        writer_.bad_records().first_faults()[0]);
    if (is_stopped && files_.replaces()) {
      return absl::CancelledError("interrupted before any record came, so " + path() +
                                  " stays as it was");
    }
  }
  // Where the whole input is one record, an input of no bytes is an empty record.
  const bool has_nothing =
      counts.records == 0 || (has_read_input_ && progress_.done_bytes + counts.record_bytes == 0);
  if (has_nothing && !is_early && !is_stopped && !options_.overwrite && !files_.rolls())
    PIN_RETURN_IF_ERROR(CheckReplacesNoRecords(path()));
  if (is_early || is_stopped) files_.AvoidReplacing();
  PIN_RETURN_IF_ERROR(files_.Finish(/*keep_empty=*/!is_early));
  // An empty file may still be open.
  files_.Discard();
  return absl::OkStatus();
}

absl::Status WriteJob::Abandon() {
  absl::Status status = Call([&] {
    is_quiet_ = true;
    return FailOn(absl::AbortedError("the writing was cut short"));
  });
  if (!is_inherited()) deadlines_.StopTimer();
  return status;
}

absl::Status WriteJob::Discard() {
  return CatchAsStatus([&] {
    PIN_RETURN_IF_ERROR(process_.Check(path()));
    deadlines_.StopTimer();
    const std::lock_guard lock(mutex_);
    writer_.Drain().IgnoreError();
    files_.Discard();
    status_ = Closed();
    is_status_told_ = true;
    return absl::OkStatus();
  });
}

}  // namespace pinstripe
