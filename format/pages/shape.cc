#include "format/pages/shape.h"

#include <algorithm>
#include <numeric>

#include "base/scratch.h"
#include "format/encodings/integers.h"
#include "format/encodings/kernels.h"

namespace pinstripe {
namespace {

enum ShapeKind : unsigned { kCounts = 0, kSteps = 1 };

void CountsFromParents(const uint32_t* parents, ShapeSize size, uint32_t* counts) {
  std::fill_n(counts, size.parent_count, 0);
  if (!size.repeated) {
    for (uint32_t i = 0; i < size.count; ++i) counts[parents[i]] = 1;
    return;
  }
  // Noting where each parent ends is quicker than counting, which waits on its own stores.
  for (uint32_t i = 0; i < size.count; ++i) counts[parents[i]] = i + 1;
  uint32_t end = 0;
  for (uint32_t parent = 0; parent < size.parent_count; ++parent) {
    const uint32_t next = Opaque(std::max(end, Opaque(counts[parent])));
    counts[parent] = next - std::exchange(end, next);
  }
}

void ParentsFromCounts(const uint32_t* counts, ShapeSize size, uint32_t* parents) {
  for (uint32_t parent = 0; parent < size.parent_count; ++parent) {
    const uint32_t count = counts[parent];
    if (size.repeated) {
      FillPadded(parents, parents + count, parent);
    } else {
      *parents = parent;
    }
    parents += count;
  }
}

bool DecodeCounts(Decoder& decoder, ShapeSize size, PaddedSpan<uint32_t> counts) {
  if (!DecodeIntegers(decoder, counts)) return false;
  const IntegerSummary<uint32_t> summary = Summarize(counts);
  if (!size.repeated && summary.max > 1) return false;
  if (uint64_t{summary.max} * counts.size() <= UINT32_MAX) return summary.wrapped_sum == size.count;
  return std::accumulate(counts.begin(), counts.end(), uint64_t{0}) == size.count;
}

bool DecodeSteps(Decoder& decoder, ShapeSize size, PaddedSpan<uint32_t> parents) {
  if (!DecodeIntegers(decoder, parents)) return false;
  if (!size.repeated && std::find(parents.begin() + 1, parents.end(), 0) != parents.end())
    return false;
  uint64_t parent = 0;
  for (uint32_t& step : parents) step = parent += step;
  return parent < size.parent_count;
}

// Decodes into `counts` or into `parents`, whichever is asked for.
bool Decode(PaddedView stored, ShapeSize size, PaddedPointer<uint32_t> counts,
            PaddedPointer<uint32_t> parents) {
  if (stored.empty()) {
    if (counts != nullptr) std::fill_n(counts.get(), size.parent_count, size.count == 0 ? 0 : 1);
    if (parents != nullptr) std::iota(parents.get(), parents.get() + size.count, 0);
    return size.count == 0 || size.count == size.parent_count;
  }
  Decoder decoder(stored);
  unsigned kind = 0;
  if (!decoder.Byte(kind) || size.count == 0 || size.parent_count == 0) return false;
  const bool is_wanted = (kind == kCounts ? counts : parents) != nullptr;
  Scratch<uint32_t> other(is_wanted ? 0 : kind == kCounts ? size.parent_count : size.count);
  if (kind == kCounts) {
    if (!is_wanted) counts = other;
    if (!DecodeCounts(decoder, size, {counts, size.parent_count})) return false;
    if (parents != nullptr) ParentsFromCounts(counts, size, parents);
  } else {
    if (!is_wanted) parents = other;
    if (kind != kSteps || !DecodeSteps(decoder, size, {parents, size.count})) return false;
    if (counts != nullptr) CountsFromParents(parents, size, counts);
  }
  return decoder.at_end();
}

}  // namespace

void EncodeShape(const uint32_t* parents, ShapeSize size, Compression compression,
                 Buffer<char>& out) {
  // Below this share of the parents, listing the occurrences is smaller than a bit for each parent.
  constexpr uint64_t kRareRatio = 8;
  const uint32_t* end = parents + size.count;
  if (size.count == 0) return;
  if (size.count == size.parent_count &&
      (!size.repeated || std::adjacent_find(parents, end) == end))
    return;
  PIN_ASSERT(std::is_sorted(parents, end) && end[-1] < size.parent_count);
  Encoder encoder{out, compression};
  Scratch<uint32_t> integers;
  if (size.count * kRareRatio < size.parent_count) {
    encoder.Byte(kSteps);
    std::adjacent_difference(parents, end, integers.Reset(size.count));
  } else {
    encoder.Byte(kCounts);
    CountsFromParents(parents, size, integers.Reset(size.parent_count));
  }
  EncodeIntegers(integers.span(), encoder);
}

absl::Status DecodeShape(PaddedView stored, ShapeSize size, ShapeForm form, Buffer<uint32_t>& out) {
  bool ok = false;
  if (form == ShapeForm::kParents) {
    out.Reset(size.count);
    ok = Decode(stored, size, nullptr, out);
    *out.end() = kNoParent;
  } else if (form == ShapeForm::kCounts) {
    out.Reset(size.parent_count);
    ok = Decode(stored, size, out, nullptr);
  } else {
    *out.Reset(size_t{size.parent_count} + 1) = 0;
    ok = Decode(stored, size, out.start() + 1, nullptr);
    AddUp(out);
  }
  return ok ? absl::OkStatus() : absl::DataLossError("its levels are malformed");
}

}  // namespace pinstripe
