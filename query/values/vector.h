// Runs of values, and the memory that they live in.
#pragma once

#include <bit>
#include <cstdint>
#include <deque>
#include <string_view>

#include "base/buffer.h"
#include "base/bytes.h"
#include "format/encodings/values.h"
#include "query/values/type.h"

namespace pinstripe::query {

// Stands for no row, where one is expected. What is read there is NULL.
inline constexpr uint32_t kNoRow = ~uint32_t{0};

// Some occurrences of a scope, in strictly ascending order.
struct Rows {
  static Rows All(uint32_t size) { return {nullptr, size}; }
  uint32_t operator[](size_t i) const {
    PIN_ASSERT(i < size);
    return positions != nullptr ? positions[i] : static_cast<uint32_t>(i);
  }

  const uint32_t* positions = nullptr;  // Null means every occurrence.
  uint32_t size = 0;
};

// Values of one type. It owns nothing, and all that it points to is padded. A NULL still has some
// harmless value in its place, so loops need not branch on it.
struct Vector {
  static Vector OfWords(const int64_t* words, uint32_t size) {
    return {.size = size, .entries = size, .words = words};
  }

  bool is_null(size_t i) const { return PIN_ASSERT(i < size), valid != nullptr && valid[i] == 0; }
  size_t entry(size_t i) const {
    PIN_ASSERT(i < size && (codes == nullptr || codes[i] < entries));
    return codes != nullptr ? codes[i] : i;
  }
  Int128 integer(size_t i) const { return wides != nullptr ? wides[entry(i)] : words[entry(i)]; }
  double real(size_t i) const { return std::bit_cast<double>(words[entry(i)]); }
  PaddedView text(size_t i) const { return texts[entry(i)]; }
  Int128 ordinal(size_t i, Storage storage) const {
    return storage == Storage::kReal ? OrdinalOfBits(words[entry(i)]) : integer(i);
  }
  // The entries themselves, without codes or NULLs.
  Vector Entries() const {
    return {.size = entries,
            .entries = entries,
            .words = words,
            .wides = wides,
            .texts = texts,
            .low = low,
            .high = high};
  }

  uint32_t size = 0;
  const uint8_t* valid = nullptr;  // 0 for NULL, else 1. Null if there are no NULLs.

  // Value i is entry codes[i], or entry i if there are no codes.
  const uint32_t* codes = nullptr;
  uint32_t entries = 0;
  // Unless 0, vectors with the same number have the same entries, even in different batches.
  uint64_t dictionary = 0;
  // There is one entry, and either all values are NULL or none is.
  bool constant = false;

  // The entries. Integers are `words` where all fit, whatever their type, and else `wides`.
  const int64_t* words = nullptr;  // Or the bits of doubles.
  const Int128* wides = nullptr;
  Strings texts;

  // Bounds on `words` that are integers. They spare checks for overflow.
  int64_t low = kMinWord;
  int64_t high = kMaxWord;
};

// A number for Vector::dictionary that has not been used before.
uint64_t NewDictionaryId();

// Negative, zero or positive, as a[i] sorts before, with or after b[j]. Neither may be NULL.
inline int CompareValues(Storage storage, const Vector& a, size_t i, const Vector& b, size_t j) {
  if (storage == Storage::kText) return a.text(i).compare(b.text(j));
  const Int128 left = a.ordinal(i, storage);
  const Int128 right = b.ordinal(j, storage);
  return (left > right) - (left < right);
}

struct SortOrder {
  bool descending = false;
  bool nulls_first = false;
};

// The same for ORDER BY, where there may be NULLs.
inline int CompareInOrder(Storage storage, SortOrder order, const Vector& a, size_t i,
                          const Vector& b, size_t j) {
  if (a.is_null(i) || b.is_null(j)) {
    return (a.is_null(i) - b.is_null(j)) * (order.nulls_first ? -1 : 1);
  }
  return order.descending ? CompareValues(storage, b, j, a, i) : CompareValues(storage, a, i, b, j);
}

// A growing run of values that owns its memory.
class ValueStore {
 public:
  ValueStore() : ValueStore(Storage::kInteger) {}
  explicit ValueStore(Storage storage) { Reset(storage); }

  void Reset(Storage storage);
  uint32_t size() const { return size_; }
  // Valid until the next change.
  Vector view() const;
  bool has_nulls() const { return !valid_.empty(); }
  bool is_null(size_t i) const { return i < valid_.size() && valid_[i] == 0; }
  PaddedView text(size_t i) const { return Strings{offsets_.data(), text_}[i]; }
  Int128 ordinal(size_t i) const {
    return wide_ ? wides_[i] : storage_ == Storage::kReal ? OrdinalOfBits(words_[i]) : words_[i];
  }

  void AppendNull();
  void AppendInteger(Int128 value) {
    if (!wide_ && FitsWord(value)) [[likely]] {
      words_.push_back(static_cast<int64_t>(value));
      ++size_;
    } else {
      AppendWide(value);
    }
  }
  void AppendReal(double value) { AppendInteger(std::bit_cast<int64_t>(value)); }
  void AppendOrdinal(Int128 ordinal);
  void AppendText(std::string_view value) {
    text_.Append(value);
    EndText();
  }
  // To build a text in place, append to text() and then call EndText.
  Buffer<char>& text() { return text_; }
  void EndText() {
    if (text_.size() >= kNoRow) [[unlikely]]
      FailOnTooMuchText();
    offsets_.push_back(static_cast<uint32_t>(text_.size()));
    ++size_;
  }

  void Append(const Vector& values, size_t i) {
    if (values.is_null(i)) {
      AppendNull();
    } else if (storage_ == Storage::kText) {
      AppendPadded(values.text(i), text_);
      EndText();
    } else {
      AppendInteger(values.integer(i));
    }
  }
  void Append(const Vector& values);
  // Appends `word(i)` for each i below `count`.
  template <typename Word>
  void AppendWords(size_t count, Word word) {
    if (wide_) {
      for (size_t i = 0; i < count; ++i) AppendWide(word(i));
      return;
    }
    int64_t* __restrict to = words_.Extend(count);
    for (size_t i = 0; i < count; ++i) to[i] = word(i);
    size_ += count;
  }

  [[noreturn]] static void FailOnTooMuchText();

 private:
  void AppendWide(Int128 value);
  void AppendTexts(const Vector& values);

  Storage storage_ = Storage::kInteger;
  uint32_t size_ = 0;
  bool wide_ = false;
  // Reaches as far as the last NULL, until view() fills in the rest.
  mutable Buffer<uint8_t> valid_;
  Buffer<int64_t> words_;
  Buffer<Int128> wides_;
  Buffer<uint32_t> offsets_;
  Buffer<char> text_;
};

// Memory for the length of one batch. Each batch asks for much the same blocks in the same order,
// so they are kept and handed out again.
class Arena {
 public:
  // Uninitialised and padded.
  template <typename T>
  T* Allocate(size_t count) {
    return reinterpret_cast<T*>(blocks_.Next().Reset(count * sizeof(T)));
  }
  PaddedPointer<char> AllocateText(size_t size) {
    Buffer<char>& block = blocks_.Next();
    block.Reset(size);
    return block;
  }
  PaddedView Copy(std::string_view text) {
    const PaddedPointer<char> copy = AllocateText(text.size());
    return copy.view(text.copy(copy, text.size()));
  }
  template <typename T>
  T* Filled(size_t count, T value) {
    T* values = Allocate<T>(count);
    std::fill_n(values, count, value);
    return values;
  }
  const uint32_t* Zeros(size_t count);
  ValueStore& NewStore(Storage storage);
  ValueBuffers& NewValueBuffers() { return value_buffers_.Next(); }

  // Takes everything back.
  void Reset();

 private:
  template <typename T>
  struct Pool {
    T& Next() {
      if (used == items.size()) items.emplace_back();
      return items[used++];
    }
    std::deque<T> items;
    size_t used = 0;
  };

  Pool<Buffer<char>> blocks_;
  Pool<ValueStore> stores_;
  Pool<ValueBuffers> value_buffers_;
  std::deque<Buffer<uint32_t>> zeros_;  // Ever longer: shorter ones may still be in use.
};

// `size` times the one value of `single`.
Vector Repeat(const Vector& single, uint32_t size, Arena& arena);
Vector AllNull(uint32_t size, Arena& arena);

// `size` values from `first` on, of a vector without codes.
Vector Slice(Vector values, uint32_t first, uint32_t size);

// Value i of the result is values[index[i]]. A null `index` changes nothing.
Vector Gather(const Vector& values, const uint32_t* index, uint32_t size, Arena& arena);
inline Vector Gather(const Vector& values, Rows rows, Arena& arena) {
  return Gather(values, rows.positions, rows.size, arena);
}
// The same, where `index` may hold kNoRow.
Vector GatherOrNull(const Vector& values, const uint32_t* index, uint32_t size, Arena& arena);
// Undoes Gather: puts `values` at `rows` of a vector of `size`, and NULL elsewhere.
Vector Scatter(const Vector& values, Rows rows, uint32_t size, Arena& arena);

// The same numbers without codes.
Vector Flatten(const Vector& numbers, Arena& arena);
// The ordinals of numbers, without codes.
Vector Ordinals(const Vector& numbers, Storage storage, Arena& arena);

// Valid where both are.
const uint8_t* BothValid(const uint8_t* a, const uint8_t* b, uint32_t size, Arena& arena);
// The positions at which `mask` is not 0. A null mask gives all.
Rows RowsOfMask(const uint8_t* mask, uint32_t size, Arena& arena);
// The other positions.
Rows RowsOfZeros(const uint8_t* mask, uint32_t size, Arena& arena);
// Those of `rows` at which `valid`, which may be null, is not 0.
Rows WithoutNulls(Rows rows, const uint8_t* valid, Arena& arena);
// rows[picked[i]] for each i.
Rows Compose(Rows rows, Rows picked, Arena& arena);
// The positions below `size` that are not in `rows`.
Rows Complement(Rows rows, uint32_t size, Arena& arena);

template <typename T>
const T* GatherArray(const T* values, const uint32_t* index, uint32_t size, Arena& arena) {
  if (index == nullptr) return values;
  T* __restrict out = arena.Allocate<T>(size);
#pragma GCC unroll 4
  for (uint32_t i = 0; i < size; ++i) out[i] = values[index[i]];
  return out;
}

// The positions below `size` at which `holds(i)`.
template <typename Predicate>
Rows RowsWhere(uint32_t size, Arena& arena, Predicate holds) {
  uint32_t* __restrict out = arena.Allocate<uint32_t>(size);
  size_t kept = 0;
#pragma GCC unroll 4
  for (uint32_t i = 0; i < size; ++i) {
    out[kept] = i;
    kept += holds(i) ? 1 : 0;
  }
  return {kept == size ? nullptr : out, static_cast<uint32_t>(kept)};
}

}  // namespace pinstripe::query
