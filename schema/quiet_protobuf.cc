#include "schema/quiet_protobuf.h"

#include <google/protobuf/stubs/common.h>

#include <mutex>
#include <optional>

#if GOOGLE_PROTOBUF_VERSION >= 4022000
#include <absl/log/globals.h>
#else
#include <google/protobuf/stubs/logging.h>
#endif

namespace pinstripe {
namespace {

#if GOOGLE_PROTOBUF_VERSION >= 4022000
struct Silencer {
  Silencer() { absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal); }
  ~Silencer() { absl::SetMinLogLevel(earlier); }
  absl::LogSeverityAtLeast earlier = absl::MinLogLevel();
};
#else
using Silencer = google::protobuf::LogSilencer;
#endif

std::mutex mutex;
int count = 0;
std::optional<Silencer> silencer;

}  // namespace

QuietProtobuf::QuietProtobuf() {
  const std::lock_guard lock(mutex);
  if (count++ == 0) silencer.emplace();
}

QuietProtobuf::~QuietProtobuf() {
  const std::lock_guard lock(mutex);
  if (--count == 0) silencer.reset();
}

}  // namespace pinstripe
