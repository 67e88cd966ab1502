#include "query/exec/window/window_results.h"

#include "query/exec/spill/record_store.h"

namespace pinstripe::query {

size_t WindowResults::held_bytes() const {
  size_t bytes = 0;
  for (const Fragment& fragment : fragments_) bytes += fragment.bytes.capacity();
  return bytes;
}

std::vector<WindowResults::Fragment*> WindowResults::Reserve(uint32_t records) {
  std::vector<Fragment*> room;
  while (records > 0) {
    while (pieces_[open_piece_].unreserved == 0) ++open_piece_;
    Piece& piece = pieces_[open_piece_];
    Fragment& fragment = fragments_.emplace_back(Fragment{std::min(records, piece.unreserved)});
    piece.fragments.push_back(room.emplace_back(&fragment));
    piece.unreserved -= fragment.records;
    records -= fragment.records;
  }
  return room;
}

void WindowResults::Fill(std::span<Fragment* const> room, std::span<const Vector> results,
                         uint32_t first) const {
  Arena arena;
  for (Fragment* fragment : room) {
    arena.Reset();
    const uint32_t size = fragment->records;
    Buffer<char> bytes;
    for (size_t i = 0; i < results.size(); ++i) {
      EncodeVector(results[i].codes == nullptr
                       ? Slice(results[i], first, size)
                       : Gather(results[i], RowRange(first, size, arena), size, arena),
                   plan_.calls[i].result->type.storage(), arena, bytes);
    }
    first += size;
    if (file_ != nullptr) {
      fragment->extent = {file_->Write(bytes.view()), bytes.size()};
    } else {
      fragment->bytes = std::move(bytes);
    }
  }
}

std::vector<Vector> WindowResults::Read(size_t index, Buffer<char>& bytes, Arena& arena) const {
  std::vector<ValueStore*> stores;
  for (const WindowCall& call : plan_.calls)
    stores.push_back(&arena.NewStore(call.result->type.storage()));
  for (const Fragment* fragment : pieces_[index].fragments) {
    ByteSource source =
        file_ ? file_->Read(fragment->extent, bytes) : ByteSource(fragment->bytes.view());
    for (size_t i = 0; i < stores.size(); ++i) {
      stores[i]->Append(
          DecodeVector(source, plan_.calls[i].result->type.storage(), fragment->records, arena));
    }
  }
  std::vector<Vector> results;
  for (const ValueStore* store : stores) results.push_back(store->view());
  return results;
}

}  // namespace pinstripe::query
