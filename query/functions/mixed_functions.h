// The functions that the planner builds expressions on mixed values from. A `from` is the type of
// the argument, which is mixed or one that MixedKindOf knows.
#pragma once

#include <string_view>

#include "query/functions/function.h"

namespace pinstripe::query {

// Gives its argument under another type that holds it alike.
Function Retyped(const Type& to);

// Makes a mixed value of type `to`. With `is_json`, the argument is the text of an object or array.
Function ToMixed(const Type& from, const Type& to, bool is_json = false);
// Of a mixed value: that value in its own type if it is of this kind, and else NULL.
Function PartOfMixed(MixedKind kind);

// Of a string: the integer, double or time that it spells, or NULL.
Function SpelledAs(MixedKind kind);
// Of a string: the time that inference from JSON takes it for, or NULL.
Function InferredTime();
// Of a string: the same as a mixed value, which is the string itself if it is no time.
Function InferredTimeOrText();

// Which strings a key takes for the value that they spell.
struct KeyRules {
  bool reads_numbers = false;
  bool reads_times = false;
  bool reads_booleans = false;
  // Strings also meet strings, so two that differ must not get one key.
  bool meets_text = false;
};
// A mixed value whose bytes are equal where the values are.
Function MixedKey(const Type& from, KeyRules rules);

// `name` is that of a comparison. With `right_is_time`, the second argument is a string constant
// that spells a time, and stands for that.
Function CompareMixed(std::string_view name, const Type& left, const Type& right,
                      bool right_is_time);

// Of mixed values: NULL if, for one of the kinds in `accepted`, each is or spells a value of that
// kind. Otherwise it fails with a message about `function`.
Function RequireKinds(std::string_view function, uint8_t accepted, const Type& result);

}  // namespace pinstripe::query
