#pragma once

#include <optional>
#include <vector>

#include "query/aggregates/accumulator.h"

namespace pinstripe::query {

// An accumulator whose state for a group is a sketch, which owns a bounded amount of memory.
template <typename Sketch>
class SketchArray : public Accumulator {
 public:
  void Grow(uint32_t groups) override { sketches_.resize(groups); }
  void Merge(Accumulator& other, const uint32_t* groups) override { MergeLast(other, groups, 1); }
  void MergeLast(Accumulator& other, const uint32_t* groups, int threads) override {
    auto& from = static_cast<SketchArray&>(other);
    from.Consume(threads, [&](size_t i, Sketch& sketch) { sketches_[groups[i]].Merge(sketch); });
  }
  void Finish(ValueStore& out, int threads) override {
    std::vector<std::optional<Int128>> ordinals(sketches_.size());
    Consume(threads, [&](size_t i, Sketch& sketch) { ordinals[i] = OrdinalOf(sketch); });
    for (const std::optional<Int128>& ordinal : ordinals)
      ordinal ? out.AppendOrdinal(*ordinal) : out.AppendNull();
  }
  size_t SizeBytes() override {
    // Measuring visits every sketch, so between times it assumes the most that they can have grown.
    if (unmeasured_bytes_ > sketches_.size() * sizeof(Sketch)) {
      measured_bytes_ = unmeasured_bytes_ = 0;
      for (const Sketch& sketch : sketches_) measured_bytes_ += sketch.heap_bytes();
    }
    return sketches_.size() * sizeof(Sketch) + measured_bytes_ + unmeasured_bytes_;
  }
  void Save(std::span<const uint32_t> groups, Buffer<char>& out) const override {
    for (const uint32_t group : groups) sketches_[group].Save(out);
  }
  void Load(ByteSource& saved, std::span<const uint32_t> groups) override {
    for (const uint32_t group : groups) {
      const Sketch sketch = Sketch::Load(saved);
      unmeasured_bytes_ += sketch.heap_bytes();
      sketches_[group].Merge(sketch);
    }
  }

 protected:
  // Of its value, unless that is NULL. Several threads call it at once.
  virtual std::optional<Int128> OrdinalOf(Sketch& sketch) const = 0;

  // Adds `value(i)` for each row i.
  template <typename Value>
  void AddEach(const GroupedRows& rows, Value value) {
    constexpr size_t kMaxBytesPerRow = 64;
    unmeasured_bytes_ += rows.size * kMaxBytesPerRow;
    constexpr uint32_t kAhead = 24;
    constexpr size_t kCachedSketches = 16;
    Sketch* sketches = sketches_.data();
    const uint32_t* groups = rows.groups;
    const uint32_t size = rows.size;
    const uint32_t prefetched = sketches_.size() > kCachedSketches ? size : 0;
    for (uint32_t i = 0; i < size; ++i) {
      if (i + kAhead < prefetched) sketches[groups[i + kAhead]].Prefetch(value(i + kAhead));
      sketches[groups[i]].Add(value(i));
    }
  }

 private:
  // Shows `visit` each sketch, and frees it.
  void Consume(int threads, absl::FunctionRef<void(size_t, Sketch&)> visit) {
    constexpr size_t kStep = 64;
    constexpr size_t kBytesWorthThreads = 1 << 20;
    RunTasks(SizeBytes() < kBytesWorthThreads ? 1 : threads, (sketches_.size() + kStep - 1) / kStep,
             [&](int, size_t step) {
               for (size_t i = step * kStep; i < std::min((step + 1) * kStep, sketches_.size());
                    ++i) {
                 Sketch sketch = std::move(sketches_[i]);
                 visit(i, sketch);
               }
             });
    sketches_.clear();
  }

  std::vector<Sketch> sketches_;
  size_t measured_bytes_ = 0;
  size_t unmeasured_bytes_ = 0;
};

}  // namespace pinstripe::query
