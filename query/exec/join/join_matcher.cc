#include "query/exec/join/join_matcher.h"

#include <algorithm>
#include <atomic>

#include "query/exec/core/evaluator.h"

namespace pinstripe::query {
namespace {

constexpr uint32_t kPairsPerBatch = 1 << 14;

uint32_t SizeOf(const Buffer<uint32_t>& rows) { return static_cast<uint32_t>(rows.size()); }

}  // namespace

std::vector<Storage> StoragesOf(std::span<const Field* const> keys) {
  std::vector<Storage> storages;
  for (const Field* key : keys) storages.push_back(key->type.storage());
  return storages;
}

std::vector<Vector> ReadKeys(const JoinSide& side, std::span<const Field* const> keys) {
  std::vector<Vector> values;
  for (const Field* key : keys) values.push_back(side.Read(*key));
  return values;
}

void BuildBlock::Index(const JoinPlan& plan, int threads) {
  index.reset();
  if (!plan.build_band.empty()) {
    bands.emplace(ReadKeys({.store = &records}, plan.build_band), StoragesOf(plan.build_band));
    return Index(plan, nullptr);
  }
  if (plan.build_keys.empty()) return Index(plan, IndexAllRows(records.size()));
  const std::vector<Vector> keys = ReadKeys({.store = &records}, plan.build_keys);
  const std::vector<Storage> storages = StoragesOf(plan.build_keys);
  const bool finds_all = plan.gives_pairs() || !plan.conditions.empty() || plan.test != nullptr;
  Index(plan, plan.builds_groups ? IndexGroups(keys, storages)
                                 : IndexKeys(keys, storages, finds_all, threads));
}

void BuildBlock::Index(const JoinPlan& plan, std::unique_ptr<JoinIndex> of_keys) {
  index = std::move(of_keys);
  std::ranges::generate(dictionaries, NewDictionaryId);
  if (plan.keeps_build()) matched.Assign(records.size(), 0);
}

JoinMatcher::JoinMatcher(Workspace& workspace, Join& join, BuildKeys build_keys)
    : workspace_(workspace),
      arena_(workspace.arena),
      join_(join),
      plan_(join.plan()),
      build_keys_(build_keys),
      batch_(workspace, join.probe().relation()),
      probe_copy_(join.probe().relation()) {}

void JoinMatcher::SetProbe(Batch& probe) {
  probe_ = {.batch = &probe};
  arena_is_fresh_ = true;
}

void JoinMatcher::Begin(BuildBlock& block, Found* found, bool is_last) {
  block_ = &block;
  found_ = found;
  is_last_ = is_last;
  done_ = begun_ = false;
}

Batch* JoinMatcher::Next() {
  if (done_) return nullptr;
  const Charge charge(workspace_, join_.profile());
  const bool first_partner_decides = found_ == nullptr && plan_.conditions.empty() &&
                                     plan_.test == nullptr && !block_->bands &&
                                     (block_->index->next() == nullptr || !plan_.gives_pairs());
  if (first_partner_decides) {
    done_ = true;
    // It waits to be asked, so that a join further on can still skip the page.
    batch_.Reset(probe_.batch, [this] { return Counted(PairWithFirstPartners()); });
    if (plan_.keeps_build()) batch_.Count(join_.relation().root());
    return &batch_;
  }
  while (!done_) {
    BeginChunk();
    NextCandidates();
    KeepPartners();
    if (!plan_.gives_pairs()) {
      done_ = next_probe_ == probe_size_ && !NextRound();
      if (!done_ || !is_last_) continue;
      batch_.Reset(Counted(Verdicts()));
      return &batch_;
    }
    done_ = next_probe_ == probe_size_;
    if (is_last_ && plan_.keeps_probe()) AddUnmatchedProbes();
    if (probe_rows_.empty()) continue;
    // Whoever takes this batch may reset the arena, before the probe records are needed again.
    if (!done_ || !is_last_) CopyProbe();
    batch_.Reset(Counted(Candidates()));
    return &batch_;
  }
  return nullptr;
}

void JoinMatcher::FindFirstPartners() {
  probe_size_ = probe_.batch != nullptr ? probe_.batch->Count(join_.probe().relation().root())
                                        : probe_.store->size();
  untried_.Reset(probe_size_);
  if (probe_size_ == 0) return;
  if (block_->bands) {
    block_->bands->Find(ReadKeys(probe_, plan_.probe_band), StoragesOf(plan_.probe_band),
                        untried_.data(), band_lows_.Reset(probe_size_), arena_);
  } else {
    block_->index->Find(ReadKeys(probe_, plan_.probe_keys), probe_size_, untried_.data(), arena_);
  }
}

JoinedBatch::Pairs JoinMatcher::PairWithFirstPartners() {
  const Charge charge(workspace_, join_.profile());
  FindFirstPartners();
  const uint32_t* partners = untried_.data();
  if (plan_.kind == JoinKind::kMark) {
    found_ = own_found_.Reset(probe_size_);
    for (uint32_t i = 0; i < probe_size_; ++i)
      found_[i] = partners[i] != kNoRow ? Found::kPartner : Found::kNothing;
    return Verdicts();
  }
  const Rows rows =
      plan_.keeps_probe()
          ? Rows::All(probe_size_)
          : RowsWhere(probe_size_, arena_, [=](size_t i) { return partners[i] != kNoRow; });
  partners = GatherArray(partners, rows.positions, rows.size, arena_);
  NoteMatched(partners, rows.size);
  return PairsOf(RowMap::Of(rows), partners);
}

void JoinMatcher::CopyProbe() {
  if (probe_.batch == nullptr) return;
  probe_copy_.Clear();
  probe_copy_.Append(*probe_.batch);
  probe_ = {.store = &probe_copy_};
}

void JoinMatcher::BeginChunk() {
  if (!std::exchange(arena_is_fresh_, false)) {
    workspace_.settings.CheckInterrupt();
    CopyProbe();
    arena_.Reset();
  }
  if (std::exchange(begun_, true)) return;
  FindFirstPartners();
  if (found_ == nullptr) found_ = own_found_.Assign(probe_size_, Found::kNothing);
  next_probe_ = finished_probes_ = 0;
  tries_ = plan_.gives_pairs() ? kNoRow : 1;
}

// Lists the next pairs that have equal keys, or bands that overlap.
void JoinMatcher::NextCandidates() {
  if (const std::optional<BandIndex>& bands = block_->bands) {
    return ListCandidates(
        [&](uint32_t row, uint32_t partner) { return bands->Next(partner, band_lows_[row]); });
  }
  ListCandidates([next = block_->index->next()](uint32_t /*row*/, uint32_t partner) {
    return next != nullptr ? next[partner] : kNoRow;
  });
}

template <typename After>
void JoinMatcher::ListCandidates(After after) {
  const uint32_t room = std::max(kPairsPerBatch, probe_size_ + 1);
  uint32_t* __restrict probe_rows = probe_rows_.Reset(room);
  uint32_t* __restrict build_rows = build_rows_.Reset(room);
  uint32_t* __restrict untried = untried_.data();
  const uint32_t* next = block_->bands ? nullptr : block_->index->next();
  const uint32_t probes = probe_size_;
  uint32_t size = 0;
  uint32_t row = next_probe_;
  for (; row < probes && size < room; ++row) {
    constexpr uint32_t kAhead = 16;
    if (next != nullptr && row + kAhead < probes && untried[row + kAhead] != kNoRow)
      __builtin_prefetch(next + untried[row + kAhead]);
    uint32_t partner = untried[row];
    for (const uint32_t end = size + std::min(tries_, room - size); partner != kNoRow && size < end;
         ++size) {
      probe_rows[size] = row;
      build_rows[size] = partner;
      partner = after(row, partner);
    }
    untried[row] = partner;
    if (partner != kNoRow && tries_ == kNoRow) break;
  }
  next_probe_ = row;
  probe_rows_.resize(size);
  build_rows_.resize(size);
}

// Drops the candidates that the conditions rule out, and takes note of the others.
void JoinMatcher::KeepPartners() {
  batch_.Reset(Candidates());
  Rows kept = Rows::All(SizeOf(probe_rows_));
  for (const Expr* condition : plan_.conditions) kept = batch_.evaluator().Select(*condition, kept);
  if (plan_.test != nullptr) {
    const Vector tests = batch_.evaluator().Evaluate(*plan_.test, kept);
    for (uint32_t i = 0; i < kept.size; ++i) {
      Found& found = found_[probe_rows_[kept[i]]];
      found = std::max(found, tests.is_null(i)        ? Found::kUnknown
                              : tests.integer(i) != 0 ? Found::kPartner
                                                      : Found::kNothing);
    }
    return;
  }
  if (kept.positions != nullptr) {
    for (uint32_t i = 0; i < kept.size; ++i) {
      probe_rows_[i] = probe_rows_[kept.positions[i]];
      build_rows_[i] = build_rows_[kept.positions[i]];
    }
  }
  probe_rows_.resize(kept.size);
  build_rows_.resize(kept.size);
  NoteMatched(build_rows_.data(), kept.size);
  if (plan_.gives_pairs() && !plan_.keeps_probe()) return;
  for (const uint32_t row : probe_rows_) {
    if (std::exchange(found_[row], Found::kPartner) == Found::kPartner &&
        plan_.kind == JoinKind::kSingle)
      FailOnSecondRow(plan_.place);
  }
}

void JoinMatcher::NoteMatched(const uint32_t* build_rows, uint32_t size) {
  if (!plan_.keeps_build()) return;
  for (const uint32_t row : std::span(build_rows, size)) {
    if (row == kNoRow) continue;
    const std::atomic_ref matched(block_->matched[row]);
    if (matched.load(std::memory_order_relaxed) == 0) matched.store(1, std::memory_order_relaxed);
  }
}

// Where one partner is enough, the probe records take turns, and those that have found one stop.
bool JoinMatcher::NextRound() {
  uint32_t searching = 0;
  for (uint32_t row = 0; row < probe_size_; ++row) {
    if (found_[row] == Found::kPartner) untried_[row] = kNoRow;
    searching += untried_[row] != kNoRow;
  }
  next_probe_ = 0;
  tries_ = 1 + kPairsPerBatch / (searching + 1);
  return searching > 0;
}

// Puts the probe records that have just run out of candidates, in vain, among the pairs.
void JoinMatcher::AddUnmatchedProbes() {
  const uint32_t first = std::exchange(finished_probes_, next_probe_);
  size_t from = probe_rows_.size();
  size_t to = from + (next_probe_ - first) -
              std::count(found_ + first, found_ + next_probe_, Found::kPartner);
  probe_rows_.resize(to);
  build_rows_.resize(to);
  for (uint32_t row = next_probe_; to > from;) {
    if (found_[--row] == Found::kPartner) continue;
    for (; from > 0 && probe_rows_[from - 1] > row; --from) {
      probe_rows_[--to] = probe_rows_[from - 1];
      build_rows_[to] = build_rows_[from - 1];
    }
    probe_rows_[--to] = row;
    build_rows_[to] = kNoRow;
  }
}

// The result of a semi or mark join, of which nothing reads the build side.
JoinedBatch::Pairs JoinMatcher::Verdicts() {
  const Found* found = found_;
  const auto has_partner = [=](size_t i) { return found[i] == Found::kPartner; };
  const Rows rows = plan_.kind == JoinKind::kSemi ? RowsWhere(probe_size_, arena_, has_partner)
                                                  : Rows::All(probe_size_);
  Pairs pairs = PairsOf(RowMap::Of(rows), arena_.Filled(rows.size, kNoRow));
  if (plan_.kind == JoinKind::kSemi) return pairs;
  pairs.marks = ComputeWords({{}, rows.size, arena_}, has_partner);
  const bool null_aware = plan_.null_aware && build_keys_.any;
  const Vector keys = null_aware ? probe_.Read(*plan_.probe_keys[0]) : Vector();
  auto* known = arena_.Allocate<uint8_t>(rows.size);
  for (uint32_t i = 0; i < rows.size; ++i) {
    known[i] = has_partner(i) || (found[i] == Found::kNothing &&
                                  !(null_aware && (build_keys_.any_null || keys.is_null(i))));
  }
  if (std::memchr(known, 0, rows.size) != nullptr) pairs.marks.valid = known;
  return pairs;
}

JoinedBatch::Pairs JoinMatcher::PairsOf(RowMap probe_rows, const uint32_t* build_rows) const {
  Pairs pairs{probe_,
              {.store = &block_->records,
               .dictionaries = block_->dictionaries.data(),
               .records = {build_rows, probe_rows.size, false}}};
  pairs.probe.records = probe_rows;
  return pairs;
}

JoinedBatch::Pairs JoinMatcher::Candidates() const {
  return PairsOf({probe_rows_.data(), SizeOf(probe_rows_), false}, build_rows_.data());
}

JoinedBatch::Pairs JoinMatcher::Counted(const Pairs& pairs) {
  if (workspace_.settings.analyze) join_.profile().rows += pairs.probe.records.size;
  return pairs;
}

Batch& JoinMatcher::Unmatched(BuildBlock& block, uint32_t first) {
  arena_.Reset();
  probe_copy_.Clear();
  probe_ = {.store = &probe_copy_};
  block_ = &block;
  build_rows_.Reset(0);
  for (uint32_t row = first; row < block.records.size() && row - first < kUnmatchedPerBatch;
       ++row) {
    if (block.matched[row] == 0) build_rows_.push_back(row);
  }
  probe_rows_.Assign(build_rows_.size(), kNoRow);
  batch_.Reset(Counted(Candidates()));
  return batch_;
}

}  // namespace pinstripe::query
