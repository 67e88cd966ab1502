#pragma once

#include "query/exec/window/window_frames.h"

namespace pinstripe::query {

// How far from a row its results look, if they are given a Carry for all that is further back.
struct Reach {
  int64_t back = 0;
  int64_t ahead = 0;
  bool takes_peers = false;
};

// Nothing if some call needs a whole partition.
std::optional<Reach> ReachOf(const WindowPlan& plan);

// What one call remembers of the earlier rows of a partition.
struct Carry {
  // Takes note of more of them. `args` are as for ComputeWindow.
  void Add(const WindowCall& call, std::span<const Break> breaks, std::span<const Vector> args,
           Arena& arena);

  int64_t rows = 0;
  int64_t peer_sets = 0;
  // For a frame that starts with the partition: their saved state, if they have one.
  std::string state;
};

// The value of `call` for each of `rows`. `args` are those of the call or of its aggregate, and
// then, if it has a filter, a column that is NULL where the filter leaves a row out.
Vector ComputeWindow(const WindowCall& call, const WindowPlan& plan, const WindowRows& rows,
                     std::span<const Vector> args, const Carry& carry, const Settings& settings,
                     Arena& arena);

}  // namespace pinstripe::query
