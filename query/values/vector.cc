#include "query/values/vector.h"

#include <atomic>

#include "format/encodings/integers.h"
#include "query/runtime/failure.h"
#include "query/values/kernels.h"

namespace pinstripe::query {
namespace {

bool AreAmong(Rows rows, uint32_t size) {
  return rows.positions != nullptr ? AscendsBelow({rows.positions, rows.size}, size)
                                   : rows.size <= size;
}

}  // namespace

uint64_t NewDictionaryId() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

void ValueStore::Reset(Storage storage) {
  storage_ = storage;
  size_ = 0;
  wide_ = false;
  valid_.clear();
  if (storage == Storage::kText) {
    offsets_.Assign(1, 0);
    text_.Reset(0);
  } else {
    words_.Reset(0);
  }
}

Vector ValueStore::view() const {
  Vector values{.size = size_, .entries = size_};
  if (!valid_.empty()) {
    if (const size_t missing = size_ - valid_.size(); missing > 0) {
      std::fill_n(valid_.Extend(missing), missing, 1);
    }
    values.valid = valid_.data();
  }
  if (storage_ == Storage::kText) {
    values.texts = {offsets_.data(), text_};
  } else if (wide_) {
    values.wides = wides_.data();
  } else {
    values.words = words_.data();
  }
  return values;
}

void ValueStore::AppendNull() {
  const size_t missing = size_ - valid_.size();
  std::fill_n(valid_.Extend(missing), missing, 1);
  valid_.push_back(0);
  storage_ == Storage::kText ? EndText() : AppendInteger(0);
}

void ValueStore::AppendWide(Int128 value) {
  if (!wide_) std::copy(words_.begin(), words_.end(), wides_.Reset(size_));
  wide_ = true;
  wides_.push_back(value);
  ++size_;
}

void ValueStore::AppendOrdinal(Int128 ordinal) {
  storage_ == Storage::kReal ? AppendReal(RealOfOrdinal(static_cast<int64_t>(ordinal)))
                             : AppendInteger(ordinal);
}

void ValueStore::FailOnTooMuchText() {
  Raise(absl::ResourceExhaustedError("a column of the query holds over 4 GiB of text at once"));
}

void ValueStore::Append(const Vector& values) {
  if (values.size >= kNoRow - size_) {
    Raise(absl::ResourceExhaustedError("a column of the query holds over 4 billion values"));
  }
  // The store stays narrow for as long as it can.
  if (storage_ != Storage::kText && values.wides != nullptr && !wide_) {
    for (uint32_t i = 0; i < values.size; ++i) Append(values, i);
    return;
  }
  if (values.valid != nullptr && std::memchr(values.valid, 0, values.size) != nullptr) {
    const size_t missing = size_ - valid_.size();
    std::fill_n(valid_.Extend(missing), missing, 1);
    valid_.Append({values.valid, values.size});
  }
  if (storage_ == Storage::kText) return AppendTexts(values);
  if (wide_) {
    Int128* __restrict to = wides_.Extend(values.size);
    for (uint32_t i = 0; i < values.size; ++i) to[i] = values.is_null(i) ? 0 : values.integer(i);
    size_ += values.size;
    return;
  }
  if (values.valid == nullptr && values.codes == nullptr)
    return AppendWords(values.size, [words = values.words](size_t i) { return words[i]; });
  AppendWords(values.size,
              [values](size_t i) { return values.is_null(i) ? 0 : values.words[values.entry(i)]; });
}

void ValueStore::AppendTexts(const Vector& values) {
  const size_t size = values.size;
  if (size == 0) return;
  const Vector from = values;
  uint32_t* __restrict ends = offsets_.Extend(size);
  const size_t before = text_.size();
  size_t end = before;
  for (size_t i = 0; i < size; ++i) {
    end += from.is_null(i) ? 0 : from.text(i).size();
    ends[i] = static_cast<uint32_t>(end);
  }
  if (end >= kNoRow) FailOnTooMuchText();
  text_.resize(end);
  size_ += size;
  char* to = text_.data();
  if (from.codes == nullptr && end - before == from.texts.offsets[size] - from.texts.offsets[0]) {
    std::memcpy(to + before, from.text(0).data(), end - before);
    return;
  }
  for (size_t i = 0, start = before; i < size; start = ends[i++])
    CopyPadded({from.text(i).start(), ends[i] - start}, to + start);
}

const uint32_t* Arena::Zeros(size_t count) {
  if (zeros_.empty() || zeros_.back().size() < count) zeros_.emplace_back().Assign(2 * count, 0);
  return zeros_.back().data();
}

ValueStore& Arena::NewStore(Storage storage) {
  ValueStore& store = stores_.Next();
  store.Reset(storage);
  return store;
}

void Arena::Reset() { blocks_.used = stores_.used = value_buffers_.used = 0; }

Vector Slice(Vector values, uint32_t first, uint32_t size) {
  PIN_ASSERT(values.codes == nullptr && size_t{first} + size <= values.size);
  if (values.valid != nullptr) values.valid += first;
  if (values.words != nullptr) values.words += first;
  if (values.wides != nullptr) values.wides += first;
  if (values.texts.offsets != nullptr) values.texts.offsets += first;
  values.size = values.entries = size;
  return values;
}

Vector Repeat(const Vector& single, uint32_t size, Arena& arena) {
  if (single.is_null(0)) return AllNull(size, arena);
  Vector values = Slice(single.Entries(), static_cast<uint32_t>(single.entry(0)), 1);
  if (values.words != nullptr) values.low = values.high = *values.words;
  values.size = size;
  values.codes = arena.Zeros(size);
  values.constant = true;
  return values;
}

Vector AllNull(uint32_t size, Arena& arena) {
  static constexpr int64_t kWords[kPaddingBytes] = {};
  static constexpr uint32_t kOffsets[kPaddingBytes] = {};
  static constexpr char kText[kPaddingBytes] = {};
  const uint32_t* zeros = arena.Zeros(size);
  return {.size = size,
          .valid = reinterpret_cast<const uint8_t*>(zeros),
          .codes = zeros,
          .entries = 1,
          .constant = true,
          .words = kWords,
          .texts = {kOffsets, AssumePadded(kText, 0)},  // It is nothing but padding.
          .low = 0,
          .high = 0};
}

Vector Gather(const Vector& values, const uint32_t* index, uint32_t size, Arena& arena) {
  if (index == nullptr) return values;
  if (values.constant) return Repeat(values, size, arena);
  PIN_ASSERT(std::all_of(index, index + size, [&](uint32_t i) { return i < values.size; }));
  Vector out = values;
  out.size = size;
  if (values.valid != nullptr) out.valid = GatherArray(values.valid, index, size, arena);
  if (values.codes != nullptr) {
    out.codes = GatherArray(values.codes, index, size, arena);
  } else if (values.words != nullptr) {
    out.words = GatherArray(values.words, index, size, arena);
    out.entries = size;
  } else {
    out.codes = index;
  }
  return out;
}

Vector GatherOrNull(const Vector& values, const uint32_t* index, uint32_t size, Arena& arena) {
  if (values.size == 0) return AllNull(size, arena);
  auto* __restrict safe = arena.Allocate<uint32_t>(size);
  auto* __restrict present = arena.Allocate<uint8_t>(size);
  for (uint32_t i = 0; i < size; ++i) {
    present[i] = index[i] != kNoRow;
    safe[i] = index[i] != kNoRow ? index[i] : 0;
  }
  Vector out = Gather(values, safe, size, arena);
  if (std::memchr(present, 0, size) == nullptr) return out;
  out.valid = BothValid(out.valid, present, size, arena);
  out.constant = false;
  return out;
}

Vector Scatter(const Vector& values, Rows rows, uint32_t size, Arena& arena) {
  PIN_ASSERT(values.size == rows.size && AreAmong(rows, size));
  if (rows.size == size) return values;
  uint32_t* index = arena.Filled(size, kNoRow);
  for (uint32_t i = 0; i < rows.size; ++i) index[rows[i]] = i;
  return GatherOrNull(values, index, size, arena);
}

Vector Flatten(const Vector& numbers, Arena& arena) {
  if (numbers.codes == nullptr) return numbers;
  Vector out{.size = numbers.size,
             .valid = numbers.valid,
             .entries = numbers.size,
             .low = numbers.low,
             .high = numbers.high};
  if (numbers.wides != nullptr) {
    out.wides = GatherArray(numbers.wides, numbers.codes, numbers.size, arena);
  } else if (numbers.constant) {
    out.words = arena.Filled(numbers.size, numbers.words[0]);
  } else {
    out.words = GatherArray(numbers.words, numbers.codes, numbers.size, arena);
  }
  return out;
}

Vector Ordinals(const Vector& numbers, Storage storage, Arena& arena) {
  const Vector flat = Flatten(numbers, arena);
  if (storage != Storage::kReal) return flat;
  auto* ordinals = arena.Allocate<int64_t>(flat.size);
  OrdinalsOfBits(flat.words, flat.size, ordinals);
  Vector out = Vector::OfWords(ordinals, flat.size);
  out.valid = flat.valid;
  return out;
}

const uint8_t* BothValid(const uint8_t* a, const uint8_t* b, uint32_t size, Arena& arena) {
  if (a == nullptr || b == nullptr) return a != nullptr ? a : b;
  auto* __restrict both = arena.Allocate<uint8_t>(size);
  for (uint32_t i = 0; i < size; ++i) both[i] = a[i] & b[i];
  return both;
}

Rows RowsOfMask(const uint8_t* mask, uint32_t size, Arena& arena) {
  if (mask == nullptr) return Rows::All(size);
  auto* positions = arena.Allocate<uint32_t>(size);
  const uint32_t kept = SelectNonZero(mask, size, positions);
  return {kept == size ? nullptr : positions, kept};
}

Rows RowsOfZeros(const uint8_t* mask, uint32_t size, Arena& arena) {
  auto* positions = arena.Allocate<uint32_t>(size);
  const uint32_t kept = mask != nullptr ? SelectZero(mask, size, positions) : 0;
  return {kept == size ? nullptr : positions, kept};
}

Rows WithoutNulls(Rows rows, const uint8_t* valid, Arena& arena) {
  if (valid == nullptr) return rows;
  return Compose(rows,
                 RowsOfMask(GatherArray(valid, rows.positions, rows.size, arena), rows.size, arena),
                 arena);
}

Rows Compose(Rows rows, Rows picked, Arena& arena) {
  PIN_ASSERT(AreAmong(picked, rows.size));
  if (picked.size == rows.size) return rows;
  if (rows.positions == nullptr) return picked;
  return {GatherArray(rows.positions, picked.positions, picked.size, arena), picked.size};
}

Rows Complement(Rows rows, uint32_t size, Arena& arena) {
  PIN_ASSERT(AreAmong(rows, size));
  auto* mask = arena.Filled<uint8_t>(size, 1);
  for (uint32_t i = 0; i < rows.size; ++i) mask[rows[i]] = 0;
  return RowsOfMask(mask, size, arena);
}

}  // namespace pinstripe::query
