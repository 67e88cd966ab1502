#include "format/encodings/dictionary.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/hash.h"
#include "base/per_thread.h"
#include "format/encodings/strings.h"

namespace pinstripe {
namespace {

// A string's size class is its size, up to kLong.
constexpr size_t kHalfBytes = 16;
constexpr uint32_t kLong = 2 * kHalfBytes + 1;
constexpr unsigned kClassBits = 6;
constexpr uint32_t kClassMask = (1 << kClassBits) - 1;
constexpr uint32_t kEmpty = kClassMask;
constexpr size_t kMaxEntries = size_t{1} << (32 - kClassBits);

// For each word of a key and each size of string, the bytes that belong to the string.
constexpr auto kMasks = [] {
  std::array<std::array<uint64_t, kLong>, 4> masks{};
  for (size_t size = 0; size < kLong; ++size) {
    for (size_t byte = 0; byte < size; ++byte)
      masks[byte / 8][size] |= uint64_t{0xff} << byte % 8 * 8;
  }
  return masks;
}();

// Every collision is a mispredicted branch, so the table is kept this sparse.
constexpr size_t kSlotsPerEntry = 4;

// The second string has 16 bytes or more.
bool SameLong(std::string_view other, std::string_view b) {
  if (other.size() != b.size()) return false;
  const char* const a = other.data();
  uint64_t difference = 0;
  for (size_t done = 0; done < b.size(); done += 16) {
    const size_t at = std::min(done, b.size() - 16);
    difference |= (Load<uint64_t>(a + at) ^ Load<uint64_t>(b.data() + at)) |
                  (Load<uint64_t>(a + at + 8) ^ Load<uint64_t>(b.data() + at + 8));
  }
  return difference == 0;
}

constexpr size_t kLookAhead = 16;
static_assert(kLookAhead * sizeof(uint64_t) <= kPaddingBytes);

}  // namespace

// Only the high bits are well mixed.
inline uint64_t DictionaryBuilder::Key::Hash() const {
  return head.low * 0x9e3779b97f4a7c15 + head.high * 0xbf58476d1ce4e5b9 +
         tail.low * 0x94d049bb133111eb + tail.high * 0xc2b2ae3d27d4eb4f;
}

void DictionaryBuilder::Clear() {
  entries_.clear();
  heads_.clear();
  tails_.clear();
  slots_.clear();
  values_seen_ = 0;
}

template <DictionaryBuilder::Form kForm>
[[gnu::always_inline]] inline DictionaryBuilder::Key DictionaryBuilder::KeyOf(
    PaddedPointer<const char> text, uint64_t value) {
  if (kForm == Form::kNumbers) return {{HashNumber(value), value}};
  const PaddedView string = SliceOf(text, value);
  const auto size = static_cast<uint32_t>(string.size());
  if (kForm == Form::kAnyStrings && size >= kLong) return {{HashPadded(string), 0}, {}, kLong};
  const auto word = [&](size_t i) {
    return Load<uint64_t>(string.data() + 8 * i) & kMasks[i][size];
  };
  return {{word(0), word(1)}, kForm == Form::kAnyStrings ? Half{word(2), word(3)} : Half{}, size};
}

inline DictionaryBuilder::Key DictionaryBuilder::AnyKeyOf(PaddedPointer<const char> text,
                                                          uint64_t value) {
  return text == nullptr ? KeyOf<Form::kNumbers>(text, value)
                         : KeyOf<Form::kAnyStrings>(text, value);
}

// Early entries are the frequent ones, so they go in first and get their own slots.
void DictionaryBuilder::Rehash(PaddedPointer<const char> text, size_t slot_count) {
  for (const uint64_t entry : entries_.span().subspan(heads_.size())) {
    const Key key = AnyKeyOf(text, entry);
    heads_.push_back(key.head);
    tails_.push_back(key.tail);
  }
  slots_.Assign(slot_count, kEmpty);
  hash_shift_ = 64 - std::countr_zero(slot_count);
  for (uint32_t code = 0; code < heads_.size(); ++code) {
    size_t slot = Key{heads_[code], tails_[code]}.Hash() >> hash_shift_;
    while (slots_[slot] != kEmpty) slot = (slot + 1) & (slot_count - 1);
    const uint32_t size = text != nullptr ? SliceOf(text, entries_[code]).size() : 0;
    slots_[slot] = code << kClassBits | std::min(size, kLong);
  }
}

// There must be room for all of `values` to be new.
template <DictionaryBuilder::Form kForm>
[[gnu::noinline]] void DictionaryBuilder::Lookup(PaddedPointer<const char> text,
                                                 PaddedSpan<const uint64_t> values,
                                                 uint32_t* codes) {
  // The rest is in a function of its own, so that this loop keeps everything in registers.
  const uint32_t* const slots = slots_.data();
  const unsigned shift = hash_shift_;
  const Half* const heads = heads_.data();
  const Half* const tails = tails_.data();
  for (const uint64_t& value : values) {
    // The strings lie scattered over a page's text, which has left the nearer caches.
    if (kForm != Form::kNumbers) __builtin_prefetch(SliceOf(text, (&value)[kLookAhead]).data() + 8);
    const Key key = KeyOf<kForm>(text, value);
    const uint32_t slot = slots[key.Hash() >> shift];
    uint32_t code = slot >> kClassBits;
    if ((slot & kClassMask) != key.size_class || heads[code].Differs(key.head) ||
        (kForm == Form::kAnyStrings &&
         (key.size_class == kLong ? !SameLong(SliceOf(text, entries_[code]), SliceOf(text, value))
                                  : tails[code].Differs(key.tail)))) [[unlikely]] {
      code = FindOrAdd(text, value);
    }
    *codes++ = code;
  }
}

[[gnu::noinline]] uint32_t DictionaryBuilder::FindOrAdd(PaddedPointer<const char> text,
                                                        uint64_t value) {
  const Key key = AnyKeyOf(text, value);
  for (size_t index = key.Hash() >> hash_shift_;; ++index) {
    uint32_t& slot = slots_[index & (slots_.size() - 1)];
    if (slot == kEmpty) {
      slot = heads_.size() << kClassBits | key.size_class;
      heads_.push_back(key.head);
      tails_.push_back(key.tail);
      entries_.push_back(value);
      return slot >> kClassBits;
    }
    const uint32_t code = slot >> kClassBits;
    if ((slot & kClassMask) != key.size_class || heads_[code].Differs(key.head)) continue;
    if (key.size_class == kLong ? SameLong(SliceOf(text, entries_[code]), SliceOf(text, value))
                                : key.size_class <= kHalfBytes || !tails_[code].Differs(key.tail))
      return code;
  }
}

// Thousands of columns may have one small page each. Those share an index, which stays in the
// cache.
bool DictionaryBuilder::Encode(PaddedPointer<const char> text, PaddedSpan<const uint64_t> values,
                               uint32_t* codes) {
  constexpr size_t kFewValues = 2048;
  if (!entries_.empty() || values.size() > kFewValues) return EncodeWithIndex(text, values, codes);
  DictionaryBuilder& shared = PerThread<DictionaryBuilder>::Get();
  shared.Clear();
  if (!shared.EncodeWithIndex(text, values, codes)) return false;
  entries_.Append(shared.entries_);
  values_seen_ = values.size();
  return true;
}

bool DictionaryBuilder::EncodeWithIndex(PaddedPointer<const char> text,
                                        PaddedSpan<const uint64_t> values, uint32_t* codes) {
  constexpr size_t kStep = 512;
  const size_t entries_before = entries_.size();
  bool pays = true;
  for (size_t done = 0; done < values.size() && pays; done += kStep) {
    const PaddedSpan<const uint64_t> step =
        values.subspan(done, std::min(kStep, values.size() - done));
    const size_t most_entries = entries_.size() + step.size();
    if (pays = most_entries <= kMaxEntries; !pays) break;
    heads_.reserve(most_entries);
    tails_.reserve(most_entries);
    entries_.reserve(most_entries);
    if (slots_.size() < kSlotsPerEntry * most_entries)
      Rehash(text, std::bit_ceil(kSlotsPerEntry * most_entries));
    uint32_t all_sizes = 0;
    for (const uint64_t slice : step) all_sizes |= static_cast<uint32_t>(slice);
    if (text == nullptr) {
      Lookup<Form::kNumbers>(text, step, codes + done);
    } else if (all_sizes < kHalfBytes) {
      Lookup<Form::kShortStrings>(text, step, codes + done);
    } else {
      Lookup<Form::kAnyStrings>(text, step, codes + done);
    }
    values_seen_ += step.size();
    // Ids show at once that nothing recurs; other values get longer to start recurring.
    const double new_share =
        static_cast<double>(entries_.size()) / static_cast<double>(values_seen_);
    const double limit = values_seen_ < 1024    ? 1
                         : values_seen_ < 8192  ? 0.98
                         : values_seen_ < 32768 ? 0.75
                                                : 0.6;
    pays = new_share <= limit;
  }
  // The first page has to stand on its own, since there may be no other.
  if (entries_before == 0 && 10 * entries_.size() > 9 * values.size()) pays = false;
  if (!pays) entries_.resize(entries_before);
  return pays;
}

}  // namespace pinstripe
