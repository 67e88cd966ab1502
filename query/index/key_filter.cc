#include "query/index/key_filter.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/status.h"
#include "query/values/kernels.h"

namespace pinstripe::query {
namespace {

// More keys than this take longer to sort than they are likely to save.
constexpr size_t kMaxKeys = 16384;

// The different keys if they are few, and then true. Otherwise the least and the greatest.
template <typename Key, typename Kept>
bool Collect(const Vector& keys, Storage storage, auto key_at, std::vector<Kept>& kept) {
  absl::flat_hash_set<Key> seen;
  uint32_t i = 0;
  for (; i < keys.size && seen.size() <= kMaxKeys; ++i) {
    if (!keys.is_null(i)) seen.insert(key_at(i));
  }
  if (i == keys.size) {
    for (const Key& key : seen) kept.emplace_back(key);
    return true;
  }
  auto [least, greatest] = std::ranges::minmax(seen);
  if constexpr (std::is_same_v<Key, int64_t>) {
    if (keys.codes == nullptr && storage == Storage::kInteger) {
      Arena arena;
      for (constexpr uint32_t kStep = 8192; i < keys.size; i += std::min(kStep, keys.size - i)) {
        arena.Reset();
        const Vector some = Slice(keys, i, std::min(kStep, keys.size - i));
        const Vector present = Gather(some, RowsOfMask(some.valid, some.size, arena), arena);
        if (present.size == 0) continue;
        const WordBounds bounds = BoundsOf(present.words, present.size);
        least = std::min(least, bounds.low);
        greatest = std::max(greatest, bounds.high);
      }
    }
  }
  for (; i < keys.size; ++i) {
    if (keys.is_null(i)) continue;
    least = std::min<Key>(least, key_at(i));
    greatest = std::max<Key>(greatest, key_at(i));
  }
  kept = {Kept(least), Kept(greatest)};
  return false;
}

template <typename T>
bool Overlaps(const std::vector<T>& keys, bool has_every_key, const T& low, const T* high) {
  const auto first = std::lower_bound(keys.begin(), keys.end(), low);
  return first != keys.end() && (high == nullptr || (has_every_key ? *first : keys[0]) <= *high);
}

}  // namespace

KeyFilter::KeyFilter(const Vector& keys, Storage storage) : storage_(storage) {
  if (storage == Storage::kText) {
    has_every_key_ = Collect<absl::string_view>(
        keys, storage, [&](size_t i) { return Absl(keys.text(i)); }, sought_.strings);
  } else if (keys.wides == nullptr) {
    has_every_key_ = Collect<int64_t>(
        keys, storage, [&](size_t i) { return static_cast<int64_t>(keys.ordinal(i, storage)); },
        ordinals_);
  } else {
    has_every_key_ = Collect<Int128>(
        keys, storage, [&](size_t i) { return keys.ordinal(i, storage); }, ordinals_);
  }
  Finish();
}

KeyFilter::KeyFilter(std::vector<Int128> ordinals, Storage storage)
    : storage_(storage), ordinals_(std::move(ordinals)) {
  Finish();
}

KeyFilter::KeyFilter(std::vector<std::string> texts)
    : storage_(Storage::kText), sought_{.strings = std::move(texts)} {
  Finish();
}

void KeyFilter::Finish() {
  std::sort(ordinals_.begin(), ordinals_.end());
  for (const Int128 ordinal : ordinals_) sought_.numbers.push_back(static_cast<uint64_t>(ordinal));
  std::ranges::sort(sought_.numbers);
  std::ranges::sort(sought_.strings);
}

bool KeyFilter::has_default() const {
  return std::binary_search(ordinals_.begin(), ordinals_.end(), 0) ||
         (!sought_.strings.empty() && sought_.strings[0].empty());
}

bool KeyFilter::MayMatch(const Summary& values) const {
  if (!values.may_have_value) return false;
  const bool overlaps = storage_ == Storage::kText
                            ? Overlaps(sought_.strings, has_every_key_, values.low_text,
                                       values.high_text ? &*values.high_text : nullptr)
                            : Overlaps(ordinals_, has_every_key_, values.low, &values.high);
  return overlaps && (!has_every_key_ || values.index == nullptr || values.index->MayHold(*this));
}

}  // namespace pinstripe::query
