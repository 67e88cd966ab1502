#include "pinstripe/verify.h"

#include "base/io/input_in_memory.h"
#include "base/io/output.h"
#include "base/status.h"
#include "base/threads.h"
#include "format/file_map.h"
#include "format/file_writer.h"
#include "format/row_group_check.h"
#include "library/order_check.h"
#include "pinstripe/writer.h"
#include "writer/input/inference.h"
#include "writer/order/sort_keys.h"
#include "writer/output/replacement.h"

namespace pinstripe {
namespace {

// What one thread found in one row group.
struct Finding {
  std::vector<absl::Status> faults;
  KeyRun keys;
  // The very bytes that were checked, since a failing disk may not give the same twice.
  EncodedRowGroup copy;
};

// Checks row groups in parallel, and accounts for them in order.
class FileCheck {
 public:
  static absl::StatusOr<FileCheck> Begin(const std::string& path, const VerifyOptions& options) {
    PIN_ASSIGN_OR_RETURN(const std::vector<std::string> paths, options.file_system->Find(path));
    if (paths.size() > 1)
      return absl::InvalidArgumentError(
          absl::StrCat(path, " is ", paths.size(), " files; name one"));
    PIN_ASSIGN_OR_RETURN(auto input, options.file_system->Open(paths[0]));
    absl::StatusOr<FileMap> map = MapFile(*input, options.schema);
    if (!map.ok()) return At(input->name(), map.status());
    return FileCheck(options, *std::move(map), std::move(input));
  }

  const std::string& name() const { return file_->name; }
  const Schema& schema() const { return file_->schema; }

  // Appends the intact row groups to `saved`, unless that is null.
  absl::StatusOr<FileReport> Run(FileWriter* saved) {
    for (const absl::Status& fault : map_.faults) Report(At(name(), fault));
    const bool checks_order = ClaimsToBeSorted();
    uint64_t thread_bytes = 1;
    for (const RowGroupInfo& info : file_->row_groups)
      thread_bytes = std::max(thread_bytes, 4 * info.record_bytes);
    std::vector<Finding> findings(ThreadCount(options_.resources, thread_bytes));
    PIN_RETURN_IF_ERROR(ParallelForInOrder(
        static_cast<int>(findings.size()), file_->row_groups.size(),
        [&](int worker, size_t index) {
          return Examine(index, checks_order, findings[worker] = {});
        },
        [&](int worker, size_t index) { return AddToReport(index, findings[worker], saved); }));
    report_.lacks_end = !map_.has_end;
    report_.stray_records += map_.stray_records;
    if (report_.stray_records > 0) {
      Report(absl::DataLossError(absl::StrCat(name(),
                                              ": it holds row groups of another file; split it "
                                              "where that begins or ends, to save their ",
                                              report_.stray_records, " records")));
    }
    if (!is_in_order_) {
      Report(absl::DataLossError(name() + ": the records are not in the order that it claims"));
    } else if (saved != nullptr) {
      saved->set_order(file_->order);
    }
    return std::move(report_);
  }

 private:
  FileCheck(const VerifyOptions& options, FileMap map, std::unique_ptr<RandomAccessInput> input)
      : options_(options),
        map_(std::move(map)),
        file_(std::make_shared<FileContents>(map_.contents)),
        input_(std::move(input)) {}

  bool ClaimsToBeSorted() {
    const RecordOrder& order = file_->order;
    is_in_order_ =
        std::ranges::all_of(order.columns, [](const Column* key) { return CheckIsKey(*key).ok(); });
    return is_in_order_ && !order.clustered && !order.columns.empty();
  }

  absl::Status Examine(size_t index, bool checks_order, Finding& finding) const {
    if (options_.resources.check_interrupt)
      PIN_RETURN_IF_ERROR(options_.resources.check_interrupt());
    if (const absl::Status status = Check(index, checks_order, finding); !status.ok())
      finding.faults.push_back(At(absl::StrCat(name(), ": row group ", index), status));
    for (const absl::Status& fault : finding.faults) {
      if (!IsDamage(fault)) return fault;
    }
    return absl::OkStatus();
  }

  absl::Status Check(size_t index, bool checks_order, Finding& finding) const {
    const RowGroupInfo& info = file_->row_groups[index];
    const uint64_t offset = info.directory.offset;
    if (offset > file_->size_bytes || info.body_bytes > file_->size_bytes - offset)
      return absl::DataLossError("it is cut short");
    Buffer<char> bytes;
    bytes.Reset(info.body_bytes);
    PIN_RETURN_IF_ERROR(input_->ReadAt(offset, bytes));
    auto owned = std::make_unique<InputInMemory>(*input_, offset, std::move(bytes));
    InputInMemory& body = *owned;
    PIN_ASSIGN_OR_RETURN(const auto file, FileReader::Reopen(std::move(owned), file_));
    finding.faults = CheckRowGroup(*file, index);
    if (finding.faults.empty() && checks_order) {
      PIN_ASSIGN_OR_RETURN(finding.keys, ReadKeyRun(*file, index));
    }
    finding.copy = {map_.descriptions[index], body.TakeBytes()};
    finding.copy.description.clear_records_before();
    finding.copy.description.clear_header_checksum();
    return absl::OkStatus();
  }

  // A search also finds the row groups of a file that is joined on or lies within a record.
  bool IsOfAnotherFile(size_t index) {
    const RowGroupInfo& info = file_->row_groups[index];
    const metadata::RowGroup& description = map_.descriptions[index];
    if (info.directory.offset < intact_end_) return true;
    const uint64_t frame_offset =
        info.directory.offset - description.ByteSizeLong() - sizeof(Frame);
    if (description.header_checksum() == map_.header_checksum &&
        description.records_before() >= records_ && frame_offset != stray_end_)
      return false;
    stray_end_ = info.end();
    report_.stray_records += info.record_count;
    return true;
  }

  absl::Status AddToReport(size_t index, Finding& finding, FileWriter* saved) {
    const RowGroupInfo& info = file_->row_groups[index];
    if (options_.on_progress)
      options_.on_progress({"checking", info.directory.offset, file_->size_bytes});
    if (!map_.has_footer && IsOfAnotherFile(index)) return absl::OkStatus();
    const uint64_t before = map_.descriptions[index].records_before();
    const bool is_intact = finding.faults.empty();
    Lose(is_intact ? before : before + info.record_count);
    for (const absl::Status& fault : finding.faults) Report(fault);
    if (!is_intact) return absl::OkStatus();

    records_ += info.record_count;
    report_.intact_records += info.record_count;
    intact_end_ = info.end();
    is_in_order_ &= finding.keys.ascends && last_key_ <= finding.keys.first;
    last_key_ = std::move(finding.keys.last);
    return saved != nullptr ? saved->Append(finding.copy) : absl::OkStatus();
  }

  // Of the records that are not yet accounted for, those up to `last` are lost.
  void Lose(uint64_t last) {
    if (last <= records_) return;
    if (report_.lost.empty() || report_.lost.back().last != records_)
      report_.lost.push_back({records_ + 1});
    report_.lost.back().last = records_ = last;
  }

  void Report(const absl::Status& fault) { report_.faults.emplace_back(fault.message()); }

  const VerifyOptions& options_;
  FileMap map_;
  std::shared_ptr<const FileContents> file_;
  std::unique_ptr<RandomAccessInput> input_;

  FileReport report_;
  uint64_t records_ = 0;
  uint64_t intact_end_ = 0;
  std::optional<uint64_t> stray_end_;
  bool is_in_order_ = true;
  std::string last_key_;
};

// The copy is the JSON that the pipe gave, and its last line may be torn.
absl::StatusOr<FileReport> RecoverCopyOfPipe(const std::string& path, const std::string& output,
                                             const VerifyOptions& options) {
  PIN_ASSIGN_OR_RETURN(WriteSummary summary,
                       ShredFiles({path}, Framing::kJson, output, options.schema,
                                  {.skip_bad = !IsWrittenInPlace(output),
                                   .on_progress = options.on_progress,
                                   .resources = options.resources,
                                   .overwrite = options.overwrite}));
  return FileReport{.faults = std::move(summary.first_faults),
                    .intact_records = summary.records,
                    .lacks_end = true};
}

}  // namespace

absl::StatusOr<FileReport> VerifyFile(const std::string& path, const VerifyOptions& options) {
  return CatchAsStatus([&]() -> absl::StatusOr<FileReport> {
    PIN_ASSIGN_OR_RETURN(FileCheck check, FileCheck::Begin(path, options));
    return check.Run(nullptr);
  });
}

absl::StatusOr<FileReport> RecoverFile(const std::string& path, const std::string& output,
                                       const VerifyOptions& options) {
  return CatchAsStatus([&]() -> absl::StatusOr<FileReport> {
    if (const std::optional<std::string> copy = CopyOfPipeFor(path))
      return RecoverCopyOfPipe(*copy, output, options);
    PIN_ASSIGN_OR_RETURN(FileCheck check, FileCheck::Begin(path, options));
    const OutputOptions where = {Content::kPinstripe, options.overwrite, {path, check.name()}};
    PIN_ASSIGN_OR_RETURN(std::unique_ptr<Output> file,
                         Output::Create(output, where, Output::Sync::kYes));
    PIN_ASSIGN_OR_RETURN(FileWriter saved, FileWriter::Create(std::move(file), check.schema()));
    PIN_ASSIGN_OR_RETURN(FileReport report, check.Run(&saved));
    if (report.intact_records == 0 && !options.overwrite)
      PIN_RETURN_IF_ERROR(CheckReplacesNoRecords(output));
    PIN_RETURN_IF_ERROR(saved.WriteFooter());
    PIN_RETURN_IF_ERROR(saved.output().Commit());
    return report;
  });
}

}  // namespace pinstripe
