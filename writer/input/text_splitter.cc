#include "base/status.h"
#include "base/text/text_encoding.h"
#include "schema/limits.h"
#include "writer/input/fit.h"
#include "writer/input/splitter.h"

namespace pinstripe {
namespace {

class TextSplitter final : public Splitter {
 public:
  TextSplitter(std::unique_ptr<SequentialInput> input, Framing framing, const TextSyntax& syntax,
               std::optional<Schema> schema, size_t batch_bytes, Watch watch, JudgeFirstRun judge)
      : Splitter(std::move(input), framing, std::move(watch)),
        cutter_(syntax.NewCutter()),
        schema_(std::move(schema)),
        judge_(std::move(judge)),
        batch_bytes_(batch_bytes) {
    info_->syntax = &syntax;
  }

  absl::StatusOr<Reached> Fill(InputBatch& batch) override {
    InputBatch::RunOrigin origin = Resume(batch.source);
    absl::StatusOr<Reached> reached = AddRun(batch, origin);
    if (!reached.ok()) batch.source.resize(origin.end);
    Suspend(origin, origin.end, batch.source);
    return reached;
  }

 private:
  absl::StatusOr<Reached> AddRun(InputBatch& batch, InputBatch::RunOrigin& origin) {
    Buffer<char>& source = batch.source;
    if (at_start_) {
      constexpr size_t kTellingBytes = 4;
      PIN_ASSIGN_OR_RETURN(const bool has_them,
                           ReadUpTo(origin.begin + kTellingBytes, batch_bytes_, source));
      const std::string_view start = source.view().substr(origin.begin);
      if (!has_them && !ended_ && !start.ends_with('\n')) return Reached::kPause;
      at_start_ = false;
      const absl::StatusOr<size_t> mark_bytes = ByteOrderMarkSize(start);
      if (!mark_bytes.ok()) return At(info_->name, mark_bytes.status());
      origin.end = origin.begin += *mark_bytes;
      origin.input_offset += *mark_bytes;
    }
    const size_t room = batch_bytes_ - std::min(origin.begin, batch_bytes_ - 1);
    for (size_t wanted = room;; wanted = std::min(2 * wanted, kMaxRecordBytes)) {
      PIN_ASSIGN_OR_RETURN(const bool has_more, ReadUpTo(origin.begin + wanted + 1,
                                                         std::max(wanted, batch_bytes_), source));
      const PaddedView text = source.view().substr(origin.begin, wanted);
      origin.is_last = !has_more && ended_ && early_end_.ok();
      if (schema_.has_value()) {
        const Sample sample = {text.substr(0, kFitSampleBytes),
                               origin.is_last && text.size() <= kFitSampleBytes};
        info_->hint = HintForText(sample, info_->framing, *std::exchange(schema_, std::nullopt));
      }
      const TextCut cut = cutter_->Cut(text, origin.is_last);
      if (judge_ && cut.size > 0) {
        const TextRun run = {text.substr(0, cut.size), cut.context, origin.is_last};
        PIN_RETURN_IF_ERROR(At(info_->name, std::exchange(judge_, nullptr)(run)));
      }
      origin.end = origin.begin + cut.size;
      origin.context = cut.context;
      if (cut.size > 0 || origin.is_last) batch.origins.push_back(origin);
      if (!has_more) return ended_ ? End(batch, origin) : Reached::kPause;
      if (cut.size > 0) return Reached::kFullBatch;
      if (wanted == kMaxRecordBytes) {
        return absl::InvalidArgumentError(absl::StrCat(info_->name, ": the record at byte ",
                                                       origin.input_offset,
                                                       " does not end within the limit of 2 GiB"));
      }
    }
  }

  // What follows the last whole record of an input that ended early is not for the converter.
  Reached End(InputBatch& batch, InputBatch::RunOrigin& origin) {
    if (is_stopped()) {
      abandoned_bytes_ = batch.source.size() - origin.end;
    } else if (!early_end_.ok()) {
      batch.origins.push_back({.input = info_,
                               .begin = origin.end,
                               .end = batch.source.size(),
                               .input_offset = origin.input_offset + origin.end - origin.begin,
                               .cut_short = absl::InvalidArgumentError(early_end_.message())});
      origin.end = batch.source.size();
    }
    return Reached::kEnd;
  }

  std::unique_ptr<TextCutter> cutter_;
  // Until the start of the input has been checked against it.
  std::optional<Schema> schema_;
  JudgeFirstRun judge_;
  size_t batch_bytes_;
  bool at_start_ = true;
};

}  // namespace

std::unique_ptr<Splitter> NewTextSplitter(std::unique_ptr<SequentialInput> input, Framing framing,
                                          const TextSyntax& syntax, std::optional<Schema> schema,
                                          size_t batch_bytes, Splitter::Watch watch,
                                          JudgeFirstRun judge) {
  return std::make_unique<TextSplitter>(std::move(input), framing, syntax, std::move(schema),
                                        batch_bytes, std::move(watch), std::move(judge));
}

}  // namespace pinstripe
