#include "tools/common/interrupts.h"

#include <chrono>
#include <csignal>

#include "pinstripe/output.h"

namespace pinstripe::tools {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<bool> is_deferring = false;
std::atomic<bool> is_interrupted = false;
std::atomic<bool> is_cancelled = false;
std::atomic<int> deferred_signal = 0;
std::atomic<Clock::time_point> deferred_at;

void End(int signal) {
  Output::RemovePartialFiles();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void OnInterrupt(int signal) {
  // Programs such as `timeout` send their one signal twice: to the process and to its group.
  constexpr auto kEcho = std::chrono::milliseconds(200);
  if (!is_deferring || (is_interrupted && Clock::now() > deferred_at.load() + kEcho))
    return End(signal);
  if (deferred_signal.exchange(signal) == 0) deferred_at = Clock::now();
  is_interrupted = true;
}

}  // namespace

void HandleInterrupts() {
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    if (std::signal(signal, OnInterrupt) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

const std::atomic<bool>& DeferInterrupt() {
  is_deferring = true;
  return is_interrupted;
}

void CancelOnInterrupt() {
  is_cancelled = false;
  std::signal(SIGINT, [](int) { is_cancelled = true; });
}

absl::Status CheckCancelled() {
  return is_cancelled ? absl::CancelledError("cancelled") : absl::OkStatus();
}

void EndIfInterrupted() {
  if (is_interrupted) End(deferred_signal);
}

}  // namespace pinstripe::tools
