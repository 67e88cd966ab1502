// Matches the fields of a UNION ALL with those of its inputs.
#pragma once

#include "query/plan/plan.h"

namespace pinstripe::query {

// Whether both come from columns in which the same bytes mean the same values.
bool AreStoredAlike(const Field& a, const Field& b);

// Fails unless what is read from `source`, in an input, can be taken for a value of `field`.
void RequireSameMeaning(const Field& field, const Field& source, Place place);

// Finds each field of the union `node` in each of its inputs, or fails. Fields are made as they are
// named, so call it again whenever more may have been.
void LinkUnionFields(PlanNode& node);

}  // namespace pinstripe::query
