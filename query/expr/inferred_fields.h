// Lets a query on a schema that was inferred from JSON see the JSON, and not the variants, marks
// and spellings of schema/inferred.h that hold it. OpenTelemetry's AnyValue and
// google.protobuf.Value read as variants do. Other fields are left as they are.
#pragma once

#include <string>

#include "query/expr/expression.h"
#include "query/expr/relation.h"

namespace pinstripe::query {

bool IsVariant(const Field& field);
bool IsInferredMap(const Field& field);
bool IsInferredObject(const Field& field);
// Whether it is the arm of a variant that holds its objects or its list, which paths pass over.
bool IsCompoundArm(const Field& field);
// Whether its values come unchanged from a column of an inferred schema.
bool IsInferredValue(const Field& field);
// Whether ReadValue gives other values than those that it stores.
bool StoresMixedValues(const Field& field);

// Where a path goes on from `field`: for a variant, its object, or that in its array.
Field& ObjectIn(Field& field);
// The repeated field that `field` is, or that it holds if it is a variant. Null if there is none.
Field* ListIn(Field& field);

// The value of `field` in an expression.
const Expr* ReadValue(ExprBuilder& builder, Field& field);
// The same for a field of an inferred schema that is selected. Null if it is shown as it is stored.
const Expr* ShownValue(ExprBuilder& builder, Field& field);

// Something that is NULL exactly where the value of `field` is, and cheap to read.
const Expr* ReadPresence(ExprBuilder& builder, Field& field);

}  // namespace pinstripe::query
