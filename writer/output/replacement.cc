#include "writer/output/replacement.h"

#include <filesystem>

#include "base/io/output.h"
#include "base/status.h"
#include "format/file_reader.h"
#include "writer/output/endings.h"
#include "writer/output/file_start.h"
#include "writer/output/forwarding_output.h"

namespace pinstripe {
namespace {

constexpr char kHowToOverwrite[] = "pass --overwrite (overwrite in a program)";

absl::Status OfAnotherKind(const std::string& path, std::optional<Content> content) {
  return absl::AlreadyExistsError(absl::StrCat(
      path, " exists and does not seem to be ",
      content.has_value() ? Describe(*content) : "of the output's kind",
      ", so it stays as it was; choose another name for the output, or ", kHowToOverwrite));
}

absl::Status WouldBeEmptied(const std::string& path) {
  return absl::AlreadyExistsError(absl::StrCat(
      path, " has records and the output has none, so it stays as it was; to empty it, ",
      kHowToOverwrite));
}

// "app.log", "app.log.1", "app.log-20240501.gz". A raw log may well be JSON, as an output is.
bool IsNamedAsLog(const std::string& path) {
  return std::filesystem::path(path).filename().string().find(".log") != std::string::npos &&
         !ContentOfName(path).value_or(std::nullopt).has_value();
}

// Compares the start of the output with that of the earlier file.
class SparingOutput final : public ForwardingOutput {
 public:
  SparingOutput(std::unique_ptr<Output> next, std::string path, std::optional<Content> content,
                FileStart earlier)
      : ForwardingOutput(std::move(next)),
        path_(std::move(path)),
        content_(content),
        earlier_(std::move(earlier)) {}

  absl::Status Write(std::string_view bytes) override {
    if (!start_.is_full()) {
      start_.Append(bytes);
      if (start_.is_full()) verdict_ = Judge();
    }
    return verdict_.ok() ? next_->Write(bytes) : verdict_;
  }

  absl::Status Commit() override {
    if (!start_.is_full()) verdict_ = Judge();
    return verdict_.ok() ? next_->Commit() : verdict_;
  }

 private:
  absl::Status Judge() const {
    const std::optional<Content> content = content_.has_value() ? content_ : start_.Guess();
    if (!IsOfKind(content)) return OfAnotherKind(path_, content);
    const Content kind = content.value_or(Content::kBinaryRecords);
    return earlier_.HasRecords(kind) && !start_.HasRecords(kind) ? WouldBeEmptied(path_)
                                                                 : absl::OkStatus();
  }

  bool IsOfKind(std::optional<Content> content) const {
    const std::optional<Content> earlier = earlier_.Guess();
    if (earlier == Content::kPinstripe) return content == earlier;
    // As when a command is run again.
    if (!start_.first_line().empty() && start_.first_line() == earlier_.first_line()) return true;
    if (IsNamedAsLog(path_)) return false;
    if (!content.has_value()) return !earlier.has_value();
    if (earlier_.LooksLike(*content)) return true;
    // These need not show in a file's start: one column of CSV, or a record that is larger.
    const bool is_named = ContentOfName(path_).value_or(std::nullopt) == content;
    if (content == Content::kBinaryRecords)
      return is_named && !earlier.has_value() && earlier_.is_full() && !earlier_.is_text();
    return is_named && !earlier.has_value() && earlier_.is_text() &&
           (content == Content::kCsv || content == Content::kTextFormat);
  }

  std::string path_;
  std::optional<Content> content_;
  FileStart earlier_;
  FileStart start_;
  absl::Status verdict_;
};

}  // namespace

bool WouldReplace(const std::string& path) {
  std::error_code missing;
  return !IsWrittenInPlace(path) && std::filesystem::file_size(path, missing) > 0 && !missing;
}

absl::Status CheckReplacesOnlyPinstripe(const std::string& path) {
  if (!WouldReplace(path)) return absl::OkStatus();
  PIN_ASSIGN_OR_RETURN(const auto earlier, RandomAccessInput::Open(path));
  std::string magic(std::min<uint64_t>(kFileMagic.size(), earlier->size_bytes()), '\0');
  PIN_RETURN_IF_ERROR(earlier->ReadAt(0, magic));
  return magic == kFileMagic ? absl::OkStatus() : OfAnotherKind(path, Content::kPinstripe);
}

absl::Status CheckReplacesNoRecords(const std::string& path) {
  if (!WouldReplace(path)) return absl::OkStatus();
  // A file that does not open may still have records to recover.
  const absl::StatusOr<std::unique_ptr<FileReader>> earlier = FileReader::Open(path);
  return earlier.ok() && (*earlier)->record_count() == 0 ? absl::OkStatus() : WouldBeEmptied(path);
}

absl::StatusOr<std::unique_ptr<Output>> ProtectingEarlierFile(std::unique_ptr<Output> output,
                                                              const std::string& path,
                                                              std::optional<Content> content) {
  if (!WouldReplace(path)) return output;
  PIN_ASSIGN_OR_RETURN(FileStart earlier, FileStart::Read(path));
  if (content.has_value() &&
      earlier.LooksLike(Content::kPinstripe) != (content == Content::kPinstripe))
    return OfAnotherKind(path, content);
  return std::make_unique<SparingOutput>(std::move(output), path, content, std::move(earlier));
}

}  // namespace pinstripe
