#include "arrow_io/array_builder.h"

#include <array>

#include "arrow_io/decimals.h"
#include "arrow_io/exported.h"
#include "arrow_io/notes.h"
#include "base/text/utf8.h"
#include "query/runtime/failure.h"
#include "query/values/mixed.h"
#include "query/values/text.h"
#include "query/values/time.h"
#include "wire/wire.h"

namespace pinstripe::arrow_io {
namespace {

using query::Int128;
using query::RowMap;
using query::Vector;
using enum ArrowType::Kind;

// Packs bytes that are 0 or 1 into bits, in place. Returns how many were 0.
size_t PackBits(Buffer<char>& flags) {
  const size_t count = flags.size();
  Store(uint64_t{0}, flags.end());
  size_t set = 0;
  for (size_t i = 0; i < count; i += 8) {
    const auto eight = Load<uint64_t>(&flags[i]);
    set += eight * 0x0101010101010101 >> 56;
    flags[i / 8] = static_cast<char>(eight * 0x0102040810204080 >> 56);
  }
  flags.resize((count + 7) / 8);
  return count - set;
}

constexpr size_t kAlignmentBytes = 64;

struct ArrayBuffers {
  ArrayBuilder::Slab slab;
  std::array<const void*, 3> pointers = {};
};

// Copies `parts` to the end of `slab`, which has room for them.
ArrowOwned<ArrowArray> Export(size_t length, size_t null_count, int buffer_count,
                              std::array<std::string_view, 3> parts, const ArrayBuilder::Slab& slab,
                              std::vector<ArrowOwned<ArrowArray>> children = {},
                              ArrowOwned<ArrowArray> dictionary = {}) {
  ArrowOwned<ArrowArray> array;
  ArrayBuffers& buffers =
      Adopt<ArrowArray>(array, ArrayBuffers{slab}, std::move(children), std::move(dictionary));
  for (int i = null_count > 0 ? 0 : 1; i < buffer_count; ++i) {
    slab->Extend(-slab->size() % kAlignmentBytes);
    buffers.pointers[i] = slab->end();
    slab->Append(parts[i]);
  }
  array.length = static_cast<int64_t>(length);
  array.null_count = static_cast<int64_t>(null_count);
  array.n_buffers = buffer_count;
  array.buffers = buffers.pointers.data();
  return array;
}

ArrayBuilder::Slab NewSlab(size_t size_bytes, size_t arrays) {
  auto slab = std::make_shared<Buffer<char>>();
  slab->reserve(size_bytes + arrays * 3 * kAlignmentBytes);
  return slab;
}

size_t CountArrays(const OutField& field) {
  size_t count = 1;
  for (const OutField& child : field.children) count += CountArrays(child);
  return count;
}

Vector ReadAt(query::Batch& batch, const query::Field& field, const RowMap& rows) {
  return batch.ReadThrough(field, rows, query::Rows::All(rows.size));
}

// Where the message or list of `field` is not NULL.
const uint8_t* ValidityOf(const OutField& field, query::Batch& batch, const RowMap& rows) {
  if (field.presence != nullptr) return ReadAt(batch, *field.presence, rows).valid;
  if (rows.ascending) return nullptr;
  auto* valid = batch.arena().Allocate<uint8_t>(rows.size);
  for (uint32_t i = 0; i < rows.size; ++i) valid[i] = rows.to[i] != query::kNoRow ? 1 : 0;
  return valid;
}

// `items` with the NULLs that were left out of each list. Clears `valid` for a list that is NULL.
RowMap WithNulls(const OutField& list, query::Batch& batch, const RowMap& rows, const RowMap& items,
                 const uint8_t*& valid) {
  const RowMap gaps = batch.Descend(list.field->outer_scope(), rows, *list.nulls);
  if (gaps.size == 0) return items;
  const Vector positions = ReadAt(batch, *list.nulls, gaps);
  auto* is_list = batch.arena().Filled<uint8_t>(rows.size, 1);
  auto* offsets = batch.arena().Filled<uint32_t>(rows.size + size_t{1}, 0);
  auto* to = batch.arena().Allocate<uint32_t>(size_t{items.size} + gaps.size);
  uint32_t size = 0;
  for (uint32_t row = 0, item = 0, gap = 0; row < rows.size; offsets[++row] = size) {
    while (gap < gaps.offsets[row + 1] || item < items.offsets[row + 1]) {
      const bool has_gap = gap < gaps.offsets[row + 1];
      if (has_gap && positions.integer(gap) == kWholeListIsNull) {
        is_list[row] = 0;
        ++gap;
      } else if (has_gap && list.type.kind == kList &&
                 positions.integer(gap) == size - offsets[row]) {
        to[size++] = query::kNoRow;
        ++gap;
      } else if (item < items.offsets[row + 1]) {
        to[size++] = items.rows()[item++];
      } else {
        query::Fail(list.nulls->path(), " does not fit the list that it belongs to");
      }
    }
  }
  valid = BothValid(valid, is_list, rows.size, batch.arena());
  return {to, size, false, offsets};
}

[[noreturn]] void FailToHold(const OutField& field, const Vector& values, size_t i) {
  query::FailOutOfRange(field.field->path(), ": its Arrow type cannot hold ",
                        FormatValue(PlainType(field.field->type), values, i),
                        field.type.is_time() ? "; ask for times in microseconds"
                                             : "; CAST it to UBIGINT, DOUBLE or VARCHAR");
}

}  // namespace

ArrayBuilder::ArrayBuilder(const OutField& field, uint32_t max_offset)
    : field_(&field), max_offset_(max_offset) {
  children_.reserve(field.children.size());
  for (const OutField& child : field.children) children_.emplace_back(child, max_offset);
  if (field.is_enum()) {
    const google::protobuf::EnumDescriptor& type = *field.field->type.enum_type;
    for (int i = 0; i < type.value_count(); ++i) {
      const int32_t number = type.value(i)->number();
      if (enum_codes_.emplace(number, enum_numbers_.size()).second) enum_numbers_.push_back(number);
    }
    while (plain_enum_count_ < enum_numbers_.size() &&
           enum_numbers_[plain_enum_count_] == static_cast<int32_t>(plain_enum_count_))
      ++plain_enum_count_;
  }
  text_.reserve(0);
  if (field.type.is_text() || field.type.is_list()) *Extend<uint32_t>(1) = 0;
}

size_t ArrayBuilder::size_bytes() const {
  size_t total = valid_.size() + values_.size() + text_.size();
  for (const ArrayBuilder& child : children_) total += child.size_bytes();
  return total;
}

void ArrayBuilder::Append(query::Batch& batch, const RowMap& rows) {
  if (rows.size == 0) return;
  const ArrowType::Kind kind = field_->type.kind;
  if (kind == kStruct || field_->field == nullptr) {
    AppendValidity(ValidityOf(*field_, batch, rows), rows.size);
    if (kind == kBool) std::fill_n(Extend<char>(rows.size), rows.size, 1);
    for (ArrayBuilder& child : children_) child.Append(batch, rows);
  } else if (field_->type.is_list()) {
    AppendList(batch, rows, ValidityOf(*field_, batch, rows));
  } else if (kind != kNull) {
    const Vector values =
        PlainValues(field_->field->type, ReadAt(batch, *field_->field, rows), batch.arena());
    AppendValidity(values.valid, rows.size);
    AppendScalars(values, batch.arena());
  }
  length_ += rows.size;
}

void ArrayBuilder::AppendValidity(const uint8_t* valid, size_t count) {
  if (valid == nullptr || std::memchr(valid, 0, count) == nullptr) return;
  const size_t unrecorded = length_ - valid_.size();
  std::memcpy(std::fill_n(valid_.Extend(unrecorded + count), unrecorded, 1), valid, count);
}

void ArrayBuilder::AppendList(query::Batch& batch, const RowMap& rows, const uint8_t* valid) {
  RowMap items = batch.Descend(field_->field->outer_scope(), rows, *field_->field);
  if (field_->nulls != nullptr) items = WithNulls(*field_, batch, rows, items, valid);
  const uint32_t before = OffsetAt(length_);
  if (items.size > max_offset_ - before) throw Full();
  AppendValidity(valid, rows.size);
  auto* __restrict offsets = Extend<uint32_t>(rows.size);
  for (size_t i = 0; i < rows.size; ++i) offsets[i] = before + items.offsets[i + 1];
  children_[0].Append(batch, items);
}

void ArrayBuilder::AppendScalars(const Vector& values, query::Arena& arena) {
  const ArrowType& type = field_->type;
  if (type.is_text()) return AppendTexts(values);
  if (field_->is_enum()) return AppendEnums(values);
  if (type.kind == kDecimal) {
    const bool is_real = field_->field->type.is_real();
    for (size_t i = 0; i < values.size; ++i) {
      const std::optional<Int128> digits = values.is_null(i) ? Int128{0}
                                           : is_real
                                               ? DigitsOfReal(values.real(i), type.decimal_scale)
                                               : values.integer(i);
      if (!digits) FailToHold(*field_, values, i);
      AppendFixed(values_, *digits);
    }
  } else if (type.kind == kReal && type.width == sizeof(float)) {
    auto* __restrict out = Extend<float>(values.size);
    const int64_t* bits = Flatten(values, arena).words;
    for (size_t i = 0; i < values.size; ++i) out[i] = std::bit_cast<double>(bits[i]);
  } else if (type.kind == kUnsigned || type.kind == kBool) {
    type.width == 8   ? AppendIntegers<uint64_t>(values, arena)
    : type.width == 4 ? AppendIntegers<uint32_t>(values, arena)
    : type.width == 2 ? AppendIntegers<uint16_t>(values, arena)
                      : AppendIntegers<uint8_t>(values, arena);
  } else {
    type.width == 8   ? AppendIntegers<int64_t>(values, arena)
    : type.width == 4 ? AppendIntegers<int32_t>(values, arena)
    : type.width == 2 ? AppendIntegers<int16_t>(values, arena)
                      : AppendIntegers<int8_t>(values, arena);
  }
}

template <typename T>
void ArrayBuilder::AppendIntegers(const Vector& values, query::Arena& arena) {
  T* __restrict out = Extend<T>(values.size);
  const int64_t tick = field_->type.tick_nanoseconds;
  if (values.wides == nullptr && tick == 1) {
    const int64_t* words = Flatten(values, arena).words;
    int64_t lost = 0;
    for (size_t i = 0; i < values.size; ++i) {
      out[i] = static_cast<T>(words[i]);
      lost |= words[i] ^ static_cast<int64_t>(out[i]);
    }
    if (lost == 0) return;
  }
  for (size_t i = 0; i < values.size; ++i) {
    const Int128 value = values.is_null(i) ? 0 : query::FloorDivide(values.integer(i), tick);
    out[i] = static_cast<T>(value);
    if (out[i] != value) FailToHold(*field_, values, i);
  }
}

void ArrayBuilder::AppendEnums(const Vector& values) {
  auto* codes = Extend<int32_t>(values.size);
  for (size_t i = 0; i < values.size; ++i) {
    const auto number = static_cast<int32_t>(values.integer(i));
    codes[i] = values.is_null(i) ? 0 : number;
    if (values.is_null(i) || static_cast<uint32_t>(number) < plain_enum_count_) continue;
    const auto [entry, is_new] = enum_codes_.emplace(number, enum_numbers_.size());
    if (is_new) enum_numbers_.push_back(number);
    codes[i] = entry->second;
  }
}

void ArrayBuilder::AppendTexts(const Vector& given) {
  const Vector values = given;  // A local copy, which the stores below cannot alias.
  const size_t start = text_.size();
  auto* __restrict offsets = Extend<uint32_t>(values.size) - 1;
  const uint32_t* bounds = values.texts.offsets;
  const bool is_contiguous = values.codes == nullptr && values.valid == nullptr;
  uint64_t end = start;
  for (size_t i = 0; i < values.size; ++i) {
    const size_t entry = values.entry(i);
    end += (bounds[entry + 1] - bounds[entry]) & -uint32_t{!values.is_null(i)};
    offsets[i + 1] = static_cast<uint32_t>(end);
  }
  if (end > max_offset_) throw Full();
  text_.resize(end);
  char* const text = text_.data();
  if (is_contiguous) {
    std::memcpy(text + start, values.texts.data + bounds[0], end - start);
  } else {
    for (size_t i = 0; i < values.size; ++i) {
      CopyPadded((values.texts.data + bounds[values.entry(i)]).view(offsets[i + 1] - offsets[i]),
                 text + offsets[i]);
    }
  }

  // Readers trust that an Arrow string is UTF-8.
  const Column* column = field_->field->column;
  if (field_->type.kind != kString || (column != nullptr && MustBeUtf8(*column->field()))) return;
  char bits = 0;
  for (size_t i = start; i < end; ++i) bits |= text[i];
  for (size_t i = 0; (bits & 0x80) != 0 && i < values.size; ++i) {
    if (values.is_null(i) || IsUtf8Padded(values.text(i))) continue;
    query::Fail(field_->field->path(), ": an Arrow string cannot hold ",
                query::Excerpt(values.text(i)), ", which is not UTF-8; select ENCODE of it");
  }
}

void ArrayBuilder::Truncate(size_t length) {
  const ArrowType& type = field_->type;
  length_ = length;
  valid_.resize(std::min(valid_.size(), length));
  if (type.is_text() || type.is_list()) {
    values_.resize((length + 1) * sizeof(uint32_t));
    length = OffsetAt(length);
    if (type.is_text()) text_.resize(length);
  } else {
    values_.resize(length * (type.kind == kBool ? 1 : type.width));
  }
  for (ArrayBuilder& child : children_) child.Truncate(length);
}

ArrowOwned<ArrowArray> ArrayBuilder::EnumNames() const {
  Buffer<char> offsets;
  Buffer<char> text(0);
  AppendFixed(offsets, uint32_t{0});
  for (const int64_t number : enum_numbers_) {
    const int64_t word = number;
    AppendValue(field_->field->type, Vector::OfWords(&word, 1), 0, text);
    AppendFixed(offsets, static_cast<uint32_t>(text.size()));
  }
  return Export(enum_numbers_.size(), 0, 3, {"", offsets.view(), text.view()},
                NewSlab(offsets.size() + text.size(), 1));
}

ArrowOwned<ArrowArray> ArrayBuilder::Finish() {
  PackFlags();
  ArrowOwned<ArrowArray> array = CopyTo(NewSlab(size_bytes(), CountArrays(*field_)));
  Truncate(0);
  return array;
}

void ArrayBuilder::PackFlags() {
  null_count_ = field_->type.kind == kNull ? length_ : 0;
  if (!valid_.empty()) {
    const size_t unrecorded = length_ - valid_.size();
    std::fill_n(valid_.Extend(unrecorded), unrecorded, 1);
    null_count_ = PackBits(valid_);
  }
  if (field_->type.kind == kBool && length_ > 0) PackBits(values_);
  for (ArrayBuilder& child : children_) child.PackFlags();
}

ArrowOwned<ArrowArray> ArrayBuilder::CopyTo(const Slab& slab) const {
  const ArrowType& type = field_->type;
  std::vector<ArrowOwned<ArrowArray>> children;
  for (const ArrayBuilder& child : children_) children.push_back(child.CopyTo(slab));
  const int buffer_count = type.kind == kNull     ? 0
                           : type.kind == kStruct ? 1
                           : type.is_text()       ? 3
                                                  : 2;
  return Export(length_, null_count_, buffer_count, {valid_.view(), values_.view(), text_.view()},
                slab, std::move(children),
                field_->is_enum() ? EnumNames() : ArrowOwned<ArrowArray>());
}

}  // namespace pinstripe::arrow_io
