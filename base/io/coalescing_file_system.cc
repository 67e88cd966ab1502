// Reads ahead from a store in which each read takes long to begin.
#include <algorithm>
#include <atomic>
#include <deque>
#include <future>
#include <list>
#include <mutex>

#include "base/buffer.h"
#include "base/status.h"
#include "base/threads.h"
#include "pinstripe/file_system.h"

namespace pinstripe {
namespace {

uint64_t EndOf(const ByteRange& range) { return range.offset + range.size_bytes; }

// Joins ranges where the bytes between them are few beside their own, and cuts up long ones.
std::vector<ByteRange> Coalesce(std::span<const ByteRange> wanted) {
  constexpr uint64_t kAlwaysBridgedBytes = 1 << 10;
  constexpr uint64_t kWantedPerBridgedByte = 16;
  constexpr uint64_t kLongestReadBytes = 8 << 20;
  std::vector<ByteRange> sorted(wanted.begin(), wanted.end());
  std::ranges::sort(sorted, {}, &ByteRange::offset);
  std::vector<ByteRange> joined;
  uint64_t last_size = 0;
  for (const ByteRange& range : sorted) {
    const uint64_t reach =
        kAlwaysBridgedBytes +
        (std::exchange(last_size, range.size_bytes) + range.size_bytes) / kWantedPerBridgedByte;
    if (joined.empty() || range.offset > EndOf(joined.back()) + reach) joined.push_back(range);
    joined.back().size_bytes = std::max(EndOf(joined.back()), EndOf(range)) - joined.back().offset;
  }
  std::vector<ByteRange> reads;
  for (const ByteRange& range : joined) {
    for (uint64_t at = range.offset; at < EndOf(range); at += kLongestReadBytes)
      reads.push_back({at, std::min(kLongestReadBytes, EndOf(range) - at)});
  }
  return reads;
}

// The reads for one announcement. They begin at once, a few at a time.
class Prefetch {
 public:
  struct Piece {
    ByteRange range;
    Buffer<char> bytes;
    std::promise<absl::Status> promise;
    std::shared_future<absl::Status> outcome = promise.get_future();
  };

  Prefetch(std::shared_ptr<const RandomAccessInput> input, std::span<const ByteRange> wanted)
      : input_(std::move(input)) {
    constexpr size_t kMaxReadsAtOnce = 8;
    for (const ByteRange& range : Coalesce(wanted)) pieces_.emplace_back().range = range;
    fetchers_.reserve(std::min(pieces_.size(), kMaxReadsAtOnce));
    while (fetchers_.size() < std::min(pieces_.size(), kMaxReadsAtOnce))
      fetchers_.push_back(RunInBackground([this] { return Fetch(); }));
  }
  ~Prefetch() { next_ = pieces_.size(); }

  const Piece* Find(uint64_t offset) const {
    const auto piece = std::ranges::upper_bound(pieces_, offset, {},
                                                [](const Piece& of) { return EndOf(of.range); });
    return piece != pieces_.end() && piece->range.offset <= offset ? &*piece : nullptr;
  }

 private:
  absl::Status Fetch() {
    for (size_t i = next_++; i < pieces_.size(); i = next_++) {
      Piece& piece = pieces_[i];
      piece.promise.set_value(CatchAsStatus([&] {
        return input_->ReadAt(piece.range.offset,
                              {piece.bytes.Reset(piece.range.size_bytes), piece.range.size_bytes});
      }));
    }
    return absl::OkStatus();
  }

  std::shared_ptr<const RandomAccessInput> input_;
  std::deque<Piece> pieces_;
  std::atomic<size_t> next_ = 0;
  // Destroying them waits for the reads that have begun.
  std::vector<std::future<absl::Status>> fetchers_;
};

class CoalescingInput final : public RandomAccessInput {
 public:
  explicit CoalescingInput(std::shared_ptr<const RandomAccessInput> remote)
      : remote_(std::move(remote)) {}

  const std::string& name() const override { return remote_->name(); }
  uint64_t size_bytes() const override { return remote_->size_bytes(); }
  bool prefers_large_reads() const override { return true; }

  std::shared_ptr<void> WillRead(std::span<const ByteRange> ranges) const override {
    // The result keeps what earlier announcements have fetched of these ranges, too.
    auto held = std::make_shared<std::vector<std::shared_ptr<const Prefetch>>>();
    std::vector<ByteRange> missing;
    for (const ByteRange& range : ranges) {
      if (auto [prefetch, piece] = Find(range.offset);
          piece != nullptr && EndOf(range) <= EndOf(piece->range)) {
        held->push_back(std::move(prefetch));
      } else if (range.offset < size_bytes()) {
        missing.push_back({range.offset, std::min(range.size_bytes, size_bytes() - range.offset)});
      }
    }
    held->push_back(std::make_shared<Prefetch>(remote_, missing));
    const std::lock_guard lock(mutex_);
    prefetches_.remove_if([](const auto& prefetch) { return prefetch.expired(); });
    prefetches_.push_front(held->back());
    return held;
  }

  absl::Status ReadAt(uint64_t offset, std::span<char> into) const override {
    while (!into.empty()) {
      const auto [prefetch, piece] = Find(offset);
      if (piece == nullptr) return remote_->ReadAt(offset, into);
      PIN_RETURN_IF_ERROR(std::shared_future(piece->outcome).get());
      const size_t copied =
          piece->bytes.view().copy(into.data(), into.size(), offset - piece->range.offset);
      offset += copied;
      into = into.subspan(copied);
    }
    return absl::OkStatus();
  }

 private:
  std::pair<std::shared_ptr<const Prefetch>, const Prefetch::Piece*> Find(uint64_t offset) const {
    const std::lock_guard lock(mutex_);
    for (const std::weak_ptr<const Prefetch>& known : prefetches_) {
      const std::shared_ptr<const Prefetch> prefetch = known.lock();
      if (const auto* piece = prefetch != nullptr ? prefetch->Find(offset) : nullptr)
        return {prefetch, piece};
    }
    return {};
  }

  std::shared_ptr<const RandomAccessInput> remote_;
  mutable std::mutex mutex_;
  mutable std::list<std::weak_ptr<const Prefetch>> prefetches_;
};

class CoalescingFileSystem final : public FileSystem {
 public:
  explicit CoalescingFileSystem(std::shared_ptr<const FileSystem> remote)
      : remote_(std::move(remote)) {}

  absl::StatusOr<FileInfo> Examine(const std::string& path) const override {
    return remote_->Examine(path);
  }
  absl::StatusOr<std::vector<std::string>> List(const std::string& folder,
                                                bool will_descend) const override {
    return remote_->List(folder, will_descend);
  }
  absl::StatusOr<std::vector<std::string>> Find(const std::string& pattern) const override {
    return remote_->Find(pattern);
  }
  absl::StatusOr<std::unique_ptr<RandomAccessInput>> Open(const std::string& path) const override {
    PIN_ASSIGN_OR_RETURN(std::unique_ptr<RandomAccessInput> input, remote_->Open(path));
    return std::make_unique<CoalescingInput>(std::move(input));
  }

 private:
  std::shared_ptr<const FileSystem> remote_;
};

}  // namespace

std::shared_ptr<const FileSystem> FileSystem::Coalescing(std::shared_ptr<const FileSystem> remote) {
  return std::make_shared<CoalescingFileSystem>(std::move(remote));
}

}  // namespace pinstripe
