#include "query/exec/window/window_computer.h"

#include <algorithm>

#include "query/exec/core/evaluator.h"
#include "query/values/padded_text.h"

namespace pinstripe::query {
namespace {

const Exprs& ArgumentsOf(const WindowCall& call) {
  return call.function == WindowCall::Function::kAggregate ? call.aggregate.args : call.args;
}

void MarkBreaks(const RowOrder::Key& key, Break kind, Break* breaks) {
  const Vector values = key.values;
  if (key.storage == Storage::kInteger && values.words != nullptr && values.codes == nullptr &&
      values.valid == nullptr) {
    for (size_t i = 1; i < values.size; ++i)
      breaks[i] = values.words[i] != values.words[i - 1] ? kind : breaks[i];
    return;
  }
  if (key.storage == Storage::kText && values.valid == nullptr && values.size > 0) {
    PaddedView before = values.text(0);
    for (size_t i = 1; i < values.size; ++i) {
      constexpr size_t kAhead = 24;
      if (i + kAhead < values.size) __builtin_prefetch(values.text(i + kAhead).data());
      const PaddedView text = values.text(i);
      const Break same = breaks[i];
      breaks[i] = AreEqualPadded(text, std::exchange(before, text)) ? same : kind;
    }
    return;
  }
  for (size_t i = 1; i < values.size; ++i) {
    if (CompareInOrder(key.storage, {}, values, i, values, i - 1) != 0) breaks[i] = kind;
  }
}

}  // namespace

WindowComputer::WindowComputer(const WindowPlan& plan, const SortLayout& layout,
                               const Settings& settings, WindowResults& results)
    : plan_(plan), layout_(layout), settings_(settings), results_(results), reach_(ReachOf(plan)) {
  for (const WindowCall& call : plan.calls) {
    first_columns_.push_back(storages_.size());
    for (const Expr* arg : ArgumentsOf(call)) storages_.push_back(arg->type.storage());
    if (!call.aggregate.filter.empty()) storages_.push_back(Storage::kInteger);
    needs_key_ |= NeedsKey(call.frame);
  }
  first_columns_.push_back(storages_.size());
  if (needs_key_) storages_.push_back(plan.order_by[0].field->type.storage());
  for (const Storage storage : storages_) columns_.emplace_back(storage);
}

Break WindowComputer::BreakAt(size_t key) const {
  return key < plan_.partition_by.size() ? Break::kPartition : Break::kPeers;
}

Break WindowComputer::BreakBefore(const std::vector<RowOrder::Key>& keys) const {
  for (size_t k = 0; k < keys.size(); ++k) {
    if (CompareInOrder(keys[k].storage, {}, keys[k].values, 0, last_keys_[k].view(), 0) != 0)
      return BreakAt(k);
  }
  return Break::kNone;
}

WindowComputer::Input WindowComputer::Prepare(Batch& batch) const {
  const Rows all = batch.All(layout_.relation.root());
  Arena& arena = batch.arena();
  Input input{layout_.KeysAt(batch, all), arena.Filled(all.size, Break::kNone), {}, all.size};
  for (size_t k = input.keys.size(); k-- > 0;) MarkBreaks(input.keys[k], BreakAt(k), input.breaks);
  for (const WindowCall& call : plan_.calls) {
    Rows rows = all;
    for (const Expr* term : call.aggregate.filter) rows = batch.evaluator().Select(*term, rows);
    for (const Expr* arg : ArgumentsOf(call))
      input.columns.push_back(
          Scatter(batch.evaluator().Evaluate(*arg, rows), rows, all.size, arena));
    if (call.aggregate.filter.empty()) continue;
    const Vector kept = Vector::OfWords(arena.Filled<int64_t>(rows.size, 0), rows.size);
    input.columns.push_back(Scatter(kept, rows, all.size, arena));
  }
  if (needs_key_) input.columns.push_back(input.keys[plan_.partition_by.size()].values);
  return input;
}

std::vector<WindowComputer::Job> WindowComputer::Add(const Input& input) {
  results_.Announce(input.size);
  if (input.size == 0) return {};
  input.breaks[0] = breaks_.empty() ? Break::kPartition : BreakBefore(input.keys);
  last_keys_.clear();
  for (const RowOrder::Key& key : input.keys)
    last_keys_.emplace_back(key.storage).Append(key.values, input.size - 1);
  if (breaks_.size() >= kNoRow - input.size)
    Raise(absl::ResourceExhaustedError("a partition of a window has over 4 billion rows"));
  breaks_.Append({input.breaks, input.size});
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].Append(input.columns[i]);
  const Break* const end = breaks_.end();
  const Break* const first = std::find(end - input.size, end, Break::kPartition);
  if (first != end) {
    const Break* last = end - 1;
    while (*last != Break::kPartition) --last;
    // What has been carried belongs to the first partition alone.
    if (!carries_.empty()) CutWhole(size() - (end - first));
    CutWhole(size() - (end - last));
  } else if (reach_ && size() >= next_try_) {
    CutWithinPartition();
  }
  return std::exchange(jobs_, {});
}

std::vector<WindowComputer::Job> WindowComputer::Finish() {
  CutWhole(size());
  return std::exchange(jobs_, {});
}

// Hands over and drops the rows before `end`, where a partition ends.
void WindowComputer::CutWhole(uint32_t end) {
  if (end == 0) return;
  Cut(end, end, end);
  carries_.clear();
  next_try_ = 0;
}

void WindowComputer::CutWithinPartition() {
  const auto cut_before = [&](int64_t row) {
    while (row > 0 && reach_->takes_peers && breaks_[row] == Break::kNone) --row;
    return static_cast<uint32_t>(std::max<int64_t>(row, 0));
  };
  const uint32_t settled = cut_before(size() - reach_->ahead - 1);
  const uint32_t dropped = cut_before(settled - reach_->back);
  // Dropping at least half keeps the work linear, though the rest is computed again.
  if (settled < settled_ || dropped <= size() / 2) {
    next_try_ = 2 * uint64_t{size()};
    return;
  }
  carries_.resize(plan_.calls.size());
  Cut(size(), settled, dropped);
  breaks_[0] = Break::kPartition;
}

// Makes a job of the rows before `end`, for the results before `settled`, and drops the first rows.
void WindowComputer::Cut(uint32_t end, uint32_t settled, uint32_t dropped) {
  const uint32_t kept = size() - dropped;
  Job& job = jobs_.emplace_back(Job{std::exchange(breaks_, {}), std::exchange(columns_, {}),
                                    carries_, settled_, results_.Reserve(settled - settled_)});
  settled_ = settled - dropped;
  breaks_.Append(job.breaks.span().subspan(dropped));
  job.breaks.resize(end);
  for (size_t i = 0; i < storages_.size(); ++i)
    columns_.emplace_back(storages_[i]).Append(Slice(job.columns[i].view(), dropped, kept));
  for (size_t i = 0; i < carries_.size() && dropped < end; ++i) {
    arena_.Reset();
    Blaming(plan_.calls[i].place, [&] {
      carries_[i].Add(plan_.calls[i], job.breaks.span().first(dropped),
                      ArgumentsAt(i, job.columns, dropped), arena_);
    });
  }
}

std::vector<Vector> WindowComputer::ArgumentsAt(size_t call, std::span<const ValueStore> columns,
                                                uint32_t rows) const {
  std::vector<Vector> args;
  for (size_t i = first_columns_[call]; i < first_columns_[call + 1]; ++i)
    args.push_back(Slice(columns[i].view(), 0, rows));
  return args;
}

void WindowComputer::Run(const Job& job, Arena& arena) const {
  arena.Reset();
  const auto size = static_cast<uint32_t>(job.breaks.size());
  const WindowRows rows(job.breaks.span(),
                        needs_key_ ? Slice(job.columns.back().view(), 0, size) : Vector());
  std::vector<Vector> results;
  for (size_t i = 0; i < plan_.calls.size(); ++i) {
    results.push_back(Blaming(plan_.calls[i].place, [&] {
      return ComputeWindow(plan_.calls[i], plan_, rows, ArgumentsAt(i, job.columns, size),
                           job.carries.empty() ? Carry() : job.carries[i], settings_, arena);
    }));
  }
  results_.Fill(job.room, results, job.first_wanted);
}

}  // namespace pinstripe::query
