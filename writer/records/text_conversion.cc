#include "writer/records/text_conversion.h"

#include "format/layout.h"

namespace pinstripe {
namespace {

class BatchSink final : public RecordSink {
 public:
  BatchSink(InputBatch& batch, std::string_view run, bool skip_bad)
      : RecordSink(batch.text),
        batch_(batch),
        run_(run),
        skip_bad_(skip_bad),
        start_(wire.size()) {}

  void Accept(std::string_view source) override {
    if (wire.size() - start_ > kMaxRecordBytes || wire.size() > kMaxPageBytes) [[unlikely]] {
      Refuse(source, source.data(),
             absl::InvalidArgumentError("it is above protobuf's limit of 2 GiB"));
    } else if (!batch_.failure.has_value()) {
      Add(source);
    }
  }

  bool Refuse(std::string_view source, const char* at, const absl::Status& fault) override {
    wire.resize(start_);
    if (batch_.failure.has_value()) return false;
    if (source.data() == nullptr) source = run_.substr(run_.size());
    Add(source);
    const size_t offset = at >= source.begin() && at <= source.end() ? at - source.data() : 0;
    batch_.Refuse(batch_.records.size() - 1, {fault, offset}, skip_bad_);
    return skip_bad_;
  }

 private:
  void Add(std::string_view source) {
    batch_.Add(start_, wire.size() - start_);
    batch_.sources.push_back(MakeSlice(source.data() - batch_.source.data(), source.size()));
    start_ = wire.size();
  }

  InputBatch& batch_;
  std::string_view run_;
  bool skip_bad_;
  size_t start_;
};

}  // namespace

void TextConversion::Convert(InputBatch& batch, bool skip_bad) {
  // Wire bytes are seldom longer than their text, and memory that is not touched costs nothing.
  batch.text.reserve(batch.source.size());
  for (InputBatch::RunOrigin& origin : batch.origins) {
    origin.first_record = batch.records.size();
    if (batch.failure.has_value()) continue;
    const PaddedView run = batch.source.view().substr(origin.begin, origin.end - origin.begin);
    BatchSink sink(batch, run, skip_bad);
    if (!origin.cut_short.ok()) {
      sink.Refuse(run, run.data(), origin.cut_short);
      continue;
    }
    std::unique_ptr<TextConverter>& converter = converters_[origin.input->syntax];
    if (converter == nullptr) converter = origin.input->syntax->NewConverter();
    converter->Convert({run, origin.context, origin.is_last}, sink);
  }
}

}  // namespace pinstripe
