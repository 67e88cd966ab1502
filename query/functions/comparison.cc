#include "query/functions/comparison.h"

#include <absl/container/flat_hash_set.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <cmath>

#include "base/hash.h"
#include "base/text/suggest.h"
#include "query/functions/cast.h"
#include "query/values/kernels.h"
#include "query/values/padded_text.h"
#include "query/values/text.h"
#include "query/values/time.h"

namespace pinstripe::query {
namespace {

// Whether some value of `a` may be below one of `b`, or with `or_equal` equal to one.
bool MayPrecede(Storage storage, const Summary& a, const Summary& b, bool or_equal) {
  if (storage != Storage::kText) return or_equal ? a.low <= b.high : a.low < b.high;
  return !b.high_text || (or_equal ? a.low_text <= *b.high_text : a.low_text < *b.high_text);
}

Summary BoundComparison(Storage storage, Outcomes holds, const Summary& a, const Summary& b) {
  const bool less = MayPrecede(storage, a, b, false);
  const bool greater = MayPrecede(storage, b, a, false);
  const bool equal = MayPrecede(storage, a, b, true) && MayPrecede(storage, b, a, true);
  return Summary::OfCondition(
      (less && holds.less) || (equal && holds.equal) || (greater && holds.greater),
      (less && !holds.less) || (equal && !holds.equal) || (greater && !holds.greater));
}

Rows SelectComparison(const Call& call, Storage storage, Outcomes holds) {
  const Vector a = call.args[0];
  const Vector b = call.args[1];
  const bool equality = holds.is_equality();
  if (storage == Storage::kText && equality) {
    return RowsWhere(call.size, call.arena,
                     [=](size_t i) { return AreEqualPadded(a.text(i), b.text(i)) == holds.equal; });
  }
  if (storage == Storage::kText) {
    // Most texts differ within their first eight bytes.
    const auto heads = [&call](const Vector& texts) {
      const auto head = [texts](size_t i) {
        return __builtin_bswap64(Prefix(texts.text(i)).low) ^ kMinWord;
      };
      return texts.constant ? call.arena.Filled<int64_t>(call.size, static_cast<int64_t>(head(0)))
                            : ComputeWords(call, head).words;
    };
    return RowsWhere(call.size, call.arena, [=, left = heads(a), right = heads(b)](size_t i) {
      if (left[i] == right[i]) [[unlikely]]
        return holds.Holds(a.text(i).compare(b.text(i)));
      return (left[i] > right[i]) == holds.greater;
    });
  }
  if (a.wides != nullptr || b.wides != nullptr) {
    return RowsWhere(call.size, call.arena,
                     [&](size_t i) { return holds.Holds(CompareValues(storage, a, i, b, i)); });
  }
  const int64_t* left = Ordinals(a, storage, call.arena).words;
  const int64_t* right = Ordinals(b, storage, call.arena).words;
  // a < b is b > a, and a >= b is its negation.
  if (holds.less != holds.equal) std::swap(left, right);
  auto* positions = call.arena.Allocate<uint32_t>(call.size);
  const uint32_t kept =
      SelectCompared(left, right, call.size, equality, equality != holds.equal, positions);
  return {kept == call.size ? nullptr : positions, kept};
}

// A condition that is computed as the positions at which it is true.
Function Selecting(std::function<Rows(const Call&)> select) {
  Function function{
      kBool, [select](const Call& call) { return TrueAt(select(call), call.size, call.arena); }};
  function.select = std::move(select);
  return function;
}

// `floor` and `ceiling` are the ordinals nearest to the constant, and equal if it has one itself.
OrdinalRange RangeAround(Outcomes holds, Int128 floor, Int128 ceiling) {
  if (holds.is_equality()) return {ceiling, floor, holds.less};
  if (holds.less) return {kMinWide, holds.equal ? floor : ceiling - 1};
  return {holds.equal ? ceiling : floor + 1, kMaxWide};
}

// An enum equals a name if it has that name's number, which also serves for aliases.
std::optional<Function> CompareEnumWithName(Arguments& args, Outcomes holds) {
  const std::optional<Vector> name = args.constant(1);
  if (args.type(0).kind != Kind::kEnum || args.type(1).kind != Kind::kString || !name ||
      !holds.is_equality()) {
    return std::nullopt;
  }
  const google::protobuf::EnumDescriptor& type = *args.type(0).enum_type;
  const auto* value = type.FindValueByName(std::string(name->text(0)));
  if (value == nullptr) {
    // A number without a name reads as its digits, so digits stand for a number.
    if (const std::optional<Int128> number = ParseInteger(name->text(0)))
      return RangeTest(Storage::kInteger, RangeAround(holds, *number, *number));
    std::vector<std::string> names;
    for (int i = 0; i < type.value_count(); ++i) names.emplace_back(type.value(i)->name());
    const std::string* nearest = FindNearest(name->text(0), names);
    Fail("enum ", type.full_name(), " has no value named ", Excerpt(name->text(0)),
         nearest != nullptr ? Suggest(*nearest) : "; to allow any name, CAST it AS VARCHAR");
  }
  return RangeTest(Storage::kInteger, RangeAround(holds, value->number(), value->number()));
}

Function BindComparison(Arguments& args) {
  const Outcomes holds(args.function_name());
  RequireComparable(args.type(0));
  if (std::optional<Function> test = CompareEnumWithName(args, holds)) return *test;
  if (args.constant(1) && args.type(0).kind == Kind::kInteger && args.type(1).is_number()) {
    // The constant comes to the integers, so that large ones are not rounded.
    if (!args.type(1).is_real()) {
      const Int128 value = args.constant(1)->integer(0);
      return RangeTest(Storage::kInteger, RangeAround(holds, value, value));
    }
    if (const double value = args.constant(1)->real(0); std::abs(value) < 1e38) {
      return RangeTest(Storage::kInteger, RangeAround(holds, static_cast<Int128>(std::floor(value)),
                                                      static_cast<Int128>(std::ceil(value))));
    }
  }
  // A float that was written as 0.1 equals the literal 0.1.
  if (args.type(0).kind == Kind::kFloat && args.type(1).is_real() && args.constant(1) &&
      std::abs(args.constant(1)->real(0)) <= std::numeric_limits<float>::max()) {
    args.Cast(1, args.type(0));
  }
  const Type type = args.Unify();
  RequireComparable(type);
  const Storage storage = type.storage();
  const std::optional<Vector> constant = args.constant(1);
  if (constant && storage != Storage::kText) {
    const Int128 ordinal = constant->ordinal(0, storage);
    return RangeTest(storage, RangeAround(holds, ordinal, ordinal));
  }
  Function function =
      Selecting([=](const Call& call) { return SelectComparison(call, storage, holds); });
  function.bound = [=](std::span<const Summary> of) {
    return BoundComparison(storage, holds, of[0], of[1]);
  };
  if (constant && args.function_name() == "=") function.equal_text = constant->text(0);
  return function;
}

Function NotStrict(Function function) {
  function.strict = false;
  return function;
}

Function BindIsDistinct(Arguments& args) {
  RequireComparable(args.Unify());
  const Storage storage = args.type(0).storage();
  return NotStrict(RowWise(kBool, [storage](const RowArguments& row, ValueStore& out) {
    out.AppendInteger(CompareInOrder(storage, {}, row.args[0], row.row, row.args[1], row.row) != 0);
  }));
}

Vector ExtremeOfWords(const Call& call, Storage storage, bool greatest) {
  const uint32_t size = call.size;
  const int64_t flip = greatest ? 0 : -1;
  // A value that cannot beat the start is the start.
  auto* best = call.arena.Filled<int64_t>(size, kMinWord ^ flip);
  auto* best_ordinals = call.arena.Filled<int64_t>(size, kMinWord);
  auto* found = call.arena.Filled<uint8_t>(size, 0);
  for (const Vector& arg : call.args) {
    const int64_t* words = Flatten(arg, call.arena).words;
    const int64_t* ordinals = Ordinals(arg, storage, call.arena).words;
    const uint8_t* valid = arg.valid != nullptr ? arg.valid : call.arena.Filled<uint8_t>(size, 1);
    Vectorized(
        [=](int64_t* __restrict values, int64_t* __restrict ranks, uint8_t* __restrict any) {
          for (size_t i = 0; i < size; ++i) {
            const int64_t rank = ordinals[i] ^ flip;
            const int64_t wins = -int64_t{valid[i]} & -int64_t{rank > ranks[i]};
            values[i] ^= (values[i] ^ words[i]) & wins;
            ranks[i] ^= (ranks[i] ^ rank) & wins;
            any[i] |= valid[i];
          }
        },
        best, best_ordinals, found);
  }
  Vector out = Vector::OfWords(best, size);
  if (std::memchr(found, 0, size) != nullptr) out.valid = found;
  return out;
}

Function BindExtreme(Arguments& args) {
  const Type type = args.Unify();
  RequireComparable(type);
  const SortOrder order{.descending = args.function_name() == "greatest"};
  Function general = NotStrict(RowWise(type, [=](const RowArguments& row, ValueStore& out) {
    const Vector* best = row.args.data();
    for (const Vector& other : row.args.subspan(1)) {
      if (CompareInOrder(type.storage(), order, other, row.row, *best, row.row) < 0) best = &other;
    }
    out.Append(*best, row.row);
  }));
  if (type.storage() == Storage::kText) return general;
  return WithShortcut(general, [=](const Call& call) {
    return ExtremeOfWords(call, type.storage(), order.descending);
  });
}

template <typename T>
bool AnyBetween(const std::vector<T>& sorted, const T& low, const T* high) {
  const auto first = std::lower_bound(sorted.begin(), sorted.end(), low);
  return first != sorted.end() && (high == nullptr || *first <= *high);
}

// Where the sorted integers lie close together, a table of flags takes the place of the search.
Function WithTable(Function test, const std::vector<Int128>& sorted) {
  constexpr int64_t kMaxFlags = 1 << 18;
  if (sorted.empty() || !FitsWord(sorted.front()) || !FitsWord(sorted.back()) ||
      sorted.back() - sorted.front() >= std::min<Int128>(kMaxFlags, Int128{4096} * sorted.size()))
    return test;
  const auto first = static_cast<uint64_t>(sorted.front());
  // All that lies beyond shares the last flag, which stays unset.
  std::vector<uint8_t> flags(static_cast<size_t>(sorted.back() - sorted.front()) + 2);
  for (const Int128 value : sorted) flags[static_cast<uint64_t>(value) - first] = 1;
  return WithShortcut(std::move(test), [first, flags = std::move(flags)](const Call& call) {
    return ComputeWords(call, [first, words = Flatten(call.args[0], call.arena).words,
                               table = flags.data(), last = flags.size() - 1](size_t i) {
      return table[std::min<uint64_t>(words[i] - first, last)];
    });
  });
}

}  // namespace

Rows SelectInRange(const Vector& numbers, Storage storage, OrdinalRange range, Arena& arena) {
  const Vector values = Flatten(numbers, arena);
  if (values.wides != nullptr) {
    return RowsWhere(values.size, arena, [&](size_t i) {
      return (values.wides[i] >= range.low && values.wides[i] <= range.high) != range.outside;
    });
  }
  const Int128 low = std::max<Int128>(range.low, kMinWord);
  const Int128 high = std::min<Int128>(range.high, kMaxWord);
  if (low > high) return range.outside ? Rows::All(values.size) : Rows{arena.Zeros(0), 0};
  auto* positions = arena.Allocate<uint32_t>(values.size);
  const uint32_t kept =
      SelectBetween(values.words, values.size, storage == Storage::kReal, static_cast<int64_t>(low),
                    static_cast<int64_t>(high), range.outside, positions);
  return {kept == values.size ? nullptr : positions, kept};
}

Function RangeTest(Storage storage, OrdinalRange range) {
  Function function = Selecting(
      [=](const Call& call) { return SelectInRange(call.args[0], storage, range, call.arena); });
  function.bound = [range](std::span<const Summary> of) {
    const bool inside = std::max(of[0].low, range.low) <= std::min(of[0].high, range.high);
    const bool outside = of[0].low < range.low || of[0].high > range.high;
    return range.outside ? Summary::OfCondition(outside, inside)
                         : Summary::OfCondition(inside, outside);
  };
  function.range = range;
  function.needs_only_seconds = (range.low == kMinWide || range.low % kSecond == 0) &&
                                (range.high == kMaxWide || (range.high + 1) % kSecond == 0);
  return function;
}

Function OrdinalSetTest(Storage storage, std::vector<Int128> ordinals) {
  std::sort(ordinals.begin(), ordinals.end());
  Function function{.type = kBool, .ordinal_set = ordinals};
  function.kernel = [=](const Call& call) {
    const Vector values = Ordinals(call.args[0], storage, call.arena);
    return ComputeWords(call, [&](size_t i) {
      // A binary search without branches on the data.
      const Int128 value = values.integer(i);
      const Int128* first = ordinals.data();
      for (size_t left = ordinals.size(); left > 1; left -= left / 2) {
        first += (first[left / 2] <= value) * (left / 2);
      }
      return *first == value;
    });
  };
  if (storage == Storage::kInteger) function = WithTable(std::move(function), ordinals);
  function.bound = [=](std::span<const Summary> of) {
    const bool some = AnyBetween(ordinals, of[0].low, &of[0].high);
    return Summary::OfCondition(some, !some || of[0].low != of[0].high);
  };
  return function;
}

Function TextSetTest(std::vector<std::string> texts) {
  std::sort(texts.begin(), texts.end());
  const absl::flat_hash_set<std::string> set(texts.begin(), texts.end());
  Function function{.type = kBool, .text_set = texts};
  function.kernel = [set](const Call& call) {
    return ComputeWords(call, [&](size_t i) { return set.contains(Absl(call.args[0].text(i))); });
  };
  function.bound = [texts = std::move(texts)](std::span<const Summary> of) {
    const std::optional<std::string>& high = of[0].high_text;
    return Summary::OfCondition(AnyBetween(texts, of[0].low_text, high ? &*high : nullptr), true);
  };
  return function;
}

std::string_view MirroredComparison(std::string_view name) {
  if (name == "=" || name == "<>") return name;
  if (name == "<" || name == ">") return name == "<" ? ">" : "<";
  if (name == "<=" || name == ">=") return name == "<=" ? ">=" : "<=";
  return "";
}

FunctionFamily ComparisonFunctions() {
  static constexpr Definition<Function> kFamily[] = {
      {"=,<>,<,<=,>,>=", 2, 2, BindComparison},
      {"is distinct from", 2, 2, BindIsDistinct},
      {"greatest,least", 1, kAnyNumber, BindExtreme},
  };
  return kFamily;
}

}  // namespace pinstripe::query
