#include "writer/input/json_fit.h"

#include "base/status.h"
#include "schema/column.h"
#include "schema/limits.h"
#include "text/json/mapping/mapping_reader.h"
#include "text/json/syntax.h"
#include "wire/wire.h"
#include "writer/input/fit.h"

namespace pinstripe {
namespace {

using google::protobuf::Descriptor;

// The records that a converter accepts, joined. It gives up beyond `max_bad_records`.
struct Converted {
  Converted(TextConverter& converter, const TextRun& run, size_t max_bad_records = SIZE_MAX) {
    Sink sink(*this, max_bad_records);
    converter.Convert(run, sink);
  }

  struct Sink final : RecordSink {
    Sink(Converted& result, size_t max_bad_records)
        : RecordSink(result.wire), result(result), max_bad_records(max_bad_records) {}
    void Accept(std::string_view /*source*/) override {}
    bool Refuse(std::string_view /*source*/, const char* /*at*/,
                const absl::Status& /*fault*/) override {
      return ++result.bad_records <= max_bad_records;
    }

    Converted& result;
    size_t max_bad_records;
  };

  Buffer<char> wire;
  size_t bad_records = 0;
};

// Whether it holds more than messages that are empty in the end.
bool HasValue(const Descriptor& type, PaddedView message) {
  for (WireField wire; !message.empty() && TakeField(message, kMaxNesting, wire) == nullptr;) {
    const auto* field = FieldNumbered(type, NumberOf(wire.tag));
    if (field == nullptr || field->message_type() == nullptr ||
        HasValue(*field->message_type(), wire.payload))
      return true;
  }
  return false;
}

// The whole records in about the first kFitSampleBytes, and at least one.
TextRun SampleOf(const TextRun& run, const TextSyntax& syntax) {
  for (size_t size = kFitSampleBytes; size < run.text.size(); size *= 2) {
    const TextCut cut = syntax.NewCutter()->Cut(run.text.substr(0, size), /*is_last=*/false);
    if (cut.size > 0) return {run.text.substr(0, cut.size), run.context};
  }
  return run;
}

// The type that holds most of `sample` and drops no key, if that is over twice what `kept` has.
const Descriptor* BetterType(const TextRun& sample, const Schema& schema, const Converted& kept) {
  const Descriptor* best = nullptr;
  size_t best_bytes = 2 * kept.wire.size();
  for (const Descriptor* type : schema.Messages()) {
    // A Struct holds any JSON.
    if (type->well_known_type() != Descriptor::WELLKNOWNTYPE_UNSPECIFIED) continue;
    const Converted other(*json::NewMappingReader(*type, /*drop_unknown_keys=*/false), sample,
                          kept.bad_records);
    if (other.bad_records > kept.bad_records || other.wire.size() <= best_bytes) continue;
    best = type;
    best_bytes = other.wire.size();
  }
  return best;
}

}  // namespace

absl::Status CheckKeysFit(const TextRun& run, const Schema& schema) {
  const std::unique_ptr<TextSyntax> dropping = NewJsonSyntax(schema, /*drop_unknown_keys=*/true);
  const TextRun sample = SampleOf(run, *dropping);
  const Converted kept(*dropping->NewConverter(), sample);
  // Wire bytes take a third or more of the room of their JSON, as a rule.
  const bool keeps_little = 4 * kept.wire.size() < sample.text.size();
  const bool keeps_value = HasValue(schema.root(), kept.wire.view());
  if (keeps_value && !keeps_little) return absl::OkStatus();
  const Converted strict(*NewJsonSyntax(schema)->NewConverter(), sample, kept.bad_records);
  if (strict.bad_records <= kept.bad_records) return absl::OkStatus();

  const Descriptor* better = schema.inferred() ? nullptr : BetterType(sample, schema, kept);
  if (keeps_value && better == nullptr) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "as ", schema.root().full_name(), " and with --drop-unknown-keys, its first records would ",
      keeps_value ? "lose most of their values" : "be empty", "; ",
      better != nullptr ? absl::StrCat("the input fits --type ", better->full_name())
                        : "no other type of this schema fits the input",
      ". To shred it as it is, add --no-fit-check"));
}

}  // namespace pinstripe
