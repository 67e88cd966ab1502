// The step that all joins share: pairing a batch of the probe side with build records in memory.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "query/exec/join/join.h"
#include "query/exec/join/joined_batch.h"
#include "query/index/band_index.h"
#include "query/index/join_index.h"

namespace pinstripe::query {

std::vector<Storage> StoragesOf(std::span<const Field* const> keys);
std::vector<Vector> ReadKeys(const JoinSide& side, std::span<const Field* const> keys);

// All records of the build side, or as many as are held at once.
struct BuildBlock {
  explicit BuildBlock(const Relation& relation)
      : records(relation), dictionaries(relation.fields().size()) {}

  size_t size_bytes() const {
    return records.size_bytes() + JoinIndex::kBytesPerRow * records.size();
  }
  // Call one of these once the records are there.
  void Index(const JoinPlan& plan, int threads);
  void Index(const JoinPlan& plan, std::unique_ptr<JoinIndex> of_keys);

  RecordStore records;
  std::unique_ptr<JoinIndex> index;
  std::optional<BandIndex> bands;  // If set, it takes the place of `index`.
  std::vector<uint64_t> dictionaries;
  // If the join keeps build records: 1 for each that has found a partner.
  Buffer<uint8_t> matched;
};

// What a null-aware mark has to know of the whole build side.
struct BuildKeys {
  bool any = false;
  bool any_null = false;
};

// What a probe record has found so far.
enum class Found : uint8_t { kNothing, kUnknown, kPartner };

// For one thread. It may reset the arena between the batches that it gives.
class JoinMatcher {
 public:
  static constexpr uint32_t kUnmatchedPerBatch = 8192;

  JoinMatcher(Workspace& workspace, Join& join, BuildKeys build_keys = {});

  // Turns to a batch, which has to stay valid until the next.
  void SetProbe(Batch& probe);
  // Begins to pair it with `block`, which is the whole build side.
  void Begin(BuildBlock& block) { Begin(block, nullptr, true); }
  // The same for one of several blocks. `found` has a place for each probe record, and is carried
  // from block to block.
  void Begin(BuildBlock& block, Found* found, bool is_last);
  // The next batch of the result, or null once the block is done.
  Batch* Next();
  // Drops what is left to do.
  void Stop() { done_ = true; }

  // The records of `block` that have no partner, among the kUnmatchedPerBatch from `first` on.
  Batch& Unmatched(BuildBlock& block, uint32_t first);

 private:
  using Pairs = JoinedBatch::Pairs;

  void FindFirstPartners();
  Pairs PairWithFirstPartners();
  void CopyProbe();
  void BeginChunk();
  void NextCandidates();
  template <typename After>
  void ListCandidates(After after);
  void KeepPartners();
  void NoteMatched(const uint32_t* build_rows, uint32_t size);
  bool NextRound();
  void AddUnmatchedProbes();
  Pairs Verdicts();
  Pairs PairsOf(RowMap probe_rows, const uint32_t* build_rows) const;
  Pairs Candidates() const;
  Pairs Counted(const Pairs& pairs);

  Workspace& workspace_;
  Arena& arena_;
  Join& join_;
  const JoinPlan& plan_;
  BuildKeys build_keys_;
  JoinedBatch batch_;

  JoinSide probe_;
  uint32_t probe_size_ = 0;
  bool arena_is_fresh_ = false;
  // Takes over from a probe batch that gives several batches, so that the arena can be reset.
  RecordStore probe_copy_;

  BuildBlock* block_ = nullptr;
  bool is_last_ = false;
  bool done_ = true;
  bool begun_ = false;
  Found* found_ = nullptr;
  Buffer<Found> own_found_;
  // For each probe record, the build record to try next.
  Buffer<uint32_t> untried_;
  Buffer<int64_t> band_lows_;
  uint32_t next_probe_ = 0;
  uint32_t finished_probes_ = 0;
  // How many build records each probe record tries in one turn.
  uint32_t tries_ = 0;
  Buffer<uint32_t> probe_rows_;
  Buffer<uint32_t> build_rows_;
};

}  // namespace pinstripe::query
