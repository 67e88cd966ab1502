#include "arrow_io/batch_check.h"

#include <algorithm>

#include "query/runtime/failure.h"

namespace pinstripe::arrow_io {
namespace {

using Kind = ArrowType::Kind;
using Extent = ArrowType::Extent;

// Some values of an array, counted from its offset.
struct ArraySlice {
  // Widens it to hold `other` too.
  void Add(ArraySlice other) {
    if (other.first == other.end) return;
    *this =
        first == end ? other : ArraySlice{std::min(first, other.first), std::max(end, other.end)};
  }

  int64_t first = 0;
  int64_t end = 0;
};

// Far more values than fit in memory, and few enough for no sum to overflow.
constexpr int64_t kMaxValues = int64_t{1} << 48;

int64_t BufferCount(const ArrowType& type) {
  if (type.kind == Kind::kStruct) return 1;
  if (type.is_text()) return type.extent == Extent::kFixed ? 2 : 3;
  if (!type.is_list() || type.extent == Extent::kOffsets) return 2;
  return type.extent == Extent::kFixed ? 1 : 3;
}

// Checks the values in `range` of one array, and those of other arrays that they lead to.
class ArrayCheck {
 public:
  ArrayCheck(const InColumn& column, const ArrowArray* array, ArraySlice range)
      : column_(column), array_(array), range_(range) {}

  void Run() const {
    if (!column_.code_type) return CheckValues();
    CheckLayout(*column_.code_type, 0, /*has_dictionary=*/true);
    ArraySlice used;
    ForEachValue([&](ArrayValue cell) {
      const query::Int128 code = InColumn::IntegerOf(*column_.code_type, cell);
      Require(code >= 0 && code < array_->dictionary->length, "a code is outside its dictionary");
      used.Add({static_cast<int64_t>(code), static_cast<int64_t>(code) + 1});
    });
    ArrayCheck(column_, array_->dictionary, used).CheckValues();
  }

 private:
  void CheckValues() const {
    const ArrowType& type = column_.type;
    if (type.kind == Kind::kNull) {
      Require(array_ != nullptr, "its array is missing");
      // Some writers give it one buffer, which no other type but a struct gets by with.
      return Require(array_->n_buffers <= 1 && array_->n_children == 0, "it has another type");
    }
    CheckLayout(type, std::ssize(column_.children), /*has_dictionary=*/false);
    if (type.is_text()) return CheckText();
    const ArraySlice inner = type.is_list() ? ItemsOfLists() : Shifted();
    for (size_t i = 0; i < column_.children.size(); ++i)
      ArrayCheck(column_.children[i], array_->children[i], inner).Run();
  }

  void CheckLayout(const ArrowType& type, int64_t children, bool has_dictionary) const {
    Require(array_ != nullptr, "its array is missing");
    const ArrowArray& array = *array_;
    const int64_t buffers = BufferCount(type);
    const bool has_more_buffers = type.is_text() && type.extent == Extent::kViews;
    Require((has_more_buffers ? array.n_buffers >= buffers : array.n_buffers == buffers) &&
                (array.dictionary != nullptr) == has_dictionary && array.buffers != nullptr,
            "it has another type");
    if (array.n_children != children || (children > 0 && array.children == nullptr))
      Refuse(query::Concat("it has ", array.n_children, " members instead of ", children));
    Require(array.offset >= 0 && array.offset < kMaxValues && array.length >= 0 &&
                array.length < kMaxValues,
            "its offset or its length is impossible");
    if (is_empty()) return;
    Require(range_.end <= array.length, "it has too few values");
    Require(array.null_count <= 0 || array.buffers[0] != nullptr, "its NULLs are not marked");
    // Text without any bytes needs no buffer for them.
    const int64_t needed = !type.is_text() ? buffers : type.width > 0 || has_more_buffers ? 2 : 1;
    for (int64_t i = 1; i < needed; ++i) Require(array.buffers[i] != nullptr, "it lacks a buffer");
  }

  void CheckText() const {
    if (column_.type.extent == Extent::kOffsets) {
      const ArraySlice bytes = RangeOfOffsets();
      Require(bytes.first == bytes.end || array_->buffers[2] != nullptr, "it lacks a buffer");
    } else if (column_.type.extent == Extent::kViews) {
      ForEachValue([&](ArrayValue cell) { CheckView(cell.buffer(1) + 16 * cell.index); });
    }
  }

  // A size, then up to twelve bytes, or else four of them, a buffer's index and an offset.
  void CheckView(const char* view) const {
    const int64_t size = Load<uint32_t>(view);
    if (size <= 12) return;
    const int64_t buffer = Load<int32_t>(view + 8);
    const int64_t offset = Load<int32_t>(view + 12);
    // The last buffer has the sizes of those that hold the bytes.
    const auto* sizes = static_cast<const char*>(array_->buffers[array_->n_buffers - 1]);
    Require(buffer >= 0 && buffer < array_->n_buffers - 3 && offset >= 0 && sizes != nullptr &&
                array_->buffers[2 + buffer] != nullptr &&
                offset + size <= Load<int64_t>(sizes + sizeof(int64_t) * buffer),
            "a view lies outside its buffers");
  }

  ArraySlice ItemsOfLists() const {
    const ArrowType& type = column_.type;
    if (type.extent == Extent::kOffsets) return RangeOfOffsets();
    if (type.extent == Extent::kFixed) {
      const ArraySlice lists = Shifted();
      Require(type.width == 0 || lists.end < kMaxValues / type.width, "it has too few items");
      return {lists.first * type.width, lists.end * type.width};
    }
    ArraySlice items;
    ForEachValue([&](ArrayValue cell) {
      const auto entry = [&](int buffer) {
        return type.width == 4 ? cell.Number<int32_t>(buffer) : cell.Number<int64_t>(buffer);
      };
      Require(std::min(entry(1), entry(2)) >= 0 && std::max(entry(1), entry(2)) < kMaxValues,
              "a view lies outside its items");
      items.Add({entry(1), entry(1) + entry(2)});
    });
    return items;
  }

  ArraySlice RangeOfOffsets() const {
    if (is_empty()) return {};
    return column_.type.width == 4 ? RangeOfOffsets<int32_t>() : RangeOfOffsets<int64_t>();
  }

  template <typename Offset>
  ArraySlice RangeOfOffsets() const {
    const ArrayValue start{array_, Shifted().first};
    const int64_t count = range_.end - range_.first;
    const auto offset = [&](int64_t i) { return start.Number<Offset>(1, i); };
    int descents = 0;
    for (int64_t i = 0; i < count; ++i) descents |= offset(i) > offset(i + 1) ? 1 : 0;
    Require(descents == 0 && offset(0) >= 0, "its offsets are negative or out of order");
    return {offset(0), offset(count)};
  }

  // Visits those that are not NULL.
  template <typename Visit>
  void ForEachValue(Visit visit) const {
    for (int64_t i = range_.first; i < range_.end; ++i) {
      if (const ArrayValue cell = InColumn::UnlessNull(*array_, i); !cell.is_null()) visit(cell);
    }
  }

  bool is_empty() const { return range_.first == range_.end; }
  ArraySlice Shifted() const {
    return {array_->offset + range_.first, array_->offset + range_.end};
  }

  void Require(bool holds, const char* fault) const {
    if (!holds) [[unlikely]]
      Refuse(fault);
  }

  [[noreturn]] void Refuse(std::string_view fault) const {
    query::Fail("an Arrow batch does not fit the schema of its stream",
                column_.path.empty() ? "" : ", in column ", column_.path, ": ", fault,
                "; mend the program that made it");
  }

  const InColumn& column_;
  const ArrowArray* array_;
  ArraySlice range_;
};

}  // namespace

void CheckBatch(const InColumn& rows, const ArrowArray& batch) {
  ArrayCheck(rows, &batch, {0, batch.length}).Run();
}

}  // namespace pinstripe::arrow_io
