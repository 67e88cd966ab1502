#include "shredder/output_files.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <absl/time/clock.h>

#include "base/glob.h"
#include "base/output.h"
#include "base/partial_file.h"
#include "base/status.h"
#include "pinstripe/paths.h"

namespace pinstripe {
namespace {

constexpr char kEnding[] = ".pin";
constexpr char kBadEnding[] = ".bad";

// What the names of a series start with.
std::string StemOf(const std::string& path) {
  return absl::StrCat(absl::StripSuffix(path, kEnding), "-");
}

}  // namespace

absl::Status CheckSparesInputs(const std::string& path, const WriteOptions& options,
                               const std::vector<std::string>& inputs) {
  PIN_RETURN_IF_ERROR(CheckIsNoInput(path, inputs));
  return options.skip_bad ? CheckIsNoInput(path + kBadEnding, inputs) : absl::OkStatus();
}

std::vector<std::string> FindPartialFiles(const std::string& path, const WriteOptions& options) {
  if (!Rolls(options)) return AbandonedPartialFiles(path);
  const std::string stem =
      absl::StrReplaceAll(StemOf(path), {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}});
  std::vector<std::string> found;
  for (const std::string& partial :
       ExpandGlob(stem + "????????T??????.??????Z.pin.partial").value_or(found)) {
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
      keeps_partial_files_(rolls_) {}

// Names made of the time sort in the order of writing, and no later run reuses them.
std::string OutputFiles::NameInSeries(const std::string& path) {
  last_named_ = std::max(absl::Now(), last_named_ + absl::Microseconds(1));
  return absl::StrCat(StemOf(path),
                      absl::FormatTime("%Y%m%dT%H%M%E6SZ", last_named_, absl::UTCTimeZone()),
                      kEnding);
}

absl::Status OutputFiles::Open() {
  if (file_.has_value() || !status_.ok()) return status_;
  name_ = rolls_ ? NameInSeries(path_) : path_;
  bad_name_ = name_ + kBadEnding;
  is_empty_ = true;
  replaces_ = !IsWrittenInPlace(name_) && access(name_.c_str(), F_OK) == 0;
  PIN_ASSIGN_OR_RETURN(std::unique_ptr<Output> output, Output::Create(name_, Output::Sync::kYes));
  PIN_ASSIGN_OR_RETURN(file_, FileWriter::Create(std::move(output), schema_));
  file_->set_order(order_);
  return absl::OkStatus();
}

absl::Status OutputFiles::Append(const EncodedRowGroup& row_group) {
  PIN_RETURN_IF_ERROR(Open());
  is_empty_ = false;
  if (keeps_partial_files_) Keep();
  PIN_RETURN_IF_ERROR(status_ = file_->Append(row_group));
  return roll_bytes_ != 0 && file_->size_bytes() >= roll_bytes_ ? Finish(false) : status_;
}

absl::Status OutputFiles::SaveBadRecords(std::string_view bytes) {
  PIN_RETURN_IF_ERROR(Open());
  is_empty_ = false;
  if (bad_file_ == nullptr) {
    PIN_ASSIGN_OR_RETURN(bad_file_, Output::Create(bad_name_, Output::Sync::kYes));
  }
  if (keeps_partial_files_) Keep();
  return status_ = bad_file_->Write(bytes);
}

void OutputFiles::SpareEarlierFile() {
  if (!file_.has_value() || !std::exchange(replaces_, false)) return;
  name_ = NameInSeries(FollowLinks(name_));
  Redirect(file_->output(), name_);
  if (bad_file_ == nullptr || IsWrittenInPlace(bad_name_)) return;
  const std::string name = std::filesystem::path(name_).filename();
  bad_name_ = FollowLinks(bad_name_).replace_filename(name + kBadEnding);
  Redirect(*bad_file_, bad_name_);
}

absl::Status OutputFiles::Finish(bool keep_empty) {
  if (status_.ok() && file_.has_value() && (keep_empty || !is_empty_)) status_ = Commit();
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
  bad_file_ = nullptr;
  status_ = failure;
  if (kept_path_.empty()) return failure;
  return {failure.code(), absl::StrCat(failure.message(), "\nWhat had been written is kept in ",
                                       kept_path_, ", for pinstripe recover",
                                       kept_bad_path_.empty() ? "" : ", and the bad records in ",
                                       kept_bad_path_, ".")};
}

absl::Status OutputFiles::Commit() {
  PIN_RETURN_IF_ERROR(file_->WriteFooter());
  if (bad_file_ != nullptr) {
    // The bad records go first, so that whoever sees the file can find them too.
    PIN_RETURN_IF_ERROR(file_->output().Persist());
    PIN_RETURN_IF_ERROR(CommitBoth(*bad_file_, file_->output()));
    bad_file_ = nullptr;
    finished_.bad_files.push_back(bad_name_);
  } else {
    PIN_RETURN_IF_ERROR(file_->output().Commit());
    // Those of the file that was replaced would pass for this one's.
    if (skips_bad_ && replaces_ && !IsWrittenInPlace(bad_name_)) unlink(bad_name_.c_str());
  }
  kept_path_ = kept_bad_path_ = "";
  finished_.files.push_back(name_);
  finished_.file_bytes += file_->size_bytes();
  file_.reset();
  return absl::OkStatus();
}

void OutputFiles::Describe(WriteSummary& summary) const {
  summary.files = finished_.files;
  summary.bad_files = finished_.bad_files;
  summary.file_bytes = finished_.file_bytes;
}

}  // namespace pinstripe
