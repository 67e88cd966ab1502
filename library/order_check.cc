#include "library/order_check.h"

#include <algorithm>
#include <numeric>

#include "assembler/stripe_reader.h"
#include "base/status.h"
#include "format/encodings/strings.h"
#include "writer/order/sort_keys.h"

namespace pinstripe {
namespace {

// Where each record of a page has a column that is not repeated.
struct StripePlaces {
  static constexpr uint32_t kNone = ~uint32_t{0};

  static StripePlaces Of(const Column& column, const Stripe& records) {
    if (column.parent() == nullptr) {
      StripePlaces all = {&records, std::vector<uint32_t>(records.count)};
      std::iota(all.of_record.begin(), all.of_record.end(), 0);
      return all;
    }
    const StripePlaces above = Of(*column.parent(), records);
    StripePlaces places = {nullptr, std::vector<uint32_t>(records.count, kNone)};
    if (above.stripe == nullptr) return places;
    const auto child = std::ranges::find(above.stripe->children, &column, &Stripe::column);
    if (child == above.stripe->children.end()) return places;
    places.stripe = &*child;
    for (uint32_t record = 0, next = 0; record < records.count && next < child->count; ++record) {
      if ((child->parents != nullptr ? child->parents[next] : next) == above.of_record[record])
        places.of_record[record] = next++;
    }
    return places;
  }

  uint64_t ValueOrZero(uint32_t record) const {
    if (of_record[record] == kNone) return 0;
    const Values& values = stripe->values;
    const size_t entry = values.entry(of_record[record]);
    return stripe->column->kind() == ValueKind::kBytes
               ? MakeSlice(values.strings.offsets[entry], values.strings[entry].size())
               : values.numbers[entry];
  }

  const Stripe* stripe = nullptr;
  std::vector<uint32_t> of_record;
};

// The keys of one column in one page.
class StoredKeys {
 public:
  StoredKeys(const Column& column, const Stripe& records)
      : kind_(column.kind()),
        holder_(StripePlaces::Of(column.absent_is_default() ? *column.parent() : column, records)),
        value_(StripePlaces::Of(is_time() ? *column.Child(1) : column, records)),
        nanos_(is_time() ? StripePlaces::Of(*column.Child(2), records) : StripePlaces()) {}

  void Append(uint32_t record, Buffer<char>& out) const {
    if (holder_.of_record[record] == StripePlaces::kNone) return out.push_back(kNullKey);
    const auto text = value_.stripe != nullptr ? value_.stripe->values.strings.data : nullptr;
    AppendKeyOf(kind_, value_.ValueOrZero(record), text, is_time() ? nanos_.ValueOrZero(record) : 0,
                out);
  }

 private:
  bool is_time() const { return kind_ == ValueKind::kNone; }

  ValueKind kind_;
  // What has to be there for the key not to be NULL.
  StripePlaces holder_;
  StripePlaces value_;
  StripePlaces nanos_;
};

}  // namespace

absl::StatusOr<KeyRun> ReadKeyRun(const FileReader& file, size_t index) {
  Projection projection;
  for (const Column* column : file.order().columns) projection.Add(*column);
  PIN_ASSIGN_OR_RETURN(const RowGroupReader row_group, RowGroupReader::Open(file, index));
  StripeReader stripes;
  PIN_RETURN_IF_ERROR(stripes.Open(row_group, projection, file.schema().columns()));

  KeyRun run;
  Buffer<char> key;
  for (size_t page = 0; page < row_group.pages().size(); ++page) {
    PIN_ASSIGN_OR_RETURN(const Stripe records, stripes.Read(page));
    std::vector<StoredKeys> keys;
    for (const Column* column : file.order().columns) keys.emplace_back(*column, records);
    for (uint32_t record = 0; record < records.count; ++record) {
      key.clear();
      for (const StoredKeys& column : keys) column.Append(record, key);
      if (page == 0 && record == 0) run.first = key.view();
      run.ascends &= run.last <= key.view();
      run.last = key.view();
    }
  }
  return run;
}

}  // namespace pinstripe
