#include "query/functions/mixed_functions.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>

#include "query/functions/comparison.h"
#include "query/values/mixed.h"
#include "query/values/text.h"
#include "query/values/time.h"
#include "text/json/scan/time_text.h"

namespace pinstripe::query {
namespace {

std::optional<MixedValue> InferredTimeOf(PaddedView text) {
  json::IsoTime time;
  if (!json::ParseIsoTime(text, time)) return std::nullopt;
  return MixedValue{MixedKind::kTime,
                    Int128{time.since_epoch.seconds} * kSecond + time.since_epoch.nanos};
}

// The value of that kind that `text` spells. Either kind of number stands for both.
std::optional<MixedValue> Spelled(MixedKind kind, std::string_view text) {
  if (kind == MixedKind::kInteger || kind == MixedKind::kReal) return SpelledNumber(text);
  if (kind == MixedKind::kTime) {
    if (const std::optional<Int128> time = SpelledTime(text)) return MixedValue{kind, *time};
  } else if (kind == MixedKind::kBool) {
    const bool is_true = absl::EqualsIgnoreCase(Absl(text), "true");
    if (is_true || absl::EqualsIgnoreCase(Absl(text), "false")) return MixedValue{kind, is_true};
  }
  return std::nullopt;
}

// `value` as one of `kind`, which takes integers too if it is kReal.
std::optional<MixedValue> ReadAs(MixedKind kind, const MixedValue& value) {
  const std::optional<MixedValue> read =
      value.kind == MixedKind::kText ? Spelled(kind, value.text) : value;
  if (read && kind == MixedKind::kReal && read->kind == MixedKind::kInteger)
    return MixedValue{.kind = kind, .real = static_cast<double>(read->integer)};
  return read && read->kind == kind ? read : std::nullopt;
}

std::string TextOf(const MixedValue& value) {
  Buffer<char> text;
  AppendAsText(value, text);
  return std::string(text.view());
}

bool BeginsWithYear(std::string_view text) {
  return text.size() > 4 && text[4] == '-' &&
         std::ranges::all_of(text.substr(0, 4), absl::ascii_isdigit);
}

// Negative, zero or positive. Nothing if the two are of kinds that do not compare.
std::optional<int> Order(const MixedValue& a, const MixedValue& b) {
  if (a.has_text() && b.has_text()) return a.text.compare(b.text);
  if (b.kind == MixedKind::kText) {
    const std::optional<MixedValue> spelled = Spelled(a.kind, b.text);
    return spelled ? Order(a, *spelled) : std::nullopt;
  }
  if (a.kind == MixedKind::kText) {
    const std::optional<int> order = Order(b, a);
    return order ? std::optional(-*order) : order;
  }
  if (a.is_number() && b.is_number()) return CompareNumbers(a, b);
  if (a.kind != b.kind) return std::nullopt;
  return (a.integer > b.integer) - (a.integer < b.integer);
}

// Strings that begin with a date lie near that date, whatever their time zones. So the bounds of a
// page of strings can rule out a comparison with a time.
Summary BoundTextsAgainstTime(Outcomes holds, const Summary& texts, Int128 time) {
  constexpr size_t kDateBytes = 10;
  const std::string first = FormatDate(time - 2 * kDay);
  const std::string last = FormatDate(time + 2 * kDay);
  if (first.size() != kDateBytes || last.size() != kDateBytes) return {};
  const bool all_before = texts.high_text && texts.high_text->substr(0, kDateBytes) < first;
  const bool all_after = texts.low_text.substr(0, kDateBytes) > last;
  Summary summary = Summary::OfCondition(
      (!all_before || holds.less) && (!all_after || holds.greater), /*may_be_false=*/true);
  summary.may_be_null = true;
  return summary;
}

// Fails unless no other string spells the same number.
void RequireUsualSpelling(std::string_view text, const MixedValue& number) {
  if (TextOf(Canonical(number)) == text) return;
  Fail("the string ", Excerpt(text), " equals a number but not other strings for that number, ",
       "and both occur among these keys; CAST both sides to VARCHAR, or TRY_CAST both to DOUBLE");
}

MixedValue KeyOf(MixedValue value, KeyRules rules) {
  if (value.kind == MixedKind::kText) {
    std::optional<MixedValue> spelled;
    if (rules.reads_numbers) spelled = SpelledNumber(value.text);
    if (spelled && rules.meets_text) RequireUsualSpelling(value.text, *spelled);
    if (!spelled && rules.reads_times) spelled = Spelled(MixedKind::kTime, value.text);
    if (!spelled && rules.reads_booleans) spelled = Spelled(MixedKind::kBool, value.text);
    if (spelled) value = *spelled;
  } else if (value.has_text() && rules.meets_text) {
    value.kind = MixedKind::kText;
  }
  return Canonical(value);
}

}  // namespace

Function Retyped(const Type& to) {
  return Monotonic({to, [](const Call& call) { return call.args[0]; }});
}

Function ToMixed(const Type& from, const Type& to, bool is_json) {
  if (from.kind == Kind::kMixed) return {to, Retyped(to).kernel};
  return RowWise(to, [=](const RowArguments& row, ValueStore& out) {
    MixedValue value = MixedValue::At(from, row.args[0], row.row);
    if (is_json) value.kind = MixedKind::kJson;
    AppendMixed(value, out);
  });
}

Function PartOfMixed(MixedKind kind) {
  return RowWise(TypeOf(kind), [kind](const RowArguments& row, ValueStore& out) {
    const MixedValue value = MixedValue::At({Kind::kMixed}, row.args[0], row.row);
    value.kind == kind ? AppendInOwnType(value, out) : out.AppendNull();
  });
}

Function SpelledAs(MixedKind kind) {
  return RowWise(TypeOf(kind), [kind](const RowArguments& row, ValueStore& out) {
    const std::optional<MixedValue> value =
        ReadAs(kind, {.kind = MixedKind::kText, .text = row.text(0)});
    value ? AppendInOwnType(*value, out) : out.AppendNull();
  });
}

Function InferredTime() {
  return RowWise(kTimestamp, [](const RowArguments& row, ValueStore& out) {
    const std::optional<MixedValue> time = InferredTimeOf(row.text(0));
    time ? out.AppendInteger(time->integer) : out.AppendNull();
  });
}

Function InferredTimeOrText() {
  const Type type = Type::Mixed(BitOf(MixedKind::kTime) | BitOf(MixedKind::kText));
  return RowWise(type, [](const RowArguments& row, ValueStore& out) {
    const MixedValue text{.kind = MixedKind::kText, .text = row.text(0)};
    AppendMixed(InferredTimeOf(text.text).value_or(text), out);
  });
}

Function MixedKey(const Type& from, KeyRules rules) {
  uint8_t kinds = MixedKindsOf(from);
  if ((kinds & kNumberKinds) != 0) kinds |= BitOf(MixedKind::kInteger);
  Function key = RowWise(Type::Mixed(kinds), [=](const RowArguments& row, ValueStore& out) {
    AppendMixed(KeyOf(MixedValue::At(from, row.args[0], row.row), rules), out);
  });
  key.fallible = rules.reads_numbers && rules.meets_text;
  return key;
}

Function CompareMixed(std::string_view name, const Type& left, const Type& right,
                      bool right_is_time) {
  const Outcomes holds(name);
  const auto give = [holds](std::optional<int> order, ValueStore& out) {
    if (order) return out.AppendInteger(holds.Holds(*order));
    // Values of different kinds are unequal, but neither is below the other.
    holds.is_equality() ? out.AppendInteger(!holds.equal) : out.AppendNull();
  };
  if (!right_is_time) {
    return RowWise(kBool, [=](const RowArguments& row, ValueStore& out) {
      give(Order(MixedValue::At(left, row.args[0], row.row),
                 MixedValue::At(right, row.args[1], row.row)),
           out);
    });
  }
  Function function{kBool, [=](const Call& call) {
                      ValueStore& out = call.arena.NewStore(Storage::kInteger);
                      if (call.size == 0) return out.view();
                      const std::string_view written = call.args[1].text(0);
                      const MixedValue time{MixedKind::kTime, *SpelledTime(written)};
                      for (uint32_t row = 0; row < call.size; ++row) {
                        const PaddedView text = call.args[0].text(row);
                        std::optional<int> order =
                            Order({.kind = MixedKind::kText, .text = text}, time);
                        // A time in a form that is not read still sorts by its date.
                        if (!order && BeginsWithYear(text)) order = text.compare(written);
                        give(order, out);
                      }
                      return out.view();
                    }};
  function.bound = [holds](std::span<const Summary> of) {
    return BoundTextsAgainstTime(holds, of[0], *SpelledTime(of[1].low_text));
  };
  return function;
}

Function RequireKinds(std::string_view function, uint8_t accepted, const Type& result) {
  const auto check = [accepted, name = absl::AsciiStrToUpper(Absl(function))](
                         const RowArguments& row, ValueStore& out) {
    std::optional<MixedValue> misfit;
    for (const MixedKind kind : kMixedKinds) {
      if ((accepted & BitOf(kind)) == 0) continue;
      misfit.reset();
      for (const Vector& arg : row.args) {
        const MixedValue value = MixedValue::At({Kind::kMixed}, arg, row.row);
        if (!misfit && !ReadAs(kind, value)) misfit = value;
      }
      if (!misfit) return out.AppendNull();
    }
    const bool takes_reals = (accepted & BitOf(MixedKind::kReal)) != 0;
    const bool takes_numbers = (accepted & kNumberKinds) != 0;
    Fail(name, " takes ",
         takes_reals     ? "numbers"
         : takes_numbers ? "integers"
                         : "times",
         ", not ", Excerpt(TextOf(*misfit)), "; TRY_CAST(... AS ",
         takes_reals     ? "DOUBLE"
         : takes_numbers ? "BIGINT"
                         : "TIMESTAMP",
         ") makes such values NULL");
  };
  return Fallible(RowWise(result, check));
}

}  // namespace pinstripe::query
