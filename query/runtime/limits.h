#pragma once

namespace pinstripe::query {

// Expressions, and queries within queries, may nest this deep.
inline constexpr int kMaxQueryDepth = 200;

}  // namespace pinstripe::query
