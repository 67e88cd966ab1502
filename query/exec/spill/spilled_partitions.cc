#include "query/exec/spill/spilled_partitions.h"

#include <numeric>

namespace pinstripe::query {
namespace {

// Some records that lie next to each other in a batch.
struct PendingBlock {
  size_t partition;
  uint32_t first;
  uint32_t records;
  Buffer<char> bytes;
  size_t stored_bytes = 0;
};

// Does as EncodeBatch does for each block. It goes a column at a time, so that the column that it
// gathers from stays in the cache.
void EncodeBlocks(GatheredBatch& all, const RecordStore& store, const Relation& relation,
                  std::vector<PendingBlock>& blocks) {
  const Field& root = relation.root();
  for (PendingBlock& block : blocks) {
    block.bytes.reserve(store.size_bytes() / 2 * block.records / store.size());
    AppendFixed(block.bytes, block.records);
  }
  // The first occurrence of `scope` in a block, and how many there are.
  const auto occurrences = [&](const Field& scope, const PendingBlock& block) {
    if (scope.is_root()) return std::pair(block.first, block.records);
    const uint32_t* offsets = all.OffsetsBetween(root, scope) + block.first;
    return std::pair(offsets[0], offsets[block.records] - offsets[0]);
  };
  Arena arena;
  for (const Field& field : relation.fields()) {
    if (!field.is_stored()) continue;
    for (PendingBlock& block : blocks) {
      arena.Reset();
      if (field.repeated) {
        const auto [first, size] = occurrences(field.outer_scope(), block);
        EncodeOffsets(all.Offsets(field) + first, size, arena, block.bytes);
        block.stored_bytes += size * sizeof(uint32_t);
      }
      if (!field.is_read()) continue;
      const auto [first, size] = occurrences(*field.scope, block);
      const Vector values = Gather(store.values(field), all.MapOf(field).to + first, size, arena);
      block.stored_bytes += EncodeVector(values, field.type.storage(), arena, block.bytes);
    }
  }
}

}  // namespace

uint32_t PartitionCount(uint64_t share_bytes) {
  constexpr uint64_t kLeastBlockBytes = 64 << 10;
  return static_cast<uint32_t>(
      std::bit_floor(std::clamp<uint64_t>(share_bytes / kLeastBlockBytes, 8, 256)));
}

PartitionedRows::PartitionedRows(const uint32_t* partition_of, size_t size, size_t partitions)
    : rows(size), starts(partitions + 2) {
  // Counts go two places up, so that after the sums and the moves each start is in its own.
  for (size_t i = 0; i < size; ++i) ++starts[partition_of[i] + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (uint32_t i = 0; i < size; ++i) rows[starts[partition_of[i] + 1]++] = i;
}

void SpilledPartitions::Add(size_t partition, const Partition& more) {
  const std::lock_guard lock(mutex_);
  Partition& all = partitions_[partition];
  all.blocks.insert(all.blocks.end(), more.blocks.begin(), more.blocks.end());
  all.records += more.records;
  all.stored_bytes += more.stored_bytes;
}

PartitionWriter::PartitionWriter(SpilledPartitions& to, const Relation& relation,
                                 const Settings& settings, uint64_t buffer_bytes)
    : to_(to),
      relation_(relation),
      // More would not make the blocks worth more, and would miss the cache.
      buffer_bytes_(std::min<uint64_t>(buffer_bytes / 2, to.size() * (48 << 10))),
      workspace_(settings),
      store_(relation) {}

void PartitionWriter::Add(Batch& batch, const uint32_t* partition_of) {
  const Rows rows = RowsWhere(batch.Count(relation_.root()), batch.arena(),
                              [=](size_t i) { return partition_of[i] != kNoRow; });
  if (rows.size == 0) return;
  MappedBatch chosen(batch.workspace());
  chosen.Reset(batch, RowMap::Of(rows));
  store_.Append(chosen);
  partition_of_.Append(
      {GatherArray(partition_of, rows.positions, rows.size, batch.arena()), rows.size});
  if (store_.size_bytes() + 2 * sizeof(uint32_t) * store_.size() >= buffer_bytes_) Flush();
}

void PartitionWriter::Flush() {
  if (store_.size() == 0) return;
  constexpr uint32_t kMaxBlockRecords = 8192;
  constexpr size_t kWriteBytes = 512 << 10;
  const PartitionedRows rows(partition_of_.data(), partition_of_.size(), to_.size());
  std::vector<PendingBlock> blocks;
  for (size_t partition = 0; partition < to_.size(); ++partition) {
    const uint32_t end = rows.starts[partition + 1];
    for (uint32_t first = rows.starts[partition]; first < end; first += kMaxBlockRecords)
      blocks.push_back({partition, first, std::min(kMaxBlockRecords, end - first)});
  }
  workspace_.arena.Reset();
  GatheredBatch all(workspace_, store_);
  all.Reset(rows.rows.span());
  EncodeBlocks(all, store_, relation_, blocks);
  for (std::span<const PendingBlock> rest = blocks; !rest.empty();) {
    bytes_.clear();
    size_t count = 0;
    while (count < rest.size() && bytes_.size() < kWriteBytes)
      bytes_.Append(rest[count++].bytes.span());
    uint64_t offset = to_.file().Write(bytes_.view());
    for (const PendingBlock& block : rest.first(count)) {
      to_.Add(block.partition, {{{offset, block.bytes.size()}}, block.records, block.stored_bytes});
      offset += block.bytes.size();
    }
    rest = rest.subspan(count);
  }
  store_.Clear();
  partition_of_.clear();
}

Batch& PartitionReader::Read(const SpilledPartitions& from, SpillExtent block) {
  batch_.arena().Reset();
  ByteSource source = from.file().Read(block, bytes_);
  batch_.Decode(source);
  return batch_;
}

}  // namespace pinstripe::query
