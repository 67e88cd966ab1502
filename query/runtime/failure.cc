#include "query/runtime/failure.h"

#include <algorithm>

#include "base/text/characters.h"
#include "base/text/url_secrets.h"
#include "base/threads.h"
#include "pinstripe/printable.h"

namespace pinstripe::query {
namespace {

std::string Underline(std::string_view sql, Place place) {
  constexpr size_t kContextBytes = 60;
  const size_t begin = std::min(place.begin, sql.size());
  const size_t line_begin = sql.substr(0, begin).rfind('\n') + 1;
  const size_t line_end = std::min(sql.find_first_of("\r\n", begin), sql.size());
  size_t from = std::max(line_begin, begin - std::min(begin, kContextBytes));
  while (from < begin && IsContinuationByte(sql[from])) ++from;
  size_t to = std::min(line_end, begin + kContextBytes);
  while (to < line_end && IsContinuationByte(sql[to])) ++to;
  const auto shown = [&](size_t first, size_t last) {
    std::string text(sql.substr(first, last - first));
    std::replace(text.begin(), text.end(), '\t', ' ');
    return Printable(text);
  };
  const size_t marks = DisplayWidth(shown(begin, std::clamp(place.end, begin, to)));
  return Concat("\n  line ", 1 + std::count(sql.begin(), sql.begin() + begin, '\n'), ", column ",
                1 + CountCharacters(sql.substr(line_begin, begin - line_begin)), ":\n  ",
                shown(from, to), "\n  ", std::string(DisplayWidth(shown(from, begin)), ' '),
                std::string(std::max<size_t>(marks, 1), '^'));
}

}  // namespace

void Raise(absl::Status status, std::optional<Place> place) {
  throw Failure{std::move(status), place};
}

void RunTasks(int threads, size_t tasks, absl::FunctionRef<void(int worker, size_t task)> run) {
  Check(ParallelFor(threads, tasks, [&](int worker, size_t task) {
    run(worker, task);
    return absl::OkStatus();
  }));
}

absl::Status Catch(std::string_view sql, absl::FunctionRef<void()> work) {
  return CatchAsStatus([&]() -> absl::Status {
    try {
      work();
      return absl::OkStatus();
    } catch (const Failure& failure) {
      if (!failure.place) return failure.status;
      return {failure.status.code(), Printable(Std(failure.status.message())) +
                                         Underline(MaskUrlSecrets(sql), *failure.place)};
    }
  });
}

}  // namespace pinstripe::query
