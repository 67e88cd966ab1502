#include "arrow_io/notes.h"

#include <google/protobuf/unknown_field_set.h>

#include "schema/column_names.h"
#include "schema/inferred.h"

namespace pinstripe::arrow_io {
namespace {

namespace pb = google::protobuf;

// Of the range that protobuf leaves to private options. Declaring it as an extension would put
// descriptor.proto into every file.
constexpr int kNoteNumber = 71001;

bool IsDerived(const pb::FieldDescriptor& field) {
  return field.file()->package() == kDerivedPackage;
}

}  // namespace

void SetNote(pb::FieldDescriptorProto& field, std::string_view note) {
  field.mutable_options()->mutable_unknown_fields()->AddLengthDelimited(kNoteNumber,
                                                                        std::string(note));
}

std::string_view NoteOf(const pb::FieldDescriptor& field) {
  const pb::UnknownFieldSet& options = field.options().unknown_fields();
  for (int i = 0; IsDerived(field) && i < options.field_count(); ++i) {
    const pb::UnknownField& option = options.field(i);
    if (option.number() == kNoteNumber && option.type() == pb::UnknownField::TYPE_LENGTH_DELIMITED)
      return option.length_delimited();
  }
  return {};
}

std::string NullsJsonName(const std::string& of_list) { return "@nulls:" + of_list; }

const pb::FieldDescriptor* NullsOf(const pb::FieldDescriptor& list) {
  const pb::Descriptor& type = *list.containing_type();
  const std::string name = NullsJsonName(std::string(list.json_name()));
  for (int step = 1; IsDerived(list) && step < type.field_count(); ++step) {
    const pb::FieldDescriptor* other = type.field((list.index() + step) % type.field_count());
    if (other->json_name() == name && NoteOf(*other) == kNullsNote && other->is_repeated() &&
        other->type() == pb::FieldDescriptor::TYPE_SINT32)
      return other;
  }
  return nullptr;
}

std::string ColumnNameOf(const pb::FieldDescriptor& field) {
  const pb::Descriptor& type = *field.containing_type();
  const bool is_renamed =
      inferred::IsInferred(type)
          ? !inferred::IsSpelling(field) && !inferred::IsVariant(type)
          : IsNumberedByPosition(type) && field.has_json_name() && NoteOf(field) != kNullsNote;
  return is_renamed && !type.options().map_entry() ? inferred::KeyOf(field)
                                                   : std::string(field.name());
}

}  // namespace pinstripe::arrow_io
