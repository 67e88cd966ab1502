// Wire bytes often parse under a wrong framing or type, as empty records or unknown fields. So the
// start of each binary input is parsed, and if it fits badly the other choices are tried on it.
#pragma once

#include <absl/status/status.h>

#include <string>
#include <string_view>

#include "base/padded.h"
#include "pinstripe/framing.h"
#include "pinstripe/schema.h"

namespace pinstripe {

inline constexpr size_t kFitSampleBytes = 32 << 10;

struct Sample {
  PaddedView bytes;
  bool is_whole = false;  // Or else its last record may be cut off.
};

struct Verdict {
  // Not OK if the framing or the type is plainly wrong, and no bad record is about to say so.
  absl::Status refusal;
  // If the sample fits badly: what it would fit, or what else it seems to be.
  std::string hint;
};

Verdict JudgeFit(const Sample& sample, Framing framing, const Schema& schema, bool skip_bad);

// What an input that is read as text seems to be instead, if anything.
std::string HintForText(const Sample& sample, Framing framing, const Schema& schema);

}  // namespace pinstripe
