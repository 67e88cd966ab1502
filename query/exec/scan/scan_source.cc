#include "query/exec/scan/scan_source.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>

#include "query/runtime/failure.h"
#include "query/values/mixed.h"
#include "query/values/text.h"
#include "query/values/time.h"

namespace pinstripe::query {
namespace {

// Nothing unless `text` is a value of the type.
std::optional<Int128> Parsed(const Type& type, const std::string& text) {
  if (type == kInteger) {
    int64_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    // A postal code such as 02134 would lose its zero.
    return std::to_string(number) == text ? std::optional<Int128>(number) : std::nullopt;
  }
  const std::optional<Int128> time = ParseTimestamp(text);
  return type == kDate && time && FormatDate(*time) != text ? std::nullopt : time;
}

Type TypeOf(const PartitionKey& key) {
  if (std::ranges::none_of(key.values, &std::optional<std::string>::has_value)) return kString;
  for (const Type& type : {kInteger, kDate, kTimestamp}) {
    if (std::ranges::all_of(key.values,
                            [&](const auto& text) { return !text || Parsed(type, *text); }))
      return type;
  }
  // As text, 9 would come after 10. Digits of one width, such as 09 and 10, are in order anyway.
  const auto number = std::ranges::find_if(
      key.values, [](const auto& text) { return text && Parsed(kInteger, *text); });
  if (number == key.values.end()) return kString;
  const bool has_one_width = std::ranges::all_of(key.values, [&](const auto& text) {
    return !text ||
           (text->size() == (*number)->size() && std::ranges::all_of(*text, absl::ascii_isdigit));
  });
  return has_one_width ? kString
                       : Type::Mixed(BitOf(MixedKind::kInteger) | BitOf(MixedKind::kText));
}

void AppendFolderValue(const Type& type, const std::string& text, ValueStore& values) {
  if (type == kString) return values.AppendText(text);
  if (type.kind != Kind::kMixed) return values.AppendInteger(*Parsed(type, text));
  const std::optional<Int128> number = Parsed(kInteger, text);
  Buffer<char> copy;
  copy.Append(text);
  AppendMixed(number ? MixedValue{MixedKind::kInteger, *number}
                     : MixedValue{.kind = MixedKind::kText, .text = copy.view()},
              values);
}

}  // namespace

ScanSource::ScanSource(std::shared_ptr<const Table> table, std::deque<Relation>& relations,
                       const std::vector<Schema>& schemas)
    : table_(std::move(table)), relation_(relations.emplace_back(table_->schema().columns())) {
  relation_.envelope_schemas = table_->schemas();
  relation_.envelope_schemas.insert(relation_.envelope_schemas.end(), schemas.begin(),
                                    schemas.end());
  for (const PartitionKey& key : table_->partition_keys()) {
    if (const auto column = table_->schema().columns().ChildNamed(key.name); column.ok()) {
      AddSharedKey(key, **column);
      continue;
    }
    const Type type = TypeOf(key);
    ValueStore& values = stores_.emplace_back(type.storage());
    for (const std::optional<std::string>& text : key.values)
      text ? AppendFolderValue(type, *text, values) : values.AppendNull();
    partition_values_[&relation_.AddMember(relation_.root(), key.name, type)] = values.view();
  }
}

void ScanSource::AddSharedKey(const PartitionKey& key, const Column& column) {
  if (column.field() == nullptr) return;
  const Type type = Type::Of(*column.field());
  const bool is_parsed = type.kind == Kind::kInteger || type == kTimestamp;
  ValueStore& values = stores_.emplace_back(type.storage());
  SharedKey shared;
  bool stands_in = false;
  for (size_t file = 0; file < key.values.size(); ++file) {
    if (!table_->TakesFromFolder(file, key)) {
      values.AppendNull();
      continue;
    }
    stands_in = true;
    const std::string& text = *key.values[file];
    const std::optional<Int128> parsed =
        is_parsed ? Parsed(type.is_time() ? type : kInteger, text) : std::nullopt;
    const bool fits = parsed ? type.is_time() || RangeOf(column.field()->type()).Contains(*parsed)
                             : type == kString;
    if (fits && !column.repeated()) {
      parsed ? values.AppendInteger(*parsed) : values.AppendText(text);
      continue;
    }
    values.AppendNull();
    shared.fault =
        Concat(table_->name(file), " has ", key.name, " only as a folder, and ", Excerpt(text),
               " does not fit the field of that name in other files; query them apart");
  }
  shared.values = values.view();
  if (stands_in) shared_keys_[&column] = std::move(shared);
}

bool ScanSource::StandsInFor(const Column& column, size_t file) const {
  const auto shared = shared_keys_.find(&column);
  return shared != shared_keys_.end() && !shared->second.values.is_null(file);
}

Projection ScanSource::PackedColumns() const {
  Projection projection;
  for (const Field& field : relation_.fields()) {
    if (!field.is_read()) continue;
    for (const PackedField& held : field.packed) projection.AddWithSpellings(*held.column);
  }
  return projection;
}

Projection ScanSource::ColumnsRead() const {
  Projection projection = PackedColumns();
  for (const Field& field : relation_.fields()) {
    if (field.column == nullptr || field.is_root() || !field.is_stored() || !field.packed.empty())
      continue;
    if (field.is_read() && (field.whole || field.column->message_type() == nullptr)) {
      projection.Add(*field.column);
    } else if (field.is_read() || field.repeated) {
      projection.AddPath(*field.column);
    }
  }
  for (const auto& [column, shared] : shared_keys_) {
    if (!shared.fault.empty() && projection.Includes(*column)) Fail(shared.fault);
  }
  return projection;
}

Vector ScanSource::PartitionValue(const Field& key, size_t file) const {
  return Slice(
      key.column != nullptr ? shared_keys_.at(key.column).values : partition_values_.at(&key), file,
      1);
}

}  // namespace pinstripe::query
