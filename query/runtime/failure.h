// How a query fails. Values are computed on demand, many calls below whoever asked for them, so
// inside query/ a failure unwinds. Every entry point turns it back into a Status with Catch.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"

namespace pinstripe::query {

// A run of bytes in the text of a query.
struct Place {
  size_t begin = 0;
  size_t end = 0;
};

struct Failure {
  absl::Status status;
  std::optional<Place> place;
};

[[noreturn]] void Raise(absl::Status status, std::optional<Place> place = std::nullopt);

namespace internal {
inline absl::string_view Piece(std::string_view text) { return Absl(text); }
template <typename T>
requires std::is_arithmetic_v<T> T Piece(T number) { return number; }
}  // namespace internal

// absl::StrCat that also takes std::string_view.
template <typename... Pieces>
std::string Concat(const Pieces&... pieces) {
  return absl::StrCat(internal::Piece(pieces)...);
}

template <typename... Pieces>
[[noreturn, gnu::cold]] void Fail(const Pieces&... pieces) {
  Raise(absl::InvalidArgumentError(Concat(pieces...)));
}

template <typename... Pieces>
[[noreturn, gnu::cold]] void FailAt(Place place, const Pieces&... pieces) {
  Raise(absl::InvalidArgumentError(Concat(pieces...)), place);
}

template <typename... Pieces>
[[noreturn, gnu::cold]] void FailOutOfRange(const Pieces&... pieces) {
  Raise(absl::OutOfRangeError(Concat(pieces...)));
}

inline void Check(const absl::Status& status) {
  if (!status.ok()) [[unlikely]]
    Raise(status);
}

template <typename T>
T Unwrap(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

// Runs `work`, and blames `place` for a failure that has no narrower one.
template <typename Work>
decltype(auto) Blaming(Place place, Work work) {
  try {
    return work();
  } catch (Failure& failure) {
    if (!failure.place) failure.place = place;
    throw;
  }
}

// Runs `work`. The message of a failure with a place ends in that line of `sql`, underlined.
absl::Status Catch(std::string_view sql, absl::FunctionRef<void()> work);

// ParallelFor, for tasks that fail by unwinding.
void RunTasks(int threads, size_t tasks, absl::FunctionRef<void(int worker, size_t task)> run);

}  // namespace pinstripe::query
