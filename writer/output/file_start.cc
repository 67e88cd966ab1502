#include "writer/output/file_start.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/text_format.h>

#include <algorithm>

#include "base/status.h"
#include "format/layout.h"
#include "schema/quiet_protobuf.h"
#include "wire/record_frames.h"
#include "wire/wire.h"
#include "writer/input/decompressor.h"

namespace pinstripe {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// An object, or an array of them. "[INFO] started" is neither.
bool IsJson(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  const size_t brace = text.find_first_not_of("[ \t\r\n");
  if (brace == kNowhere || text[brace] != '{') return false;
  const size_t key = text.find_first_not_of(" \t\r\n", brace + 1);
  return key != kNowhere && (text[key] == '"' || text[key] == '}');
}

// Several names. A line of a log has a colon in its time, or a space after its commas.
bool IsCsvHeader(std::string_view line) {
  return line.find(',') != kNowhere && line.find(", ") == kNowhere &&
         line.find_first_of(":{") == kNowhere && !absl::ascii_isdigit(line[0]);
}

// The second line is the rule below the names.
bool IsTable(std::string_view text) {
  const std::string_view rest = text.substr(text.find('\n') + 1);
  const std::string_view rule = rest.substr(0, rest.find('\n'));
  return rule.starts_with('-') && rule.find_first_not_of("- ") == kNowhere;
}

bool IsTextFormat(std::string_view text) {
  const QuietProtobuf quiet;
  google::protobuf::TextFormat::Parser parser;
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kMaxNesting);
  google::protobuf::Empty message;
  const std::string lines(text.substr(0, text.rfind('\n') + 1));
  return !lines.empty() && parser.ParseFromString(lines, &message);
}

// Takes the well-formed fields off the front of `message`, and counts them.
size_t TakeFields(PaddedView& message) {
  size_t count = 0;
  WireField field;
  for (PaddedView rest = message; !rest.empty() && TakeField(rest, kMaxNesting, field) == nullptr;
       message = rest)
    ++count;
  return count;
}

// The last record of a file that goes on is cut off.
bool IsFramed(PaddedView bytes, Framing framing, bool goes_on) {
  size_t fields = 0;
  while (!bytes.empty()) {
    const RecordFrame frame = ReadRecordFrame(framing, bytes);
    if (frame.fault != nullptr) return false;
    if (frame.header_bytes > bytes.size()) return goes_on;
    PaddedView record = bytes.substr(frame.header_bytes, frame.record_bytes);
    fields += TakeFields(record);
    const bool is_cut = frame.total_bytes() > bytes.size();
    if (is_cut || (goes_on && framing == Framing::kSingle)) {
      constexpr size_t kTellingFields = 4;
      return goes_on && fields >= kTellingFields;
    }
    if (!record.empty()) return false;
    bytes.remove_prefix(frame.total_bytes());
  }
  return true;
}

}  // namespace

absl::StatusOr<FileStart> FileStart::Read(const std::string& path) {
  PIN_ASSIGN_OR_RETURN(std::unique_ptr<SequentialInput> stored, SequentialInput::Open(path));
  const auto input = Decompressed(std::move(stored), Framing::kDelimited);
  FileStart start;
  for (Buffer<char> piece(kMaxBytes); !start.is_full() && !input->ended();) {
    const absl::StatusOr<size_t> count = input->Read(piece);
    // Compressed data that is damaged or cut short.
    if (absl::IsDataLoss(count.status()) || absl::IsOutOfRange(count.status())) break;
    PIN_RETURN_IF_ERROR(count.status());
    start.Append({piece.data(), *count});
  }
  return start;
}

void FileStart::Append(std::string_view bytes) {
  bytes_.Append(bytes.substr(0, kMaxBytes - bytes_.size()));
}

bool FileStart::is_text() const {
  // Values in CSV may hold any byte, but its header does not.
  return std::ranges::none_of(
             first_line(),
             [](char c) { return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c); }) &&
         !LooksLike(Content::kPinstripe);
}

bool FileStart::LooksLike(Content content) const {
  const PaddedView bytes = bytes_.view();
  switch (content) {
    case Content::kPinstripe:
      return bytes.starts_with(kFileMagic);
    case Content::kJson:
      return IsJson(bytes);
    case Content::kCsv:
      return is_text() && IsCsvHeader(first_line());
    case Content::kTable:
      return is_text() && IsTable(bytes);
    case Content::kHtml:
      return absl::StartsWithIgnoreCase(Absl(bytes), "<!doctype html>");
    case Content::kTextFormat:
      return is_text() && IsTextFormat(bytes);
    case Content::kBinaryRecords:
      return std::ranges::any_of(kFramings, [&](const NamedFraming& named) {
        return !IsTextual(named.framing) && IsFramed(bytes, named.framing, is_full());
      });
  }
  return false;
}

std::optional<Content> FileStart::Guess() const {
  for (const Content content :
       {Content::kPinstripe, Content::kJson, Content::kHtml, Content::kTable, Content::kTextFormat,
        Content::kCsv, Content::kBinaryRecords}) {
    if (!bytes_.empty() && LooksLike(content)) return content;
  }
  return std::nullopt;
}

bool FileStart::HasRecords(Content content) const {
  const int heading_lines = content == Content::kCsv ? 1 : content == Content::kTable ? 2 : 0;
  if (heading_lines == 0) return !bytes_.empty();
  return is_full() || std::ranges::count(bytes_, '\n') > heading_lines;
}

}  // namespace pinstripe
