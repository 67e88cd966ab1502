#include "query/output/result_records.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/scratch.h"
#include "query/output/record_writer.h"
#include "query/output/stored_details.h"
#include "query/output/table_schemas.h"
#include "query/runtime/failure.h"
#include "query/values/mixed.h"
#include "schema/column_names.h"
#include "schema/inferred.h"
#include "table/inferred_converter.h"
#include "table/united_schema.h"
#include "wire/wire.h"

namespace pinstripe::query {
namespace {

using google::protobuf::FieldDescriptor;
using FieldProto = google::protobuf::FieldDescriptorProto;

// The fields that `member` consists of: itself, unless the query has put it together.
void AddLeaves(const Member& member, std::vector<Field*>& leaves) {
  if (!member.field->is_group()) return leaves.push_back(const_cast<Field*>(member.field));
  for (const Member& inner : member.members) AddLeaves(inner, leaves);
}

// Whether it is a variant that would lose other arms if only a part of one were selected.
bool HasSeveralArms(const google::protobuf::Descriptor& type) {
  const bool has_spelling = type.FindFieldByNumber(inferred::kSpellingArm) != nullptr;
  return inferred::IsVariant(type) && type.field_count() > (has_spelling ? 2 : 1);
}

// Whether `route` leads to a field that the table and the result have under the same names, but for
// the first, and through objects that can be selected in part.
bool KeepsInnerNames(const Route& route) {
  const Field* field = route.steps.front();
  for (const Column* column = route.in_table().column; column->depth() > 1;
       column = column->parent(), field = field->parent) {
    const Column& holder = *column->parent();
    if (field->name != column->name() || holder.field()->is_map() ||
        HasSeveralArms(*holder.message_type()))
      return false;
  }
  return true;
}

const Column& TopOf(const Column& column) {
  return column.depth() > 1 ? TopOf(*column.parent()) : column;
}

// Nothing unless inferred schemas have a type for it.
std::optional<WantedField> AsScalar(const Member& member, bool is_folder_key) {
  WantedField wanted{.name = member.name, .repeated = member.field->repeated};
  switch (const Type type = PlainType(member.field->type); type.kind) {
    case Kind::kNull:
      wanted.type = FieldProto::TYPE_BYTES;
      return wanted;
    case Kind::kBool:
      wanted.type = FieldProto::TYPE_BOOL;
      return wanted;
    case Kind::kInteger:
      wanted.type =
          type.range == Range::kUnsigned ? FieldProto::TYPE_UINT64 : FieldProto::TYPE_INT64;
      return wanted;
    case Kind::kDouble:
      wanted.type = FieldProto::TYPE_DOUBLE;
      return wanted;
    case Kind::kDate:
      // As a Timestamp, a folder's date would no longer look like the folders beside it.
      wanted.type = is_folder_key ? FieldProto::TYPE_STRING : FieldProto::TYPE_MESSAGE;
      return wanted;
    case Kind::kTimestamp:
      wanted.type = FieldProto::TYPE_MESSAGE;
      return wanted;
    default:
      wanted.type = FieldProto::TYPE_STRING;
      return type.kind == Kind::kString || is_folder_key ? std::optional(wanted) : std::nullopt;
  }
}

// The spelling of `field`, if that is a copy of a key of JSON that holds no objects.
Field* SpellingOfPlainKey(Field& field) {
  const FieldDescriptor* stored = field.column != nullptr ? field.column->field() : nullptr;
  if (stored == nullptr || field.type.kind == Kind::kMessage || field.lookup != nullptr ||
      field.repeated != stored->is_repeated() || inferred::IsVariant(*stored->containing_type()))
    return nullptr;
  return Spelling(field);
}

}  // namespace

ResultRecords::ResultRecords(PlanNode* top, ExprBuilder& builder, const Layout& layout,
                             std::span<const std::string> implied_keys)
    : layout_(layout) {
  if (top != nullptr) Trace(*top);
  const bool has_origins = FindOrigins();
  const bool whole = has_origins && IsWhole();
  if (!has_origins || !(whole ? PlanWholeRecords(implied_keys) : PlanKeys())) {
    origins_.clear();
    schema_ = DeriveSchema(layout);
  }
  RefuseLosses();
  for (size_t origin = 0; origin < origins_.size(); ++origin) {
    std::vector<const Route*> carried;
    for (const Selected& selected : selected_) {
      if (selected.from != Selected::From::kRecord) continue;
      for (const std::vector<Route>& routes : selected.routes) carried.push_back(&routes[origin]);
    }
    origins_[origin].packed = &Pack(*top, builder, carried, whole);
    wanted_.values.push_back(origins_[origin].packed);
  }
}

void ResultRecords::Trace(PlanNode& top) {
  // The first member that comes from a record decides which tables' records are handed on.
  std::vector<Route> lead;
  absl::flat_hash_set<const Column*> carried;
  const auto is_folder_key = [](const Route& route) {
    return route.scan->IsFolderKey(route.in_table());
  };
  for (const Member& member : layout_.record.members) {
    Selected& selected = selected_.emplace_back(Selected{&member});
    std::vector<Field*> leaves;
    AddLeaves(member, leaves);
    for (Field* leaf : leaves) selected.routes.push_back(RoutesOf(top, *leaf));
    if (leaves.empty() || selected.routes[0].empty()) continue;
    const std::vector<Route>& first = selected.routes[0];
    if (leaves[0] == member.field && std::ranges::any_of(first, is_folder_key)) {
      selected.from = Selected::From::kFolder;
      continue;
    }
    const auto is_stored = [&](const std::vector<Route>& routes) {
      const auto keeps_path = [&](const Route& route) {
        return route.KeepsPlace() && KeepsInnerNames(route) &&
               route.in_table().column->path() == routes[0].in_table().column->path();
      };
      return std::ranges::all_of(routes, keeps_path) &&
             std::ranges::equal(routes, lead.empty() ? first : lead, &Route::RunsBeside);
    };
    if (!std::ranges::all_of(selected.routes, is_stored) ||
        !carried.insert(&TopOf(*first[0].in_table().column)).second)
      continue;
    selected.from = Selected::From::kRecord;
    if (lead.empty()) lead = first;
  }
  for (const Route& route : lead) origins_.push_back({route.scan->table().schema()});
}

// Returns whether the records of all origins can have one type.
bool ResultRecords::FindOrigins() {
  if (origins_.empty()) return false;
  united_ = origins_.back().schema;
  if (origins_.size() == 1) return true;
  const std::string last = united_->DescriptorSet();
  std::vector<NamedSchema> versions = {{*united_}};
  for (const Origin& origin : origins_) {
    if (origin.schema.root().full_name() != united_->root().full_name() ||
        origin.schema.DescriptorSet() != last)
      versions.push_back({origin.schema});
  }
  if (versions.size() == 1) return true;
  const absl::StatusOr<Schema> united = Unite(versions);
  if (!united.ok() || IsNumberedByPosition(united->root())) return false;
  united_ = *united;
  for (Origin& origin : origins_) {
    origin.converts = true;
    if (!united->inferred())
      origin.adapter.emplace(origin.schema.root(), united->root(),
                             RecordAdapter::Input::kWholeRecords);
  }
  return true;
}

// Whether stars have selected every field of the records, and nothing else but folders' keys. To
// name the fields one by one is to leave out the unknown ones.
bool ResultRecords::IsWhole() const {
  absl::flat_hash_set<const Column*> columns;
  for (const Selected& selected : selected_) {
    if (selected.from == Selected::From::kElsewhere || selected.member->field->is_group())
      return false;
    for (const Route& route : selected.routes[0]) {
      if (std::ranges::any_of(route.steps, &Field::selected_by_name) ||
          selected.member->field->name != route.in_table().name)
        return false;
      columns.insert(route.in_table().column);
    }
  }
  return std::ranges::all_of(origins_, [&](const Origin& origin) {
    return std::ranges::all_of(FieldsOf(origin.schema.root()), [&](const FieldDescriptor* field) {
      return inferred::IsSpelling(*field) ||
             columns.contains(origin.schema.columns().Child(field->number()));
    });
  });
}

bool ResultRecords::PlanWholeRecords(std::span<const std::string> implied_keys) {
  std::vector<const Member*> keys;
  std::vector<WantedField> added;
  for (const Route& route : selected_[0].routes[0])
    Check(route.scan->table().CheckSchemaKeepsNames());
  for (const Selected& selected : selected_) {
    if (selected.from != Selected::From::kFolder) continue;
    const Member* member = selected.member;
    if (!united_->columns().ChildNamed(member->name).ok()) {
      if (std::ranges::count(implied_keys, member->name) > 0) continue;
      added.push_back(*AsScalar(*member, /*is_folder_key=*/true));
    }
    keys.push_back(member);
  }
  // A record that is one map has no room for another field.
  if (!added.empty() && inferred::IsVariant(united_->root())) return false;
  schema_ = WithAddedFields(*united_, added);
  for (const Member* key : keys)
    computed_.emplace_back(key, Unwrap(schema_->columns().ChildNamed(key->name))->field());
  return true;
}

bool ResultRecords::PlanKeys() {
  if (!united_->inferred() || inferred::IsVariant(united_->root())) return false;
  std::vector<WantedField> keys;
  for (auto& [member, from, spelling, routes] : selected_) {
    if (from == Selected::From::kElsewhere)
      spelling = SpellingOfPlainKey(*const_cast<Field*>(member->field));
    if (spelling != nullptr) {
      keys.push_back({member->name, member->field->column});
      continue;
    }
    if (from != Selected::From::kRecord) {
      std::optional<WantedField> scalar = AsScalar(*member, from == Selected::From::kFolder);
      if (!scalar) return false;
      keys.push_back(*std::move(scalar));
      continue;
    }
    WantedField& key = keys.emplace_back(WantedField{member->name});
    for (const std::vector<Route>& of_leaf : routes) {
      const auto column = united_->columns().Find(of_leaf[0].in_table().column->path());
      if (!column.ok()) return false;
      key.selected.push_back(*column);
    }
    key.stored = &TopOf(*key.selected[0]);
  }
  schema_ = InferredProjection(*united_, keys);
  int index = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    const FieldDescriptor& to = *schema_->root().field(index++);
    if (selected_[i].from != Selected::From::kRecord) {
      computed_.emplace_back(selected_[i].member, &to);
      if (Field* spelling = selected_[i].spelling) {
        wanted_.values.push_back(spelling);
        computed_.emplace_back(&spellings_.emplace_back(Member{spelling}),
                               schema_->root().field(index++));
      }
      continue;
    }
    new_numbers_[keys[i].stored->number()] = to.number();
    if (const FieldDescriptor* spelling = inferred::SpellingOf(*keys[i].stored->field()))
      new_numbers_[spelling->number()] = schema_->root().field(index++)->number();
  }
  return true;
}

void ResultRecords::RefuseLosses() const {
  std::vector<Route> as_values;
  for (const auto& [member, from, spelling, routes] : selected_) {
    if (!origins_.empty() && (from != Selected::From::kElsewhere || spelling != nullptr)) continue;
    for (const std::vector<Route>& of_leaf : routes)
      as_values.insert(as_values.end(), of_leaf.begin(), of_leaf.end());
  }
  for (const Route& route : as_values) RefuseToLoseSpellings(route);
  RefuseToLoseUnknownFields(as_values);
}

void ResultRecords::AppendStored(PaddedView record, Buffer<char>& out) const {
  if (new_numbers_.empty()) return out.Append(record);
  for (WireField field; !record.empty();) {
    if (const char* fault = TakeField(record, kMaxNesting, field))
      Raise(absl::DataLossError(fault));
    AppendVarint(out, MakeTag(new_numbers_.at(NumberOf(field.tag)), WireTypeOf(field.tag)));
    WireTypeOf(field.tag) == WireType::kDelimited ? AppendDelimited(out, field.payload)
                                                  : out.Append(field.payload);
  }
}

void ResultRecords::Append(ResultBatch& batch, Buffer<char>& out) const {
  if (origins_.empty()) return AppendRecords(batch, layout_, schema_->root(), out);
  std::vector<std::optional<InferredConverter>> converters(origins_.size());
  Scratch<char> record;
  Scratch<char> scratch;
  for (uint32_t row = 0; row < batch.size(); ++row) {
    record.clear();
    bool has_record = false;
    for (size_t i = 0; i < origins_.size(); ++i) {
      const Origin& origin = origins_[i];
      const Vector& packed = batch.values(*origin.packed);
      if (packed.is_null(row)) continue;
      PaddedView stored = packed.text(row);
      if (origin.adapter) {
        Check(At("the tables of the queries differ", origin.adapter->Adapt(stored, scratch)));
      } else if (origin.converts) {
        if (!converters[i]) converters[i].emplace(origin.schema, *united_);
        Check(converters[i]->Convert(stored));
      }
      // A row of UNION or INTERSECT may be in several tables.
      if (!std::exchange(has_record, true)) {
        AppendStored(stored, record);
      } else if (!united_->inferred()) {
        RequireSameUnknownFields(UnknownFieldsOf(record.view(), united_->root()),
                                 UnknownFieldsOf(stored, united_->root()));
      }
    }
    for (const auto& [member, to] : computed_)
      AppendField(batch, *member, *to, row, scratch, record);
    AppendDelimited(out, record.view());
  }
}

std::vector<std::string> KeysInCommon(std::vector<std::string> inputs, const std::string& output) {
  inputs.push_back(output);
  std::vector<std::string> names;
  for (const PartitionKey& key : PartitionKeysOf(inputs)) {
    if (std::ranges::count(key.values, key.values[0]) == std::ssize(inputs))
      names.push_back(key.name);
  }
  return names;
}

}  // namespace pinstripe::query
