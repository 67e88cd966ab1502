#include "query/functions/function.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <array>

#include <algorithm>

#include "base/text/suggest.h"
#include "query/values/text.h"

namespace pinstripe::query {
namespace {

std::array<FunctionFamily, 7> Families() {
  return {ComparisonFunctions(), ArithmeticFunctions(), MathFunctions(),  PatternFunctions(),
          StringFunctions(),     TimeFunctions(),       CodingFunctions()};
}

bool ConvertsWithoutCast(const Type& from, const Type& to) {
  switch (from.kind) {
    case Kind::kNull:
      return true;
    case Kind::kBool:
    case Kind::kInteger:
      return to.is_number() || to.kind == Kind::kBool;
    case Kind::kFloat:
    case Kind::kDouble:
      return to.is_real();
    case Kind::kString:
      return to.is_text();
    case Kind::kEnum:
      return to.kind == Kind::kString || to.is_number();
    case Kind::kDate:
      return to.is_instant();
    default:
      return from == to;
  }
}

}  // namespace

void Arguments::Expect(size_t i, const Type& wanted) {
  const Type given = type(i);
  if (given.kind == Kind::kInteger && wanted.kind == Kind::kInteger) return;
  const bool literal = given.kind == Kind::kString && constant(i).has_value();
  if (given != wanted && !literal && !ConvertsWithoutCast(given, wanted)) {
    const bool wants_time = wanted.is_instant() && given.is_number();
    Fail("argument ", i + 1, " of ", absl::AsciiStrToUpper(Absl(function_name())), " is ",
         given.name(), " but should be ", wanted.name(),
         wants_time ? "; convert it with TIMESTAMP_SECONDS, _MILLIS, _MICROS or _NANOS" : "");
  }
  Cast(i, wanted);
}

Type Arguments::ExpectText(size_t i) {
  if (type(i).kind != Kind::kBytes) Expect(i, kString);
  return type(i);
}

Type Arguments::ExpectNumber(size_t i) {
  if (type(i).kind == Kind::kString && !constant(i)) {
    Fail("argument ", i + 1, " of ", absl::AsciiStrToUpper(Absl(function_name())),
         " is VARCHAR but should be a number; convert it with TRY_CAST(... AS DOUBLE)");
  }
  if (!type(i).is_real()) Expect(i, kInteger);
  return type(i);
}

Type Arguments::Unify(size_t first) {
  Type common;
  bool has_literal = false;
  for (size_t i = first; i < size(); ++i) {
    // A string literal takes on the type of the others.
    if (type(i).kind == Kind::kString && constant(i)) {
      has_literal = true;
    } else {
      common = CommonType(common, type(i));
    }
  }
  if (has_literal && (common.kind == Kind::kNull || common.kind == Kind::kEnum)) common = kString;
  if (has_literal && common.kind == Kind::kMixed) common = CommonType(common, kString);
  for (size_t i = first; i < size(); ++i) Cast(i, common);
  return common;
}

Vector Arguments::ExpectConstant(size_t i, const Type& wanted) {
  Expect(i, wanted);
  const std::optional<Vector> value = constant(i);
  if (!value) {
    Fail("argument ", i + 1, " of ", absl::AsciiStrToUpper(Absl(function_name())),
         " must be a constant, and not NULL");
  }
  return *value;
}

Function WithShortcut(Function general,
                      std::function<std::optional<Vector>(const Call&)> shortcut) {
  general.kernel = [kernel = general.kernel, shortcut = std::move(shortcut)](const Call& call) {
    const bool are_words =
        std::ranges::all_of(call.args, [](const Vector& arg) { return arg.words != nullptr; });
    const std::optional<Vector> result = are_words && call.size > 0 ? shortcut(call) : std::nullopt;
    return result.has_value() ? *result : kernel(call);
  };
  return general;
}

Function Fallible(Function function) {
  function.fallible = true;
  return function;
}

Function Monotonic(Function function) {
  function.monotonic = true;
  return function;
}

Vector TrueAt(Rows rows, uint32_t size, Arena& arena) {
  auto* words = arena.Filled<int64_t>(size, 0);
  for (uint32_t i = 0; i < rows.size; ++i) words[rows[i]] = 1;
  return Bounded(Vector::OfWords(words, size), 0, 1);
}

Int128 Checked(Int128 value, const Type& type) {
  if (value >= 0 && value <= kMaxWord) return value;
  if (value < type.min() || value > type.max()) {
    FailOutOfRange("overflow: ", FormatInteger(value), " is out of range for ", type.name(),
                   type.is_time() ? "" : "; CAST to HUGEINT or DOUBLE first");
  }
  return value;
}

bool IsAmong(std::string_view name, std::string_view names) {
  for (size_t at = 0; (at = names.find(name, at)) != std::string_view::npos; ++at) {
    const std::string_view rest = names.substr(at + name.size());
    if ((at == 0 || names[at - 1] == ',') && (rest.empty() || rest[0] == ','))
      return name.find(',') == std::string_view::npos;
  }
  return false;
}

void CheckArgumentCount(const Arguments& arguments, size_t min, size_t max) {
  if (arguments.size() >= min && arguments.size() <= max) return;
  const std::string more = max == min ? "" : max == kAnyNumber ? " or more" : Concat(" to ", max);
  Fail(absl::AsciiStrToUpper(Absl(arguments.function_name())), " takes ", min, more,
       max == 1 ? " argument" : " arguments", ", not ", arguments.size());
}

std::string FunctionNames() {
  std::string names = "coalesce,nullif,some,every,top,array_length,list_contains";
  for (const FunctionFamily family : Families()) {
    for (const Definition<Function>& definition : family) (names += ',') += definition.names;
  }
  return names;
}

Function BindFunction(Arguments& arguments, std::string_view other_names) {
  for (const FunctionFamily family : Families()) {
    for (const Definition<Function>& definition : family) {
      if (!IsAmong(arguments.function_name(), definition.names)) continue;
      CheckArgumentCount(arguments, definition.min_arguments, definition.max_arguments);
      return definition.bind(arguments);
    }
  }
  const std::string all_names = Concat(other_names, ",", FunctionNames());
  Fail("there is no function ", arguments.function_name(),
       SuggestNearest(arguments.function_name(), absl::StrSplit(all_names, ',')));
}

}  // namespace pinstripe::query
