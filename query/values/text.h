// Values as text.
#pragma once

#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/text/characters.h"
#include "pinstripe/printable.h"
#include "query/values/vector.h"

namespace pinstripe::query {

std::string FormatInteger(Int128 value);

// As CAST to VARCHAR gives it. Needs room for kNumberTextBytes, and returns the end.
char* WriteReal(double value, char* to);

// Appends values[i], which is neither NULL nor a message, as CAST to VARCHAR gives it.
void AppendValue(const Type& type, const Vector& values, size_t i, Buffer<char>& out);
std::string FormatValue(const Type& type, const Vector& values, size_t i);

// Returns whether every character has kept its length.
bool AppendInCase(PaddedView text, bool upper, Buffer<char>& out);
// Each of `texts` in that case.
Vector InCase(const Vector& texts, bool upper, Arena& arena);

// The entries of `texts`, which lie end to end.
inline PaddedView AllEntries(const Vector& texts) {
  const uint32_t* offsets = texts.texts.offsets;
  return {texts.texts.data + offsets[0], offsets[texts.entries] - offsets[0]};
}
// Whether work on all entries at once is worth it, which it is not if the rows use few of them.
inline bool UsesManyEntries(const Vector& texts) { return texts.size >= texts.entries / 4; }

// The start of `text` in quotes, for a message.
std::string Excerpt(std::string_view text);

}  // namespace pinstripe::query
