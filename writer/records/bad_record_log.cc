#include "writer/records/bad_record_log.h"

#include <cstring>

#include "base/status.h"
#include "wire/record_frames.h"

namespace pinstripe {
namespace {

uint64_t CountLineEnds(std::string_view text) {
  uint64_t count = 0;
  for (size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1))
    ++count;
  return count;
}

// Takes a record with its framing off the front of `rest`; or all of it, if the framing is broken.
PaddedView TakeFramed(Framing framing, PaddedView& rest) {
  const RecordFrame frame = ReadRecordFrame(framing, rest);
  const PaddedView taken = frame.fault != nullptr ? rest : rest.substr(0, frame.total_bytes());
  rest.remove_prefix(taken.size());
  return taken;
}

void ReportBadRecords(const InputBatch& batch, size_t run, BatchReport& report) {
  const InputBatch::RunOrigin& origin = batch.origins[run];
  const bool textual = batch.is_textual();
  const PaddedView bytes =
      (textual ? batch.source : batch.text).view().substr(origin.begin, origin.end - origin.begin);
  const Framing framing = origin.input != nullptr ? origin.input->framing : Framing::kDelimited;
  PaddedView rest = bytes;
  for (size_t i = 0; i < report.runs[run].records; ++i) {
    const size_t record = origin.first_record + i;
    const std::string_view source =
        textual ? SliceOf(batch.source, batch.sources[record]) : TakeFramed(framing, rest);
    if (batch.records[record] != InputBatch::kRefused) continue;
    const InputBatch::RecordFault* fault = nullptr;
    if (batch.failure.has_value() && record + 1 == batch.records.size()) {
      fault = &*batch.failure;
    } else {
      report.skipped_bytes.Append(source);
      if (textual && !source.ends_with('\n')) report.skipped_bytes.push_back('\n');
      if (const auto found = batch.first_skipped.find(record); found != batch.first_skipped.end())
        fault = &found->second;
    }
    if (fault == nullptr) continue;
    const size_t offset = source.data() - bytes.data() + fault->offset_in_source;
    report.faults.push_back({run, i, textual ? CountLineEnds(bytes.substr(0, offset)) : 0,
                             origin.input_offset + offset, fault->status});
  }
}

}  // namespace

BatchReport BatchReport::Of(const InputBatch& batch) {
  BatchReport report = {.fails = batch.failure.has_value(), .skipped_count = batch.skipped_count};
  const auto first_record = [&](size_t run) {
    return run < batch.origins.size()
               ? std::min(batch.origins[run].first_record, batch.records.size())
               : batch.records.size();
  };
  for (size_t run = 0; run < batch.origins.size(); ++run) {
    const InputBatch::RunOrigin& origin = batch.origins[run];
    report.runs.push_back({origin.input, first_record(run + 1) - first_record(run)});
    if (batch.is_textual() && !origin.is_last) {
      report.runs.back().lines =
          CountLineEnds(batch.source.view().substr(origin.begin, origin.end - origin.begin));
    }
    if (report.fails || report.skipped_count > 0) ReportBadRecords(batch, run, report);
  }
  return report;
}

absl::Status BadRecordLog::Add(const BatchReport& report) {
  skipped_records_ += report.skipped_count;
  auto fault = report.faults.begin();
  for (size_t i = 0; i < report.runs.size(); ++i) {
    const BatchReport::InputRun& run = report.runs[i];
    for (; fault != report.faults.end() && fault->run == i; ++fault) {
      absl::Status described = Describe(*fault, run.input.get());
      if (report.fails && fault + 1 == report.faults.end()) return described;
      if (first_faults_.size() < kDescribedFaults) first_faults_.emplace_back(described.message());
    }
    records_ += run.records;
    if (run.input == nullptr) continue;
    run.input->records += run.records;
    run.input->lines += run.lines;
  }
  return absl::OkStatus();
}

absl::Status BadRecordLog::Describe(const BatchReport::PlacedFault& fault,
                                    const InputInfo* input) const {
  constexpr uint64_t kEarlyRecords = 8;
  if (input == nullptr)
    return At(absl::StrCat("record ", records_ + fault.records_before + 1), fault.status);
  const uint64_t number = input->records + fault.records_before + 1;
  std::string message = absl::StrCat(input->name, ": record ", number, " at ");
  if (input->syntax != nullptr)
    absl::StrAppend(&message, "line ", input->lines + fault.lines_before + 1, ", ");
  absl::StrAppend(&message, "byte ", fault.input_offset, ": ", fault.status.message());
  if (number <= kEarlyRecords && !input->hint.empty())
    absl::StrAppend(&message, " (", input->hint, ")");
  return {fault.status.code(), message};
}

}  // namespace pinstripe
