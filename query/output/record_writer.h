// Results as protobuf messages of a derived type.
#pragma once

#include "pinstripe/schema.h"
#include "query/output/layout.h"

namespace pinstripe::query {

// The type pinstripe.result.Row. The members of each group are its fields, numbered in order.
Schema DeriveSchema(const Layout& layout);

// Appends the values that `member` has in one row as the field `to`. `payload` is scratch space.
void AppendField(ResultBatch& batch, const Member& member,
                 const google::protobuf::FieldDescriptor& to, uint32_t row, Buffer<char>& payload,
                 Buffer<char>& out);

// Appends each record of `batch` as a message of `type`, the derived one, after its varint length.
void AppendRecords(ResultBatch& batch, const Layout& layout,
                   const google::protobuf::Descriptor& type, Buffer<char>& out);

}  // namespace pinstripe::query
