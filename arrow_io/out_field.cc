#include "arrow_io/out_field.h"

#include <algorithm>

#include "arrow_io/exported.h"
#include "arrow_io/notes.h"
#include "base/bytes.h"
#include "query/output/field_names.h"
#include "query/runtime/failure.h"
#include "query/values/mixed.h"
#include "schema/inferred.h"
#include "wire/message_set.h"

namespace pinstripe::arrow_io {
namespace {

namespace pb = google::protobuf;
using query::Field;

const pb::FieldDescriptor* DescriptorOf(const Field& field) {
  return field.column != nullptr ? field.column->field() : nullptr;
}

std::string_view NoteOfColumn(const Field& field) {
  return DescriptorOf(field) != nullptr ? NoteOf(*DescriptorOf(field)) : "";
}

std::string NameOf(const Field& field) {
  const pb::FieldDescriptor* descriptor = DescriptorOf(field);
  return descriptor != nullptr && field.name == descriptor->name() ? ColumnNameOf(*descriptor)
                                                                   : field.name;
}

OutField Typed(std::string_view format, const Field* field = nullptr) {
  return {.format = std::string(format), .type = *ArrowType::Parse(format), .field = field};
}

std::string_view IntegerFormat(const Field& field) {
  const auto stored = DescriptorOf(field) != nullptr ? DescriptorOf(field)->cpp_type()
                                                     : pb::FieldDescriptor::CPPTYPE_INT64;
  if (stored == pb::FieldDescriptor::CPPTYPE_INT32) return "i";
  if (stored == pb::FieldDescriptor::CPPTYPE_UINT32) return "I";
  if (PlainType(field.type).range == query::Range::kHuge) return "d:38,0";
  return field.type.range == query::Range::kUnsigned ? "L" : "l";
}

// A file may note anything.
bool Fits(const ArrowType& noted, const query::Type& type) {
  if (noted.is_time()) return type.is_time();
  if (noted.is_integer()) return type.kind == query::Kind::kInteger;
  if (noted.kind == ArrowType::Kind::kDecimal)
    return type.is_number() && noted.width == sizeof(query::Int128);
  return noted.kind == ArrowType::Kind::kNull && type.kind == query::Kind::kBool;
}

class OutFieldMaker {
 public:
  OutFieldMaker(const Choice& choice, bool restores_nulls, const ArrowOptions& options,
                const Columns& extra)
      : choice_(choice), restores_nulls_(restores_nulls), options_(options), extra_(extra) {}

  OutField Struct(Field& message) {
    OutField described = Typed("+s");
    // Only a message that is taken whole can bring on a recursion without end.
    const bool is_whole = message.open && !choice_.contains(&message) && message.column != nullptr;
    open_types_.push_back(is_whole ? message.column->message_type() : nullptr);
    query::DistinctNames names;
    for (Field* member : choice_.contains(&message) ? choice_.at(&message) : Members(message)) {
      if (restores_nulls_ && NoteOfColumn(*member) == kNullsNote) continue;
      // The extensions of a message set are among its unknown fields.
      if (options_.lossless && member->envelope() != nullptr) continue;
      OutField& child = described.children.emplace_back(Member(*member));
      child.name = names.Take(NameOf(*member));
    }
    if (!extra_.empty() && is_whole) AddExtraMembers(message, described);
    open_types_.pop_back();
    return described;
  }

 private:
  // Types that contain each other in many ways have more paths than any reader could hold.
  static constexpr size_t kMaxFields = 100000;

  void AddExtraMembers(Field& message, OutField& described) {
    const pb::Descriptor& type = *message.column->message_type();
    for (const pb::FieldDescriptor* field : FieldsOf(type)) {
      const Column& column = *message.column->Child(field->number());
      if (!inferred::IsSpelling(*field) || inferred::IsVariant(type) || !extra_.contains(&column))
        continue;
      described.children.push_back(Member(ColumnMember(message, column)));
      described.children.back().name = ColumnNameOf(*field);
    }
    const Column& unknown = *message.column->Child(kUnknownFieldsNumber);
    if (!extra_.contains(&unknown)) return;
    Field& values =
        message.relation->Add(message, unknown.name(), query::kBytes, /*repeated=*/true);
    values.column = &unknown;
    described.children.push_back(Member(values));
    described.children.back().name = kUnknownFieldsName;
  }

  OutField Member(Field& field) {
    if (++count_ > kMaxFields)
      query::Fail("the records have over ", kMaxFields, " nested fields; choose some columns");
    OutField value = Value(field);
    if (!field.repeated) return value;
    const pb::FieldDescriptor* descriptor = DescriptorOf(field);
    const bool is_map = descriptor != nullptr &&
                        (descriptor->is_map() || NoteOfColumn(field) == kMapNote) &&
                        value.children.size() == 2 && value.children[0].name == "key" &&
                        value.children[1].name == "value";
    OutField list = Typed(is_map ? "+m" : "+l", &field);
    list.children.push_back(std::move(value));
    list.children[0].name = is_map ? "entries" : "item";
    if (const pb::FieldDescriptor* nulls =
            restores_nulls_ && descriptor != nullptr ? NullsOf(*descriptor) : nullptr)
      list.nulls = FindChild(*field.parent, nulls->name());
    return list;
  }

  OutField Value(Field& field) {
    if (field.type.is_time() && !extra_.empty() && field.column != nullptr &&
        extra_.contains(field.column->Child(kUnknownFieldsNumber)))
      query::Fail(field.path(), " has unknown fields, for which an Arrow time has no place");
    if (field.type.kind != query::Kind::kMessage) return Typed(ScalarFormat(field), &field);
    const pb::Descriptor* type = field.type.message_type;
    const bool is_whole = field.whole && !choice_.contains(&field);
    if (is_whole && ((field.column != nullptr && field.column->kept_as_bytes()) ||
                     std::ranges::count(open_types_, type) > 0))
      return Typed("z", &field);
    if (is_whole && options_.lossless && IsMessageSet(*type)) return Typed("z", &field);
    OutField message = Struct(field);
    if (message.children.empty() && is_whole && !FieldsOf(*type).empty()) return Typed("z", &field);
    if (NoteOfColumn(field) == kWrapperNote && message.children.size() == 1 &&
        message.children[0].type.is_list()) {
      message = OutField(std::move(message.children[0]));
    } else if (message.children.empty() && NoteOfColumn(field) != "+s") {
      // Parquet and some readers have no struct without fields.
      message = Typed("b");
    }
    if (Field* presence = field.repeated ? nullptr : Presence(field)) message.presence = presence;
    return message;
  }

  std::string_view ScalarFormat(const Field& field) const {
    const std::optional<ArrowType> noted = ArrowType::Parse(NoteOfColumn(field));
    if (noted && Fits(*noted, field.type) &&
        !(options_.microseconds && noted->is_time() && noted->tick_nanoseconds == 1))
      return NoteOfColumn(field);
    switch (PlainType(field.type).kind) {
      case query::Kind::kBool:
        return "b";
      case query::Kind::kInteger:
        return IntegerFormat(field);
      case query::Kind::kFloat:
        return "f";
      case query::Kind::kDouble:
        return "g";
      case query::Kind::kString:
        return "u";
      case query::Kind::kBytes:
        return "z";
      case query::Kind::kEnum:
        return "i";
      case query::Kind::kDate:
        return "tdD";
      case query::Kind::kTimestamp:
        return options_.microseconds ? "tsu:UTC" : "tsn:UTC";
      case query::Kind::kDuration:
        return options_.microseconds ? "tDu" : "tDn";
      default:
        return "n";
    }
  }

  const Choice& choice_;
  bool restores_nulls_;
  const ArrowOptions& options_;
  const Columns& extra_;
  std::vector<const pb::Descriptor*> open_types_;
  size_t count_ = 0;
};

void AddFieldsRead(const OutField& out, query::WantedFields& wanted) {
  if (out.field != nullptr)
    (out.children.empty() ? wanted.values : wanted.scopes).push_back(out.field);
  for (const Field* field : {out.presence, out.nulls}) {
    if (field != nullptr) wanted.values.push_back(field);
  }
  for (const OutField& child : out.children) AddFieldsRead(child, wanted);
}

struct SchemaTexts {
  std::string format;
  std::string name;
  std::string metadata;
};

// The C data interface has a count of pairs, and then each text after its size.
std::string Encoded(const Metadata& metadata) {
  Buffer<char> bytes;
  AppendFixed(bytes, static_cast<int32_t>(metadata.size()));
  for (const auto& [key, value] : metadata) {
    for (const std::string* text : {&key, &value}) {
      AppendFixed(bytes, static_cast<int32_t>(text->size()));
      Append(bytes, *text);
    }
  }
  return std::string(bytes.view());
}

ArrowOwned<ArrowSchema> Export(const OutField& field, bool nullable, bool is_map_entry = false,
                               const Metadata& metadata = {}) {
  std::vector<ArrowOwned<ArrowSchema>> children;
  const bool is_map = field.type.kind == ArrowType::Kind::kMap;
  for (const OutField& child : field.children)
    children.push_back(Export(child, !is_map && !(is_map_entry && children.empty()), is_map));
  ArrowOwned<ArrowSchema> schema;
  const SchemaTexts& texts = Adopt<ArrowSchema>(
      schema, SchemaTexts{field.format, field.name, metadata.empty() ? "" : Encoded(metadata)},
      std::move(children), field.is_enum() ? Export(Typed("u"), true) : ArrowOwned<ArrowSchema>());
  schema.format = texts.format.c_str();
  schema.name = texts.name.c_str();
  if (!metadata.empty()) schema.metadata = texts.metadata.data();
  schema.flags = nullable ? ARROW_FLAG_NULLABLE : 0;
  return schema;
}

}  // namespace

OutField DescribeRecords(Field& root, const Choice& choice, bool restores_nulls,
                         const ArrowOptions& options, const Columns& extra) {
  OutField records = OutFieldMaker(choice, restores_nulls, options, extra).Struct(root);
  records.field = &root;
  return records;
}

query::WantedFields FieldsRead(const OutField& records) {
  query::WantedFields wanted;
  AddFieldsRead(records, wanted);
  return wanted;
}

void ExportSchema(const OutField& records, const Metadata& metadata, ArrowSchema& out) {
  out = Export(records, false, false, metadata).Take();
}

}  // namespace pinstripe::arrow_io
