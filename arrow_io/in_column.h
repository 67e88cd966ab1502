// The columns of an Arrow stream that is being read, and the values in their arrays.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "arrow_io/arrow_type.h"
#include "base/bytes.h"
#include "pinstripe/arrow_abi.h"
#include "query/values/type.h"

namespace pinstripe::arrow_io {

// A value in an array. Without an array it is NULL.
struct ArrayValue {
  bool is_null() const { return array == nullptr; }
  const char* buffer(int64_t i) const { return static_cast<const char*>(array->buffers[i]); }
  bool Bit(int of_buffer) const { return (buffer(of_buffer)[index >> 3] >> (index & 7) & 1) != 0; }
  template <typename T>
  T Number(int of_buffer = 1, int64_t ahead = 0) const {
    return Load<T>(buffer(of_buffer) + (index + ahead) * sizeof(T));
  }

  const ArrowArray* array = nullptr;
  int64_t index = 0;  // With the array's own offset added.
};

struct InColumn {
  // Reads the type of the stream's rows. Fails for a type that protobuf cannot hold.
  static InColumn Of(ArrowArrayStream& stream);

  // Value `i` of an array of this column. One that is a dictionary's code gives its entry.
  ArrayValue At(const ArrowArray& array, int64_t i) const {
    if (type.kind == ArrowType::Kind::kNull) return {};
    const ArrayValue cell = UnlessNull(array, i);
    if (!code_type || cell.is_null()) return cell;
    return UnlessNull(*array.dictionary, static_cast<int64_t>(IntegerOf(*code_type, cell)));
  }

  query::Int128 Integer(ArrayValue cell) const { return IntegerOf(type, cell); }
  double Real(ArrayValue cell) const;
  std::string_view Text(ArrayValue cell) const;
  // From the first to past the last of a list's items, or of a string's bytes.
  std::pair<int64_t, int64_t> Extent(ArrayValue cell) const;

  // Value `i` of the array itself, which may be a code.
  static ArrayValue UnlessNull(const ArrowArray& array, int64_t i) {
    const ArrayValue cell{&array, array.offset + i};
    return array.null_count == 0 || array.buffers[0] == nullptr || cell.Bit(0) ? cell
                                                                               : ArrayValue();
  }

  static query::Int128 IntegerOf(const ArrowType& type, ArrayValue cell) {
    const bool is_unsigned = type.kind == ArrowType::Kind::kUnsigned;
    switch (type.width) {
      case 1:
        return is_unsigned ? cell.Number<uint8_t>() : cell.Number<int8_t>();
      case 2:
        return is_unsigned ? cell.Number<uint16_t>() : cell.Number<int16_t>();
      case 4:
        return is_unsigned ? int64_t{cell.Number<uint32_t>()} : cell.Number<int32_t>();
      case 8:
        return is_unsigned ? query::Int128{cell.Number<uint64_t>()} : cell.Number<int64_t>();
      default:
        return cell.Number<query::Int128>();
    }
  }

  std::string name;
  std::string path;
  std::string format;
  ArrowType type;
  std::optional<ArrowType> code_type;
  bool nullable = false;
  // Of a map's key: whether one map may have it twice.
  bool may_repeat = true;
  std::vector<InColumn> children;
};

// Calls `visit` with each of the stream's remaining batches. Fails at one that does not fit `rows`.
void ForEachBatch(ArrowArrayStream& stream, const InColumn& rows,
                  absl::FunctionRef<void(const ArrowArray&)> visit);

}  // namespace pinstripe::arrow_io
