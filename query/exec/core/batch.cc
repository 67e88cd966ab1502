#include "query/exec/core/batch.h"

#include <algorithm>

#include "query/exec/core/evaluator.h"
#include "query/values/kernels.h"

namespace pinstripe::query {

void Charge::Switch(OperatorProfile* to) {
  const auto now = std::chrono::steady_clock::now();
  if (workspace_.charged != nullptr) {
    workspace_.charged->nanoseconds +=
        std::chrono::nanoseconds(now - workspace_.charged_since).count();
  }
  workspace_.charged = to;
  workspace_.charged_since = now;
}

Batch::Batch(Workspace& workspace)
    : workspace_(workspace), evaluator_(std::make_unique<Evaluator>(*this)) {}

Batch::~Batch() = default;

void Batch::Forget() {
  evaluator_->Forget();
  lookup_maps_.clear();
  offsets_.clear();
  ancestors_.clear();
}

uint32_t Batch::Count(const Field& scope) {
  return LooksUp(scope) ? LookupMap(scope).size : DoCount(scope);
}

const uint32_t* Batch::Offsets(const Field& scope) {
  return LooksUp(scope) ? LookupMap(scope).offsets : DoOffsets(scope);
}

Vector Batch::Read(const Field& field, Rows rows) {
  if (rows.size == 0) return AllNull(0, arena());
  return LooksUp(field) ? ReadThrough(*field.source, LookupMap(field), rows) : DoRead(field, rows);
}

Summary Batch::Summarize(const Field& field) {
  if (!LooksUp(field)) return DoSummarize(field);
  Summary summary = Summarize(*field.source).Loosened(true);
  summary.may_have_value &= evaluator_->Summarize(*field.lookup->match).may_be_true();
  return summary;
}

// Maps the occurrences of the scope of a field in a lookup to those of its source's.
RowMap Batch::LookupMap(const Field& field) {
  if (!field.repeated && field.match == nullptr) return LookupMap(*field.parent);
  if (const auto known = lookup_maps_.find(&field); known != lookup_maps_.end())
    return known->second;
  RowMap map;
  if (field.match == nullptr) {
    map = Descend(field.source->outer_scope(), LookupMap(*field.parent), *field.source);
  } else {
    const Field& entries = *field.source->parent;
    const Rows matches = evaluator_->Select(*field.match, All(entries));
    const uint32_t* holders = Ancestors(entries.outer_scope(), entries, matches);
    const uint32_t size = Count(entries.outer_scope());
    uint32_t* last_match = arena().Filled(size, kNoRow);
    for (uint32_t i = 0; i < matches.size; ++i) last_match[holders[i]] = matches[i];
    map = {last_match, size, false};
    if (field.repeated) map = Descend(entries, map, *field.source);
  }
  return lookup_maps_[&field] = map;
}

const uint32_t* Batch::OffsetsBetween(const Field& outer, const Field& inner) {
  if (&inner.outer_scope() == &outer) return Offsets(inner);
  if (const auto known = offsets_.find({&outer, &inner}); known != offsets_.end())
    return known->second;
  const uint32_t* upper = OffsetsBetween(outer, inner.outer_scope());
  const uint32_t* offsets = GatherArray(Offsets(inner), upper, Count(outer) + 1, arena());
  return offsets_[{&outer, &inner}] = offsets;
}

const uint32_t* Batch::Ancestors(const Field& outer, const Field& inner, Rows rows) {
  if (rows.size == 0) return arena().Zeros(0);
  const uint32_t* offsets = OffsetsBetween(outer, inner);
  const uint32_t outer_count = Count(outer);
  const uint32_t inner_count = Count(inner);
  constexpr uint32_t kRowsFilledPerSearch = 32;
  if (rows.size < outer_count / kRowsFilledPerSearch) {
    auto* found = arena().Allocate<uint32_t>(rows.size);
    for (uint32_t i = 0; i < rows.size; ++i) {
      found[i] = static_cast<uint32_t>(std::upper_bound(offsets, offsets + outer_count, rows[i]) -
                                       offsets - 1);
    }
    return found;
  }
  const uint32_t*& all = ancestors_[{&outer, &inner}];
  if (all == nullptr) {
    auto* filled = arena().Allocate<uint32_t>(inner_count);
    FillRuns(offsets, nullptr, outer_count, filled);
    all = filled;
  }
  return GatherArray(all, rows.positions, rows.size, arena());
}

RowMap Batch::Descend(const Field& outer, const RowMap& parents, const Field& inner) {
  if (parents.size == 0) return {arena().Zeros(1), 0, true, arena().Zeros(1)};
  return ExpandRuns(OffsetsBetween(outer, inner), parents, arena());
}

RowMap ExpandRuns(const uint32_t* offsets, const RowMap& parents, Arena& arena) {
  if (parents.to == nullptr) return {nullptr, offsets[parents.size], true, offsets};
  auto* __restrict starts = arena.Allocate<uint32_t>(parents.size);
  auto* __restrict ends = arena.Allocate<uint32_t>(parents.size + size_t{1});
  uint64_t total = ends[0] = 0;
  for (uint32_t i = 0; i < parents.size; ++i) {
    // A missing parent gives the empty run from offsets[0] to offsets[0].
    const uint32_t next = parents.to[i] + 1;
    const uint32_t first = offsets[next - (next != 0)];
    starts[i] = first - static_cast<uint32_t>(total);
    total += offsets[next] - first;
    ends[i + 1] = static_cast<uint32_t>(total);
  }
  if (total >= kNoRow) Raise(absl::ResourceExhaustedError("one page grows to over 4 billion rows"));
  auto* __restrict rows = arena.Allocate<uint32_t>(total);
  FillRuns(ends, starts, parents.size, rows);
  const auto size = static_cast<uint32_t>(total);
  for (uint32_t i = 0; i < size; ++i) rows[i] += i;
  return {rows, size, parents.ascending, ends};
}

DistinctRows::DistinctRows(const uint32_t* rows, uint32_t given, uint32_t count, Arena& arena)
    : size(given) {
  auto* __restrict kept = arena.Allocate<uint32_t>(size);
  auto* __restrict places = arena.Allocate<uint32_t>(size);
  uint32_t kept_count = 0;
  uint32_t next = 0;  // One past the greatest row so far.
  bool descends = false;
  bool gaps = false;
  for (uint32_t i = 0; i < size; ++i) {
    const uint32_t after = rows[i] + 1;
    const uint32_t gap = after == 0;
    kept[kept_count] = rows[i];
    kept_count += after > next;
    descends |= after - 1 < next - 1 && next != 0;
    gaps |= gap;
    next = std::max(next, after);
    places[i] = (kept_count - 1) | -gap;
  }
  has_gaps = gaps;
  distinct = descends || kept_count == count ? Rows::All(count) : Rows{kept, kept_count};
  index = descends ? rows : places;
}

Vector DistinctRows::Spread(const Vector& values, Arena& arena) const {
  return has_gaps ? GatherOrNull(values, index, size, arena) : Gather(values, index, size, arena);
}

Vector Batch::ReadThrough(const Field& field, const RowMap& map, Rows rows) {
  if (map.ascending) return Read(field, Compose(map.rows(), rows, arena()));
  const uint32_t* wanted = GatherArray(map.to, rows.positions, rows.size, arena());
  const Rows all = All(*field.scope);
  if (field.is_plain_column() && rows.size >= all.size / 2)
    return GatherOrNull(Read(field, all), wanted, rows.size, arena());
  const DistinctRows source(wanted, rows.size, all.size, arena());
  return source.Spread(Read(field, source.distinct), arena());
}

void MappedBatch::Reset(Batch& input) {
  Forget();
  input_ = &input;
  maps_.clear();
}

void MappedBatch::Reset(Batch& input, const RowMap& records) {
  Reset(input);
  records_ = records;
}

RowMap MappedBatch::MapOf(const Field& field) {
  const Field& scope = *field.scope;
  if (scope.is_root()) return RecordMap(*SourceOf(field).scope);
  if (const auto known = maps_.find(&scope); known != maps_.end()) return known->second;
  const RowMap map = InnerMap(scope);
  return maps_[&scope] = map;
}

RowMap MappedBatch::InnerMap(const Field& scope) {
  const Field& source = SourceOf(scope);
  return input_->Descend(source.outer_scope(), MapOf(*scope.parent), source);
}

Vector MappedBatch::DoRead(const Field& field, Rows rows) {
  return input_->ReadThrough(SourceOf(field), MapOf(field), rows);
}

}  // namespace pinstripe::query
