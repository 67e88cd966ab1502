#include "query/output/stored_details.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "format/column_reader.h"
#include "query/runtime/failure.h"
#include "schema/inferred.h"

namespace pinstripe::query {
namespace {

// How often `column` occurs in the table, when `needed` is read.
uint64_t CountOf(const Column& column, const Table& table, const Projection& needed) {
  uint64_t count = 0;
  for (size_t part = 0; part < table.parts().size(); ++part) {
    const OpenRowGroup row_group = Unwrap(table.OpenPart(part, needed));
    count += Unwrap(ColumnReader::Open(row_group.reader, column)).RowGroupStatistics().count;
  }
  return count;
}

bool IsSpelledSomewhere(const Column& column, const Table& table, const Projection& needed) {
  const Column& holder = *column.parent();
  const bool is_arm = inferred::IsVariant(*holder.message_type());
  const google::protobuf::FieldDescriptor* spelling =
      is_arm ? holder.message_type()->FindFieldByNumber(inferred::kSpellingArm)
             : inferred::SpellingOf(*column.field());
  if (spelling != nullptr && CountOf(*holder.Child(spelling->number()), table, needed) > 0)
    return true;
  // An item that is null, or of another kind, would become an empty object.
  return is_arm && holder.repeated() && !column.repeated() &&
         CountOf(holder, table, needed) > CountOf(column, table, needed);
}

bool HasUnknownFields(const Table& table) {
  const Column& unknown = *table.schema().columns().Child(kUnknownFieldsNumber);
  Projection needed;
  needed.Add(unknown);
  return CountOf(unknown, table, needed) > 0;
}

// A table of which stars have selected all fields by `routes`, though its records have more.
const Table* StarredTableWithUnknownFields(std::span<const Route> routes) {
  absl::flat_hash_map<const Table*, absl::flat_hash_set<const Column*>> selected;
  for (const Route& route : routes) {
    if (std::ranges::none_of(route.steps, &Field::selected_by_name))
      selected[&route.scan->table()].insert(route.in_table().column);
  }
  for (const auto& [table, columns] : selected) {
    const Schema& schema = table->schema();
    bool is_whole = !schema.inferred();
    for (const auto* field : FieldsOf(schema.root()))
      is_whole &= columns.contains(schema.columns().Child(field->number()));
    if (is_whole && HasUnknownFields(*table)) return table;
  }
  return nullptr;
}

// At any depth.
bool IsMessageWithUnknownFields(const Route& route) {
  const Table& table = route.scan->table();
  const Column* message = route.in_table().column;
  if (message == nullptr || message->kind() != ValueKind::kNone || table.schema().inferred() ||
      route.in_table().envelope() != nullptr)
    return false;
  Projection needed;
  needed.Add(*message);
  for (size_t part = 0; part < table.parts().size(); ++part) {
    const OpenRowGroup row_group = Unwrap(table.OpenPart(part, needed));
    for (const Column* column : Unwrap(StoredColumns(row_group.reader))) {
      if (column->is_unknown_fields() && needed.Includes(*column)) return true;
    }
  }
  return false;
}

}  // namespace

void RefuseToLoseSpellings(const Route& route) {
  const Table& table = route.scan->table();
  if (!table.schema().inferred() || !route.KeepsPlace()) return;
  const Column& key = *route.in_table().column;
  Projection needed;
  needed.AddWithSpellings(key);
  for (const Column* column = &key; column->parent() != nullptr; column = column->parent()) {
    if (!IsSpelledSomewhere(*column, table, needed)) continue;
    Fail("the output would change the JSON of ", column->path(),
         ", which holds null, [], a lone value, or a number or time that SQL writes otherwise. "
         "Select only whole keys and values computed outside lists to keep it, or write the SQL "
         "value of ",
         key.path(), " by a CAST of it or of its fields");
  }
}

void RefuseToLoseUnknownFields(std::span<const Route> routes) {
  const Table* table = StarredTableWithUnknownFields(routes);
  if (table == nullptr) return;
  Fail("records of ", Std(table->schema().root().full_name()),
       " have fields that their schema lacks, which this result has no place for. Select * alone "
       "to keep them, name the fields to leave them out, or decode them first with merge --proto "
       "and a newer schema");
}

void RefuseTextWithoutUnknownFields(std::span<const Route> routes) {
  if (StarredTableWithUnknownFields(routes) == nullptr &&
      std::ranges::none_of(routes, IsMessageWithUnknownFields))
    return;
  Fail(
      "the selected records or messages have fields that their schema lacks, which text has no "
      "place for; a .pin file keeps them, and --drop-unknown-fields goes without");
}

}  // namespace pinstripe::query
