#pragma once

#include "query/output/layout.h"
#include "text/json/json_printer.h"

namespace pinstripe::query {

// Writes parts of a result as JSON. Use it from one thread.
//
// Selected values are JSON's own, so 64-bit integers are plain numbers, and a message that is
// selected whole follows the protobuf JSON mapping. NULLs and empty lists are written out in the
// record itself, and left out of the messages within it.
class JsonWriter {
 public:
  // One value of `member`, at an occurrence of its scope.
  void AppendValue(ResultBatch& batch, const Member& member, uint32_t row, Buffer<char>& out);
  // A map, at an occurrence of the scope that holds it.
  void AppendMap(ResultBatch& batch, const Member& map, uint32_t row, Buffer<char>& out);
  // All that a column has in one record, in lists from `depth` on.
  void AppendCell(ResultBatch& batch, const LayoutColumn& column, uint32_t row, Buffer<char>& out,
                  size_t depth = 0);

 private:
  void AppendObject(ResultBatch& batch, const Member& group, uint32_t row, Buffer<char>& out);
  void AppendScalar(const Field& field, const Type& type, const Vector& values, uint32_t row,
                    Buffer<char>& out);

  JsonPrinter messages_;
};

}  // namespace pinstripe::query
