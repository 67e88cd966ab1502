#include "table/record_adapter.h"

#include <absl/container/inlined_vector.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/scratch.h"
#include "base/status.h"
#include "schema/column.h"
#include "table/field_types.h"
#include "wire/wire.h"

namespace pinstripe {
namespace {

using google::protobuf::EnumDescriptor;
using google::protobuf::FieldDescriptor;
using Change = RecordAdapter::Change;

// Whether a message that lacks the field has zero or "" for it, rather than no value.
bool UnsetIsDefault(const FieldDescriptor& field) {
  return !field.is_repeated() && field.message_type() == nullptr &&
         (!field.has_presence() || field.containing_type()->options().map_entry());
}

absl::flat_hash_set<int> MovedNumbers(const EnumDescriptor& from, const EnumDescriptor& to) {
  absl::flat_hash_set<int> moved;
  for (int i = 0; i < from.value_count(); ++i) {
    const auto* namesake = to.FindValueByName(from.value(i)->name());
    if (namesake != nullptr && namesake->number() != from.value(i)->number())
      moved.insert(from.value(i)->number());
  }
  return moved;
}

// Whether `to` would take a number for an unknown field, because its enum has no name for it.
bool Lacks(const FieldDescriptor& to, int number) {
  return HasClosedEnum(to) && to.enum_type()->FindValueByNumber(number) == nullptr;
}

bool MayLackNumbers(const FieldDescriptor& from, const FieldDescriptor& to) {
  if (!HasClosedEnum(from)) return HasClosedEnum(to);
  for (int i = 0; i < from.enum_type()->value_count(); ++i) {
    if (Lacks(to, from.enum_type()->value(i)->number())) return true;
  }
  return false;
}

Change ChangeOf(const FieldDescriptor& from, const FieldDescriptor& to, bool is_for_program) {
  Change change{&from, &to};
  if (from.enum_type() != nullptr && to.enum_type() != nullptr)
    change.moved_enum_numbers = MovedNumbers(*from.enum_type(), *to.enum_type());
  change.checks_names = !is_for_program && MayLackNumbers(from, to);
  change.checks_numbers = !HoldsAll(to.type(), from.type()) || change.checks_names ||
                          !change.moved_enum_numbers.empty();
  if (is_for_program) return change;
  change.writes_default = UnsetIsDefault(from) && !UnsetIsDefault(to);
  change.misreads_unset = UnsetIsDefault(from)
                              ? change.moved_enum_numbers.contains(0) || Lacks(to, 0)
                              : UnsetIsDefault(to);
  return change;
}

// Whether another field of `change.to`'s oneof could be set beside it.
bool JoinsOneof(const Change& change) {
  const auto* oneof = change.to->real_containing_oneof();
  for (int i = 0; oneof != nullptr && i < oneof->field_count(); ++i) {
    const FieldDescriptor* other =
        FieldNumbered(*change.from->containing_type(), oneof->field(i)->number());
    if (other != nullptr && other != change.from &&
        (other->real_containing_oneof() == nullptr ||
         other->real_containing_oneof() != change.from->real_containing_oneof()))
      return true;
  }
  return false;
}

absl::Status Refusal(const Change& change, const std::string& cause) {
  return absl::InvalidArgumentError(
      absl::StrCat("field ", change.from->name(), " (number ", change.from->number(), ") ", cause));
}

// Whether parsing would cut a varint that is too large for the field.
bool MayCutVarints(const FieldDescriptor& field) {
  return WireTypeOf(field) == WireType::kVarint && RangeOf(field.type()).greatest <= UINT32_MAX;
}

// An unknown field has no type of its own, so its number fits if no bit of it is lost.
absl::Status CheckUnknownNumber(const Change& change, uint64_t wire) {
  const uint64_t value = NumberFromWire(change.to->type(), wire);
  if ((change.to->type() == FieldDescriptor::TYPE_SINT32 ? ZigZag(value) : value) == wire)
    return absl::OkStatus();
  return Refusal(change, absl::StrCat("is an unknown field with the varint ", wire, ", which ",
                                      TypeNameOf(*change.to), " cannot hold"));
}

absl::Status CheckNumber(const Change& change, uint64_t wire) {
  if (change.from == change.to) return CheckUnknownNumber(change, wire);
  const uint64_t bits = NumberFromWire(change.from->type(), wire);
  const bool is_signed = RangeOf(change.from->type()).least < 0;
  const __int128 value = is_signed ? __int128{static_cast<int64_t>(bits)} : __int128{bits};
  const auto enum_number = static_cast<int>(bits);
  if (!RangeOf(change.to->type()).Contains(value) ||
      (change.checks_names && Lacks(*change.to, enum_number))) {
    return Refusal(change, absl::StrCat("is ",
                                        is_signed ? absl::StrCat(static_cast<int64_t>(bits))
                                                  : absl::StrCat(bits),
                                        ", which ", TypeNameOf(*change.to), " cannot hold"));
  }
  if (!change.moved_enum_numbers.contains(enum_number)) return absl::OkStatus();
  return Refusal(
      change, absl::StrCat("is ", change.from->enum_type()->FindValueByNumber(enum_number)->name(),
                           " = ", enum_number, ", but that name has another number there"));
}

absl::Status CheckNumbers(const Change& change, const WireField& field) {
  if (WireTypeOf(field.tag) != WireType::kDelimited) return CheckNumber(change, field.number);
  for (const char* at = field.payload.data(); at != nullptr && at < field.payload.end();) {
    uint64_t number = 0;
    at = ReadNumber(at, WireTypeOf(*change.from), number);
    PIN_RETURN_IF_ERROR(CheckNumber(change, number));
  }
  return absl::OkStatus();
}

// Anything else with the field's number is an unknown field.
bool IsValueOf(const FieldDescriptor& field, const WireField& value) {
  const WireType type = WireTypeOf(value.tag);
  if (type != WireTypeOf(field)) return field.is_packable() && type == WireType::kDelimited;
  return !Lacks(field, static_cast<int>(value.number));
}

void AppendDefault(const FieldDescriptor& field, Buffer<char>& out) {
  const WireType type = WireTypeOf(field);
  AppendVarint(out, MakeTag(field.number(), type));
  // A zero varint and the length of an empty string are the same byte.
  const size_t size = type == WireType::kFixed64 ? 8 : type == WireType::kFixed32 ? 4 : 1;
  std::fill_n(out.Extend(size), size, 0);
}

using SetFields = absl::InlinedVector<const Change*, 16>;

absl::Status CheckOneofs(const SetFields& set) {
  for (auto change = set.begin(); change != set.end(); ++change) {
    const auto* oneof = (*change)->to->real_containing_oneof();
    for (auto earlier = set.begin(); oneof != nullptr && earlier != change; ++earlier) {
      if ((*earlier)->to->real_containing_oneof() != oneof || *earlier == *change) continue;
      return Refusal(**change, absl::StrCat("has a value beside ", (*earlier)->from->name(),
                                            ", and the oneof ", oneof->name(), " keeps only one"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status UnsetFieldError(const Change& change) {
  if (UnsetIsDefault(*change.from)) return CheckNumber(change, 0);
  return Refusal(change,
                 "is not set, which would read as zero or empty, since it is not optional there");
}

RecordAdapter::RecordAdapter(const Descriptor& from, const Descriptor& to, Input input)
    : input_(input) {
  plans_[{&from, &to}];
  for (std::vector pending = {std::pair(&from, &to)}; !pending.empty();) {
    const auto types = pending.back();
    pending.pop_back();
    Plan& plan = plans_[types];
    for (const FieldDescriptor* field : FieldsOf(*types.first)) {
      const FieldDescriptor* counterpart = FieldNumbered(*types.second, field->number());
      if (counterpart == nullptr) continue;
      Change change = ChangeOf(*field, *counterpart, input == Input::kForProgram);
      const bool acts_if_unset = change.writes_default || change.misreads_unset;
      if (acts_if_unset) plan.if_unset.push_back(field->number());
      if (field->message_type() != nullptr && counterpart->message_type() != nullptr) {
        const auto [inner, is_new] =
            plans_.try_emplace({field->message_type(), counterpart->message_type()});
        if (is_new) pending.push_back(inner->first);
        change.inner = &inner->second;
      }
      if (acts_if_unset || change.checks_numbers || change.inner != nullptr || JoinsOneof(change))
        plan.changes.emplace(field->number(), std::move(change));
    }
    // What only `to` has may be among the unknown fields. Such a change has it on both sides.
    for (const FieldDescriptor* added : FieldsOf(*types.second)) {
      if (input != Input::kForProgram && MayCutVarints(*added) &&
          FieldNumbered(*types.first, added->number()) == nullptr)
        plan.changes.emplace(added->number(),
                             Change{.from = added, .to = added, .checks_numbers = true});
    }
  }
  DropIdleChanges();
  root_ = PlanFor(from, to);
}

// A field of a message type is worth entering only if something changes at some depth within it.
void RecordAdapter::DropIdleChanges() {
  absl::flat_hash_set<const Plan*> active;
  const auto is_active = [&](const auto& numbered) {
    const Change& change = numbered.second;
    return change.inner == nullptr || active.contains(change.inner) || JoinsOneof(change);
  };
  for (bool grew = true; std::exchange(grew, false);) {
    for (const auto& [types, plan] : plans_) {
      if (!active.contains(&plan) && std::ranges::any_of(plan.changes, is_active))
        grew = active.insert(&plan).second;
    }
  }
  for (auto& [types, plan] : plans_) absl::erase_if(plan.changes, std::not_fn(is_active));
}

const RecordAdapter::Plan* RecordAdapter::PlanFor(const Descriptor& from,
                                                  const Descriptor& to) const {
  const auto found = plans_.find({&from, &to});
  return found != plans_.end() && !found->second.changes.empty() ? &found->second : nullptr;
}

absl::Status RecordAdapter::Adapt(PaddedView& record, Buffer<char>& storage) const {
  if (root_ == nullptr) return absl::OkStatus();
  storage.Reset(0);
  PIN_RETURN_IF_ERROR(AdaptMessage(*root_, record, kMaxNesting, storage));
  record = storage.view();
  return absl::OkStatus();
}

absl::Status RecordAdapter::AdaptMessage(const Plan& plan, PaddedView wire, int depth_left,
                                         Buffer<char>& out) const {
  if (depth_left < 0) return absl::DataLossError("messages nest more than 100 deep");
  SetFields set;
  for (WireField field; !wire.empty();) {
    if (const char* fault = TakeField(wire, kMaxNesting, field)) return absl::DataLossError(fault);
    const auto found = plan.changes.find(static_cast<int>(NumberOf(field.tag)));
    if (found == plan.changes.end() || !IsValueOf(*found->second.from, field)) {
      out.Append(field.whole);
      continue;
    }
    const Change& change = found->second;
    if (set.empty() || set.back() != &change) set.push_back(&change);
    if (change.checks_numbers) PIN_RETURN_IF_ERROR(CheckNumbers(change, field));
    if (change.inner == nullptr) {
      out.Append(field.whole);
      continue;
    }
    Scratch<char> inner;
    PIN_RETURN_IF_ERROR(AdaptMessage(*change.inner, field.payload, depth_left - 1, inner));
    AppendVarint(out, field.tag);
    if (WireTypeOf(field.tag) == WireType::kDelimited) {
      AppendDelimited(out, inner.view());
    } else {
      out.Append(inner.view());
      AppendVarint(out, MakeTag(NumberOf(field.tag), WireType::kEndGroup));
    }
  }
  for (const int number : plan.if_unset) {
    const Change& change = plan.changes.at(number);
    if (std::ranges::count(set, &change) > 0) continue;
    if (change.misreads_unset && input_ == Input::kWholeRecords) return UnsetFieldError(change);
    if (!change.writes_default) continue;
    AppendDefault(*change.from, out);
    set.push_back(&change);
  }
  return CheckOneofs(set);
}

}  // namespace pinstripe
