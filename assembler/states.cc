#include "assembler/states.h"

#include <algorithm>

#include "assembler/short_varints.h"
#include "assembler/value_writers.h"
#include "wire/wire.h"

namespace pinstripe {
namespace {

using google::protobuf::FieldDescriptor;

void SetTag(uint32_t number, WireType type, State& state) {
  char bytes[kMaxVarintBytes];
  state.tag_size = WriteVarint(MakeTag(number, type), bytes) - bytes;
  state.tag = Load<uint64_t>(bytes);
}

Form FormOf(WireType type) {
  switch (type) {
    case WireType::kVarint:
      return Form::kVarint;
    case WireType::kFixed32:
      return Form::kFixed32;
    case WireType::kFixed64:
      return Form::kFixed64;
    case WireType::kDelimited:
      return Form::kDelimited;
    default:
      return Form::kGroup;
  }
}

// State::small_size, of a state that has values.
uint8_t SmallSize(const State& state, uint32_t parent_count) {
  constexpr size_t kMaxBytes = 48;
  const Stripe& field = *state.stripe;
  if (field.column->repeated() || field.count <= parent_count / 4) return 0;
  size_t size = 0;
  if (field.column->kind() != ValueKind::kBytes) {
    WithValueWriter(state, [&](auto writer) { size = writer.MaxSize(0); });
  } else {
    const Values& values = field.values;
    const size_t entries = values.codes != nullptr ? values.dictionary_size : field.count;
    if (entries == 0 || entries > field.count) return 0;
    uint32_t longest = 0;
    for (size_t i = 0; i < entries; ++i)
      longest = std::max(longest, values.strings.offsets[i + 1] - values.strings.offsets[i]);
    size = size_t{longest} + kMaxLengthBytes;
  }
  return size <= kMaxBytes ? state.tag_size + size : 0;
}

}  // namespace

States::States(const Stripe& top) {
  State& record = *Add(Step::kOpen, nullptr);
  record.stripe = &top;
  AddFields(record, Add(Step::kStop, nullptr));
}

State* States::Add(Step step, State* next) {
  State& state = states_.emplace_back();
  state.step = step;
  state.next = next;
  return &state;
}

// Builds from the last field back, so that each state's successor exists.
void States::AddFields(State& opener, State* after) {
  const Stripe& message = *opener.stripe;
  for (size_t i = message.children.size(); i > 0; --i) {
    after = AddField(message.children[i - 1], message.count, after);
    opener.fields_inside += 1 + after->fields_inside;
    opener.occurrences_inside += after->stripe->count + after->occurrences_inside;
  }
  opener.inside = after;
}

State* States::AddField(const Stripe& field, uint32_t parent_count, State* after) {
  const Column& column = *field.column;
  const bool packed = !column.is_unknown_fields() && column.field()->is_packed();
  State& state = *Add(packed ? Step::kPackedValues : Step::kValues, after);
  state.stripe = &field;
  state.parents = field.parents;
  state.form = Form::kGroup;
  if (!column.is_unknown_fields()) {
    const WireType type = WireTypeOf(*column.field());
    state.form = FormOf(type);
    SetTag(column.number(), packed ? WireType::kDelimited : type, state);
  }
  if (column.kind() == ValueKind::kNone) {
    state.step = Step::kOpen;
    State& closer =
        *Add(Step::kClose, column.repeated() && field.parents != nullptr ? &state : after);
    closer.opener = &state;
    AddFields(state, &closer);
    return &state;
  }
  if (column.kind() == ValueKind::kBytes) {
    state.codes = field.values.codes;
    state.text = field.values.strings.data;
    state.offsets = field.values.strings.offsets;
  } else {
    SetNumbers(field, state);
  }
  state.small_size = SmallSize(state, parent_count);
  return &state;
}

void States::SetNumbers(const Stripe& field, State& state) {
  const FieldDescriptor::Type type = field.column->field()->type();
  const bool zigzag = type == FieldDescriptor::TYPE_SINT32 || type == FieldDescriptor::TYPE_SINT64;
  const bool varints = state.form == Form::kVarint;
  state.numbers = field.values.numbers;
  if (!varints && field.values.codes == nullptr) return;
  const PaddedPointer<uint64_t> numbers = numbers_.emplace_back(field.count);
  const bool is_copied = zigzag || field.values.codes != nullptr;
  if (is_copied) {
    for (size_t i = 0; i < field.count; ++i) {
      const uint64_t number = field.values.number(i);
      numbers[i] = zigzag ? ZigZag(number) : number;
    }
    state.numbers = numbers;
  }
  if (varints &&
      EncodeShortVarints({is_copied ? numbers : field.values.numbers, field.count}, numbers)) {
    state.form = Form::kShortVarint;
    state.numbers = numbers;
  }
}

}  // namespace pinstripe
