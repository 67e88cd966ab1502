#include "writer/order/record_sorter.h"

#include <atomic>

#include "base/status.h"
#include "base/threads.h"
#include "shredder/record_shredder.h"
#include "writer/order/sort_keys.h"

namespace pinstripe {

class RecordSorter::RunMaker {
 public:
  RunMaker(RecordSorter& sorter, const Column& root, bool skip_bad)
      : sorter_(sorter), skip_bad_(skip_bad), shredder_(root, sorter.tables_) {
    for (const Column* column : sorter.order_.columns) columns_.emplace_back(*column);
  }

  absl::Status Process(InputBatch& batch, std::vector<StoredRun>& runs) {
    runs.clear();
    for (size_t first = 0, end = 0; first < batch.records.size(); first = end) {
      end = FindKeys(batch, first);
      PIN_ASSIGN_OR_RETURN(runs.emplace_back(), MakeRun(batch, first, end));
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<StoredRun> MakeRun(const InputBatch& batch, size_t first, size_t end) {
    records_.clear();
    PaddedView keys = keys_.view();
    for (size_t i = first; i < std::min(end, batch.records.size()); ++i) {
      const uint64_t slice = batch.records[i];
      if (slice != InputBatch::kRefused)
        records_.push_back({SortKey(TakeDelimited(keys)), SliceOf(batch.text, slice)});
    }
    if (sorter_.order_.clustered) {
      sorter_.sample_.Offer(records_);
    } else {
      SortStably(records_);
    }
    return sorter_.store_.Put(records_);
  }

  // Of the records from `first` on that make one run. Returns their end.
  size_t FindKeys(InputBatch& batch, size_t first) {
    // Sorting takes some 100 bytes a record, which would outweigh a whole batch of small ones.
    constexpr size_t kRunRecords = 64 << 10;
    // Keys are held twice, and may be most of a record.
    constexpr size_t kRunKeyBytes = 3 << 20;
    // Few enough to stay in the cache, and enough to share the cost of visiting every column.
    constexpr uint32_t kPageRecords = 512;
    keys_.clear();
    size_t i = first;
    for (; i < std::min(first + kRunRecords, batch.records.size()) && keys_.size() < kRunKeyBytes;
         ++i) {
      if (batch.records[i] == InputBatch::kRefused) continue;
      const std::string_view record = SliceOf(batch.text, batch.records[i]);
      const size_t offset = record.data() - batch.text.data();
      absl::Status status = shredder_.Add(batch.text, offset, record.size());
      if (absl::IsResourceExhausted(status)) {
        EndPage(batch);
        shredder_.DropColumns();
        status = shredder_.Add(batch.text, offset, record.size());
      }
      if (!status.ok()) batch.Refuse(i, {status}, skip_bad_ && absl::IsInvalidArgument(status));
      if (shredder_.root().size == kPageRecords) EndPage(batch);
    }
    EndPage(batch);
    shredder_.DropColumnsIfMany();
    return i;
  }

  void EndPage(const InputBatch& batch) {
    PageColumn& root = shredder_.root();
    for (KeyColumn& column : columns_) column.Open(root);
    for (uint32_t record = 0; record < root.size; ++record) {
      key_.clear();
      for (const KeyColumn& column : columns_) {
        if (sorter_.order_.clustered) {
          value_.clear();
          column.AppendKey(record, batch.text, value_);
          AppendDelimited(key_, value_.view());
        } else {
          column.AppendKey(record, batch.text, key_);
        }
      }
      AppendDelimited(keys_, key_.view());
    }
    Truncate(root, 0);
  }

  RecordSorter& sorter_;
  bool skip_bad_;
  RecordShredder shredder_;
  std::vector<KeyColumn> columns_;
  Buffer<char> value_;
  Buffer<char> key_;
  Buffer<char> keys_;
  std::vector<KeyedRecord> records_;
};

RecordSorter::MakeRuns RecordSorter::NewRunMaker(const Column& root, bool skip_bad) {
  return std::bind_front(&RunMaker::Process, std::make_shared<RunMaker>(*this, root, skip_bad));
}

void RecordSorter::Add(StoredRun run) {
  if (run.size_bytes > 0) runs_.push_back(std::move(run));
}

absl::Status RecordSorter::Drain(Take take) {
  const auto count_bytes = [&] {
    total_bytes_ = 0;
    for (const StoredRun& run : runs_) total_bytes_ += run.size_bytes;
  };
  count_bytes();
  visited_runs_ = 0;
  if (order_.clustered && !runs_.empty()) {
    if (absl::Status status = SortAlongCurve(); !status.ok()) {
      // Some have their new keys already, so another call could make nothing of them.
      runs_.clear();
      return status;
    }
    count_bytes();
  }
  uint64_t done_bytes = 0;
  uint64_t next_report = 0;
  return store_.Merge(std::exchange(runs_, {}), [&](const KeyedRecord& entry) {
    constexpr uint64_t kReportBytes = 1 << 20;
    if (done_bytes >= next_report) {
      next_report = done_bytes + kReportBytes;
      PIN_RETURN_IF_ERROR(report_({"writing in order", done_bytes, total_bytes_}));
    }
    done_bytes += entry.record.end() - entry.key.bytes.begin() + 1;
    return take(entry.record);
  });
}

absl::Status RecordSorter::VisitNew(Take take) {
  for (; visited_runs_ < runs_.size(); ++visited_runs_) {
    PIN_RETURN_IF_ERROR(store_.Visit(runs_[visited_runs_],
                                     [&](const KeyedRecord& entry) { return take(entry.record); }));
  }
  return absl::OkStatus();
}

absl::Status RecordSorter::SortAlongCurve() {
  const Curve curve(sample_.Take(), order_.columns.size());
  struct WorkerBuffers {
    Buffer<char> bytes;
    std::vector<KeyedRecord> records;
    Buffer<char> positions;
  };
  std::vector<WorkerBuffers> buffers(threads_);
  std::atomic<uint64_t> done_bytes = 0;
  return ParallelFor(threads_, runs_.size(), [&](int worker, size_t task) -> absl::Status {
    auto& [bytes, records, positions] = buffers[worker];
    if (worker == 0) PIN_RETURN_IF_ERROR(report_({"clustering", done_bytes, total_bytes_}));
    done_bytes += runs_[task].size_bytes;
    PIN_RETURN_IF_ERROR(store_.TakeBack(std::move(runs_[task]), bytes, records));
    char* position = positions.Reset(records.size() * sizeof(uint64_t));
    for (KeyedRecord& record : records) {
      Store(__builtin_bswap64(curve.PositionOf(record.key.bytes)), position);
      record.key = SortKey(positions.view().Part(position, sizeof(uint64_t)));
      position += sizeof(uint64_t);
    }
    SortStably(records);
    PIN_ASSIGN_OR_RETURN(runs_[task], store_.Put(records));
    return absl::OkStatus();
  });
}

}  // namespace pinstripe
