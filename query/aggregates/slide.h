#pragma once

#include <cstdint>
#include <span>

namespace pinstripe::query {

// A run of rows. Among frames that are not empty, neither bound ever moves back.
struct FrameRows {
  bool empty() const { return begin >= end; }
  bool operator==(const FrameRows&) const = default;

  uint32_t begin;
  uint32_t end;
};

// Sets out[i] to the merge of the `states` in frames[i], with three merges for each on average. It
// never subtracts, so it suits any aggregate, and a huge value leaves no trace once it has passed.
// It spoils `states`.
template <typename State, typename Merge>
void SlideOver(State* states, std::span<const FrameRows> frames, const State& empty, State* out,
               Merge merge) {
  // Each state before `middle` has taken in all after it up to there. `tail` goes on to `reached`.
  uint32_t middle = 0;
  uint32_t reached = 0;
  State tail = empty;
  for (const FrameRows frame : frames) {
    if (frame.empty()) {
      *out++ = empty;
      continue;
    }
    if (frame.begin >= middle) {
      for (uint32_t i = frame.end - 1; i > frame.begin; --i) merge(states[i - 1], states[i]);
      middle = reached = frame.end;
      tail = empty;
    }
    for (; reached < frame.end; ++reached) merge(tail, states[reached]);
    merge(*out = states[frame.begin], tail);
    ++out;
  }
}

// For each frame, calls `visit`. Unless it is empty, rows first `enter` and `leave` until just its
// own are in.
template <typename Enter, typename Leave, typename Visit>
void ForEachFrame(std::span<const FrameRows> frames, Enter enter, Leave leave, Visit visit) {
  FrameRows in{0, 0};
  for (const FrameRows frame : frames) {
    if (!frame.empty()) {
      for (; in.end < frame.end; ++in.end) enter(in.end);
      for (; in.begin < frame.begin; ++in.begin) leave(in.begin);
    }
    visit(frame);
  }
}

}  // namespace pinstripe::query
