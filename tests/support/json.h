// Drives the JSON readers as the pipeline does, in runs of a chosen size.
#pragma once

#include <absl/functional/function_ref.h>

#include "base/status.h"
#include "tests/support/records.h"
#include "text/json/inferred/survey.h"
#include "text/json/syntax.h"

namespace pinstripe::test {

inline constexpr size_t kOneRun = 1 << 30;

inline void ForEachRun(TextCutter& cutter, std::string_view text, size_t step,
                       absl::FunctionRef<void(const TextRun&)> take) {
  for (size_t size = step;;) {
    const bool is_last = size >= text.size();
    Buffer<char> padded;
    padded.Append(text.substr(0, size));
    // Nothing may depend on what follows the text.
    std::fill_n(padded.end(), kPaddingBytes, "}\"1]"[size % 4]);
    const TextCut cut = cutter.Cut(padded.view(), is_last);
    if (is_last || cut.size > 0) take({padded.view().substr(0, cut.size), cut.context, is_last});
    if (is_last) return;
    text.remove_prefix(cut.size);
    size = cut.size == 0 ? 2 * size : step;
  }
}

struct Converted {
  Records records;
  std::vector<std::string> sources;
  std::vector<std::string> bad_sources;
  std::vector<std::string> faults;
};

inline Converted ConvertJson(const Schema& schema, std::string_view text, size_t step = kOneRun,
                             bool drop_unknown_keys = false) {
  struct Sink final : RecordSink {
    using RecordSink::RecordSink;
    void Accept(std::string_view source) override {
      result.sources.emplace_back(source);
      result.records.emplace_back(wire.view());
      wire.clear();
    }
    bool Refuse(std::string_view source, const char* at, const absl::Status& fault) override {
      EXPECT_TRUE(at >= source.data() && at <= source.data() + source.size());
      result.bad_sources.emplace_back(source);
      result.faults.emplace_back(fault.message());
      wire.clear();
      return true;
    }
    Converted result;
  };
  const auto syntax = NewJsonSyntax(schema, drop_unknown_keys);
  const auto converter = syntax->NewConverter();
  Buffer<char> wire;
  Sink sink(wire);
  ForEachRun(*syntax->NewCutter(), text, step,
             [&](const TextRun& run) { converter->Convert(run, sink); });
  return sink.result;
}

inline Schema InferSchema(std::string_view text, size_t step = kOneRun) {
  JsonSurvey surveys[3];
  uint64_t runs = 0;
  ForEachRun(*NewJsonCutter(), text, step, [&](const TextRun& run) {
    ++runs;
    surveys[runs % 3].Add(run, runs);
  });
  for (const int i : {2, 1}) surveys[0].Merge(std::move(surveys[i]));
  return Must(std::move(surveys[0]).Finish());
}

// What `cat` prints of these records.
inline std::string PrintedJson(const Schema& schema, const Records& records) {
  const Folder folder;
  WriteRecords(folder.Path("t.pin"), schema, records);
  StringOutput output;
  Must(ExportRecords({folder.Path("t.pin")}, {}, Framing::kJson, output));
  return output.text();
}

}  // namespace pinstripe::test
