// APPROX_COUNT_DISTINCT.
#include <algorithm>
#include <array>
#include <cmath>

#include "base/hash.h"
#include "query/aggregates/sketch_array.h"
#include "query/index/key_table.h"

namespace pinstripe::query {
namespace {

// HyperLogLog. It only lists its hashes for as long as those take less room than the registers, and
// counts exactly if few of them differ.
class CardinalitySketch {
 public:
  void Add(uint64_t hash) {
    if (registers_.empty() && hashes_.size() == hashes_.capacity()) [[unlikely]]
      MakeRoom();
    registers_.empty() ? hashes_.push_back(hash) : Raise(registers_.data(), hash);
  }

  void Prefetch(uint64_t hash) const {
    __builtin_prefetch(registers_.empty()
                           ? static_cast<const void*>(hashes_.data() + hashes_.size())
                           : registers_.data() + RegisterOf(hash));
  }

  void Merge(const CardinalitySketch& other) {
    for (const uint64_t hash : other.hashes_) Add(hash);
    if (other.registers_.empty()) return;
    MakeDense();
    uint8_t* __restrict to = registers_.data();
    const uint8_t* __restrict from = other.registers_.data();
    for (size_t i = 0; i < kRegisters; ++i) to[i] = std::max(to[i], from[i]);
  }

  size_t heap_bytes() const { return hashes_.capacity() * sizeof(uint64_t) + registers_.size(); }

  void Save(Buffer<char>& out) const {
    AppendArray(out, hashes_);
    AppendArray(out, registers_);
  }

  static CardinalitySketch Load(ByteSource& saved) {
    CardinalitySketch sketch;
    sketch.hashes_ = saved.TakeArray<uint64_t>();
    sketch.registers_ = saved.TakeArray<uint8_t>();
    if (!sketch.registers_.empty() && sketch.registers_.size() != kRegisters)
      ByteSource::FailAsDamaged();
    return sketch;
  }

  int64_t Estimate() {
    if (registers_.empty() && DropRepeats()) return static_cast<int64_t>(hashes_.size());
    MakeDense();
    // Counting the unset registers is the better estimate while many are left.
    constexpr double kCount = kRegisters;
    uint16_t unset = 0;
    for (const uint8_t longest : registers_) unset += longest == 0;
    if (unset > kCount / 25) return std::llround(kCount * std::log(kCount / unset));
    // In four parts, since a count that is raised again at once waits for itself.
    std::array<std::array<uint32_t, 256>, 4> counts{};
    for (size_t i = 0; i < kRegisters; ++i) ++counts[i % 4][registers_[i]];
    double harmonic = 0;
    for (int longest = 0; longest <= 64; ++longest) {
      harmonic += std::ldexp(
          counts[0][longest] + counts[1][longest] + counts[2][longest] + counts[3][longest],
          -longest);
    }
    return std::llround(0.7213 * kCount * kCount / harmonic);
  }

 private:
  static constexpr int kIndexBits = 14;
  static constexpr size_t kRegisters = 1 << kIndexBits;
  static constexpr size_t kMostExact = 256;

  static size_t RegisterOf(uint64_t hash) { return hash >> (64 - kIndexBits); }
  static void Raise(uint8_t* registers, uint64_t hash) {
    uint8_t& longest = registers[RegisterOf(hash)];
    longest =
        std::max<uint8_t>(longest, 1 + std::countr_zero(hash | uint64_t{1} << (64 - kIndexBits)));
  }

  // Returns false, perhaps before it is done, if too many differ to be counted exactly.
  bool DropRepeats() {
    if (has_many_) return false;
    // Open addressing. A slot has one more than a place in the list.
    uint16_t slots[8 * kMostExact];
    const size_t mask = std::min(std::size(slots), 8 * std::bit_ceil(hashes_.size())) - 1;
    std::fill_n(slots, mask + 1, 0);
    size_t kept = 0;
    for (const uint64_t hash : hashes_) {
      size_t at = hash >> 32 & mask;
      while (slots[at] != 0 && hashes_[slots[at] - 1] != hash) at = (at + 1) & mask;
      if (slots[at] != 0) continue;
      hashes_[kept++] = hash;
      slots[at] = static_cast<uint16_t>(kept);
      has_many_ = kept > kMostExact;
      if (has_many_) return false;
    }
    hashes_.resize(kept);
    return true;
  }

  void MakeRoom() {
    const size_t capacity = hashes_.capacity();
    if (DropRepeats() && hashes_.size() < capacity / 2) return;
    if (capacity * sizeof(uint64_t) >= kRegisters) return MakeDense();
    hashes_.reserve(std::max<size_t>(4 * capacity, 2));
  }

  void MakeDense() {
    registers_.resize(kRegisters);
    for (const uint64_t hash : std::exchange(hashes_, {})) Raise(registers_.data(), hash);
  }

  std::vector<uint64_t> hashes_;  // Some may repeat.
  std::vector<uint8_t> registers_;
  bool has_many_ = false;
};

class ApproximateDistinct final : public SketchArray<CardinalitySketch> {
 public:
  explicit ApproximateDistinct(Storage storage) : storage_(storage) {}

  void Add(const GroupedRows& rows) override {
    const uint64_t* hashes = HashValues(rows.args[0], storage_, rows.arena);
    // Most repeats of a common value are dropped here, by a cache that takes no branch.
    constexpr size_t kMostRecent = 1024;
    const size_t mask = std::min<size_t>(std::bit_ceil(rows.size), kMostRecent) - 1;
    auto* __restrict recent = rows.arena.Filled<uint64_t>(mask + 1, 0);
    auto* __restrict fresh = rows.arena.Allocate<uint64_t>(rows.size);
    auto* __restrict groups = rows.arena.Allocate<uint32_t>(rows.size);
    uint32_t count = 0;
    for (uint32_t i = 0, size = rows.size; i < size; ++i) {
      // One round of mixing suits a table, but leaves patterns that would skew the estimate.
      const uint64_t hash = fresh[count] = HashNumber(hashes[i]);
      const uint64_t member = hash + (groups[count] = rows.groups[i]) * 0x9e3779b97f4a7c15;
      count += std::exchange(recent[member >> 32 & mask], member) != member;
    }
    AddEach({{}, groups, count, 0, rows.arena}, [fresh = fresh](size_t i) { return fresh[i]; });
  }

 private:
  std::optional<Int128> OrdinalOf(CardinalitySketch& sketch) const override {
    return sketch.Estimate();
  }

  Storage storage_;
};

AggregateFunction BindApproximateDistinct(Arguments& args) {
  RequireComparable(args.type(0));
  return {kInteger, Creating<ApproximateDistinct>(args.type(0).storage())};
}

}  // namespace

AggregateFamily CardinalityAggregates() {
  static constexpr Definition<AggregateFunction> kFamily[] = {
      {"approx_count_distinct", 1, 1, BindApproximateDistinct},
  };
  return kFamily;
}

}  // namespace pinstripe::query
