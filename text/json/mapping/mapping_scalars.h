// Scalars of the protobuf JSON mapping. Each function is for the token that was just taken, and
// throws a Fault if that is no value of the field.
#pragma once

#include "text/json/mapping/mapping_plan.h"
#include "text/json/scan/tokens.h"

namespace pinstripe::json {

// Says that the value at `token` is not `wanted`.
[[noreturn]] void Mismatch(const char* token, std::string_view wanted);

uint64_t ReadUnusualInteger(Tokens& tokens, const FieldMapping& field, const char* token);

// Takes a number or a string, and gives the value in two's complement.
[[gnu::always_inline]] inline uint64_t ReadInteger(Tokens& tokens, const FieldMapping& field,
                                                   const char* token) {
  const bool quoted = *token == '"';
  const char* const first = token + (quoted ? 1 : 0);
  uint64_t value = 0;
  const char* const end = TakeDigits(first, value);
  const size_t count = end - first;
  const bool ends = quoted ? *end == '"' : end == tokens.Peek();
  if (ends && count - 1 < kWordDigits && (*first != '0' || count == 1) && value <= field.max)
      [[likely]]
    return value;
  return ReadUnusualInteger(tokens, field, token);
}

// Writes a scalar that is not a string, without its tag, and returns the end.
char* WriteScalar(Tokens& tokens, const FieldMapping& field, const char* token, char* out);

// Writes the length and the bytes. They are in hex if there are `hex_digits` of it, or else base64.
char* WriteBytes(Tokens& tokens, size_t hex_digits, const char* token, char* out);

// Each writes the fields of its well-known type.
char* WriteTimestamp(Tokens& tokens, const char* token, char* out);
char* WriteDuration(Tokens& tokens, const char* token, char* out);
char* WriteFieldMask(Tokens& tokens, const char* token, char* out);

}  // namespace pinstripe::json
