#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pinstripe {

// The candidate nearest to `name`, or null if none is near.
const std::string* FindNearest(std::string_view name, const std::vector<std::string>& candidates);

inline std::string Suggest(const std::string& name) { return "; did you mean " + name + "?"; }

// Suggests the nearest, or gives "".
std::string SuggestNearest(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace pinstripe
