#include "writer/order/curve.h"

#include <algorithm>
#include <array>

#include "writer/order/sort_keys.h"

#include "format/pages/checksum.h"

namespace pinstripe {
namespace {

constexpr size_t kSampleKeys = 16 << 10;
constexpr unsigned kMaxRankBits = 12;
// Only so much of a value is ranked, which bounds the sample.
constexpr size_t kRankedBytes = 128;

PaddedView TakeRanked(PaddedView& key) { return TakeDelimited(key).substr(0, kRankedBytes); }

// SplitMix64's finaliser.
uint64_t Mixed(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace

void KeySample::Offer(std::span<const KeyedRecord> records) {
  Buffer<char> shortened;
  for (size_t i = 0; i < records.size(); ++i) {
    PaddedView key = records[i].key.bytes;
    const uint64_t lot = Mixed(Checksum(key) + Mixed(i));
    if (lot > highest_lot_.load(std::memory_order_relaxed)) continue;
    shortened.clear();
    while (!key.empty()) AppendDelimited(shortened, TakeRanked(key));
    const std::lock_guard lock(mutex_);
    drawn_.emplace(lot, shortened.view());
    if (drawn_.size() <= kSampleKeys) continue;
    drawn_.pop();
    highest_lot_ = drawn_.top().first;
  }
}

std::vector<std::string> KeySample::Take() {
  std::vector<std::string> keys;
  for (; !drawn_.empty(); drawn_.pop()) keys.push_back(drawn_.top().second);
  highest_lot_ = UINT64_MAX;
  return keys;
}

Curve::Curve(const std::vector<std::string>& sample, size_t dimensions)
    : axes_(dimensions), rank_bits_(std::min<unsigned>(kMaxRankBits, 64 / dimensions)) {
  for (const std::string& key : sample) text_.Append(key);
  std::vector<std::vector<SortKey>> columns(dimensions);
  for (PaddedView rest = text_.view(); !rest.empty();) {
    for (std::vector<SortKey>& column : columns) column.emplace_back(TakeDelimited(rest));
  }
  for (size_t i = 0; i < dimensions; ++i) {
    std::vector<SortKey>& values = columns[i];
    Axis& axis = axes_[i];
    std::ranges::sort(values, {}, &SortKey::bytes);
    // Equal values share the middle of their ranks, so that a column of few values is spread out.
    for (size_t first = 0, end = 0; first < values.size(); first = end) {
      while (end < values.size() && values[end].bytes == values[first].bytes) ++end;
      const uint32_t rank = ((first + end) << (rank_bits_ - 1)) / values.size();
      if (axis.ranks.empty() || axis.ranks.back() != rank) {
        axis.ranks.push_back(rank);
        axis.values.emplace_back();
      }
      axis.values.back() = values[first];
    }
  }
}

uint64_t Curve::PositionOf(PaddedView key) const {
  std::array<uint32_t, kMaxClusterColumns> point;
  for (size_t i = 0; i < axes_.size(); ++i) {
    const Axis& axis = axes_[i];
    const SortKey value(TakeRanked(key));
    // A binary search for the first that is not below it, or else the last, without branches.
    size_t first = 0;
    for (size_t count = axis.values.size(); count > 1; count -= count / 2) {
      const SortKey& middle = axis.values[first + count / 2 - 1];
      bool is_below = middle.prefix < value.prefix;
      if (middle.prefix == value.prefix) is_below = middle.Compare(value) < 0;
      first += (count / 2) & Opaque(size_t{0} - static_cast<size_t>(is_below));
    }
    point[i] = axis.ranks[first];
  }
  return HilbertPosition({point.data(), axes_.size()}, rank_bits_);
}

// Skilling's method: from the coarsest level down, undo the reflection and the exchange of axes
// that the curve makes there. The interleaved bits are then the Gray code of the position.
uint64_t HilbertPosition(std::span<uint32_t> point, unsigned bits) {
  uint64_t gray = 0;
  uint32_t first = point[0];
  for (unsigned level = bits; level-- > 0;) {
    const uint32_t finer = (uint32_t{1} << level) - 1;
    gray = gray << 1 | (first >> level & 1);
    first ^= finer & (0 - (first >> level & 1));
    for (uint32_t& other : point.subspan(1)) {
      const uint32_t bit = other >> level & 1;
      gray = gray << 1 | bit;
      const uint32_t exchanged = (first ^ other) & finer & (bit - 1);
      first ^= exchanged | (finer & (0 - bit));
      other ^= exchanged;
    }
  }
  for (unsigned shift = 1; shift < 64; shift *= 2) gray ^= gray >> shift;
  return gray;
}

}  // namespace pinstripe
