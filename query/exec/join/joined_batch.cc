#include "query/exec/join/joined_batch.h"

namespace pinstripe::query {

void JoinedBatch::Reset(const Pairs& pairs) {
  Forget();
  maps_.clear();
  pairs_ = pairs;
  pair_ = nullptr;
}

void JoinedBatch::Reset(Batch* probe, std::function<Pairs()> pair) {
  Reset({.probe = {.batch = probe}});
  pair_ = std::move(pair);
}

const JoinedBatch::Pairs& JoinedBatch::pairs() {
  if (pair_) {
    pairs_ = pair_();
    pair_ = nullptr;
  }
  return pairs_;
}

const JoinSide& JoinedBatch::SideOf(const Field& field) {
  return field.source->relation == &of_probe_ ? pairs().probe : pairs().build;
}

// Maps the occurrences of `field`'s scope to those of its source's.
RowMap JoinedBatch::MapOf(const Field& field) {
  const JoinSide& side = SideOf(field);
  const Field& scope = *field.scope;
  if (scope.is_root()) return side.records;
  if (const auto known = maps_.find(&scope); known != maps_.end()) return known->second;
  const RowMap parents = MapOf(*scope.parent);
  const Field& source = *scope.source;
  return maps_[&scope] = side.batch != nullptr
                             ? side.batch->Descend(source.outer_scope(), parents, source)
                             : ExpandRuns(side.store->offsets(source).data(), parents, arena());
}

Vector JoinedBatch::DoRead(const Field& field, Rows rows) {
  if (field.source == nullptr) return Gather(pairs().marks, rows, arena());
  const JoinSide& side = SideOf(field);
  const RowMap map = MapOf(field);
  if (side.batch != nullptr) return side.batch->ReadThrough(*field.source, map, rows);
  const Vector& stored = side.store->values(*field.source);
  if (map.ascending) return Gather(stored, Compose(map.rows(), rows, arena()), arena());
  const uint32_t* wanted = GatherArray(map.to, rows.positions, rows.size, arena());
  Vector values = GatherOrNull(stored, wanted, rows.size, arena());
  // Each thread keeps something for each entry of a dictionary.
  constexpr uint32_t kMaxEntries = 1 << 18;
  if (side.dictionaries != nullptr && field.type.is_text() && stored.size > 0 &&
      stored.size <= kMaxEntries)
    values.dictionary = side.dictionaries[field.source->id];
  return values;
}

Summary JoinedBatch::DoSummarize(const Field& field) {
  Batch* probe = pairs_.probe.batch;
  if (probe == nullptr || field.source == nullptr || field.source->relation != &of_probe_)
    return {};
  return probe->Summarize(*field.source).Loosened();
}

}  // namespace pinstripe::query
