#include "query/exec/spill/batch_codec.h"

namespace pinstripe::query {

size_t EncodeBatch(Batch& batch, const Relation& relation, Buffer<char>& out) {
  size_t stored_bytes = 0;
  AppendFixed(out, batch.Count(relation.root()));
  for (const Field& field : relation.fields()) {
    if (!field.is_stored()) continue;
    if (field.repeated) {
      const uint32_t parents = batch.Count(field.outer_scope());
      EncodeOffsets(batch.Offsets(field), parents, batch.arena(), out);
      stored_bytes += parents * sizeof(uint32_t);
    }
    if (field.is_read()) {
      stored_bytes += EncodeVector(batch.Read(field, batch.All(*field.scope)), field.type.storage(),
                                   batch.arena(), out);
    }
  }
  return stored_bytes;
}

void ColumnBatch::Decode(ByteSource& source) {
  Forget();
  columns_[relation_.root().id].count = source.Take<uint32_t>();
  for (const Field& field : relation_.fields()) {
    if (!field.is_stored()) continue;
    Column& column = columns_[field.id];
    if (field.repeated) {
      const uint32_t parents = DoCount(field.outer_scope());
      column.offsets = DecodeOffsets(source, parents, arena());
      column.count = column.offsets[parents];
    }
    if (field.is_read())
      column.values = DecodeVector(source, field.type.storage(), DoCount(*field.scope), arena());
  }
}

void ColumnBatch::Assign(std::span<const Vector> members, uint32_t size) {
  Forget();
  columns_[relation_.root().id].count = size;
  for (size_t i = 0; i < members.size(); ++i)
    columns_[relation_.root().members[i]->id].values = members[i];
}

}  // namespace pinstripe::query
