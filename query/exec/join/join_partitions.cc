#include "query/exec/join/join_partitions.h"

#include <algorithm>

#include "query/index/key_table.h"

namespace pinstripe::query {

using Side = JoinPartitions::Side;

JoinPartitions::Writer::Writer(JoinPartitions& to, Side side)
    : to_(to),
      side_(side),
      writer_(to.files_.end()[side - 2], to.RelationOf(side), to.settings_, to.share_bytes_) {}

void JoinPartitions::Writer::Add(Batch& batch, uint32_t first, uint32_t count) {
  const uint32_t size = batch.Count(to_.RelationOf(side_).root());
  if (size == 0) return;
  const size_t level = to_.files_.size() / 2 - 1;
  uint32_t* partitions = to_.PartitionsOf(batch, side_, level, count);
  const uint32_t resident = level == 0 ? to_.resident_ : 0;
  for (uint32_t& partition : std::span(partitions, size))
    partition = partition < resident || partition == kNoRow ? kNoRow : first + partition;
  writer_.Add(batch, partitions);
}

JoinPartitions::JoinPartitions(Join& join, const Settings& settings, uint64_t memory_bytes,
                               SpillCounts& counts)
    : join_(join),
      settings_(settings),
      counts_(counts),
      share_bytes_(memory_bytes / settings.threads),
      count_(join.plan().build_keys.empty() ? 1 : PartitionCount(share_bytes_)) {
  AddLevel(count_);
}

void JoinPartitions::AddLevel(size_t partitions) {
  files_.emplace_back(partitions, counts_);
  files_.emplace_back(partitions, counts_);
}

// A record with a NULL in its key has no partner. If it is kept, any partition will do.
uint32_t* JoinPartitions::PartitionsOf(Batch& batch, Side side, size_t level,
                                       uint32_t count) const {
  const auto& fields = side == kProbe ? join_.plan().probe_keys : join_.plan().build_keys;
  const uint32_t size = batch.Count(RelationOf(side).root());
  const std::vector<Vector> keys = ReadKeys({.batch = &batch}, fields);
  const uint64_t* hashes = HashKeys(keys, StoragesOf(fields), size, batch.arena());
  auto* partitions = batch.arena().Allocate<uint32_t>(size);
  for (uint32_t i = 0; i < size; ++i)
    partitions[i] = PartitionOf(hashes[i], static_cast<int>(level), count);
  if (join_.plan().builds_groups) return partitions;
  if (const uint8_t* valid = ValidKeys(keys, batch.arena())) {
    for (uint32_t i = 0; i < size; ++i) {
      if (valid[i] == 0)
        partitions[i] =
            Keeps(side) ? count - 1 - i % (count - (level == 0 ? resident_ : 0)) : kNoRow;
    }
  }
  return partitions;
}

bool JoinPartitions::MakeResident(BuildBlock& block) {
  const uint64_t room = share_bytes_ * settings_.threads * 2 / 3;
  uint32_t fitting = 0;
  for (uint64_t bytes = 0;
       fitting + 1 < count_ && (bytes += PairAt(fitting).block_bytes()) <= room;)
    ++fitting;
  // Fewer would not repay reading the probe side twice.
  if (4 * fitting < count_) return false;
  Workspace workspace(settings_);
  PartitionReader reader(workspace, RelationOf(kBuild));
  for (; resident_ < fitting; ++resident_) {
    const Pair pair = PairAt(resident_);
    for (const SpillExtent extent : pair.of(kBuild).blocks)
      block.records.Append(reader.Read(pair.file(kBuild), extent));
  }
  share_bytes_ /= 3;
  return true;
}

Rows JoinPartitions::Resident(Batch& probe) const {
  const uint32_t size = probe.Count(RelationOf(kProbe).root());
  if (size == 0) return Rows::All(0);
  const uint32_t* partitions = PartitionsOf(probe, kProbe, 0, count_);
  return RowsWhere(size, probe.arena(), [&](size_t i) { return partitions[i] < resident_; });
}

void JoinPartitions::Keep(const Pair& pair) {
  const bool probes = pair.of(kProbe).records > 0;
  const bool builds = pair.of(kBuild).records > 0;
  if ((probes && (builds || Keeps(kProbe))) || (builds && Keeps(kBuild))) pairs_.push_back(pair);
}

void JoinPartitions::Finish() {
  std::vector<Pair> pairs;
  for (size_t i = resident_; i < count_; ++i) pairs.push_back(PairAt(i));
  while (!pairs.empty()) {
    // Reading the probe records again costs less than cutting both sides, for a few blocks.
    constexpr uint64_t kLeastLargeBytes = 256 << 10;
    const uint64_t large_bytes = std::max(2 * share_bytes_, kLeastLargeBytes);
    std::vector<Pair> large;
    for (const Pair& pair : pairs) {
      const bool splits =
          count_ > 1 && pair.block_bytes() > large_bytes && pair.of(kProbe).records > 0;
      splits ? large.push_back(pair) : Keep(pair);
    }
    pairs = large.empty() ? large : Split(large);
  }
}

// Returns the pieces that might gain from being cut again.
std::vector<JoinPartitions::Pair> JoinPartitions::Split(const std::vector<Pair>& large) {
  constexpr uint32_t kPieces = 16;
  AddLevel(large.size() * kPieces);
  RunTasks(settings_.threads, 2 * large.size(), [&](int, size_t task) {
    const Pair& pair = large[task / 2];
    const auto side = static_cast<Side>(task % 2);
    Workspace workspace(settings_);
    PartitionReader reader(workspace, RelationOf(side));
    Writer writer(*this, side);
    for (const SpillExtent extent : pair.of(side).blocks) {
      settings_.CheckInterrupt();
      writer.Add(reader.Read(pair.file(side), extent), static_cast<uint32_t>(task / 2 * kPieces),
                 kPieces);
    }
    writer.Flush();
  });
  std::vector<Pair> pieces;
  for (size_t i = 0; i < large.size() * kPieces; ++i) {
    const Pair piece = PairAt(i);
    const bool is_hot_key = 2 * piece.block_bytes() > large[i / kPieces].block_bytes();
    is_hot_key ? Keep(piece) : pieces.push_back(piece);
  }
  return pieces;
}

PartitionJoiner::PartitionJoiner(Workspace& workspace, Join& join, JoinMatcher& matcher,
                                 uint64_t block_bytes)
    : workspace_(workspace),
      join_(join),
      matcher_(matcher),
      block_bytes_(block_bytes),
      probe_reader_(workspace, join.probe().relation()),
      build_reader_(workspace, join.build().relation()),
      block_(join.build().relation()) {}

void PartitionJoiner::Begin(const JoinPartitions::Pair& pair) {
  pair_ = &pair;
  builds_left_ = pair.of(Side::kBuild).blocks;
  LoadBlock();
  found_.Assign(builds_left_.empty() ? 0 : pair.of(Side::kProbe).records, Found::kNothing);
}

void PartitionJoiner::LoadBlock() {
  const Charge charge(workspace_, join_.profile());
  block_.records.Clear();
  while (!builds_left_.empty()) {
    block_.records.Append(build_reader_.Read(pair_->file(Side::kBuild), builds_left_[0]));
    builds_left_ = builds_left_.subspan(1);
    if (block_.size_bytes() > block_bytes_) break;
  }
  block_.Index(join_.plan(), 1);
  probes_left_ = pair_->of(Side::kProbe).blocks;
  probed_records_ = next_unmatched_ = 0;
}

Batch* PartitionJoiner::Next() {
  while (true) {
    if (Batch* batch = matcher_.Next()) return batch;
    workspace_.settings.CheckInterrupt();
    if (!probes_left_.empty()) {
      const Charge charge(workspace_, join_.profile());
      Batch& probe = probe_reader_.Read(pair_->file(Side::kProbe), probes_left_[0]);
      probes_left_ = probes_left_.subspan(1);
      matcher_.SetProbe(probe);
      matcher_.Begin(block_, found_.empty() ? nullptr : &found_[probed_records_],
                     builds_left_.empty());
      probed_records_ += probe.Count(join_.probe().relation().root());
    } else if (next_unmatched_ < block_.matched.size()) {
      return &matcher_.Unmatched(
          block_,
          std::exchange(next_unmatched_, next_unmatched_ + JoinMatcher::kUnmatchedPerBatch));
    } else if (!builds_left_.empty()) {
      LoadBlock();
    } else {
      return nullptr;
    }
  }
}

}  // namespace pinstripe::query
