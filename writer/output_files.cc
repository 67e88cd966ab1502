#include "writer/output_files.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <absl/time/clock.h>

#include <bit>

#include "base/exceptions.h"
#include "base/io/glob.h"
#include "base/io/output.h"
#include "base/io/partial_file.h"
#include "base/status.h"
#include "pinstripe/paths.h"
#include "writer/input/inference.h"
#include "writer/output/endings.h"
#include "writer/output/replacement.h"

namespace pinstripe {
namespace {

constexpr char kEnding[] = ".pin";
constexpr char kBadEnding[] = ".bad";

// What the names of a series start with.
std::string StemOf(const std::string& path) {
  return absl::StrCat(absl::StripSuffix(path, kEnding), "-");
}

}  // namespace

std::string NameInSeriesAt(const std::string& path, absl::Time time) {
  return absl::StrCat(StemOf(path), absl::FormatTime("%Y%m%dT%H%M%E6SZ", time, absl::UTCTimeZone()),
                      kEnding);
}

absl::Status CheckOutputIsNotAnInput(const std::string& path, const WriteOptions& options,
                                     const std::vector<std::string>& inputs) {
  PIN_RETURN_IF_ERROR(CheckIsNoInput(path, inputs));
  return options.skip_bad ? CheckIsNoInput(path + kBadEnding, inputs) : absl::OkStatus();
}

absl::Status CheckCanWrite(const std::string& path, const WriteOptions& options) {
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
  PIN_RETURN_IF_ERROR(CheckOutputIsNotAnInput(path, options, options.made_from));
  PIN_RETURN_IF_ERROR(PackingFor(path, Content::kPinstripe).status());
  return options.overwrite || Rolls(options) ? absl::OkStatus() : CheckReplacesOnlyPinstripe(path);
}

std::vector<std::string> FindPartialFiles(const std::string& path, const WriteOptions& options) {
  if (!Rolls(options)) {
    std::vector<std::string> found = AbandonedPartialFiles(path);
    for (std::string& copy : AbandonedCopies(path)) found.push_back(std::move(copy));
    return found;
  }
  const std::string stem =
      absl::StrReplaceAll(StemOf(path), {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}});
  std::vector<std::string> found;
  for (const std::string& partial :
       FilesMatching(*FileSystem::Local(), stem + "????????T??????.??????Z.pin.partial")
           .value_or(found)) {
    for (std::string& abandoned :
         AbandonedPartialFiles(std::filesystem::path(partial).replace_extension()))
      found.push_back(std::move(abandoned));
  }
  return found;
}

OutputFiles::OutputFiles(std::string path, Schema schema, RecordOrder order,
                         const WriteOptions& options)
    : path_(std::move(path)),
      schema_(std::move(schema)),
      order_(std::move(order)),
      roll_bytes_(options.roll_bytes),
      rolls_(Rolls(options)),
      skips_bad_(options.skip_bad),
      overwrites_(options.overwrite),
      is_written_in_place_(IsWrittenInPlace(path_)),
      audience_(path_),
      keeps_partial_files_(rolls_) {
  if (!is_written_in_place_) audience_.NarrowTo(options.made_from);
}

bool OutputFiles::replaces() const { return file_.has_value() && WouldReplace(name_); }

std::string OutputFiles::NameInSeries(const std::string& path) {
  last_named_ = std::max(absl::Now(), last_named_ + absl::Microseconds(1));
  return NameInSeriesAt(path, last_named_);
}

absl::Status OutputFiles::Open() {
  if (file_.has_value() || !status_.ok()) return status_;
  name_ = rolls_ ? NameInSeries(path_) : path_;
  bad_name_ = name_ + kBadEnding;
  is_empty_ = true;
  PIN_ASSIGN_OR_RETURN(file_, Begin(OpenOutput(name_, Output::Sync::kYes, audience_)));
  return absl::OkStatus();
}

absl::StatusOr<FileWriter> OutputFiles::Begin(
    absl::StatusOr<std::unique_ptr<Output>> output) const {
  PIN_RETURN_IF_ERROR(output.status());
  PIN_ASSIGN_OR_RETURN(FileWriter file, FileWriter::Create(*std::move(output), schema_));
  file.set_order(order_);
  return file;
}

bool OutputFiles::IsMorePublicThan(const std::string& input) const {
  Audience narrowed = audience_;
  narrowed.NarrowTo({input});
  return narrowed != audience_;
}

absl::Status OutputFiles::AddSource(const std::string& input) {
  audience_.NarrowTo({input});
  if (bad_file_ != nullptr) PIN_RETURN_IF_ERROR(bad_file_->AddSources({input}));
  return file_.has_value() ? file_->output().AddSources({input}) : absl::OkStatus();
}

absl::Status OutputFiles::Append(std::span<const EncodedRowGroup> row_groups) {
  const bool replaces_draft = draft_start_.has_value() && !row_groups.empty() && status_.ok();
  if (replaces_draft) PIN_RETURN_IF_ERROR(status_ = TakeBackDraft(row_groups));
  for (const EncodedRowGroup& row_group : row_groups) {
    PIN_RETURN_IF_ERROR(Open());
    is_empty_ = false;
    if (keeps_partial_files_) Keep();
    PIN_RETURN_IF_ERROR(AppendToFile(row_group));
    if (roll_bytes_ != 0 && file_->size_bytes() >= roll_bytes_) PIN_RETURN_IF_ERROR(Finish(false));
  }
  return replaces_draft ? DropBackup() : absl::OkStatus();
}

absl::Status OutputFiles::AppendToFile(const EncodedRowGroup& row_group) {
  return status_ = CatchAsStatus([&] { return file_->Append(row_group); });
}

absl::Status OutputFiles::AppendDraft(std::span<const EncodedRowGroup> row_groups,
                                      std::string_view bad_bytes) {
  PIN_RETURN_IF_ERROR(WriteBadRecords(bad_bytes));
  drafted_bad_bytes_ += bad_bytes.size();
  for (const EncodedRowGroup& row_group : row_groups) {
    PIN_RETURN_IF_ERROR(Open());
    is_empty_ = false;
    Keep();
    if (!draft_start_.has_value()) draft_start_ = file_->row_group_count();
    PIN_RETURN_IF_ERROR(AppendToFile(row_group));
  }
  return absl::OkStatus();
}

// A crash between cutting the draft off and writing its replacement finds the records in the
// backup.
absl::Status OutputFiles::TakeBackDraft(std::span<const EncodedRowGroup> replacement) {
  PIN_ASSIGN_OR_RETURN(FileWriter backup, Begin(OpenTwin(file_->output())));
  for (const EncodedRowGroup& row_group : replacement)
    PIN_RETURN_IF_ERROR(backup.Append(row_group));
  PIN_RETURN_IF_ERROR(backup.output().Persist());
  kept_backup_path_ = backup.output().Keep();
  backup_ = std::move(backup);
  file_->KeepOnly(*std::exchange(draft_start_, std::nullopt));
  return Truncate(file_->output(), file_->size_bytes());
}

absl::Status OutputFiles::SetDraftAside() {
  if (!status_.ok() || !draft_start_.has_value()) return status_;
  absl::StatusOr<FileWriter> fresh = Begin(OpenTwin(file_->output()));
  PIN_RETURN_IF_ERROR(status_ = fresh.status());
  kept_backup_path_ = std::exchange(kept_path_, "");
  backup_ = std::exchange(file_, *std::move(fresh));
  draft_start_.reset();
  return absl::OkStatus();
}

absl::Status OutputFiles::DropBackup() {
  if (!backup_.has_value()) return absl::OkStatus();
  PIN_RETURN_IF_ERROR(Persist());
  unlink(std::exchange(kept_backup_path_, "").c_str());
  backup_.reset();
  return absl::OkStatus();
}

absl::Status OutputFiles::SaveBadRecords(std::string_view bytes) {
  bytes.remove_prefix(std::min(bytes.size(), std::exchange(drafted_bad_bytes_, 0)));
  return WriteBadRecords(bytes);
}

// Bad records are replaced only together with the file that they were left out of.
bool OutputFiles::IsAnothersBadFile() const {
  if (overwrites_ || !WouldReplace(bad_name_)) return false;
  return !replaces() || CheckReplacesOnlyPinstripe(bad_name_).ok();
}

absl::Status OutputFiles::WriteBadRecords(std::string_view bytes) {
  if (bytes.empty()) return absl::OkStatus();
  PIN_RETURN_IF_ERROR(Open());
  is_empty_ = false;
  if (bad_file_ == nullptr) {
    if (IsAnothersBadFile()) bad_name_ = NameInSeries(name_) + kBadEnding;
    // A replacement is also as private as the earlier file.
    Audience audience = audience_;
    audience.NarrowTo({name_});
    PIN_ASSIGN_OR_RETURN(bad_file_, OpenOutput(bad_name_, Output::Sync::kYes, audience));
  }
  if (keeps_partial_files_) Keep();
  return status_ = bad_file_->Write(bytes);
}

void OutputFiles::AvoidReplacing() {
  if (!replaces()) return;
  name_ = NameInSeries(FollowLinks(name_));
  Redirect(file_->output(), name_);
  if (IsWrittenInPlace(bad_name_)) return;
  const std::string name = std::filesystem::path(name_).filename();
  bad_name_ = FollowLinks(bad_name_).replace_filename(name + kBadEnding);
  if (bad_file_ != nullptr) Redirect(*bad_file_, bad_name_);
}

absl::Status OutputFiles::Finish(bool keep_empty) {
  // A draft remains only if its real row group has failed.
  if (status_.ok() && file_.has_value() && !draft_start_.has_value() && (keep_empty || !is_empty_))
    status_ = CatchAsStatus([&] { return Commit(); });
  return status_;
}

absl::Status OutputFiles::Persist() {
  if (!status_.ok() || !file_.has_value() || is_empty_) return status_;
  Keep();
  if (bad_file_ != nullptr) PIN_RETURN_IF_ERROR(status_ = bad_file_->Persist());
  return status_ = file_->output().Persist();
}

void OutputFiles::Keep() {
  kept_path_ = file_->output().Keep();
  if (bad_file_ != nullptr) kept_bad_path_ = bad_file_->Keep();
}

absl::Status OutputFiles::Abandon(const absl::Status& failure) {
  if (file_.has_value() && !is_empty_ && (keeps_partial_files_ || !kept_path_.empty())) Keep();
  file_.reset();
  backup_.reset();
  bad_file_ = nullptr;
  status_ = failure;
  if (kept_path_.empty() && kept_backup_path_.empty()) return failure;
  return {
      failure.code(),
      absl::StrCat(
          failure.message(), "\nWhat had been written is kept in ", kept_backup_path_,
          kept_path_.empty() || kept_backup_path_.empty() ? "" : " and, perhaps overlapping, in ",
          kept_path_, ", for pinstripe recover",
          kept_bad_path_.empty() ? "" : ", and the bad records in ", kept_bad_path_, ".")};
}

void OutputFiles::Discard() {
  for (std::string* kept : {&kept_path_, &kept_bad_path_, &kept_backup_path_}) {
    if (!kept->empty()) unlink(std::exchange(*kept, "").c_str());
  }
  file_.reset();
  backup_.reset();
  bad_file_ = nullptr;
}

absl::Status OutputFiles::Commit() {
  // Nothing may fail for want of memory once the file has its name.
  std::string name = name_;
  std::string bad_name = bad_name_;
  finished_.files.reserve(std::bit_ceil(finished_.files.size() + 1));
  finished_.bad_files.reserve(std::bit_ceil(finished_.bad_files.size() + 1));
  PIN_RETURN_IF_ERROR(file_->WriteFooter());
  if (bad_file_ != nullptr) {
    // The bad records go first, so that whoever sees the file can find them too.
    PIN_RETURN_IF_ERROR(file_->output().Persist());
    PIN_RETURN_IF_ERROR(CommitBoth(*bad_file_, file_->output()));
    bad_file_ = nullptr;
    finished_.bad_files.push_back(std::move(bad_name));
  } else {
    const bool has_stale_bad_file =
        skips_bad_ && replaces() && !IsWrittenInPlace(bad_name_) && !IsAnothersBadFile();
    PIN_RETURN_IF_ERROR(file_->output().Commit());
    // Those of the file that was replaced would pass for this one's.
    if (has_stale_bad_file) unlink(bad_name_.c_str());
  }
  kept_path_ = kept_bad_path_ = "";
  finished_.files.push_back(std::move(name));
  finished_.file_bytes += file_->size_bytes();
  file_.reset();
  return absl::OkStatus();
}

void OutputFiles::TakeDescription(WriteSummary& summary) {
  summary.files = std::move(finished_.files);
  summary.bad_files = std::move(finished_.bad_files);
  summary.file_bytes = finished_.file_bytes;
}

}  // namespace pinstripe
