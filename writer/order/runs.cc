#include "writer/order/runs.h"

#include <algorithm>
#include <deque>

#include "base/status.h"

namespace pinstripe {
namespace {

constexpr size_t kLeastReadBytes = 32 << 10;
constexpr size_t kMostReadBytes = 256 << 10;

size_t SizeOf(const KeyedRecord& entry) {
  return VarintSize(entry.key.bytes.size()) + entry.key.bytes.size() +
         VarintSize(entry.record.size()) + entry.record.size();
}

void AppendEntry(const KeyedRecord& entry, Buffer<char>& out) {
  AppendDelimited(out, entry.key.bytes);
  AppendDelimited(out, entry.record);
}

KeyedRecord TakeEntry(PaddedView& rest) {
  const SortKey key(TakeDelimited(rest));
  return {key, TakeDelimited(rest)};
}

uint64_t LeastBufferBytes(const StoredRun& run) {
  return run.in_memory.empty() ? run.longest_entry_bytes + kLeastReadBytes : 0;
}

class RunCursor {
 public:
  RunCursor(const StoredRun& run, size_t number, const TemporaryFile* file, size_t read_bytes)
      : run_(run),
        number_(number),
        file_(file),
        read_bytes_(read_bytes),
        rest_(run.in_memory.view()),
        unread_bytes_(run.size_bytes - rest_.size()) {}

  const KeyedRecord& entry() const { return entry_; }
  bool ComesBefore(const RunCursor& other) const {
    const int order = entry_.key.Compare(other.entry_.key);
    return order != 0 ? order < 0 : number_ < other.number_;
  }

  bool has_more() const { return !rest_.empty() || unread_bytes_ > 0; }
  absl::Status Advance() {
    if (unread_bytes_ > 0 && !HasWholeEntry()) PIN_RETURN_IF_ERROR(Refill());
    entry_ = TakeEntry(rest_);
    // There are too many runs for the processor to follow them by itself.
    for (size_t ahead = 0; ahead < 512; ahead += 64) __builtin_prefetch(rest_.data() + ahead);
    return absl::OkStatus();
  }

 private:
  bool HasWholeEntry() const {
    if (rest_.size() >= run_.longest_entry_bytes) return true;
    size_t size = 0;
    for (int part = 0; part < 2; ++part) {
      if (size + kMaxVarintBytes > rest_.size()) return false;
      uint64_t length = 0;
      size = ReadVarint(rest_.data() + size, length) - rest_.data();
      size += length;
    }
    return size <= rest_.size();
  }

  absl::Status Refill() {
    const size_t kept = rest_.size();
    buffer_.reserve(run_.longest_entry_bytes + read_bytes_);
    if (kept > 0) std::memmove(buffer_.data(), rest_.data(), kept);
    const size_t count = std::min(unread_bytes_, run_.longest_entry_bytes + read_bytes_ - kept);
    const uint64_t offset = run_.offset + run_.size_bytes - unread_bytes_;
    unread_bytes_ -= count;
    rest_ = {buffer_, kept + count};
    return file_->Read(offset, count, buffer_.data() + kept);
  }

  KeyedRecord entry_;
  const StoredRun& run_;
  size_t number_;
  const TemporaryFile* file_;
  size_t read_bytes_;
  Buffer<char> buffer_;
  PaddedView rest_;
  uint64_t unread_bytes_;
};

void SiftDown(std::vector<RunCursor*>& heap, size_t at) {
  for (size_t child = 2 * at + 1; child < heap.size(); at = child, child = 2 * at + 1) {
    if (child + 1 < heap.size() && heap[child + 1]->ComesBefore(*heap[child])) ++child;
    if (heap[at]->ComesBefore(*heap[child])) return;
    std::swap(heap[at], heap[child]);
  }
}

}  // namespace

void SortStably(std::span<KeyedRecord> records) {
  const auto less = [](const KeyedRecord& a, const KeyedRecord& b) {
    return a.key.Compare(b.key) < 0;
  };
  if (!std::ranges::is_sorted(records, less)) std::ranges::stable_sort(records, less);
}

absl::StatusOr<StoredRun> RunStore::Put(std::span<const KeyedRecord> records) {
  StoredRun run;
  for (const KeyedRecord& record : records) {
    run.size_bytes += SizeOf(record);
    run.longest_entry_bytes = std::max(run.longest_entry_bytes, SizeOf(record));
  }
  std::unique_lock lock(mutex_);
  const bool is_held = held_bytes_ + run.size_bytes <= half_memory_bytes_;
  if (is_held) {
    held_bytes_ += run.size_bytes;
  } else if (file_ == nullptr) {
    PIN_ASSIGN_OR_RETURN(file_, TemporaryFile::Create());
  }
  lock.unlock();

  Buffer<char> spilled;
  Buffer<char>& bytes = is_held ? run.in_memory : spilled;
  bytes.reserve(run.size_bytes + kMaxVarintBytes);
  for (size_t i = 0; i < records.size(); ++i) {
    constexpr size_t kAhead = 8;
    if (i + kAhead < records.size()) __builtin_prefetch(records[i + kAhead].record.data());
    AppendEntry(records[i], bytes);
  }
  if (!is_held) {
    PIN_ASSIGN_OR_RETURN(run.offset, file_->Append(bytes.view()));
  }
  return run;
}

absl::Status RunStore::TakeBack(StoredRun run, Buffer<char>& bytes,
                                std::vector<KeyedRecord>& records) {
  if (run.in_memory.empty()) {
    PIN_RETURN_IF_ERROR(file_->Read(run.offset, run.size_bytes, bytes.Reset(run.size_bytes)));
  } else {
    bytes.swap(run.in_memory);
    const std::lock_guard lock(mutex_);
    held_bytes_ -= run.size_bytes;
  }
  records.clear();
  for (PaddedView rest = bytes.view(); !rest.empty();) records.push_back(TakeEntry(rest));
  return absl::OkStatus();
}

absl::Status RunStore::Merge(std::vector<StoredRun> runs, Take take) {
  // The end of the runs from `first` on whose buffers fit. At least two are taken, to make headway.
  const auto end_of_group = [&](size_t first) {
    size_t end = first;
    for (uint64_t bytes = 0; end < runs.size(); ++end) {
      bytes += LeastBufferBytes(runs[end]);
      if (bytes > half_memory_bytes_ && end >= first + 2) break;
    }
    return end;
  };
  while (end_of_group(0) < runs.size()) {
    PIN_ASSIGN_OR_RETURN(std::unique_ptr<TemporaryFile> next_file, TemporaryFile::Create());
    std::vector<StoredRun> longer;
    for (size_t first = 0, end = 0; first < runs.size(); first = end) {
      end = end_of_group(first);
      PIN_ASSIGN_OR_RETURN(longer.emplace_back(),
                           MergeIntoFile(std::span(runs).subspan(first, end - first), *next_file));
    }
    runs = std::move(longer);
    file_ = std::move(next_file);
  }
  absl::Status status = MergeAtOnce(runs, take);
  file_ = nullptr;
  held_bytes_ = 0;
  return status;
}

absl::StatusOr<StoredRun> RunStore::MergeIntoFile(std::span<const StoredRun> runs,
                                                  TemporaryFile& file) const {
  StoredRun merged = {.offset = file.size_bytes()};
  for (const StoredRun& run : runs) {
    merged.size_bytes += run.size_bytes;
    merged.longest_entry_bytes = std::max(merged.longest_entry_bytes, run.longest_entry_bytes);
  }
  Buffer<char> bytes;
  const auto flush = [&] {
    absl::Status status = file.Append(bytes.view()).status();
    bytes.clear();
    return status;
  };
  PIN_RETURN_IF_ERROR(MergeAtOnce(runs, [&](const KeyedRecord& entry) {
    AppendEntry(entry, bytes);
    return bytes.size() >= kMostReadBytes ? flush() : absl::OkStatus();
  }));
  PIN_RETURN_IF_ERROR(flush());
  return merged;
}

absl::Status RunStore::MergeAtOnce(std::span<const StoredRun> runs, Take take) const {
  const size_t read_bytes =
      std::clamp(half_memory_bytes_ / (2 * runs.size() + 1), kLeastReadBytes, kMostReadBytes);
  std::deque<RunCursor> cursors;
  std::vector<RunCursor*> heap;
  for (const StoredRun& run : runs) {
    RunCursor& cursor = cursors.emplace_back(run, cursors.size(), file_.get(), read_bytes);
    if (!cursor.has_more()) continue;
    PIN_RETURN_IF_ERROR(cursor.Advance());
    heap.push_back(&cursor);
  }
  for (size_t at = heap.size() / 2; at-- > 0;) SiftDown(heap, at);
  while (!heap.empty()) {
    PIN_RETURN_IF_ERROR(take(heap[0]->entry()));
    if (heap[0]->has_more()) {
      PIN_RETURN_IF_ERROR(heap[0]->Advance());
    } else {
      heap[0] = heap.back();
      heap.pop_back();
    }
    SiftDown(heap, 0);
  }
  return absl::OkStatus();
}

}  // namespace pinstripe
