// A result that is written from SQL values lacks two things that a table may store: unknown fields
// and the spellings of JSON. These checks refuse such a result if the files really hold any.
#pragma once

#include <span>

#include "query/output/packed_record.h"

namespace pinstripe::query {

// Fails if `route` leads to a key of JSON whose value, or an object or list around it, is spelled
// in a way that the value does not show, such as null, [] or a time zone.
void RefuseToLoseSpellings(const Route& route);

// Fails if stars have selected all fields of a table by `routes`, and its records have more.
void RefuseToLoseUnknownFields(std::span<const Route> routes);

// The same for a result as text, which also lacks the unknown fields of the messages in it.
void RefuseTextWithoutUnknownFields(std::span<const Route> routes);

}  // namespace pinstripe::query
