#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "query/runtime/settings.h"

namespace pinstripe::query {

// An operator whose work can be shared among processes. Each reads a shard of the input and saves
// its unfinished state, a partial. All must have the same plan and the same build. Partials are
// given in the order of their shards, and need no padding.
class Splittable {
 public:
  virtual ~Splittable() = default;

  // Runs the input, and appends a partial.
  virtual void SavePartial(const Settings& settings, Buffer<char>& out) = 0;
  // Appends one partial that stands for all of these.
  virtual void MergePartials(const Settings& settings, std::span<const std::string_view> partials,
                             Buffer<char>& out) = 0;
  // From now on, Start finishes these instead of running the input.
  virtual void UsePartials(std::vector<std::string> partials) = 0;
};

}  // namespace pinstripe::query
