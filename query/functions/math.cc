#include <cmath>
#include <numbers>

#include "query/functions/function.h"

namespace pinstripe::query {
namespace {

template <typename Compute>
Vector OfEachReal(const Call& call, Compute compute) {
  return ComputeWords(call, [compute, bits = Flatten(call.args[0], call.arena).words](size_t i) {
    return compute(std::bit_cast<double>(bits[i]));
  });
}

template <double (*kCompute)(double)>
Function BindUnary(Arguments& args) {
  args.Expect(0, kDouble);
  return {kDouble,
          [](const Call& call) { return OfEachReal(call, [](double x) { return kCompute(x); }); }};
}

template <double (*kCompute)(double)>
Function BindStep(Arguments& args) {
  return Monotonic(BindUnary<kCompute>(args));
}

template <double (*kCompute)(double, double)>
Function BindBinary(Arguments& args) {
  args.Expect(0, kDouble);
  args.Expect(1, kDouble);
  return {kDouble, [](const Call& call) {
            return ComputeWords(call, [x = call.args[0], y = call.args[1]](size_t i) {
              return kCompute(x.real(i), y.real(i));
            });
          }};
}

double Degrees(double radians) { return radians * (180 / std::numbers::pi); }
double Radians(double degrees) { return degrees * (std::numbers::pi / 180); }
double LogToBase(double base, double value) { return std::log10(value) / std::log10(base); }

Function BindLog(Arguments& args) {
  return args.size() == 1 ? BindUnary<std::log10>(args) : BindBinary<LogToBase>(args);
}

double ScaleOfDigits(int64_t digits) {
  return std::pow(10.0, static_cast<double>(std::abs(digits)));
}

double RoundReal(double value, int64_t digits, double scale, bool truncates) {
  const double scaled = digits < 0 ? value / scale : value * scale;
  if (!std::isfinite(scaled)) return value;
  // As std::round and std::trunc, which are calls on the baseline processor.
  const double nudged = scaled + std::copysign(truncates ? 0 : 0x1.fffffffffffffp-2, scaled);
  double whole = std::abs(scaled) >= 0x1p52
                     ? scaled
                     : std::copysign(static_cast<double>(static_cast<int64_t>(nudged)), scaled);
  // The product may have been rounded up to a half: the double 2.675 is a little less than that.
  if (digits > 0 && !truncates && std::abs(whole - scaled) == 0.5 &&
      std::fma(std::abs(value), scale, -std::abs(scaled)) < 0)
    whole = std::trunc(scaled);
  return whole == 0 ? whole : digits < 0 ? whole * scale : whole / scale;
}

Int128 RoundInteger(Int128 value, int64_t digits, bool truncates) {
  constexpr int kMaxDigits = 38;
  if (digits < -kMaxDigits) return 0;
  Int128 step = 1;
  for (; digits < 0; ++digits) step *= 10;
  const Int128 rest = value % step;
  value -= rest;
  if (truncates || (rest < 0 ? -rest : rest) <= (step - 1) / 2) return value;
  return __builtin_add_overflow(value, rest < 0 ? -step : step, &value) ? kMaxWide : value;
}

// Halves round away from zero.
Function BindRound(Arguments& args) {
  const Type type = args.ExpectNumber(0).is_real() ? kDouble : args.type(0);
  if (args.size() > 1) args.Expect(1, kInteger);
  const bool truncates = args.function_name() == "trunc";
  const auto digits_of = [](const RowArguments& row) { return row.size() > 1 ? row.count(1) : 0; };
  if (!type.is_real()) {
    return Fallible(RowWise(type, [=](const RowArguments& row, ValueStore& out) {
      out.AppendInteger(Checked(RoundInteger(row.integer(0), digits_of(row), truncates), type));
    }));
  }
  return {type, [=](const Call& call) {
            const Vector x = call.args[0];
            if (call.args.size() > 1 && !call.args[1].constant) {
              return ComputeWords(call, [&](size_t i) {
                const int64_t digits = digits_of({call.args, i});
                return RoundReal(x.real(i), digits, ScaleOfDigits(digits), truncates);
              });
            }
            const int64_t digits = call.size > 0 ? digits_of({call.args, 0}) : 0;
            return OfEachReal(call, [=, scale = ScaleOfDigits(digits)](double value) {
              return RoundReal(value, digits, scale, truncates);
            });
          }};
}

Function BindSign(Arguments& args) {
  args.Expect(0, kDouble);
  return RowWise(kInteger, [](const RowArguments& row, ValueStore& out) {
    out.AppendInteger((row.real(0) > 0) - (row.real(0) < 0));
  });
}

Function BindClassTest(Arguments& args) {
  args.Expect(0, kDouble);
  const bool nan = args.function_name() == "isnan";
  const bool infinite = args.function_name() == "isinf";
  return RowWise(kBool, [=](const RowArguments& row, ValueStore& out) {
    const double value = row.real(0);
    out.AppendInteger(nan        ? std::isnan(value)
                      : infinite ? std::isinf(value)
                                 : std::isfinite(value));
  });
}

Function BindPi(Arguments&) {
  return RowWise(kDouble,
                 [](const RowArguments&, ValueStore& out) { out.AppendReal(std::numbers::pi); });
}

}  // namespace

FunctionFamily MathFunctions() {
  static constexpr Definition<Function> kFamily[] = {
      {"floor", 1, 1, BindStep<std::floor>},
      {"ceil,ceiling", 1, 1, BindStep<std::ceil>},
      {"round,trunc", 1, 2, BindRound},
      {"sign", 1, 1, BindSign},
      {"isnan,isinf,isfinite", 1, 1, BindClassTest},
      {"sqrt", 1, 1, BindUnary<std::sqrt>},
      {"cbrt", 1, 1, BindUnary<std::cbrt>},
      {"exp", 1, 1, BindUnary<std::exp>},
      {"ln", 1, 1, BindUnary<std::log>},
      {"log", 1, 2, BindLog},
      {"log2", 1, 1, BindUnary<std::log2>},
      {"log10", 1, 1, BindUnary<std::log10>},
      {"pow,power", 2, 2, BindBinary<std::pow>},
      {"sin", 1, 1, BindUnary<std::sin>},
      {"cos", 1, 1, BindUnary<std::cos>},
      {"tan", 1, 1, BindUnary<std::tan>},
      {"asin", 1, 1, BindUnary<std::asin>},
      {"acos", 1, 1, BindUnary<std::acos>},
      {"atan", 1, 1, BindUnary<std::atan>},
      {"atan2", 2, 2, BindBinary<std::atan2>},
      {"degrees", 1, 1, BindUnary<Degrees>},
      {"radians", 1, 1, BindUnary<Radians>},
      {"pi", 0, 0, BindPi},
  };
  return kFamily;
}

}  // namespace pinstripe::query
