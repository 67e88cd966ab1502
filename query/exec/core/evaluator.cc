#include "query/exec/core/evaluator.h"

#include <numeric>

#include "query/exec/core/filtered_batch.h"
#include "query/functions/comparison.h"
#include "query/index/key_filter.h"
#include "query/values/kernels.h"

namespace pinstripe::query {

namespace {

using Op = Expr::Op;

}  // namespace

Evaluator::Evaluator(Batch& batch) : batch_(batch), arena_(batch.arena()) {}

Evaluator::~Evaluator() = default;

Vector Evaluator::Evaluate(const Expr& expr, Rows rows) {
  if (rows.size == 0) return AllNull(0, arena_);
  if (expr.op == Op::kConstant) return Repeat(expr.constant.view(), rows.size, arena_);
  if (const auto known = at_all_rows_.find(&expr); known != at_all_rows_.end()) {
    return Gather(known->second, rows, arena_);
  }
  const std::optional<Vector> by_run = ComputeByRun(expr, rows);
  const Vector values = by_run ? *by_run : Compute(expr, rows);
  if (rows.positions == nullptr && expr.scope != nullptr) at_all_rows_[&expr] = values;
  return values;
}

const uint8_t* Evaluator::Validity(const Expr& expr, Rows rows) {
  return expr.op == Op::kField ? batch_.ReadValidity(*expr.field, rows)
                               : Evaluate(expr, rows).valid;
}

// The runs throughout which `expr` stays the same, if it is wanted at every row.
std::optional<Runs> Evaluator::RunsOfInput(const Expr& expr, Rows rows) {
  if (expr.only_input == nullptr || rows.positions != nullptr ||
      !batch_.workspace().settings.optimizations.evaluate_on_dictionaries) {
    return std::nullopt;
  }
  return batch_.RunsOf(*expr.only_input);
}

std::optional<Vector> Evaluator::ComputeByRun(const Expr& expr, Rows rows) {
  const std::optional<Runs> runs = expr.op != Op::kField ? RunsOfInput(expr, rows) : std::nullopt;
  // A dictionary is quicker still, since its results last for a row group and keep their codes.
  if (!runs || runs->coded) return std::nullopt;
  auto* run_of_row = arena_.Allocate<uint32_t>(rows.size);
  FillRuns(runs->offsets, nullptr, runs->count, run_of_row);
  return Gather(Compute(expr, runs->firsts()), run_of_row, rows.size, arena_);
}

Vector Evaluator::Compute(const Expr& expr, Rows rows) {
  switch (expr.op) {
    case Op::kField:
      return batch_.Read(*expr.field, rows);
    case Op::kCall:
      return Apply(expr, EvaluateArguments(expr, rows), rows.size);
    case Op::kAnd:
    case Op::kOr:
      return Connect(expr, rows);
    case Op::kNot: {
      const Vector values = Flatten(Evaluate(*expr.args[0], rows), arena_);
      Vector negated = ComputeWords({{}, rows.size, arena_},
                                    [words = values.words](size_t i) { return words[i] ^ 1; });
      negated.valid = values.valid;
      return negated;
    }
    case Op::kCase:
    case Op::kCoalesce:
      return Choose(expr, rows);
    case Op::kLift:
      return Lift(expr, rows);
    case Op::kWithin:
      return Within(expr, rows);
    default:
      return TrueAt(Pick(expr, rows), rows.size, arena_);
  }
}

std::vector<Vector> Evaluator::EvaluateArguments(const Expr& call, Rows rows) {
  std::vector<Vector> args;
  args.reserve(call.args.size());
  for (const Expr* arg : call.args) {
    const bool in_seconds = call.function.needs_only_seconds && arg->op == Op::kField &&
                            arg->type.kind == Kind::kTimestamp && !at_all_rows_.contains(arg);
    args.push_back(in_seconds ? batch_.ReadToTheSecond(*arg->field, rows) : Evaluate(*arg, rows));
  }
  return args;
}

Vector Evaluator::Apply(const Expr& call, std::span<const Vector> args, uint32_t size) {
  if (std::optional<Vector> coded = RunOnDictionary(call, args)) return *coded;
  return Blaming(call.place, [&] { return Run(call, args, size); });
}

Vector Evaluator::Run(const Expr& call, std::span<const Vector> args, uint32_t size) {
  const Function& function = call.function;
  const uint8_t* valid = nullptr;
  for (const Vector& arg : args) valid = BothValid(valid, arg.valid, size, arena_);
  if (!function.strict || valid == nullptr) return function.kernel({args, size, arena_});
  if (!function.fallible && call.args[0]->type.storage() != Storage::kText) {
    Vector values = function.kernel({args, size, arena_});
    values.valid = BothValid(values.valid, valid, size, arena_);
    values.constant = false;
    return values;
  }
  const Rows present = RowsOfMask(valid, size, arena_);
  if (present.size == 0) return AllNull(size, arena_);
  std::vector<Vector> compact(args.begin(), args.end());
  for (Vector& arg : compact) {
    arg.valid = nullptr;
    arg = Gather(arg, present, arena_);
  }
  return Scatter(function.kernel({compact, present.size, arena_}), present, size, arena_);
}

// If one argument has codes and the others are constants, so has the result: the same codes.
std::optional<Vector> Evaluator::RunOnDictionary(const Expr& call, std::span<const Vector> args) {
  const Vector* coded = nullptr;
  for (size_t i = 0; i < args.size(); ++i) {
    if (call.args[i]->op == Op::kConstant) continue;
    if (coded != nullptr || args[i].dictionary == 0) return std::nullopt;
    coded = &args[i];
  }
  if (coded == nullptr || !call.function.strict ||
      !batch_.workspace().settings.optimizations.evaluate_on_dictionaries) {
    return std::nullopt;
  }
  State& state = states_[&call];
  if (state.argument_dictionary != coded->dictionary) {
    state.argument_dictionary = coded->dictionary;
    state.rows_seen = state.dictionary = 0;
    state.fails_on_dictionary = false;
  }
  if (state.dictionary == 0) {
    // While few rows have come, they are less work than the entries are.
    state.rows_seen += coded->size;
    if (state.fails_on_dictionary || 2 * state.rows_seen < coded->entries) return std::nullopt;
    std::vector<Vector> entries;
    for (const Vector& arg : args)
      entries.push_back(&arg == coded ? arg.Entries() : Repeat(arg, coded->entries, arena_));
    state.entries.Reset(call.type.storage());
    // The entry that fails may be one that no selected row has.
    state.fails_on_dictionary =
        !Catch("", [&] { state.entries.Append(Run(call, entries, coded->entries)); }).ok();
    if (state.fails_on_dictionary) return std::nullopt;
    state.dictionary = NewDictionaryId();
  }
  Vector values = state.entries.view();
  if (values.valid != nullptr)
    values.valid = GatherArray(values.valid, coded->codes, coded->size, arena_);
  values.valid = BothValid(values.valid, coded->valid, coded->size, arena_);
  values.size = coded->size;
  values.codes = coded->codes;
  values.dictionary = state.dictionary;
  return values;
}

// AND or OR in three-valued logic. Each argument is evaluated only where none has decided yet.
Vector Evaluator::Connect(const Expr& expr, Rows rows) {
  const int64_t deciding = expr.op == Op::kOr;
  int64_t* words = arena_.Filled<int64_t>(rows.size, 1 - deciding);
  auto* valid = arena_.Filled<uint8_t>(rows.size, 1);
  bool has_nulls = false;
  Rows open = Rows::All(rows.size);
  for (const Expr* arg : expr.args) {
    const Vector values = Flatten(Evaluate(*arg, Compose(rows, open, arena_)), arena_);
    has_nulls |= values.valid != nullptr;
    const Rows undecided = RowsWhere(open.size, arena_, [&](size_t i) {
      const bool known = !values.is_null(i);
      const bool decides = known & (values.words[i] == deciding);
      words[open[i]] = deciding ^ !decides;
      valid[open[i]] = decides | (valid[open[i]] & known);
      return !decides;
    });
    open = Compose(open, undecided, arena_);
  }
  Vector values = Vector::OfWords(words, rows.size);
  if (has_nulls) values.valid = valid;
  return values;
}

Vector Evaluator::Lift(const Expr& expr, Rows rows) {
  const Expr& outer = *expr.args[0];
  const uint32_t* ancestors = batch_.Ancestors(*outer.scope, *expr.scope, rows);
  const Rows all = batch_.All(*outer.scope);
  const bool plain = outer.op == Op::kField && outer.field->is_plain_column();
  if (plain && rows.size >= all.size / 2)
    return Gather(Evaluate(outer, all), ancestors, rows.size, arena_);
  const DistinctRows holders(ancestors, rows.size, all.size, arena_);
  return holders.Spread(Evaluate(outer, holders.distinct), arena_);
}

Vector Evaluator::Within(const Expr& expr, Rows rows) {
  const AggregateCall& call = expr.aggregate;
  const Field& scope = *expr.scope;
  State& state = states_[&expr];
  if (state.accumulator == nullptr) {
    state.accumulator = call.function.create();
    if (!call.filter.empty())
      state.filtered =
          std::make_unique<FilteredBatch>(batch_.workspace(), scope.relation->root(), call.filter);
  }
  auto* groups = arena_.Allocate<uint32_t>(rows.size);
  Batch* batch = &batch_;
  Rows holders = rows;
  if (state.filtered == nullptr) {
    std::iota(groups, groups + rows.size, 0);
  } else {
    state.filtered->Reset(batch_);
    batch = state.filtered.get();
    const Rows left = state.filtered->Survivors(scope);
    uint32_t* group_of = arena_.Filled(batch_.Count(scope), kNoRow);
    for (uint32_t i = 0; i < rows.size; ++i) group_of[rows[i]] = i;
    holders = RowsWhere(left.size, arena_, [&](size_t i) { return group_of[left[i]] != kNoRow; });
    for (uint32_t i = 0; i < holders.size; ++i) groups[i] = group_of[left[holders[i]]];
  }
  const RowMap inner = call.scope == &scope
                           ? RowMap::Of(holders)
                           : batch->Descend(scope, RowMap::Of(holders), *call.scope);
  const AggregateInput input(call, *batch, inner.rows(), {groups, inner.offsets, holders.size});
  if (holders.size == rows.size) {
    if (const std::optional<Vector> reduced = input.ReduceWith(*state.accumulator)) return *reduced;
  }
  state.accumulator->Grow(rows.size);
  input.AddTo(*state.accumulator);
  ValueStore& out = arena_.NewStore(expr.type.storage());
  Blaming(expr.place, [&] { state.accumulator->Finish(out, 1); });
  return out.view();
}

Rows Evaluator::PickTrue(const Vector& values) {
  if (values.codes == nullptr)
    return WithoutNulls(SelectInRange(values, Storage::kInteger, {1, 1}, arena_), values.valid,
                        arena_);
  if (values.entries > values.size) return PickTrue(Flatten(values, arena_));
  auto* holds = arena_.Allocate<uint8_t>(values.entries);
  for (uint32_t i = 0; i < values.entries; ++i) holds[i] = static_cast<uint8_t>(values.words[i]);
  const uint8_t* mask = GatherArray(holds, values.codes, values.size, arena_);
  return RowsOfMask(BothValid(mask, values.valid, values.size, arena_), values.size, arena_);
}

Rows Evaluator::Pick(const Expr& condition, Rows rows) {
  if (rows.size == 0) return rows;
  const std::optional<Runs> runs = RunsOfInput(condition, rows);
  if (!runs) return PickByRow(condition, rows);
  const Rows picked = PickByRow(condition, runs->firsts());
  if (picked.size == runs->count) return rows;
  return ExpandRuns(runs->offsets, RowMap::Of(picked), arena_).rows();
}

Rows Evaluator::PickByRow(const Expr& condition, Rows rows) {
  const Expr* first = condition.args.empty() ? nullptr : condition.args[0];
  switch (condition.op) {
    case Op::kAnd: {
      Rows picked = Rows::All(rows.size);
      for (const Expr* arg : condition.args)
        picked = Compose(picked, Pick(*arg, Compose(rows, picked, arena_)), arena_);
      return picked;
    }
    case Op::kOr:
      return PickAny(condition, rows);
    case Op::kSome:
      return PickSome(condition, rows);
    case Op::kIsNull:
      return RowsOfZeros(Validity(*first, rows), rows.size, arena_);
    case Op::kNot:
      if (first->op == Op::kIsNull)
        return RowsOfMask(Validity(*first->args[0], rows), rows.size, arena_);
      if (first->op == Op::kSome) return Complement(PickSome(*first, rows), rows.size, arena_);
      break;
    case Op::kCall:
      if (condition.function.select) {
        const std::vector<Vector> args = EvaluateArguments(condition, rows);
        if (const std::optional<Vector> coded = RunOnDictionary(condition, args))
          return PickTrue(*coded);
        Rows picked = condition.function.select({args, rows.size, arena_});
        for (const Vector& arg : args) picked = WithoutNulls(picked, arg.valid, arena_);
        return picked;
      }
      break;
    default:
      break;
  }
  return PickTrue(Evaluate(condition, rows));
}

Rows Evaluator::PickAny(const Expr& condition, Rows rows) {
  auto* holds = arena_.Filled<uint8_t>(rows.size, 0);
  for (const Expr* arg : condition.args) {
    // A test of a column for a range is quicker than leaving out the rows that have passed.
    const bool is_quick = arg->function.range && !arg->fallible && arg->args[0]->op == Op::kField;
    const Rows open = is_quick ? Rows::All(rows.size) : RowsOfZeros(holds, rows.size, arena_);
    const Rows picked = Compose(open, Pick(*arg, Compose(rows, open, arena_)), arena_);
    if (picked.size == rows.size) return picked;
    for (uint32_t i = 0; i < picked.size; ++i) holds[picked.positions[i]] = 1;
  }
  return RowsOfMask(holds, rows.size, arena_);
}

Rows Evaluator::PickSome(const Expr& condition, Rows rows) {
  const Expr& inner = *condition.args[0];
  const Field& scope = *condition.scope;
  if (inner.scope == nullptr || inner.scope == &scope) return Pick(inner, rows);
  // With every row wanted, the shape is not needed unless something is found.
  const Rows candidates = rows.positions == nullptr
                              ? batch_.All(*inner.scope)
                              : batch_.Descend(scope, RowMap::Of(rows), *inner.scope).rows();
  const Rows found = Select(inner, candidates);
  const uint32_t* holders = batch_.Ancestors(scope, *inner.scope, found);
  auto* has = arena_.Filled<uint8_t>(batch_.Count(scope), 0);
  for (uint32_t i = 0; i < found.size; ++i) has[holders[i]] = 1;
  return RowsOfMask(GatherArray(has, rows.positions, rows.size, arena_), rows.size, arena_);
}

AggregateInput::AggregateInput(const AggregateCall& call, Batch& batch, Rows rows, Destination to)
    : place_(call.place), arena_(batch.arena()), to_(to) {
  const uint8_t* valid = nullptr;
  for (const Expr* arg : call.args) {
    // Values that are only counted need not be read, unless some are NULL.
    if (call.function.only_counts && !arg->fallible &&
        batch.workspace().settings.optimizations.answer_from_statistics &&
        !batch.evaluator().Summarize(*arg).may_be_null) {
      continue;
    }
    Vector& values = args_.emplace_back(batch.evaluator().Evaluate(*arg, rows));
    if (args_.size() <= call.function.required_arguments) {
      valid = BothValid(valid, std::exchange(values.valid, nullptr), rows.size, arena_);
    }
  }
  const Rows present = RowsOfMask(valid, rows.size, arena_);
  size_ = present.size;
  if (size_ == rows.size) return;
  if (call.function.only_counts) args_.clear();
  for (Vector& values : args_) values = Gather(values, present, arena_);
  if (to.offsets == nullptr) {
    to_.groups = GatherArray(to.groups, present.positions, size_, arena_);
    return;
  }
  auto* offsets = arena_.Filled<uint32_t>(to.runs + size_t{1}, 0);
  offsets[to.runs] = size_;
  if (to.runs > 1) {
    auto* before = arena_.Allocate<uint32_t>(rows.size + size_t{1});
    std::exclusive_scan(valid, valid + rows.size, before, uint32_t{0});
    before[rows.size] = size_;
    for (uint32_t i = 1; i < to.runs; ++i) offsets[i] = before[to.offsets[i]];
  }
  to_.offsets = offsets;
}

void AggregateInput::AddTo(Accumulator& accumulator) const {
  if (size_ == 0) return;
  Blaming(place_, [&] {
    const uint32_t* groups = to_.groups;
    if (to_.offsets != nullptr) {
      if (accumulator.AddRuns({args_, to_.offsets, to_.groups, to_.runs, arena_})) return;
      auto* of_rows = arena_.Allocate<uint32_t>(size_);
      FillRuns(to_.offsets, to_.groups, to_.runs, of_rows);
      groups = of_rows;
    }
    accumulator.Add({args_, groups, size_, to_.first_position, arena_});
  });
}

std::optional<Vector> AggregateInput::ReduceWith(const Accumulator& accumulator) const {
  if (to_.offsets == nullptr) return std::nullopt;
  return accumulator.ReduceRuns({args_, to_.offsets, to_.groups, to_.runs, arena_});
}

}  // namespace pinstripe::query
