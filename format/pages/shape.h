// A column's shape: what it adds to the repetition and definition levels of its parent. It says
// which occurrence of the parent holds each occurrence of the column.
//
//   (nothing)          the column is absent, or occurs exactly once in every parent
//   0, integers        how often it occurs in each parent
//   1, integers        for each occurrence, its parent minus that of the one before: for rare
//   columns
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "pinstripe/options.h"

namespace pinstripe {

// Follows the last parent in ShapeForm::kParents, just past the buffer's size.
inline constexpr uint32_t kNoParent = ~uint32_t{0};

// With three parents that hold 2, 0 and 1 occurrences:
enum class ShapeForm {
  kCounts,   // {2, 0, 1}
  kOffsets,  // {0, 2, 2, 3}
  kParents,  // {0, 0, 2}
};

struct ShapeSize {
  uint32_t count;
  uint32_t parent_count;
  bool repeated;
};

// `parents` is in the form kParents. It is not read if a singular column occurs in every parent.
void EncodeShape(const uint32_t* parents, ShapeSize size, Compression compression,
                 Buffer<char>& out);

absl::Status DecodeShape(PaddedView stored, ShapeSize size, ShapeForm form, Buffer<uint32_t>& out);

}  // namespace pinstripe
