// Plans one join: its keys, its build side and its method.
#pragma once

#include <optional>
#include <set>
#include <utility>

#include "query/exec/join/join.h"
#include "query/plan/bind/source.h"

namespace pinstripe::query {

// Each path in these nodes that is about the right side starts at one of its bindings, by id.
struct JoinRequest {
  JoinKind kind = JoinKind::kInner;  // As if the left side were the one that probes.
  Nodes on;
  // Of an inner join: terms that may also be about repeated fields, and then prune.
  Nodes where;
  // Of kMark: the equality of an IN, which makes the mark NULL where it is.
  const Node* test = nullptr;
  Place place;
};

struct Joined {
  Source source;
  // Those of `where` that prune, and are left to the caller.
  Nodes pruning;
  const Node* mark = nullptr;
};

Joined PlanJoin(const Context& context, Source left, Source right, const JoinRequest& request);

// The ids of the bindings that the paths in `node` start at; 0 stands for a path without one.
std::set<int> BindingsIn(const Node& node);

struct Equality {
  const Node* left;
  const Node* right;
  bool nulls_are_equal;
};

// `term`, if it is `a = b` or `a IS NOT DISTINCT FROM b`.
std::optional<Equality> AsEquality(const Node& term);
// The same, if its right side is about `right` alone, and its left only about other bindings.
std::optional<Equality> AsKey(const Node& term, const Names& right);

}  // namespace pinstripe::query
