#include "text/json/inferred/shape.h"

#include <absl/strings/ascii.h>

#include <limits>

namespace pinstripe::json {
namespace {

constexpr size_t kMaxRecordKeys = 20'000;
constexpr size_t kMaxKeys = 4096;
constexpr size_t kMaxDataLikeKeys = 256;
// Each may have several columns.
constexpr size_t kMaxShapes = 25'000;

// Numbers, dates, addresses, paths and ids.
bool IsDataLike(std::string_view key) {
  if (key.empty()) return false;
  return absl::ascii_isdigit(key[0]) || key[0] == '/' || key.find("://") != key.npos ||
         key.find('@', 1) != key.npos || std::ranges::count_if(key, absl::ascii_isdigit) >= 4;
}

template <typename Visit>
void ForEachChild(Shape& shape, Visit visit) {
  for (const auto& entry : shape.keys.entries()) visit(*entry->value);
  if (shape.map_values != nullptr) visit(*shape.map_values);
  if (shape.elements != nullptr) visit(*shape.elements);
}

bool HasDataForKeys(const Shape& shape) {
  constexpr size_t kFewKeys = 8;
  constexpr size_t kManyKeys = 100;
  const size_t keys = shape.keys.entries().size();
  if (keys >= kFewKeys && 2 * shape.data_like_keys > keys) return true;
  if (keys < kManyKeys) return false;
  uint64_t uses = 0;
  Traits all = 0;
  for (const auto& entry : shape.keys.entries()) {
    uses += entry->value->count;
    all |= entry->value->traits;
  }
  int kinds = 0;
  for (const Traits kind :
       std::initializer_list<Traits>{kBool, kInteger | kDouble, kString | kTime, kObject, kArray})
    kinds += (all & kind) != 0 ? 1 : 0;
  const bool sparse = uses * 10 < keys * shape.object_count;
  const bool seldom_repeated = uses < 2 * keys;
  return kinds <= 1 ? sparse || seldom_repeated : sparse && seldom_repeated;
}

// Returns how many shapes are left.
size_t MakeMapsWiderThan(size_t keys, Shape& shape) {
  if (shape.keys.entries().size() > keys && (!shape.is_record || keys == 0)) shape.BecomeMap();
  size_t count = 1;
  ForEachChild(shape, [&](Shape& child) { count += MakeMapsWiderThan(keys, child); });
  return count;
}

}  // namespace

Traits TraitsOfLongInteger(std::string_view text) {
  const Traits traits = text.starts_with('-') ? kInteger | kNegative : kInteger;
  Number number;
  ParseNumber(text.data(), number);
  const std::optional<__int128> value = number.digit_count <= kWordDigits
                                            ? (number.negative ? -1 : 1) * __int128{number.digits}
                                            : WholeValue(text);
  if (!value || *value < std::numeric_limits<int64_t>::min() ||
      *value > std::numeric_limits<uint64_t>::max())
    return traits | kPastDouble | kPastWord;
  if (*value > std::numeric_limits<int64_t>::max()) return traits | kPastDouble | kPastInt64;
  return number.digits > uint64_t{1} << 53 ? traits | kPastDouble : traits;
}

Shape& Shape::Elements() {
  if (elements == nullptr) elements = std::make_unique<Shape>();
  return *elements;
}

Shape& Shape::AddKey(std::string_view key, Place place) {
  data_like_keys += IsDataLike(key) ? 1 : 0;
  if (keys.entries().size() >= (is_record ? kMaxRecordKeys : kMaxKeys) ||
      (data_like_keys > kMaxDataLikeKeys && !is_record)) {
    BecomeMap();
    return *map_values;
  }
  Shape& added = *keys.Add(key, std::make_unique<Shape>()).value;
  added.first_place = place;
  return added;
}

void Shape::BecomeMap() {
  if (map_values != nullptr) return;
  map_values = std::make_unique<Shape>();
  for (const auto& entry : keys.entries()) map_values->Merge(std::move(*entry->value));
  keys = {};
}

void Shape::Merge(Shape&& other) {
  traits |= other.traits;
  count += other.count;
  object_count += other.object_count;
  first_place = std::min(first_place, other.first_place);
  if (other.elements != nullptr) Elements().Merge(std::move(*other.elements));
  if (other.map_values != nullptr) {
    BecomeMap();
    map_values->Merge(std::move(*other.map_values));
  }
  for (const auto& entry : other.keys.entries()) {
    const auto* own = keys.Find(entry->key);
    Shape& into = map_values != nullptr ? *map_values
                  : own != nullptr      ? *own->value
                                        : AddKey(entry->key, entry->value->first_place);
    into.Merge(std::move(*entry->value));
  }
}

void ChooseMaps(Shape& shape) {
  if (!shape.is_record && HasDataForKeys(shape)) shape.BecomeMap();
  ForEachChild(shape, ChooseMaps);
}

void MakeListsOfLoneValues(Shape& shape) {
  constexpr Traits kStaying = kNull | kArray | kSpelled | kLone;
  if (shape.elements != nullptr && shape.elements->traits != 0 && shape.Has(~kStaying)) {
    Shape lone{.traits = shape.traits & ~kStaying,
               .object_count = std::exchange(shape.object_count, 0),
               .first_place = shape.first_place,
               .keys = std::exchange(shape.keys, {}),
               .map_values = std::move(shape.map_values)};
    shape.elements->Merge(std::move(lone));
    shape.traits = (shape.traits & kStaying) | kLone;
    shape.data_like_keys = 0;
  }
  ForEachChild(shape, MakeListsOfLoneValues);
}

void LimitColumns(Shape& record) {
  for (size_t keys = kMaxKeys; MakeMapsWiderThan(keys, record) > kMaxShapes && keys > 0;) keys /= 2;
}

}  // namespace pinstripe::json
