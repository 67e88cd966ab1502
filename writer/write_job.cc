#include "writer/write_job.h"

#include "base/block_reuse.h"
#include "base/io/output.h"
#include "base/memory_limit.h"
#include "base/status.h"
#include "base/threads.h"
#include "format/column_writer.h"
#include "pinstripe/paths.h"
#include "text/json/syntax.h"
#include "text/text_format/text_format.h"
#include "wire/record_frames.h"
#include "writer/batch/progress.h"
#include "writer/batch/row_group_builder.h"
#include "writer/batch/sort_keys.h"
#include "writer/input/json_fit.h"
#include "writer/input/splitter.h"
#include "writer/output/endings.h"
#include "writer/output/replacement.h"

namespace pinstripe {
namespace {

// Text takes two or three times the room of its wire bytes.
constexpr size_t kTextPerRowGroup = 2;

// What a pipeline takes, in row groups, if the data does not compress. Each thread has a batch, its
// open page, its encoded columns and a result. One more batch is being gathered, and two results
// wait to be written.
struct MemoryUse {
  // An eighth of the limit is left for the sorter and for freed blocks.
  int ThreadsWithin(const WriteOptions& options) const {
    const double room = 0.875 * static_cast<double>(MemoryLimitBytes(options.resources));
    const double threads = (room / options.row_group_bytes - shared) / per_thread;
    return static_cast<int>(std::clamp<double>(threads, 1, ThreadCount(options.resources.threads)));
  }
  // A lone thread is the caller's, and nothing waits for it.
  uint64_t BytesFor(int threads, const WriteOptions& options) const {
    return static_cast<uint64_t>((threads * per_thread + (threads > 1 ? shared : 0)) *
                                 options.row_group_bytes);
  }

  double per_thread;
  double shared;
};
constexpr MemoryUse kForRecords = {3.5, 3};
constexpr MemoryUse kForText = {5, 4};

absl::Status Closed() { return absl::FailedPreconditionError("the writer is closed"); }

absl::Status TooLarge() {
  return absl::InvalidArgumentError("it is above protobuf's limit of 2 GiB");
}

}  // namespace

absl::Status WriteJob::Check(const std::string& path, const WriteOptions& options) {
  constexpr uint32_t kMaxRowGroupBytes = 1 << 29;
  if (options.row_group_records == 0 || options.row_group_records > kMaxRowGroupRecords ||
      options.row_group_bytes == 0 || options.row_group_bytes > kMaxRowGroupBytes) {
    return absl::InvalidArgumentError(absl::StrCat("a row group's limits must be from 1 to ",
                                                   kMaxRowGroupRecords, " records and from 1 to ",
                                                   kMaxRowGroupBytes, " bytes"));
  }
  if (IsWrittenInPlace(path) && (options.skip_bad || Rolls(options))) {
    return absl::InvalidArgumentError(
        "rolling and skipping bad records make files beside the output, so it needs a file's name");
  }
  PIN_RETURN_IF_ERROR(CheckSparesInputs(path, options, options.made_from));
  PIN_RETURN_IF_ERROR(PackingFor(path, Content::kPinstripe).status());
  return options.overwrite || Rolls(options) ? absl::OkStatus() : CheckReplacesOnlyPinstripe(path);
}

absl::StatusOr<std::unique_ptr<WriteJob>> WriteJob::Create(const std::string& path,
                                                           const Schema& schema,
                                                           const WriteOptions& options) {
  PIN_RETURN_IF_ERROR(Check(path, options));
  PIN_RETURN_IF_ERROR(BloomColumns(schema.columns(), options.bloom).status());
  PIN_ASSIGN_OR_RETURN(const RecordOrder order, OrderFor(schema.columns(), options));
  auto job = std::make_unique<WriteJob>(path, schema, order, options);
  PIN_RETURN_IF_ERROR(job->files_.Open());
  return job;
}

WriteJob::WriteJob(const std::string& path, Schema schema, const RecordOrder& order,
                   WriteOptions options)
    : schema_(std::move(schema)),
      options_(std::move(options)),
      checker_(schema_.columns(), tables_),
      files_(path, schema_, order, options_) {
  // A file can end only with a row group, so those must be small beside it.
  if (options_.roll_bytes != 0)
    options_.row_group_bytes = std::min<uint64_t>(options_.row_group_bytes, options_.roll_bytes);
  const uint64_t limit = MemoryLimitBytes(options_.resources);
  // That keeps a sixteenth of the limit.
  FitKeptBlocksTo(limit / 4);
  const int threads = kForRecords.ThreadsWithin(options_);
  if (!order.columns.empty()) {
    constexpr uint64_t kLeastSorterBytes = 256 << 10;
    const uint64_t taken = limit / 16 + kForRecords.BytesFor(threads, options_);
    const uint64_t left = std::max({limit - std::min(limit, taken), limit / 16, kLeastSorterBytes});
    sorter_options_ = options_;
    sorter_options_.on_progress = [this](const Progress& progress) {
      if (!is_quiet_ && options_.on_progress) options_.on_progress(progress);
    };
    // To interrupt the sorter is to lose its records.
    sorter_options_.resources.check_interrupt = [this] {
      const auto& check = options_.resources.check_interrupt;
      return check && !is_quiet_ && !is_protecting_ ? check() : absl::OkStatus();
    };
    sorter_.emplace(order, tables_, sorter_options_, threads, left);
    sorting_.emplace(
        threads, options_.skip_bad, [this] { return sorter_->NewWorker(schema_.columns()); },
        [this](BatchResult& result) {
          for (Run& run : result.runs) sorter_->Add(std::move(run));
          return Account(result.report);
        });
  }
  StartShredding(threads);
}

void WriteJob::StartShredding(int threads) {
  threads_ = threads;
  // Near the limit, the process's own memory takes the place of the results that would wait.
  const bool is_tight =
      kForRecords.BytesFor(threads, options_) > MemoryLimitBytes(options_.resources) / 4 * 3;
  shredding_.emplace(
      threads, options_.skip_bad,
      [this] { return std::make_unique<RowGroupBuilder>(schema_.columns(), tables_, options_); },
      [this](BatchResult& result) { return Store(result); }, is_tight ? 0 : 2);
}

WriteJob::~WriteJob() { StopTimer(); }

absl::Status WriteJob::Call(absl::FunctionRef<absl::Status()> work) {
  PIN_RETURN_IF_ERROR(process_.Check(path()));
  const std::lock_guard lock(mutex_);
  absl::Status status = status_.ok() ? Catching(work) : status_;
  is_status_told_ = !status_.ok();
  if (!has_tried_timer_ && status_.ok() && (roll_due_ || draft_due_)) StartTimer();
  return status;
}

absl::Status WriteJob::Catching(absl::FunctionRef<absl::Status()> work) try {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return Fail(OutOfMemoryError());
  }
} catch (const std::bad_alloc&) {
  // The records in memory cannot be saved, but those in the partial file can stay.
  first_pipeline().Drain().IgnoreError();
  shredding_->Drain().IgnoreError();
  return status_ = CatchAsStatus([&] { return files_.Abandon(OutOfMemoryError()); });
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
  NoteArrival();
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
        return Fail(At(absl::StrCat("record ", submitted_records_ + batch_.records.size() + 1),
                       TooLarge()));
      }
      const size_t offset = BeginRecord(record.size());
      record.copy(batch_.text.data() + offset, record.size());
      PIN_RETURN_IF_ERROR(EndRecord(offset, record.size()));
    }
    return absl::OkStatus();
  });
}

absl::Status WriteJob::AddFile(const std::string& path, std::optional<Framing> framing) {
  return Call([&] {
    absl::Status status = CheckSparesInputs(files_.path(), options_, {path});
    if (status.ok() && files_.IsMorePublicThan(path)) {
      // No other thread may be writing to the files meanwhile.
      status = first_pipeline().Drain();
      if (status.ok()) status = files_.AddSource(path);
    }
    if (IsStream(path)) ProtectRecords();
    return Read(status.ok() ? SequentialInput::Open(path, options_.stop) : status,
                framing.value_or(FramingOfName(path)));
  });
}

absl::Status WriteJob::AddInput(absl::StatusOr<std::unique_ptr<SequentialInput>> input,
                                Framing framing) {
  return Call([&] { return Read(std::move(input), framing); });
}

absl::Status WriteJob::Read(absl::StatusOr<std::unique_ptr<SequentialInput>> input,
                            Framing framing) {
  const absl::Status status = input.ok() ? Split(*std::move(input), framing) : input.status();
  return status.ok() ? status : Fail(status);
}

absl::Status WriteJob::Split(std::unique_ptr<SequentialInput> input, Framing framing) {
  has_read_input_ = true;
  const bool is_textual = IsTextual(framing);
  if (is_textual != batch_.is_textual()) PIN_RETURN_IF_ERROR(Submit());
  if (is_textual && !sorter_.has_value() && kForText.ThreadsWithin(options_) < threads_) {
    PIN_RETURN_IF_ERROR(shredding_->Drain());
    StartShredding(kForText.ThreadsWithin(options_));
  }
  const uint64_t bytes_before = progress_.done_bytes;
  const auto watch = [&](const SequentialInput& read,
                         std::string_view new_bytes) -> absl::StatusOr<bool> {
    progress_.done_bytes = bytes_before + read.position();
    PIN_RETURN_IF_ERROR(ReportProgress(options_, progress_));
    PIN_RETURN_IF_ERROR(first_pipeline().status());
    if (!new_bytes.empty()) NoteArrival();
    return IsPast(roll_due_) || IsPast(draft_due_);
  };
  // The sorter's batches do not become row groups, and it has other uses for the memory.
  const size_t text_bytes = (sorter_.has_value() ? 1 : kTextPerRowGroup) * options_.row_group_bytes;
  JudgeFirstRun judge;
  if (framing == Framing::kJson && options_.drop_unknown_keys && options_.check_fit)
    judge = [this](const TextRun& run) { return CheckKeysFit(run, schema_); };
  const std::unique_ptr<Splitter> splitter =
      is_textual ? NewTextSplitter(std::move(input), framing, SyntaxFor(framing), schema_,
                                   text_bytes, watch, judge)
                 : NewFrameSplitter(std::move(input), framing, schema_, options_, watch);
  for (auto reached = Splitter::Reached::kPause; reached != Splitter::Reached::kEnd;) {
    PIN_ASSIGN_OR_RETURN(reached, splitter->Fill(batch_));
    // The ledger words the fault, and an earlier record may have one too.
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
  PostponeDraft();
  submitted_records_ += batch_.records.size();
  const absl::Status status = first_pipeline().Submit(batch_);
  return status.ok() ? status : Fail(status);
}

absl::Status WriteJob::Account(const BatchReport& report) {
  if (report.skipped_count > 0)
    PIN_RETURN_IF_ERROR(files_.SaveBadRecords(report.skipped_bytes.view()));
  return ledger_.Enter(report);
}

absl::Status WriteJob::Store(BatchResult& result) {
  // The records before a bad one still count, since the partial file may be kept.
  absl::Status verdict = Account(result.report);
  PIN_RETURN_IF_ERROR(files_.Append(result.row_groups));
  AddCounts(result.summary, summary_);
  return verdict;
}

absl::Status WriteJob::Drain() {
  submitted_records_ += batch_.records.size();
  if (!batch_.empty()) first_pipeline().SubmitLast(batch_).IgnoreError();
  batch_ = {};
  drafted_origins_ = 0;
  return first_pipeline().Drain();
}

absl::Status WriteJob::DrainToFile() {
  absl::Status verdict = Drain();
  if (!sorter_.has_value() || (!verdict.ok() && !files_.keeps_partial_files())) return verdict;
  if (sorter_status_.ok()) sorter_status_ = CatchAsStatus([&] { return DrainSorter(); });
  return verdict.ok() ? sorter_status_ : verdict;
}

absl::Status WriteJob::DrainSorter() {
  PIN_RETURN_IF_ERROR(files_.SetDraftAside());
  const auto submit = [&](bool is_last) {
    batch_.origins.emplace_back();
    return is_last ? shredding_->SubmitLast(batch_) : shredding_->Submit(batch_);
  };
  absl::Status status = sorter_->Drain([&](std::string_view record) {
    constexpr size_t kLeastLargeBytes = 1 << 20;
    if (batch_.text.size() >= kLeastLargeBytes)
      batch_.text.reserve(options_.row_group_bytes + kLeastLargeBytes);
    batch_.Add(batch_.text.size(), record.size());
    batch_.text.Append(record);
    return batch_.IsFull(options_) ? submit(/*is_last=*/false) : absl::OkStatus();
  });
  if (status.ok() && !batch_.empty()) status = submit(/*is_last=*/true);
  batch_.Clear();
  status.Update(shredding_->Drain());
  return status.ok() ? files_.DropSpare() : status;
}

absl::Status WriteJob::Fail(const absl::Status& failure) {
  PIN_RETURN_IF_ERROR(status_);
  // A fault in an earlier record is the one to report, and often the cause of this one.
  status_ = files_.keeps_partial_files() ? DrainToFile() : Drain();
  status_.Update(failure);
  // The delivering thread may still be at work if the sorter ran out of memory.
  shredding_->Drain().IgnoreError();
  // In a series, a file that ends early replaces nothing and is as good as any other.
  if (files_.rolls()) files_.Finish(/*keep_empty=*/false).IgnoreError();
  return status_ = files_.Abandon(status_);
}

absl::Status WriteJob::Flush() {
  return Call([&] {
    if (sorter_.has_value()) {
      return absl::FailedPreconditionError(
          "a writer that orders its records cannot flush them; order the file later, with merge");
    }
    draft_due_.reset();
    absl::Status status = DrainToFile();
    if (status.ok()) status = files_.Persist();
    return status.ok() ? status : Fail(status);
  });
}

absl::StatusOr<WriteSummary> WriteJob::Close() { return Finish(/*is_early=*/false); }

absl::StatusOr<WriteSummary> WriteJob::CloseEarly() { return Finish(/*is_early=*/true); }

absl::StatusOr<WriteSummary> WriteJob::Finish(bool is_early) {
  WriteSummary summary;
  const absl::Status status = Call([&] {
    is_quiet_ = is_early;
    // Nothing may fail for want of memory once the file has its name.
    absl::Status closed = Closed();
    absl::Status finished = DrainToFile();
    summary_.first_faults = ledger_.first_faults();
    if (finished.ok()) finished = FinishFile(is_early);
    if (!finished.ok()) return Fail(finished);
    status_ = std::move(closed);
    summary = std::move(summary_);
    files_.TakeDescription(summary);
    summary.skipped_records = ledger_.skipped_records();
    summary.abandoned_bytes = abandoned_bytes_;
    return absl::OkStatus();
  });
  if (!is_inherited()) StopTimer();
  if (!status.ok()) return status;
  return summary;
}

absl::Status WriteJob::FinishFile(bool is_early) {
  const bool is_stopped = !is_early && options_.stop != nullptr && *options_.stop;
  if (summary_.records == 0) {
    if (ledger_.skipped_records() > 0)
      return absl::InvalidArgumentError("every record is bad; the first is " +
                                        ledger_.first_faults()[0]);
    if (is_stopped && files_.replaces()) {
      return absl::CancelledError("interrupted before any record came, so " + path() +
                                  " stays as it was");
    }
  }
  // Where the whole input is one record, an input of no bytes is an empty record.
  const bool has_nothing = summary_.records == 0 ||
                           (has_read_input_ && progress_.done_bytes + summary_.record_bytes == 0);
  if (has_nothing && !is_early && !is_stopped && !options_.overwrite && !files_.rolls())
    PIN_RETURN_IF_ERROR(CheckReplacesNoRecords(path()));
  if (is_early || is_stopped) files_.SpareEarlierFile();
  PIN_RETURN_IF_ERROR(files_.Finish(/*keep_empty=*/!is_early));
  // An empty file may still be open.
  files_.Discard();
  return absl::OkStatus();
}

absl::Status WriteJob::Abandon() {
  absl::Status status = Call([&] {
    is_quiet_ = true;
    return Fail(absl::AbortedError("the writing was cut short"));
  });
  if (!is_inherited()) StopTimer();
  return status;
}

absl::Status WriteJob::Discard() try {
  PIN_RETURN_IF_ERROR(process_.Check(path()));
  StopTimer();
  const std::lock_guard lock(mutex_);
  first_pipeline().Drain().IgnoreError();
  files_.Discard();
  status_ = Closed();
  is_status_told_ = true;
  return absl::OkStatus();
} catch (const std::bad_alloc&) {
  return OutOfMemoryError();
}

}  // namespace pinstripe
