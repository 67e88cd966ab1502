// Scalar functions: how one is chosen for its arguments, and what the engine may assume of it.
#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/vectorized.h"
#include "query/runtime/failure.h"
#include "query/values/summary.h"
#include "query/values/vector.h"

namespace pinstripe::query {

// The arguments of a call that is being bound.
class Arguments {
 public:
  virtual ~Arguments() = default;

  virtual std::string_view function_name() const = 0;
  virtual size_t size() const = 0;
  virtual Type type(size_t i) const = 0;
  // Its one value, if it is a constant and not NULL.
  virtual std::optional<Vector> constant(size_t i) const = 0;
  // Converts it as CAST would.
  virtual void Cast(size_t i, const Type& type) = 0;

  // Converts it if that needs no CAST, and fails otherwise.
  void Expect(size_t i, const Type& type);
  // Expects a string or bytes, and says which.
  Type ExpectText(size_t i);
  // Expects an integer or a floating-point number, and says which.
  Type ExpectNumber(size_t i);
  // Converts all from `first` on to the one type that holds them, and returns that.
  Type Unify(size_t first = 0);
  // Expects a constant.
  Vector ExpectConstant(size_t i, const Type& type);
};

// One run of a function. Every argument has `size` values.
struct Call {
  std::span<const Vector> args;
  uint32_t size;
  Arena& arena;
};

// The ordinals from `low` to `high`, or all the others.
struct OrdinalRange {
  Int128 low = kMinWide;
  Int128 high = kMaxWide;
  bool outside = false;
};

struct Function {
  Type type;
  // Any number of threads may call it at once.
  std::function<Vector(const Call&)> kernel;
  // It may fail for some values. If it is also strict, it is never shown a NULL.
  bool fallible = false;
  // A NULL argument gives NULL. The engine sees to that, not the kernel.
  bool strict = true;
  // While all other arguments are constant, it never falls as one rises.
  bool monotonic = false;
  // No fraction of a second in a timestamp changes its value, so none need be read.
  bool needs_only_seconds = false;
  // Bounds on its values from those of its arguments, which all have values. Optional.
  std::function<Summary(std::span<const Summary>)> bound;
  // Of a condition that cannot fail: the positions at which the kernel would give true. Optional.
  std::function<Rows(const Call&)> select;
  // Set if all it does is test the first argument for this range.
  std::optional<OrdinalRange> range;
  // Set if all it does is test the first argument for being this text.
  std::optional<std::string> equal_text;
  // One is filled if all it does is test the first argument for being among these.
  std::vector<Int128> ordinal_set;
  std::vector<std::string> text_set;
};

// The arguments of one row.
struct RowArguments {
  size_t size() const { return args.size(); }
  bool is_null(size_t arg) const { return args[arg].is_null(row); }
  PaddedView text(size_t arg) const { return args[arg].text(row); }
  Int128 integer(size_t arg) const { return args[arg].integer(row); }
  double real(size_t arg) const { return args[arg].real(row); }
  // An integer that serves as a length or a position, so that huge ones are all alike.
  int64_t count(size_t arg) const {
    return static_cast<int64_t>(std::clamp<Int128>(integer(arg), -Int128{kNoRow}, kNoRow));
  }

  std::span<const Vector> args;
  size_t row;
};

// A function that appends one value for each row.
template <std::invocable<const RowArguments&, ValueStore&> Append>
Function RowWise(const Type& type, Append append) {
  return {type, [storage = type.storage(), append = std::move(append)](const Call& call) {
            ValueStore& out = call.arena.NewStore(storage);
            for (RowArguments row{call.args, 0}; row.row < call.size; ++row.row) append(row, out);
            return out.view();
          }};
}

// Runs `shortcut` in place of the kernel of `general`, for the calls in which every argument is
// held as words and it gives a result.
Function WithShortcut(Function general, std::function<std::optional<Vector>(const Call&)> shortcut);
Function Fallible(Function function);
Function Monotonic(Function function);

// The words `compute(0)` to `compute(size - 1)`.
template <typename Compute>
Vector ComputeWords(const Call& call, Compute compute) {
  auto* out = call.arena.Allocate<int64_t>(call.size);
  Vectorized(
      [compute, size = size_t{call.size}](int64_t* __restrict to) {
        for (size_t i = 0; i < size; ++i) {
          if constexpr (std::is_same_v<decltype(compute(i)), double>) {
            to[i] = std::bit_cast<int64_t>(compute(i));
          } else {
            to[i] = compute(i);
          }
        }
      },
      out);
  return Vector::OfWords(out, call.size);
}

// `values`, with the knowledge that they lie between these.
inline Vector Bounded(Vector values, int64_t low, int64_t high) {
  values.low = low;
  values.high = high;
  return values;
}

// True at `rows` and false elsewhere.
Vector TrueAt(Rows rows, uint32_t size, Arena& arena);

// Fails unless `type` admits `value`.
Int128 Checked(Int128 value, const Type& type);

inline constexpr size_t kAnyNumber = ~size_t{0};

// How the functions or aggregates with some names are bound.
template <typename Bound>
struct Definition {
  std::string_view names;  // Separated by commas.
  size_t min_arguments;
  size_t max_arguments;
  Bound (*bind)(Arguments&);
};

bool IsAmong(std::string_view name, std::string_view names);
void CheckArgumentCount(const Arguments& arguments, size_t min, size_t max);

// Separated by commas: those of the families, and those that the planner rewrites.
std::string FunctionNames();

// Fails if there is no such function, suggesting the nearest of all, or of `other_names`.
Function BindFunction(Arguments& arguments, std::string_view other_names);

// The families.
using FunctionFamily = std::span<const Definition<Function>>;
FunctionFamily ArithmeticFunctions();
FunctionFamily CodingFunctions();
FunctionFamily ComparisonFunctions();
FunctionFamily MathFunctions();
FunctionFamily PatternFunctions();
FunctionFamily StringFunctions();
FunctionFamily TimeFunctions();

}  // namespace pinstripe::query
