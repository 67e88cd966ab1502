// The operators on numbers and times. Integers are exact: a result that its type cannot hold fails.
#include <algorithm>
#include <cmath>

#include "query/functions/function.h"
#include "query/values/divisor.h"
#include "query/values/kernels.h"
#include "query/values/time.h"

namespace pinstripe::query {
namespace {

// Each operator says whether its result overflowed.
struct Add {
  static auto Plain(auto a, auto b) { return a + b; }
  static bool Overflows(auto a, auto b, auto* out) { return __builtin_add_overflow(a, b, out); }
};
struct Subtract {
  static auto Plain(auto a, auto b) { return a - b; }
  static bool Overflows(auto a, auto b, auto* out) { return __builtin_sub_overflow(a, b, out); }
};
struct Multiply {
  static auto Plain(auto a, auto b) { return a * b; }
  static bool Overflows(auto a, auto b, auto* out) { return __builtin_mul_overflow(a, b, out); }
};

// All three operators take their extremes at the corners.
template <typename Operator>
std::pair<Int128, Int128> BoundResult(Int128 a_low, Int128 a_high, Int128 b_low, Int128 b_high) {
  std::pair bounds(kMaxWide, kMinWide);
  for (const Int128 a : {a_low, a_high}) {
    for (const Int128 b : {b_low, b_high}) {
      Int128 corner = 0;
      if (Operator::Overflows(a, b, &corner)) return {kMinWide, kMaxWide};
      bounds = {std::min(bounds.first, corner), std::max(bounds.second, corner)};
    }
  }
  return bounds;
}

// The words `compute(a, b)`, with a constant on the right kept in a register.
template <typename Compute>
Vector ComputePairs(const Call& call, Compute compute) {
  const int64_t* a = Flatten(call.args[0], call.arena).words;
  if (call.args[1].constant) {
    return ComputeWords(call, [=, b = *call.args[1].words](size_t i) { return compute(a[i], b); });
  }
  const int64_t* b = Flatten(call.args[1], call.arena).words;
  return ComputeWords(call, [=](size_t i) { return compute(a[i], b[i]); });
}

template <typename Operator>
Vector ComputeIntegers(const Call& call, const Type& type) {
  const Vector& a = call.args[0];
  const Vector& b = call.args[1];
  if (a.wides == nullptr && b.wides == nullptr) {
    const auto [low, high] = BoundResult<Operator>(a.low, a.high, b.low, b.high);
    if (FitsWord(low) && FitsWord(high)) {
      // Unsigned, as is all that relies on bounds, since those of a forged file may be false.
      const auto plain = [](uint64_t x, uint64_t y) {
        return static_cast<int64_t>(Operator::Plain(x, y));
      };
      return Bounded(ComputePairs(call, plain), static_cast<int64_t>(low),
                     static_cast<int64_t>(high));
    }
    bool overflowed = false;
    const Vector out = ComputePairs(call, [&](int64_t x, int64_t y) {
      overflowed |= Operator::Overflows(x, y, &x);
      return x;
    });
    if (!overflowed) return out;
  }
  ValueStore& out = call.arena.NewStore(Storage::kInteger);
  for (uint32_t i = 0; i < call.size; ++i) {
    Int128 result = 0;
    if (Operator::Overflows(a.integer(i), b.integer(i), &result)) {
      FailOutOfRange("overflow: the result needs more than 128 bits");
    }
    out.AppendInteger(Checked(result, type));
  }
  return out.view();
}

template <typename Operator>
Function OnIntegers(const Type& type) {
  Function function{type,
                    [type](const Call& call) { return ComputeIntegers<Operator>(call, type); }};
  function.bound = [](std::span<const Summary> of) {
    const auto [low, high] = BoundResult<Operator>(of[0].low, of[0].high, of[1].low, of[1].high);
    return Summary{.may_be_null = false, .low = low, .high = high};
  };
  return Fallible(function);
}

template <typename Compute>
Function OnReals(Arguments& args, Compute compute) {
  args.Expect(0, kDouble);
  args.Expect(1, kDouble);
  return {kDouble, [compute](const Call& call) {
            return ComputePairs(call, [compute](int64_t a, int64_t b) -> double {
              return compute(std::bit_cast<double>(a), std::bit_cast<double>(b));
            });
          }};
}

// The type of arithmetic on the arguments, if they are all integers.
std::optional<Type> IntegerResult(Arguments& args) {
  Type result = kInteger;
  for (size_t i = 0; i < args.size(); ++i) {
    if (args.ExpectNumber(i).is_real()) return std::nullopt;
    result = CommonType(result, args.type(i));
  }
  return result;
}

template <typename Operator>
Function OnNumbers(Arguments& args) {
  if (const std::optional<Type> type = IntegerResult(args)) return OnIntegers<Operator>(*type);
  return OnReals(args, [](double a, double b) { return Operator::Plain(a, b); });
}

template <typename Operator>
Function BindSum(Arguments& args) {
  constexpr bool kSubtracts = std::is_same_v<Operator, Subtract>;
  const Type a = args.type(0);
  const Type b = args.type(1);
  if (!a.is_time() && !b.is_time()) return OnNumbers<Operator>(args);
  for (const size_t date : {0, 1}) {
    if (args.type(date).kind != Kind::kDate || args.type(1 - date).kind != Kind::kInteger ||
        (kSubtracts && date == 1))
      continue;
    return Fallible(RowWise(kDate, [date](const RowArguments& row, ValueStore& out) {
      const Int128 days = Checked(row.integer(1 - date), kInteger);
      out.AppendInteger(Checked(Operator::Plain(row.integer(date), days * kDay), kDate));
    }));
  }
  if (kSubtracts && a.kind == Kind::kDate && b.kind == Kind::kDate) {
    return RowWise(kInteger, [](const RowArguments& row, ValueStore& out) {
      out.AppendInteger((row.integer(0) - row.integer(1)) / kDay);
    });
  }
  if (b.is_instant()) {
    args.Expect(0, kSubtracts ? kTimestamp : kDuration);
    return OnIntegers<Operator>(kSubtracts ? kDuration : kTimestamp);
  }
  args.Expect(1, kDuration);
  if (!a.is_instant()) args.Expect(0, kDuration);
  return OnIntegers<Operator>(a.is_instant() ? kTimestamp : kDuration);
}

// A duration times a number, or divided by one.
Function ScaleDuration(Arguments& args, size_t duration, bool divides) {
  args.Expect(1 - duration, kDouble);
  return Fallible(RowWise(kDuration, [=](const RowArguments& row, ValueStore& out) {
    const auto length = static_cast<long double>(row.integer(duration));
    const double factor = row.real(1 - duration);
    const long double scaled = std::round(divides ? length / factor : length * factor);
    if (!(std::abs(scaled) < 1e38L)) FailOutOfRange("the interval is out of range");
    out.AppendInteger(Checked(static_cast<Int128>(scaled), kDuration));
  }));
}

Function BindProduct(Arguments& args) {
  for (const size_t duration : {0, 1}) {
    if (args.type(duration).kind != Kind::kDuration) continue;
    return args.ExpectNumber(1 - duration).is_real() ? ScaleDuration(args, duration, false)
                                                     : OnIntegers<Multiply>(kDuration);
  }
  return OnNumbers<Multiply>(args);
}

Function BindQuotient(Arguments& args) {
  if (args.type(0).kind != Kind::kDuration) return OnReals(args, std::divides<>());
  if (args.type(1).kind != Kind::kDuration) return ScaleDuration(args, 0, true);
  return RowWise(kDouble, [](const RowArguments& row, ValueStore& out) {
    out.AppendReal(static_cast<double>(row.integer(0)) / static_cast<double>(row.integer(1)));
  });
}

// For words that are not negative.
template <bool kRemainder>
Vector DivideByConstant(const Call& call) {
  if (const auto divisor = static_cast<uint64_t>(*call.args[1].words);
      kRemainder && std::has_single_bit(divisor)) {
    return ComputePairs(call, [](int64_t a, int64_t b) { return a & (b - 1); });
  }
  return ComputePairs(call, [divided = Divisor(*call.args[1].words)](int64_t a, int64_t b) {
    const int64_t quotient = divided.OfNonNegative(a);
    return kRemainder ? static_cast<int64_t>(a - static_cast<uint64_t>(quotient) * b) : quotient;
  });
}

// The bounds say that every divisor is positive. False ones must not make the processor trap.
template <typename Operator>
Vector DivideByPositive(const Call& call) {
  // Doubles divide numbers of 32 bits exactly, and several at once.
  if (call.args[0].low >= INT32_MIN &&
      std::max(call.args[0].high, call.args[1].high) <= INT32_MAX) {
    return ComputePairs(call, [](int64_t a, int64_t b) {
      const auto dividend = static_cast<int32_t>(a);
      const int32_t divisor = std::max(static_cast<int32_t>(b), 1);
      const auto quotient = static_cast<int32_t>(static_cast<double>(dividend) / divisor);
      return std::is_same_v<Operator, std::modulus<>> ? dividend - quotient * divisor : quotient;
    });
  }
  return ComputePairs(call,
                      [](int64_t a, int64_t b) { return Operator()(a, std::max<int64_t>(b, 1)); });
}

[[noreturn]] void FailOnZeroDivisor() {
  Fail("division by zero; NULLIF(divisor, 0) gives NULL instead");
}

// On doubles, `//` is `/` that refuses to divide by zero.
Function DivideRealsByNonzero(Arguments& args) {
  return Fallible(OnReals(args, [](double a, double b) {
    if (b == 0) FailOnZeroDivisor();
    return a / b;
  }));
}

// Integer division and its remainder, which round towards zero.
template <typename Operator>
Function BindDivision(Arguments& args) {
  constexpr bool kRemainder = std::is_same_v<Operator, std::modulus<>>;
  const std::optional<Type> type = IntegerResult(args);
  if (!type && !kRemainder) return DivideRealsByNonzero(args);
  if (!type) return OnReals(args, [](double a, double b) { return std::fmod(a, b); });
  Function function{*type, [type = *type](const Call& call) {
                      const Vector& a = call.args[0];
                      const Vector& b = call.args[1];
                      if (a.wides == nullptr && b.wides == nullptr && b.low > 0) {
                        Vector out = b.constant && *b.words > 0 && a.low >= 0
                                         ? DivideByConstant<kRemainder>(call)
                                         : DivideByPositive<Operator>(call);
                        out.low = a.low >= 0 ? 0 : kRemainder ? 1 - b.high : a.low / b.low;
                        out.high = kRemainder ? b.high - 1 : std::max<int64_t>(a.high, 0) / b.low;
                        return out;
                      }
                      ValueStore& out = call.arena.NewStore(Storage::kInteger);
                      for (uint32_t i = 0; i < call.size; ++i) {
                        if (b.integer(i) == 0) FailOnZeroDivisor();
                        out.AppendInteger(Checked(Operator()(a.integer(i), b.integer(i)), type));
                      }
                      return out.view();
                    }};
  const bool by_positive_constant = args.constant(1) && args.constant(1)->integer(0) > 0;
  function.fallible = !by_positive_constant;
  function.monotonic = by_positive_constant && !kRemainder;
  return function;
}

Function BindSignChange(Arguments& args) {
  const bool absolute = args.function_name() == "abs";
  const std::optional<Type> type =
      args.type(0).kind == Kind::kDuration ? kDuration : IntegerResult(args);
  if (!type) {
    return {args.type(0), [absolute](const Call& call) {
              const int64_t* bits = Flatten(call.args[0], call.arena).words;
              return ComputeWords(call, [=](size_t i) {
                return absolute ? bits[i] & kMaxWord : bits[i] ^ kMinWord;
              });
            }};
  }
  const Function exact =
      RowWise(*type, [absolute, type = *type](const RowArguments& row, ValueStore& out) {
        const Int128 value = row.integer(0);
        out.AppendInteger(absolute && value >= 0 ? value : Checked(-value, type));
      });
  return Fallible(WithShortcut(exact, [absolute](const Call& call) -> std::optional<Vector> {
    const Vector in = Flatten(call.args[0], call.arena);
    if (in.low == kMinWord && BoundsOf(in.words, call.size).low == kMinWord) return {};
    const Vector out = ComputeWords(call, [absolute, words = in.words](size_t i) {
      return absolute ? std::abs(words[i]) : -words[i];
    });
    if (in.low == kMinWord) return out;
    const int64_t high = std::max(std::abs(in.low), std::abs(in.high));
    return Bounded(out, absolute ? 0 : -high, high);
  }));
}

Int128 Shift(Int128 value, int64_t bits, bool left) {
  if (bits < 0) Fail("cannot shift by a negative number of bits");
  // In DuckDB the result is then 0 or -1, by the width of the type.
  if (!left && value < 0 && bits >= 64) Fail("cannot shift a negative number by 64 bits or more");
  if (!left || value == 0) return value >> std::min<int64_t>(bits, 127);
  if (bits > 126 || Multiply::Overflows(value, Int128{1} << bits, &value)) {
    FailOutOfRange("overflow in a shift by ", bits, " bits");
  }
  return value;
}

std::optional<Vector> BitwiseOnWords(char symbol, const Call& call) {
  const Vector& a = call.args[0];
  const Vector& b = call.args[1];
  if (symbol == '&') return ComputePairs(call, std::bit_and<>());
  if (symbol == '|') return ComputePairs(call, std::bit_or<>());
  if (symbol == 'x') return ComputePairs(call, std::bit_xor<>());
  if (b.low < 0 || b.high > 62) return std::nullopt;
  if (symbol == '>') return ComputePairs(call, [](int64_t x, int64_t bits) { return x >> bits; });
  if (!FitsWord(Int128{a.low} << b.high) || !FitsWord(Int128{a.high} << b.high))
    return std::nullopt;
  return ComputePairs(call, [](int64_t x, int64_t bits) { return x << bits; });
}

Function BindBitwise(Arguments& args) {
  args.Expect(0, kInteger);
  args.Expect(1, kInteger);
  const Type type = CommonType(CommonType(kInteger, args.type(0)), args.type(1));
  const char symbol = args.function_name()[0];
  const Function exact = RowWise(type, [=](const RowArguments& row, ValueStore& out) {
    const Int128 a = row.integer(0);
    const Int128 b = row.integer(1);
    const Int128 result = symbol == '&'   ? a & b
                          : symbol == '|' ? a | b
                          : symbol == 'x' ? a ^ b
                                          : Shift(a, row.count(1), symbol == '<');
    out.AppendInteger(FitsWord(result) ? result : Checked(result, type));
  });
  return Fallible(
      WithShortcut(exact, [symbol](const Call& call) { return BitwiseOnWords(symbol, call); }));
}

}  // namespace

FunctionFamily ArithmeticFunctions() {
  static constexpr Definition<Function> kFamily[] = {
      {"+,date_add", 2, 2, BindSum<Add>},
      {"-", 2, 2, BindSum<Subtract>},
      {"*", 2, 2, BindProduct},
      {"/", 2, 2, BindQuotient},
      {"//", 2, 2, BindDivision<std::divides<>>},
      {"%,mod", 2, 2, BindDivision<std::modulus<>>},
      {"negate,abs", 1, 1, BindSignChange},
      {"&,|,xor,<<,>>", 2, 2, BindBitwise},
  };
  return kFamily;
}

}  // namespace pinstripe::query
