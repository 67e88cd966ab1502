#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <vector>

#include "arrow_io/out_field.h"
#include "base/buffer.h"
#include "query/exec/core/batch.h"

namespace pinstripe::arrow_io {

// Collects one Arrow array, and those within it, from the vectors of batches. Use it from one
// thread.
class ArrayBuilder {
 public:
  // What Append throws when an offset would pass its limit. Truncate puts the builder right again.
  struct Full {};
  // The arrays of a batch share one block. That is large enough for huge pages, and faulting in
  // small ones costs more than the copy.
  using Slab = std::shared_ptr<Buffer<char>>;

  // Borrows `field`.
  ArrayBuilder(const OutField& field, uint32_t max_offset);

  size_t length() const { return length_; }
  size_t size_bytes() const;

  // Appends the occurrences that `rows` maps to, and NULL for kNoRow.
  void Append(query::Batch& batch, const query::RowMap& rows);
  void Truncate(size_t length);
  // Leaves the builder empty.
  ArrowOwned<ArrowArray> Finish();

 private:
  template <typename T>
  T* Extend(size_t count) {
    return reinterpret_cast<T*>(values_.Extend(count * sizeof(T)));
  }
  uint32_t OffsetAt(size_t i) const { return reinterpret_cast<const uint32_t*>(values_.data())[i]; }

  void PackFlags();
  ArrowOwned<ArrowArray> CopyTo(const Slab& slab) const;
  void AppendValidity(const uint8_t* valid, size_t count);
  void AppendList(query::Batch& batch, const query::RowMap& rows, const uint8_t* valid);
  void AppendScalars(const query::Vector& values, query::Arena& arena);
  void AppendTexts(const query::Vector& values);
  void AppendEnums(const query::Vector& values);
  template <typename T>
  void AppendIntegers(const query::Vector& values, query::Arena& arena);
  ArrowOwned<ArrowArray> EnumNames() const;

  const OutField* field_;
  uint32_t max_offset_;
  size_t length_ = 0;
  size_t null_count_ = 0;  // Once the flags are packed.
  // A byte for each value, as far as the last NULL at least.
  Buffer<char> valid_;
  // Numbers, offsets, or a byte for each bool.
  Buffer<char> values_;
  Buffer<char> text_;
  std::vector<ArrayBuilder> children_;
  // The entries of an enum's dictionary: the named numbers, then any others that were met.
  std::vector<int32_t> enum_numbers_;
  absl::flat_hash_map<int32_t, int32_t> enum_codes_;
  // So many of the first entries are their own numbers.
  size_t plain_enum_count_ = 0;
};

}  // namespace pinstripe::arrow_io
