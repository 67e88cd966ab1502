#include "query/exec/sort/sorted_runs.h"

#include <algorithm>

namespace pinstripe::query {
namespace {

std::vector<ValueStore> NoFences(const SortLayout& layout) {
  std::vector<ValueStore> fences;
  for (const SortedBy& key : layout.keys) fences.emplace_back(key.field->type.storage());
  fences.emplace_back(Storage::kInteger);
  return fences;
}

// Returns about how many bytes that took.
size_t AddFence(const SortBuffer& buffer, uint32_t row, std::vector<ValueStore>& fences) {
  size_t bytes = sizeof(uint64_t);
  for (size_t k = 0; k < buffer.layout.keys.size(); ++k) {
    const Vector& values = buffer.store.values(*buffer.layout.keys[k].field);
    fences[k].Append(values, row);
    bytes += SizeBytes(Slice(values, row, 1));
  }
  fences.back().AppendInteger(buffer.positions[row]);
  return bytes;
}

}  // namespace

void SortedRun::Append(const SortBuffer& buffer, size_t chunk_bytes, SpillFile& file,
                       const Settings& settings) {
  // Fences stay a small part of the data, however long the keys are.
  constexpr size_t kBytesPerFenceByte = 64;
  constexpr size_t kWriteBytes = 256 << 10;
  if (fences.empty()) fences = NoFences(buffer.layout);
  Workspace workspace(settings);
  GatheredBatch batch(workspace, buffer.store);
  uint32_t first = 0;
  const uint32_t end = buffer.store.size();
  Buffer<char> bytes;
  size_t unwritten = chunks.size();
  const size_t mean_record_bytes = buffer.size_bytes() / std::max(buffer.store.size(), 1U);
  for (size_t record_bytes = mean_record_bytes; first < end;) {
    const size_t wanted_bytes =
        std::max(chunk_bytes, kBytesPerFenceByte * AddFence(buffer, first, fences));
    const auto size =
        static_cast<uint32_t>(std::clamp<size_t>(wanted_bytes / record_bytes, 1, end - first));
    workspace.arena.Reset();
    batch.Reset({RowRange(first, size, workspace.arena), size});
    const size_t start = bytes.size();
    const size_t buffer_bytes =
        EncodeBatch(batch, buffer.layout.relation, bytes) + SortBuffer::kBytesPerRecord * size;
    const auto* positions = reinterpret_cast<const int64_t*>(buffer.positions.data());
    EncodeVector(Vector::OfWords(positions + first, size), Storage::kInteger, workspace.arena,
                 bytes);
    chunks.push_back({{start, bytes.size() - start}, records, buffer_bytes});
    records += size;
    largest_chunk_bytes = std::max<uint64_t>(largest_chunk_bytes, buffer_bytes);
    // The order may bring the large records together.
    record_bytes = std::max(mean_record_bytes, buffer_bytes / size);
    first += size;
    if (bytes.size() < kWriteBytes && first < end) continue;
    const uint64_t offset = file.Write(bytes.view());
    for (; unwritten < chunks.size(); ++unwritten) chunks[unwritten].extent.offset += offset;
    bytes.clear();
  }
}

class RunMerge::ChunkReader {
 public:
  ChunkReader(const RunMerge& merge, const Settings& settings)
      : merge_(merge), workspace_(settings), batch_(workspace_, merge.layout_.relation) {}

  // Returns the number of its records.
  uint32_t Read(const SortedRun::Chunk& chunk) {
    workspace_.arena.Reset();
    ByteSource source = merge_.file_.Read(chunk.extent, bytes_);
    batch_.Decode(source);
    const uint32_t size = batch_.Count(merge_.layout_.relation.root());
    positions_ = DecodeVector(source, Storage::kInteger, size, workspace_.arena);
    return size;
  }

  uint32_t RecordsBefore(size_t piece) {
    if (piece == merge_.pieces()) return positions_.size;
    std::vector<RowOrder::Key> keys = merge_.layout_.KeysAt(batch_, Rows::All(positions_.size));
    keys.push_back({positions_, Storage::kInteger, {}});
    const auto is_before = [&, fence = merge_.cuts_[piece].fence](uint32_t row) {
      for (size_t k = 0; k < keys.size(); ++k) {
        const auto& [values, storage, order] = keys[k];
        if (const int sign = CompareInOrder(storage, order, values, row, merge_.fences_[k], fence))
          return sign < 0;
      }
      return false;
    };
    const uint32_t* rows = RowRange(0, positions_.size, workspace_.arena);
    return std::partition_point(rows, rows + positions_.size, is_before) - rows;
  }

  void AppendTo(SortBuffer& buffer, uint32_t begin, uint32_t end) {
    const uint32_t size = end - begin;
    buffer.Append(
        batch_,
        {size == positions_.size ? nullptr : RowRange(begin, size, workspace_.arena), size});
    std::copy_n(positions_.words + begin, size, buffer.positions.Extend(size));
  }

 private:
  const RunMerge& merge_;
  Workspace workspace_;
  Buffer<char> bytes_;
  ColumnBatch batch_;
  Vector positions_;
};

RunMerge::RunMerge(const SortLayout& layout, std::vector<SortedRun> runs, const SpillFile& file,
                   uint64_t piece_bytes)
    : layout_(layout), runs_(std::move(runs)), file_(file), fence_stores_(NoFences(layout)) {
  std::vector<uint64_t> chunk_bytes;
  for (SortedRun& run : runs_) {
    first_fences_.push_back(chunk_bytes.size());
    for (const SortedRun::Chunk& chunk : run.chunks) chunk_bytes.push_back(chunk.buffer_bytes);
    for (size_t k = 0; k < run.fences.size(); ++k) fence_stores_[k].Append(run.fences[k].view());
    run.fences.clear();
  }
  std::vector<RowOrder::Key> keys;
  for (size_t k = 0; k < fence_stores_.size(); ++k) {
    fences_.push_back(fence_stores_[k].view());
    if (k < layout.keys.size())
      keys.push_back({fences_[k], layout.keys[k].field->type.storage(), layout.keys[k].order});
  }
  RowOrder order(std::move(keys), reinterpret_cast<const uint64_t*>(fences_.back().words),
                 fences_.back().size);
  order.Sort();
  ranks_.resize(chunk_bytes.size());
  uint32_t rank = 0;
  uint64_t bytes = piece_bytes;
  for (const uint32_t fence : order.Rows()) {
    if (bytes >= piece_bytes) {
      cuts_.push_back({rank, fence});
      bytes = 0;
    }
    bytes += chunk_bytes[fence];
    ranks_[fence] = rank++;
  }
}

size_t RunMerge::ChunksBefore(size_t run, size_t piece) const {
  const std::span ranks(ranks_.data() + first_fences_[run], runs_[run].chunks.size());
  if (piece == pieces()) return ranks.size();
  return std::lower_bound(ranks.begin(), ranks.end(), cuts_[piece].rank) - ranks.begin();
}

void RunMerge::Load(size_t piece, SortBuffer& buffer, const Settings& settings) const {
  buffer.Clear();
  ChunkReader reader(*this, settings);
  for (size_t run = 0; run < runs_.size(); ++run) {
    const size_t before = ChunksBefore(run, piece);
    const size_t end = ChunksBefore(run, piece + 1);
    for (size_t chunk = std::max<size_t>(before, 1) - 1; chunk < end; ++chunk) {
      const uint32_t size = reader.Read(runs_[run].chunks[chunk]);
      const uint32_t first = chunk < before ? reader.RecordsBefore(piece) : 0;
      reader.AppendTo(buffer, first, chunk + 1 == end ? reader.RecordsBefore(piece + 1) : size);
    }
  }
}

uint64_t RunMerge::RecordsBefore(size_t piece, const Settings& settings) const {
  ChunkReader reader(*this, settings);
  uint64_t records = 0;
  for (size_t run = 0; run < runs_.size(); ++run) {
    const size_t before = ChunksBefore(run, piece);
    if (before == 0) continue;
    const SortedRun::Chunk& last = runs_[run].chunks[before - 1];
    reader.Read(last);
    records += last.records_before + reader.RecordsBefore(piece);
  }
  return records;
}

}  // namespace pinstripe::query
