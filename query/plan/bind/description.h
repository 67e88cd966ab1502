// The fields of a result as its user sees them, for DESCRIBE and for completion.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "query/plan/plan.h"

namespace pinstripe::query {

// The fields that a path can go on to from `field`.
std::vector<Field*> NextSteps(Field& field);

// `name` as a step of a path, in quotes if it needs them.
std::string SpellName(const std::string& name);

// A record in `relation` for each of `columns` and for each field below them. The fields of a
// message type come only where it first occurs, since types recur and branch without end.
PlanPtr Describe(std::span<const ResultColumn> columns, Relation& relation);

}  // namespace pinstripe::query
