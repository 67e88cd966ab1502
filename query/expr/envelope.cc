#include "query/expr/envelope.h"

#include <google/protobuf/descriptor.pb.h>

#include "query/runtime/failure.h"
#include "wire/message_set.h"

namespace pinstripe::query {

namespace pb = google::protobuf;

const Column* FindEnvelope(const Column& payload, std::string_view name,
                           std::span<const Schema> schemas) {
  const bool holds_messages =
      payload.message_type() != nullptr
          ? payload.message_type()->well_known_type() == pb::Descriptor::WELLKNOWNTYPE_ANY &&
                !payload.kept_as_bytes()
          : payload.field()->type() == pb::FieldDescriptor::TYPE_BYTES;
  if (!holds_messages || !name.starts_with('(') || !name.ends_with(')')) return nullptr;
  const std::string type(name.substr(1, name.size() - 2));
  for (const Schema& schema : schemas) {
    if (const pb::Descriptor* found = schema.root().file()->pool()->FindMessageTypeByName(type))
      return &payload.Opened(*found);
  }
  if (const pb::Descriptor* found =
          pb::DescriptorPool::generated_pool()->FindMessageTypeByName(type);
      found != nullptr && found->file()->package() == "google.protobuf") {
    return &payload.Opened(*found);
  }
  Fail("the table's schema has no message ", type,
       "; write its full name, or give the schema that has it with --proto or --descriptors");
}

const Column& ColumnWithValues(const Column& column) {
  const pb::FieldDescriptor* field = column.field();
  if (field == nullptr || !field->is_extension() || !IsMessageSet(*field->containing_type()))
    return column;
  return column.parent()->Opened(*field->message_type(), field);
}

}  // namespace pinstripe::query
