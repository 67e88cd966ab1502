// The wording that `verify` and `recover` share.
#pragma once

#include <string>

#include "pinstripe/verify.h"

namespace pinstripe::tools {

// Such as "1 record" or "2 records".
std::string RecordCount(uint64_t count);

// Such as "lost: records 101-200, 301-400, and any after record 500".
std::string DescribeLoss(const FileReport& report);

}  // namespace pinstripe::tools
