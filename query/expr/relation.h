// The tree of fields that an operator's batches have.
#pragma once

#include <absl/functional/function_ref.h>

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "pinstripe/schema.h"
#include "query/values/type.h"
#include "schema/column.h"

namespace pinstripe::query {

struct Expr;
class Relation;
struct Field;

// A field, and the column of a table that it has come from unchanged.
struct PackedField {
  const Field* field;
  const Column* column;
};

// A field has one value, perhaps NULL, for each occurrence of its scope. A scope is itself a field:
// the root, whose occurrences are the records, or a repeated one.
struct Field {
  // What a run needs of a field. Of a scope it needs at least where it occurs.
  enum class Need : uint8_t { kNothing, kOccurrences, kValues };

  bool is_root() const { return parent == nullptr; }
  // The root, or the root of one input of a join. It has no place in a path.
  bool is_record() const { return is_root() || is_table; }
  // The scope that holds this one's.
  const Field& outer_scope() const { return *scope->parent->scope; }
  // A message that the query has put together: it has members, but no value of its own.
  bool is_group() const { return type.kind == Kind::kMessage && !whole; }
  bool is_read() const { return need == Need::kValues; }
  // Whether an operator that stores its input has to keep anything for it.
  bool is_stored() const { return need != Need::kNothing && lookup == nullptr; }
  // Reading it at rows that are not wanted costs little, and cannot fail.
  bool is_plain_column() const {
    return column != nullptr && lookup == nullptr && type.kind != Kind::kMessage;
  }
  // The innermost `payload.(Type)` that it is or lies in, or null.
  const Column* envelope() const { return column != nullptr ? column->envelope() : nullptr; }
  // Whether it is `other`, or on the path to it.
  bool Encloses(const Field& other) const;
  // Its names from the root, or "the record".
  std::string path() const;

  Relation* relation = nullptr;
  uint32_t id = 0;  // Counts from 0 in the relation. A parent's is less than its children's.
  std::string name;
  Field* parent = nullptr;
  Field* scope = nullptr;
  bool repeated = false;
  bool is_table = false;
  Type type;

  // Where the values come from. With neither of these, it is the operator's own business.
  Field* source = nullptr;     // The same values, in the operator's input or under a lookup.
  const Expr* expr = nullptr;  // Computed from the operator's input.
  // The column of the table that it stands for, if any.
  const Column* column = nullptr;

  // The result of `m[k]`, or something in it: then `source` is in this same relation.
  const Field* lookup = nullptr;
  // Only in that result itself: `k`, and the condition that picks the entries of `m`.
  const Expr* key = nullptr;
  const Expr* match = nullptr;
  // Of a lookup after UNNEST: the same one before it, where the map is not yet repeated.
  Field* before_unnest = nullptr;

  // It has every child of `source`, or else of `column`. They are made when first named.
  bool open = false;
  // Its value is the whole message, as wire bytes.
  bool whole = false;
  // Set before each run, by query/plan/required_fields.h.
  mutable Need need = Need::kNothing;
  // The query has selected it by its name, and not by a star.
  bool selected_by_name = false;
  // If there are any, its value is a record's wire bytes with these fields, as they are stored.
  // See query/output/packed_record.h.
  std::vector<PackedField> packed;
  std::vector<Field*> members;
  Field* presence = nullptr;
  Field* spelling = nullptr;
  const Field* spelling_of = nullptr;
};

// Fields are made as the query names them, so recursive and very wide schemas cost nothing.
class Relation {
 public:
  // No fields yet.
  Relation();
  // The columns of a table.
  explicit Relation(const Column& root);
  // The fields of `list`'s relation, with a record for each occurrence of `list`.
  explicit Relation(Field& list);
  Relation(const Relation&) = delete;
  Relation& operator=(const Relation&) = delete;

  Field& root() { return fields_.front(); }
  const Field& root() const { return fields_.front(); }
  std::deque<Field>& fields() { return fields_; }
  const std::deque<Field>& fields() const { return fields_; }
  // The list of the input that its records are the occurrences of, or null.
  const Field* unnested() const { return unnested_; }
  // A field for which `holds`, or null.
  Field* Find(absl::FunctionRef<bool(const Field&)> holds);

  // Adds a child that no name finds. AddMember adds one that its name does.
  Field& Add(Field& parent, std::string name, const Type& type, bool repeated = false);
  Field& AddMember(Field& parent, std::string name, const Type& type, bool repeated = false);
  // Adds a child that stands for `source`, with none of that one's children yet.
  Field& AddMirror(Field& parent, std::string name, Field& source);

  // Of a table: where the type in `payload.(Type)` is looked for.
  std::vector<Schema> envelope_schemas;

 private:
  std::deque<Field> fields_;
  const Field* unnested_ = nullptr;
};

// In a table, the child that stands for `column`. It is added if need be.
Field& ColumnMember(Field& parent, const Column& column);
// The child that has this name, or null.
Field* FindChild(Field& parent, std::string_view name);
// All children, in the order of the schema and then in that of the query.
std::vector<Field*> Members(Field& parent);
// The member of `parent` that stands for `source` under this name. It is added if need be.
Field& MirrorMember(Field& parent, const std::string& name, Field& source);
// Gives a mirror all that is in its source.
void Open(Field& mirror);

// The field that stands for `field` in `mirror`, which stands for the root of that one's relation.
Field& Counterpart(Field& mirror, Field& field);

// A field that is NULL exactly where `field` is, and cheap to read. Null if it never is.
Field* Presence(Field& field);
// A field that has the spelling of `field`, which comes from an inferred schema. Null if that has
// none for it.
Field* Spelling(Field& field);

// The deeper of two scopes; null stands for any. Fails if neither lies within the other.
const Field* DeeperScope(const Field* a, const Field* b);

}  // namespace pinstripe::query
