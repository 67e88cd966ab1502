// CASE and COALESCE.
#include "base/vectorized.h"
#include "query/exec/core/evaluator.h"
#include "query/exec/core/filtered_batch.h"
#include "query/index/key_filter.h"

namespace pinstripe::query {
namespace {

// The values that one branch gives at some of the rows.
struct Branch {
  const Expr* expr;
  Vector values;
  Rows at;
};

bool IsConstant(const Branch& branch) { return branch.expr->op == Expr::Op::kConstant; }

template <typename T, typename Get>
void Put(T* out, Rows at, Get value) {
  Vectorized(
      [at, value](T* __restrict to) {
        if (at.positions == nullptr) {
          for (size_t i = 0; i < at.size; ++i) to[i] = value(i);
        } else {
          for (size_t i = 0; i < at.size; ++i) to[at.positions[i]] = value(i);
        }
      },
      out);
}

// In both of these, a later branch overwrites an earlier one.
Vector OverlayWords(std::span<const Branch> branches, uint32_t size, Arena& arena) {
  auto* words = arena.Allocate<int64_t>(size);
  uint8_t* valid = nullptr;
  Vector out = Vector::OfWords(words, size);
  std::swap(out.low, out.high);
  for (const auto& [expr, values, at] : branches) {
    if (at.size == 0) continue;
    if (values.constant) {
      Put(words, at, [word = *values.words](size_t) { return word; });
    } else {
      Put(words, at, [from = Flatten(values, arena).words](size_t i) { return from[i]; });
    }
    if (values.valid != nullptr) {
      if (valid == nullptr) valid = arena.Filled<uint8_t>(size, 1);
      Put(valid, at, [from = values.valid](size_t i) { return from[i]; });
    } else if (valid != nullptr) {
      Put(valid, at, [](size_t) { return uint8_t{1}; });
    }
    out.low = std::min(out.low, values.low);
    out.high = std::max(out.high, values.high);
  }
  if (valid != nullptr && std::memchr(valid, 0, size) != nullptr) out.valid = valid;
  return out;
}

// A constant is one entry, whether any row takes it or not.
Vector OverlayEntries(std::span<const Branch> branches, Storage storage, uint32_t size,
                      Arena& arena) {
  ValueStore& entries = arena.NewStore(storage);
  auto* codes = arena.Allocate<uint32_t>(size);
  for (const Branch& branch : branches) {
    const uint32_t first = entries.size();
    entries.Append(IsConstant(branch) ? branch.expr->constant.view() : branch.values);
    Put(codes, branch.at, [first, step = IsConstant(branch) ? 0U : 1U](size_t i) {
      return first + static_cast<uint32_t>(i) * step;
    });
  }
  Vector out = entries.view();
  if (out.valid != nullptr) out.valid = GatherArray(out.valid, codes, size, arena);
  out.size = size;
  out.codes = codes;
  return out;
}

}  // namespace

// Each value that may fail or take long is evaluated only at the rows that reach it.
Vector Evaluator::Choose(const Expr& expr, Rows rows) {
  const Storage storage = expr.type.storage();
  const Expr& otherwise = *expr.args.back();
  // Then reading it at every row is cheaper than finding the rows that are left for it.
  const bool underlies = otherwise.op == Expr::Op::kConstant ||
                         (otherwise.op == Expr::Op::kField && storage != Storage::kText &&
                          otherwise.field->is_plain_column());
  std::vector<Branch> branches(1);
  Rows open = Rows::All(rows.size);
  for (size_t i = 0; i + 1 < expr.args.size(); ++i) {
    const Rows reached = Compose(rows, open, arena_);
    Rows taken;
    Vector values;
    if (expr.op == Expr::Op::kCase) {
      taken = Pick(*expr.args[i++], reached);
      values = Evaluate(*expr.args[i], Compose(reached, taken, arena_));
    } else {
      values = Evaluate(*expr.args[i], reached);
      taken = RowsOfMask(std::exchange(values.valid, nullptr), values.size, arena_);
      values = Gather(values, taken, arena_);
    }
    branches.push_back({expr.args[i], values, Compose(open, taken, arena_)});
    if (taken.size == rows.size && !IsConstant(branches.back())) return values;
    if (!underlies || i + 2 < expr.args.size())
      open = Compose(open, Complement(taken, open.size, arena_), arena_);
  }
  if (underlies) open = Rows::All(rows.size);
  branches[0] = {&otherwise, Evaluate(otherwise, Compose(rows, open, arena_)), open};

  // Constants make a dictionary, which speeds up a grouping. Two numbers are mostly added up.
  const bool all_constant = std::ranges::all_of(branches, IsConstant);
  if (storage != Storage::kText && (!all_constant || branches.size() == 2) &&
      std::ranges::all_of(branches, [](const Branch& b) { return b.values.words != nullptr; })) {
    return OverlayWords(branches, rows.size, arena_);
  }
  Vector values = OverlayEntries(branches, storage, rows.size, arena_);
  if (all_constant) {
    uint64_t& dictionary = states_[&expr].dictionary;
    if (dictionary == 0) dictionary = NewDictionaryId();
    values.dictionary = dictionary;
  }
  return values;
}

}  // namespace pinstripe::query
