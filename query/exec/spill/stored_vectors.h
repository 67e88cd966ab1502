// Turns what a page stores into the engine's vectors.
#pragma once

#include "format/encodings/values.h"
#include "format/pages/statistics.h"
#include "query/values/vector.h"

namespace pinstripe::query {

// For one column. It converts a row group's dictionary once, and adds a last entry to it for the
// value that absence stands for.
class StoredVectors {
 public:
  // `stored` has `size` values, and lies in `buffers`, which may be changed.
  Vector Of(ValueKind kind, const Values& stored, uint32_t size, const Statistics& statistics,
            ValueBuffers& buffers, Arena& arena);
  void ForgetDictionary() { dictionary_ = {}; }

 private:
  void LoadDictionary(ValueKind kind, const Values& stored);

  Vector dictionary_;
  Buffer<int64_t> words_;
  Buffer<Int128> wides_;
  Buffer<uint32_t> offsets_;
};

// stored[index[i]] where present[i], and elsewhere zero or "". There `index` may be one too great.
Vector WithDefaults(const Vector& stored, const uint32_t* index, const uint8_t* present,
                    uint32_t size, Arena& arena);

// The same for all of `size` rows, and faster if few lack a value. `offsets` lead from rows to
// `stored`.
const int64_t* WithZerosInGaps(const int64_t* stored, const uint32_t* offsets, uint32_t size,
                               Arena& arena);

// Timestamps or durations from their two columns.
Vector TimesOf(const Vector& seconds, const Vector& nanos, Arena& arena);

}  // namespace pinstripe::query
