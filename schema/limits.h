// libprotobuf's own limits on a record.
#pragma once

#include <cstdint>

namespace pinstripe {

inline constexpr uint64_t kMaxRecordBytes = (uint64_t{1} << 31) - 1;
inline constexpr int kMaxNesting = 100;

}  // namespace pinstripe
