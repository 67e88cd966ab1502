#include "text/print_plan.h"

#include "schema/column.h"
#include "schema/inferred.h"

namespace pinstripe {

MessagePlan::MessagePlan(const google::protobuf::Descriptor& message, KeyOfField key_of)
    : type(message),
      well_known(message.well_known_type()),
      is_inferred(inferred::IsInferred(message)) {
  for (const google::protobuf::FieldDescriptor* field : FieldsOf(type)) {
    FieldPlan& plan = fields.emplace_back(
        FieldPlan{field, field->type(), WireTypeOf(*field), field->is_repeated(), field->is_map(),
                  field->is_packable(), HasClosedEnum(*field),
                  !field->is_repeated() && !field->has_presence()});
    plan.key.Append(key_of(*field));
  }
  constexpr uint32_t kDenseNumbers = 1 << 13;
  for (FieldPlan& plan : fields) {
    const uint32_t number = plan.field->number();
    if (number >= kDenseNumbers) break;
    by_number.resize(number + 1);
    by_number[number] = &plan;
  }
}

MessagePlan& PrintPlans::For(const google::protobuf::Descriptor& type) {
  std::unique_ptr<MessagePlan>& plan = plans_[&type];
  if (plan == nullptr) plan = std::make_unique<MessagePlan>(type, key_of_);
  return *plan;
}

}  // namespace pinstripe
