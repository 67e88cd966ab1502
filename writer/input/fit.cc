#include "writer/input/fit.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <vector>

#include "base/status.h"
#include "base/text/utf8.h"
#include "format/layout.h"
#include "schema/column.h"
#include "wire/record_frames.h"
#include "wire/wire.h"
#include "writer/input/decompressor.h"

namespace pinstripe {
namespace {

namespace pb = google::protobuf;

// Fewer fields than this prove nothing: a few bytes fit many types.
constexpr uint64_t kTellingFields = 16;

struct SampledRecord {
  PaddedView bytes;
  bool is_whole = true;
};

// A sample, as one framing sees it.
struct Framed {
  Framed(const Sample& sample, Framing framing) {
    PaddedView rest = sample.bytes;
    while (!rest.empty()) {
      const RecordFrame frame = ReadRecordFrame(framing, rest);
      const bool fits = frame.total_bytes() <= rest.size();
      if (frame.fault != nullptr || (!fits && sample.is_whole)) {
        broken_bytes = rest.size();
        return;
      }
      if (frame.header_bytes > rest.size()) return;
      SampledRecord record = {rest.substr(frame.header_bytes, frame.record_bytes),
                              framing == Framing::kSingle ? sample.is_whole : fits};
      if (frame.compressed) {
        Buffer<char>& plain = inflated.emplace_back();
        record.is_whole = inflater.Inflate(record.bytes, kFitSampleBytes, plain).ok();
        record.bytes = plain.view();
      }
      records.push_back(record);
      rest.remove_prefix(std::min(rest.size(), frame.total_bytes()));
      // Decompressed, the sample could be a thousand times as large.
      if ((record_bytes += record.bytes.size()) > kFitSampleBytes) return;
    }
  }

  std::vector<SampledRecord> records;
  uint64_t record_bytes = 0;
  uint64_t broken_bytes = 0;
  MessageInflater inflater;
  std::vector<Buffer<char>> inflated;
};

struct Fit {
  uint64_t total_bytes() const { return known_bytes + unknown_bytes + bad_bytes; }
  bool is_mostly_empty() const { return 2 * empty_records > records; }
  bool is_poor() const { return 2 * known_bytes < total_bytes() || is_mostly_empty(); }

  uint64_t known_bytes = 0;
  uint64_t unknown_bytes = 0;
  uint64_t bad_bytes = 0;
  uint64_t known_fields = 0;
  uint64_t unknown_fields = 0;
  // Those counted as unknown although the type has their number: with another wire type, or as a
  // string that they would overwrite. A schema's growth causes neither.
  uint64_t clashing_fields = 0;
  uint64_t records = 0;
  uint64_t empty_records = 0;
  // Whether the first record to be bad is one that runs on past the sample.
  bool fails_in_last = false;
};

// Takes a field that may be cut off. Returns false if it is malformed even so.
bool TakeCutField(PaddedView& message, WireField& field) {
  constexpr size_t kLongestNumberField = 5 + kMaxVarintBytes;
  field = {.whole = std::exchange(message, {})};
  if (field.whole.size() < kLongestNumberField) return true;
  uint64_t tag = 0;
  uint64_t length = 0;
  const char* at = ReadShortVarint(field.whole.data(), tag);
  if (at == nullptr || NumberOf(tag) == 0) return false;
  if (WireTypeOf(tag) == WireType::kDelimited) {
    at = ReadShortVarint(at, length);
    if (at == nullptr || length > kMaxRecordBytes) return false;
  } else if (WireTypeOf(tag) != WireType::kStartGroup) {
    return false;
  }
  field.tag = tag;
  field.payload = field.whole.Between(at, field.whole.end());
  return true;
}

bool Clashes(const pb::FieldDescriptor& field, uint32_t tag, uint32_t last_tag) {
  if (WireTypeOf(tag) != WireTypeOf(field))
    return !field.is_packable() || WireTypeOf(tag) != WireType::kDelimited;
  return tag == last_tag && !field.is_repeated() &&
         field.cpp_type() == pb::FieldDescriptor::CPPTYPE_STRING;
}

// Counts a message's fields at every depth. Returns false if it is malformed.
bool Weigh(const pb::Descriptor& type, SampledRecord message, int depth_left, Fit& fit) {
  if (depth_left < 0) return false;
  uint32_t last_tag = 0;
  for (PaddedView rest = message.bytes; !rest.empty();) {
    WireField wire;
    PaddedView after = rest;
    const bool is_whole = TakeField(after, depth_left, wire) == nullptr;
    if (is_whole) {
      rest = after;
    } else if (message.is_whole || !TakeCutField(rest, wire)) {
      return false;
    } else if (wire.tag == 0) {
      return true;
    }
    const pb::FieldDescriptor* field = FieldNumbered(type, NumberOf(wire.tag));

    if (field == nullptr || Clashes(*field, wire.tag, std::exchange(last_tag, wire.tag))) {
      ++fit.unknown_fields;
      fit.clashing_fields += field != nullptr ? 1 : 0;
      fit.unknown_bytes += wire.whole.size();
      continue;
    }
    ++fit.known_fields;
    fit.known_bytes += wire.whole.size();
    if (field->message_type() != nullptr) {
      fit.known_bytes -= wire.payload.size();
      if (!Weigh(*field->message_type(), {wire.payload, is_whole}, depth_left - 1, fit))
        return false;
    } else if (is_whole && MustBeUtf8(*field) && !IsUtf8Padded(wire.payload)) {
      return false;
    }
  }
  return true;
}

// A candidate is given up as soon as it cannot be a good fit.
Fit FitOf(const Framed& framed, const pb::Descriptor& type, bool is_candidate) {
  Fit fit;
  for (const SampledRecord& record : framed.records) {
    const Fit before = fit;
    if (!Weigh(type, record, kMaxNesting, fit)) {
      fit = before;
      fit.fails_in_last = fit.bad_bytes == 0 && !record.is_whole;
      fit.bad_bytes += record.bytes.size();
    }
    ++fit.records;
    fit.empty_records += record.bytes.empty() ? 1 : 0;
    if (is_candidate && (fit.bad_bytes > 0 || 2 * fit.unknown_bytes > framed.record_bytes)) break;
  }
  fit.bad_bytes += framed.broken_bytes;
  return fit;
}

bool IsGood(const Fit& fit) { return fit.bad_bytes == 0 && fit.known_fields > 0 && !fit.is_poor(); }

std::string FromFlag(Framing framing) {
  return absl::StrCat("--from ",
                      Absl(std::ranges::find(kFramings, framing, &NamedFraming::framing)->name));
}

struct Alternative {
  std::string flags;
  uint64_t known_fields = 0;
  // Headers of fixed width do not line up by chance.
  bool has_telling_framing = false;
};

Alternative OtherFraming(const Sample& sample, Framing given, const pb::Descriptor& type) {
  Alternative best;
  for (const auto& [name, framing] : kFramings) {
    if (IsTextual(framing) || framing == given) continue;
    const Fit fit = FitOf(Framed(sample, framing), type, /*is_candidate=*/false);
    // The input may be cut short or have a bad record too.
    const bool fits = IsGood(fit) || (!fit.is_poor() && fit.known_fields >= kTellingFields);
    if (!fits || fit.known_fields <= best.known_fields) continue;
    best = {FromFlag(framing), fit.known_fields,
            framing != Framing::kDelimited && framing != Framing::kSingle};
  }
  return best;
}

// A bytes field holds anything, so the type that fits is the one that explains the most fields.
Alternative OtherType(const Sample& sample, Framing given, const Schema& schema) {
  constexpr size_t kMaxNamed = 3;
  Alternative best;
  const std::vector<const pb::Descriptor*> types = schema.Messages();
  for (const auto& [name, framing] : kFramings) {
    if (IsTextual(framing)) continue;
    const Framed framed(sample, framing);
    std::vector<std::string> names;
    for (const pb::Descriptor* type : types) {
      const Fit fit = FitOf(framed, *type, /*is_candidate=*/true);
      if (!IsGood(fit) || fit.unknown_fields > fit.known_fields / 4) continue;
      if (fit.known_fields > best.known_fields) {
        best.known_fields = fit.known_fields;
        names.assign(1, std::string(type->full_name()));
      } else if (fit.known_fields == best.known_fields && !names.empty()) {
        names.emplace_back(type->full_name());
      }
    }
    if (names.empty()) continue;
    names.resize(std::min(names.size(), kMaxNamed));
    best.flags = absl::StrCat(framing == given ? "" : FromFlag(framing) + " ", "--type ",
                              absl::StrJoin(names, " or "));
  }
  return best;
}

constexpr char kLooksLikeJson[] = "the input looks like JSON; it fits --from json";
constexpr char kLooksLikeText[] = "the input looks like text format; it fits --from text";

// What the sample is, if it is no wire bytes at all.
std::string OtherKindOfFile(std::string_view start) {
  using namespace std::string_view_literals;
  if (start.starts_with(kFileMagic))
    return "the input is a .pin file already; merge rewrites those";
  if (HasZstdRecords(start))
    return "each record is compressed with zstd; that fits --from be32, or --from json for JSON";
  if (start.starts_with("PAR1")) return "the input looks like Parquet";
  for (const auto& [magic, program] :
       {std::pair("\xfd"
                  "7zXZ\0"sv,
                  "xz -dc"),
        std::pair("BZh"sv, "bzip2 -dc"), std::pair("\x04\x22\x4d\x18"sv, "lz4 -dc"),
        std::pair("PK\x03\x04"sv, "funzip")}) {
    if (start.starts_with(magic))
      return absl::StrCat("the input looks compressed; pipe it in through ", program);
  }
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff"))
    return "the input looks like UTF-16 text; convert it to UTF-8";
  if (start.starts_with("\xef\xbb\xbf")) start.remove_prefix(3);
  const auto is_control = [](char c) { return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c); };
  if (std::ranges::any_of(start, is_control) || start.find(':') == std::string_view::npos)
    return "";
  // Text format may start with an extension's name, in brackets.
  return start[start.find_first_not_of("[ \t\r\n")] == '{' ? kLooksLikeJson : kLooksLikeText;
}

std::string Symptom(const Fit& fit, Framing framing, const pb::Descriptor& type) {
  const std::string as = absl::StrCat("with ", FromFlag(framing), " and as ", type.full_name());
  if (fit.bad_bytes > 0) return absl::StrCat(as, ", its first records do not parse");
  if (fit.is_mostly_empty()) {
    return absl::StrCat(as, ", ", fit.empty_records, " of its first ", fit.records,
                        " records are empty");
  }
  return absl::StrCat(as, ", ", 100 * fit.unknown_bytes / fit.total_bytes(),
                      "% of its first bytes are unknown fields",
                      fit.clashing_fields > 0 ? ", or contradict the type" : "");
}

}  // namespace

std::string HintForText(const Sample& sample, Framing framing, const Schema& schema) {
  // Text tells what it is sooner than records do.
  constexpr size_t kTellingBytes = 1 << 10;
  const std::string_view start = sample.bytes.substr(0, kTellingBytes);
  std::string hint = OtherKindOfFile(start);
  if (hint.empty()) {
    const Alternative other = OtherFraming(sample, framing, schema.root());
    return other.flags.empty() ? "" : "the input fits " + other.flags;
  }
  if (hint != kLooksLikeText)
    return hint == kLooksLikeJson && framing == Framing::kJson ? "" : hint;
  // Lines of a plain log have colons too.
  const std::string field(start.substr(0, start.find_first_of(": {")));
  if (framing == Framing::kText || schema.root().FindFieldByName(field) == nullptr) return "";
  if (framing == Framing::kJson) return hint;
  const size_t second_line = sample.bytes.find('\n') + 1;
  const bool recurs = second_line > 0 && sample.bytes.substr(second_line).starts_with(field);
  return recurs ? "if each line is a record, the input fits --from text" : "";
}

Verdict JudgeFit(const Sample& sample, Framing framing, const Schema& schema, bool skip_bad) {
  const Fit fit = FitOf(Framed(sample, framing), schema.root(), /*is_candidate=*/false);
  if (!fit.is_poor()) return {};

  Verdict verdict = {.hint = OtherKindOfFile(sample.bytes)};
  bool is_plain = !verdict.hint.empty() && (fit.bad_bytes > 0 || sample.bytes.size() > 64);
  if (verdict.hint.empty()) {
    Alternative other = OtherFraming(sample, framing, schema.root());
    if (other.flags.empty()) other = OtherType(sample, framing, schema);
    if (other.has_telling_framing || other.known_fields > fit.known_fields) {
      verdict.hint = "the input fits " + other.flags;
      is_plain = other.has_telling_framing || other.known_fields >= kTellingFields;
    } else {
      verdict.hint = "no other framing, and no other type of this schema, fits the input";
      // A schema that is merely old knows some of the fields, and contradicts none.
      is_plain = fit.bad_bytes == 0 && fit.unknown_fields >= kTellingFields &&
                 (fit.known_fields == 0 || 8 * fit.clashing_fields >= fit.unknown_fields);
    }
  }
  // A bad record's own error says more, unless a wrong length would have gigabytes read first.
  if (is_plain && (fit.bad_bytes == 0 || skip_bad || fit.fails_in_last)) {
    verdict.refusal = absl::InvalidArgumentError(
        absl::StrCat(Symptom(fit, framing, schema.root()), "; ", verdict.hint,
                     fit.bad_bytes == 0 ? ". To shred it as it is, add --no-fit-check" : ""));
  }
  return verdict;
}

}  // namespace pinstripe
