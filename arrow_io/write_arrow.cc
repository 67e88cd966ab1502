// Feeds a writer from an Arrow stream. Threads take slices of each batch, and write in turn.
#include "arrow_io/field_encoder.h"
#include "base/threads.h"
#include "pinstripe/arrow.h"
#include "query/runtime/failure.h"

namespace pinstripe {
namespace {

struct Slice {
  void Encode(const arrow_io::FieldEncoder& encoder, const arrow_io::InColumn& rows,
              const ArrowArray& batch, int64_t row) {
    const arrow_io::ArrayValue cell = rows.At(batch, row);
    if (cell.is_null()) query::Fail("it is NULL as a whole, which a record cannot be");
    encoder.AppendFields(cell, bytes);
    ends.push_back(bytes.size());
  }

  absl::Status WriteTo(Writer& writer) const {
    std::vector<std::string_view> records;
    records.reserve(ends.size());
    size_t start = 0;
    for (const size_t end : ends) {
      records.push_back(bytes.view().substr(start, end - start));
      start = end;
    }
    return writer.WriteMany(records);
  }

  Buffer<char> bytes{0};
  std::vector<size_t> ends;
};

}  // namespace

absl::Status WriteArrow(ArrowArrayStream& stream, const Schema& schema, Writer& writer,
                        const Resources& resources) {
  constexpr int64_t kRowsPerSlice = 4096;
  return query::Catch("", [&] {
    const auto rows = arrow_io::InColumn::Of(stream);
    const arrow_io::FieldEncoder encoder(rows, schema.root());
    const int threads = ThreadCount(resources.threads);
    std::vector<Slice> slices(threads);
    int64_t rows_before = 0;
    arrow_io::ForEachBatch(stream, rows, [&](const ArrowArray& batch) {
      const auto encode = [&](int worker, size_t index) {
        Slice& slice = slices[worker];
        slice.bytes.clear();
        slice.ends.clear();
        int64_t row = static_cast<int64_t>(index) * kRowsPerSlice;
        const int64_t end = std::min(batch.length, row + kRowsPerSlice);
        const absl::Status encoded = query::Catch("", [&] {
          for (; row < end; ++row) slice.Encode(encoder, rows, batch, row);
        });
        return At(absl::StrCat("row ", rows_before + row + 1), encoded);
      };
      const auto write = [&](int worker, size_t /*index*/) {
        if (resources.check_interrupt) PIN_RETURN_IF_ERROR(resources.check_interrupt());
        return slices[worker].WriteTo(writer);
      };
      query::Check(ParallelForInOrder(threads, (batch.length + kRowsPerSlice - 1) / kRowsPerSlice,
                                      encode, write));
      rows_before += batch.length;
    });
  });
}

}  // namespace pinstripe
