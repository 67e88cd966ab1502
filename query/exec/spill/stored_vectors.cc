#include "query/exec/spill/stored_vectors.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "query/functions/function.h"
#include "query/values/time.h"

namespace pinstripe::query {
namespace {

// Stored numbers as the engine holds them. `words` and `wides` give room if that is different;
// `words` may give the same.
Vector AsNumbers(ValueKind kind, const uint64_t* numbers, uint32_t size, bool past_int64,
                 auto words, auto wides) {
  Vector values = Vector::OfWords(reinterpret_cast<const int64_t*>(numbers), size);
  if (kind == ValueKind::kFloat) {
    int64_t* widened = words();
    for (uint32_t i = 0; i < size; ++i) {
      widened[i] =
          std::bit_cast<int64_t>(double{std::bit_cast<float>(static_cast<uint32_t>(numbers[i]))});
    }
    values.words = widened;
  } else if (past_int64) {
    Int128* widened = wides();
    std::copy_n(numbers, size, widened);
    values = {.size = size, .entries = size, .wides = widened};
  }
  return values;
}

bool IsPastInt64(ValueKind kind, const Statistics& statistics) {
  return kind == ValueKind::kUnsigned && statistics.max > static_cast<uint64_t>(kMaxWord);
}

}  // namespace

Vector StoredVectors::Of(ValueKind kind, const Values& stored, uint32_t size,
                         const Statistics& statistics, ValueBuffers& buffers, Arena& arena) {
  Vector values{.size = size, .entries = size, .texts = stored.strings};
  if (stored.codes != nullptr) {
    if (dictionary_.dictionary == 0) LoadDictionary(kind, stored);
    values = dictionary_;
    values.size = size;
    values.codes = stored.codes;
  } else if (kind != ValueKind::kBytes) {
    values = AsNumbers(
        kind, stored.numbers, size, IsPastInt64(kind, statistics),
        [&] { return reinterpret_cast<int64_t*>(buffers.numbers.data()); },
        [&] { return arena.Allocate<Int128>(size); });
  }
  if ((kind == ValueKind::kSigned || kind == ValueKind::kUnsigned) && values.words != nullptr) {
    // The bounds cover the zeros that stand for absent values too.
    values.low = std::min<int64_t>(static_cast<int64_t>(statistics.min), 0);
    values.high = std::max<int64_t>(static_cast<int64_t>(statistics.max), 0);
  }
  return values;
}

void StoredVectors::LoadDictionary(ValueKind kind, const Values& stored) {
  const auto size = static_cast<uint32_t>(stored.dictionary_size);
  if (kind == ValueKind::kBytes) {
    uint32_t* offsets = offsets_.Reset(size + size_t{2});
    *std::copy_n(stored.strings.offsets, size + 1, offsets) = stored.strings.offsets[size];
    dictionary_ = {.entries = size + 1, .texts = {offsets, stored.strings.data}};
  } else {
    int64_t* words = words_.Reset(size + size_t{1});
    *std::copy_n(stored.numbers.get(), size, words) = 0;
    const bool past_int64 = kind == ValueKind::kUnsigned &&
                            std::any_of(words, words + size, [](int64_t word) { return word < 0; });
    dictionary_ = AsNumbers(
        kind, reinterpret_cast<const uint64_t*>(words), size + 1, past_int64, [&] { return words; },
        [&] { return wides_.Reset(size + size_t{1}); });
  }
  dictionary_.dictionary = NewDictionaryId();
}

Vector WithDefaults(const Vector& stored, const uint32_t* index, const uint8_t* present,
                    uint32_t size, Arena& arena) {
  Vector values = stored;
  values.size = size;
  const auto blend = [&](auto absent, auto get) {
    using T = decltype(absent);
    T* __restrict out = arena.Allocate<T>(size);
#pragma GCC unroll 4
    for (size_t i = 0; i < size; ++i) out[i] = absent ^ ((get(index[i]) ^ absent) & -T{present[i]});
    return out;
  };
  if (stored.dictionary == 0 && stored.words != nullptr) {
    values.words = blend(int64_t{0}, [&](uint32_t i) { return stored.words[i]; });
    values.entries = size;
    return values;
  }
  if (stored.dictionary == 0) {
    // Make a last entry for the default, as a dictionary has.
    ++values.entries;
    if (stored.wides != nullptr) {
      auto* wides = arena.Allocate<Int128>(values.entries);
      *std::copy_n(stored.wides, stored.entries, wides) = 0;
      values.wides = wides;
    } else {
      auto* offsets = arena.Allocate<uint32_t>(values.entries + size_t{1});
      *std::copy_n(stored.texts.offsets, values.entries, offsets) =
          stored.texts.offsets[stored.entries];
      values.texts.offsets = offsets;
    }
  }
  values.codes = stored.codes != nullptr
                     ? blend(values.entries - 1, [&](uint32_t i) { return stored.codes[i]; })
                     : blend(values.entries - 1, [](uint32_t i) { return i; });
  return values;
}

Vector TimesOf(const Vector& seconds, const Vector& nanos, Arena& arena) {
  const Int128 low = Int128{seconds.low} * kSecond + nanos.low;
  const Int128 high = Int128{seconds.high} * kSecond + nanos.high;
  Vector times;
  if (seconds.words != nullptr && nanos.words != nullptr && FitsWord(low) && FitsWord(high)) {
    const auto join = [&](auto fraction) {
      return ComputeWords({{}, seconds.size, arena},
                          [fraction, whole = Flatten(seconds, arena).words](size_t i) {
                            return static_cast<uint64_t>(whole[i]) * kSecond + fraction(i);
                          });
    };
    times = nanos.constant
                ? join([part = *nanos.words](size_t) { return part; })
                : join([parts = Flatten(nanos, arena).words](size_t i) { return parts[i]; });
    times = Bounded(times, static_cast<int64_t>(low), static_cast<int64_t>(high));
  } else {
    constexpr Int128 kMaxTime = Int128{kMaxWord} * kSecond;
    ValueStore& wide = arena.NewStore(Storage::kInteger);
    for (uint32_t i = 0; i < seconds.size; ++i) {
      wide.AppendInteger(
          std::clamp(seconds.integer(i) * kSecond + nanos.integer(i), -kMaxTime, kMaxTime));
    }
    times = wide.view();
  }
  times.valid = seconds.valid;
  return times;
}

const int64_t* WithZerosInGaps(const int64_t* stored, const uint32_t* offsets, uint32_t size,
                               Arena& arena) {
  auto* words = arena.Allocate<int64_t>(size);
  for (uint32_t row = 0, gaps = 0; row <= size; ++row, ++gaps) {
    const uint32_t* after_gap = std::partition_point(
        offsets + row, offsets + size + 1,
        [&](const uint32_t& offset) { return &offset - offsets == offset + gaps; });
    const auto gap = static_cast<uint32_t>(after_gap - offsets - 1);
    // memcpy takes a slow path for blocks that are a few bytes out of step, as these are.
    for (size_t i = row; i < gap; i += 8)
      std::memcpy(words + i, stored + (i - gaps), 8 * sizeof *words);
    words[gap] = 0;
    row = gap;
  }
  return words;
}

}  // namespace pinstripe::query
