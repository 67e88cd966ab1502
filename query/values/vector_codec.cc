#include "query/values/vector_codec.h"

#include "base/scratch.h"
#include "query/runtime/failure.h"
#include "query/values/kernels.h"

namespace pinstripe::query {
namespace {

constexpr uint8_t kHasNulls = 1;
constexpr uint8_t kWide = 2;

// Calls `use` with an unsigned integer of `width` bytes.
template <typename Use>
void WithWidth(uint8_t width, Use use) {
  if (width == 1) return use(uint8_t{});
  if (width == 2) return use(uint16_t{});
  if (width == 4) return use(uint32_t{});
  if (width == 8) return use(uint64_t{});
  ByteSource::FailAsDamaged();
}

void EncodeNumbers(const int64_t* words, size_t size, Buffer<char>& out) {
  const WordBounds bounds = size > 0 ? BoundsOf(words, size) : WordBounds{0, 0};
  const auto least = static_cast<uint64_t>(bounds.low);
  const uint64_t span = static_cast<uint64_t>(bounds.high) - least;
  const uint8_t width = span == 0 ? 0 : std::bit_ceil((BitWidth(span) + 7) / 8);
  AppendFixed(out, width);
  AppendFixed(out, least);
  if (width == 0) return;
  WithWidth(width, [&]<typename T>(T) {
    char* __restrict to = out.Extend(size * sizeof(T));
    const int64_t* __restrict from = words;
    for (size_t i = 0, count = size, base = least; i < count; ++i)
      Store(static_cast<T>(from[i] - base), to + i * sizeof(T));
  });
}

const int64_t* DecodeNumbers(ByteSource& source, size_t size, int64_t* words) {
  const auto width = source.Take<uint8_t>();
  const auto least = source.Take<uint64_t>();
  const char* from = source.Take(size * width);
  if (width == 0) return std::fill_n(words, size, static_cast<int64_t>(least)) - size;
  WithWidth(width, [=]<typename T>(T) {
    int64_t* __restrict to = words;
    for (size_t i = 0; i < size; ++i)
      to[i] = static_cast<int64_t>(least + Load<T>(from + i * sizeof(T)));
  });
  return words;
}

size_t EncodeTexts(const Vector& values, Arena& arena, Buffer<char>& out) {
  const size_t size = values.size;
  const Strings texts = values.texts;
  auto* __restrict lengths = arena.Allocate<int64_t>(size);
  auto* __restrict starts = arena.Allocate<uint32_t>(size);
  size_t total = 0;
  for (size_t i = 0; i < size; ++i) {
    const size_t entry = values.entry(i);
    starts[i] = texts.offsets[entry];
    total += lengths[i] = values.is_null(i) ? 0 : texts.offsets[entry + 1] - starts[i];
    __builtin_prefetch(texts.data + starts[i]);
  }
  EncodeNumbers(lengths, size, out);
  char* to = out.Extend(total);
  for (size_t i = 0; i < size; to += lengths[i++])
    CopyPadded((texts.data + starts[i]).view(lengths[i]), to);
  return total + size * sizeof(uint32_t);
}

}  // namespace

void ByteSource::FailAsDamaged() {
  Raise(absl::DataLossError("a temporary file or a partial aggregate is damaged"));
}

size_t EncodeVector(const Vector& values, Storage storage, Arena& arena, Buffer<char>& out) {
  const size_t size = values.size;
  const bool wide = storage != Storage::kText && values.wides != nullptr;
  const size_t flags = values.valid != nullptr ? size : 0;
  AppendFixed<uint8_t>(out, (flags > 0 ? kHasNulls : 0) | (wide ? kWide : 0));
  out.Append({reinterpret_cast<const char*>(values.valid), flags});
  if (storage == Storage::kText) return flags + EncodeTexts(values, arena, out);
  const Vector flat = Flatten(values, arena);
  if (wide) {
    EncodeWords(flat.wides, size, 2, out);
  } else {
    EncodeNumbers(flat.words, size, out);
  }
  return flags + size * (wide ? sizeof(Int128) : sizeof(int64_t));
}

Vector DecodeVector(ByteSource& source, Storage storage, uint32_t size, Arena& arena) {
  Vector values{.size = size, .entries = size};
  const auto form = source.Take<uint8_t>();
  if ((form & kHasNulls) != 0)
    values.valid = reinterpret_cast<const uint8_t*>(source.Take(size).get());
  if (storage == Storage::kText) {
    const uint32_t* offsets = DecodeOffsets(source, size, arena);
    values.texts = {offsets, source.Take(offsets[size])};
  } else if ((form & kWide) != 0) {
    auto* wides = arena.Allocate<Int128>(size);
    DecodeWords(source, size, 2, wides);
    values.wides = wides;
  } else {
    values.words = DecodeNumbers(source, size, arena.Allocate<int64_t>(size));
  }
  return values;
}

void EncodeWords(const void* structs, size_t size, size_t width, Buffer<char>& out) {
  Scratch<int64_t> column(size);
  for (size_t word = 0; word < width; ++word) {
    const char* from = static_cast<const char*>(structs) + word * sizeof(int64_t);
    int64_t* __restrict to = column.data();
    for (size_t i = 0; i < size; ++i) to[i] = Load<int64_t>(from + i * width * sizeof(int64_t));
    EncodeNumbers(to, size, out);
  }
}

void DecodeWords(ByteSource& source, size_t size, size_t width, void* structs) {
  Scratch<int64_t> column(size);
  for (size_t word = 0; word < width; ++word) {
    const int64_t* from = DecodeNumbers(source, size, column.data());
    char* to = static_cast<char*>(structs) + word * sizeof(int64_t);
    for (size_t i = 0; i < size; ++i) Store(from[i], to + i * width * sizeof(int64_t));
  }
}

void EncodeOffsets(const uint32_t* offsets, uint32_t size, Arena& arena, Buffer<char>& out) {
  auto* __restrict lengths = arena.Allocate<int64_t>(size);
  for (size_t i = 0; i < size; ++i) lengths[i] = offsets[i + 1] - offsets[i];
  EncodeNumbers(lengths, size, out);
}

const uint32_t* DecodeOffsets(ByteSource& source, uint32_t size, Arena& arena) {
  const int64_t* lengths = DecodeNumbers(source, size, arena.Allocate<int64_t>(size));
  auto* __restrict offsets = arena.Allocate<uint32_t>(size + size_t{1});
  uint64_t total = offsets[0] = 0;
  for (size_t i = 0; i < size; ++i)
    offsets[i + 1] = static_cast<uint32_t>(total += static_cast<uint32_t>(lengths[i]));
  if (total >= kNoRow) ByteSource::FailAsDamaged();
  return offsets;
}

size_t SizeBytes(const Vector& values) {
  const size_t size = values.size;
  const size_t flags = values.valid != nullptr ? size : 0;
  if (values.texts.offsets != nullptr)
    return flags + size * sizeof(uint32_t) + values.texts.offsets[size] - values.texts.offsets[0];
  return flags + size * (values.wides != nullptr ? sizeof(Int128) : sizeof(int64_t));
}

}  // namespace pinstripe::query
