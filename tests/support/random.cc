#include "tests/support/random.h"

#include <absl/strings/str_cat.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/unknown_field_set.h>

#include <bit>
#include <cstdlib>
#include <set>

#include "schema/column.h"

namespace pinstripe::test {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;
using FieldProto = pb::FieldDescriptorProto;

double Random::Real() {
  if (OneIn(4))
    return std::bit_cast<double>(OneIn(2) ? Bits()
                                          : Below(2) << 63 | Below(2) * (uint64_t{0x7ff} << 52));
  return static_cast<double>(static_cast<int16_t>(Bits())) / (OneIn(2) ? 100 : 1);
}

std::string Random::Bytes(size_t size) {
  std::string bytes(size, 0);
  for (char& byte : bytes) byte = static_cast<char>(Bits());
  return bytes;
}

std::string Random::Text() {
  static const std::string kPieces[] = {"a",    "b", "get",     "/api/users/", "é",
                                        "日本", "😀", "\n\"\\<", "\u200b\x7f",  std::string(1, 0)};
  std::string text;
  for (uint64_t left = OneIn(16) ? Below(60) : Below(3); left > 0; --left)
    text += kPieces[Below(std::size(kPieces))];
  return text;
}

uint64_t SeedCount(uint64_t quick) {
  const char* scale = std::getenv("PINSTRIPE_TEST_SCALE");
  return quick * (scale != nullptr ? std::stoull(scale) : 1);
}

namespace {

class SchemaMaker {
 public:
  explicit SchemaMaker(Random& random)
      : random_(random), proto3_(random.OneIn(2)), message_count_(1 + random.Below(5)) {}

  pb::FileDescriptorProto Make() {
    file_.set_name("random.proto");
    file_.set_syntax(proto3_ ? "proto3" : "proto2");
    pb::EnumDescriptorProto& colour = *file_.add_enum_type();
    colour.set_name("Colour");
    for (const int number : {0, 1, 300, -2}) {
      colour.add_value()->set_number(number);
      colour.mutable_value()->rbegin()->set_name(absl::StrCat("C", colour.value_size()));
    }
    for (uint64_t i = 0; i < message_count_; ++i) AddMessage(absl::StrCat("M", i));
    return file_;
  }

 private:
  void SetType(FieldProto& field, bool may_be_group) {
    auto type = random_.OneIn(4)
                    ? FieldProto::TYPE_MESSAGE
                    : static_cast<FieldProto::Type>(1 + random_.Below(FieldProto::Type_MAX));
    if (type == FieldProto::TYPE_GROUP && (proto3_ || !may_be_group))
      type = FieldProto::TYPE_STRING;
    field.set_type(type);
    if (type == FieldProto::TYPE_ENUM) field.set_type_name(".Colour");
    if (type == FieldProto::TYPE_MESSAGE || type == FieldProto::TYPE_GROUP)
      field.set_type_name(absl::StrCat(".M", random_.Below(message_count_)));
  }

  static FieldProto& Declare(FieldProto& field, const std::string& name, int number) {
    field.set_name(name);
    field.set_number(number);
    field.set_label(FieldProto::LABEL_OPTIONAL);
    return field;
  }

  void MakeMap(pb::DescriptorProto& message, FieldProto& field) {
    constexpr FieldProto::Type kKeys[] = {FieldProto::TYPE_STRING, FieldProto::TYPE_SINT32,
                                          FieldProto::TYPE_FIXED64, FieldProto::TYPE_BOOL};
    pb::DescriptorProto& entry = *message.add_nested_type();
    entry.set_name(absl::StrCat("F", field.number(), "Entry"));
    entry.mutable_options()->set_map_entry(true);
    Declare(*entry.add_field(), "key", 1).set_type(kKeys[random_.Below(std::size(kKeys))]);
    SetType(Declare(*entry.add_field(), "value", 2), false);
    field.set_label(FieldProto::LABEL_REPEATED);
    field.set_type(FieldProto::TYPE_MESSAGE);
    field.set_type_name(entry.name());
  }

  void SetLabel(FieldProto& field, bool may_be_required) {
    const bool is_message =
        field.type() == FieldProto::TYPE_MESSAGE || field.type() == FieldProto::TYPE_GROUP;
    if (random_.OneIn(3)) {
      field.set_label(FieldProto::LABEL_REPEATED);
      if (Field::IsTypePackable(static_cast<Field::Type>(field.type())))
        field.mutable_options()->set_packed(random_.OneIn(2));
    } else if (may_be_required && !proto3_ && !is_message && random_.OneIn(6)) {
      field.set_label(FieldProto::LABEL_REQUIRED);
    }
  }

  void AddMessage(const std::string& name) {
    constexpr int kFirstExtension = 300'000'000;
    pb::DescriptorProto& message = *file_.add_message_type();
    message.set_name(name);
    const uint64_t field_count = random_.OneIn(40) ? 300 : random_.OneIn(5) ? 30 : random_.Below(9);
    const uint64_t arms = random_.OneIn(2) ? std::min<uint64_t>(field_count, 3) : 0;
    if (arms > 0) message.add_oneof_decl()->set_name("choice");
    std::set<int> numbers;
    while (numbers.size() < field_count) {
      const int number = static_cast<int>(random_.OneIn(8) ? 20'000 + random_.Below(1 << 28)
                                                           : 1 + random_.Below(40 + field_count));
      if (!numbers.insert(number).second) continue;
      FieldProto& field = Declare(*message.add_field(), absl::StrCat("f", number), number);
      if (numbers.size() > arms && random_.OneIn(8)) {
        MakeMap(message, field);
        continue;
      }
      SetType(field, true);
      if (numbers.size() <= arms) {
        field.set_oneof_index(0);
        continue;
      }
      SetLabel(field, true);
      if (proto3_ && field.label() == FieldProto::LABEL_OPTIONAL && random_.OneIn(3)) {
        field.set_proto3_optional(true);
        field.set_oneof_index(message.oneof_decl_size());
        message.add_oneof_decl()->set_name("_" + field.name());
      }
    }
    if (proto3_ || random_.OneIn(2)) return;
    message.add_extension_range()->set_start(kFirstExtension);
    message.mutable_extension_range(0)->set_end(kFirstExtension + 10);
    for (int i = 0; i < 2; ++i) {
      FieldProto& extension =
          Declare(*file_.add_extension(), absl::StrCat("x", i, name), kFirstExtension + i);
      extension.set_extendee("." + name);
      SetType(extension, true);
      SetLabel(extension, false);
    }
  }

  Random& random_;
  bool proto3_;
  uint64_t message_count_;
  pb::FileDescriptorProto file_;
};

class Filler {
 public:
  Filler(Random& random, const FillOptions& options) : random_(random), options_(options) {}

  void Fill(pb::Message& message, int depth) {
    const bool is_entry = message.GetDescriptor()->options().map_entry();
    for (const Field* field : FieldsOf(*message.GetDescriptor())) {
      const bool optional = !field->is_required() && !is_entry;
      if (optional && (!random_.OneIn(options_.sparsity) ||
                       (field->message_type() != nullptr && (budget_ <= 0 || depth > 20))))
        continue;
      std::set<std::string> keys;
      for (uint64_t left = field->is_repeated() ? 1 + random_.Below(random_.OneIn(20) ? 40 : 3) : 1;
           left > 0; --left) {
        AddValue(message, *field, depth);
        if (field->is_map() && !keys.insert(LastKey(message, *field)).second)
          message.GetReflection()->RemoveLast(&message, field);
      }
    }
    if (!options_.unknown_fields || is_entry || !random_.OneIn(8)) return;
    constexpr int kUnusedNumber = 500'000'000;
    pb::UnknownFieldSet& unknown = *message.GetReflection()->MutableUnknownFields(&message);
    unknown.AddVarint(kUnusedNumber + 1, random_.Number());
    unknown.AddGroup(kUnusedNumber)->AddFixed32(1, random_.Number());
    unknown.AddLengthDelimited(kUnusedNumber, random_.Bytes(random_.Below(5)));
  }

 private:
  static std::string LastKey(const pb::Message& message, const Field& map) {
    const pb::Reflection& reflection = *message.GetReflection();
    const pb::Message& last =
        reflection.GetRepeatedMessage(message, &map, reflection.FieldSize(message, &map) - 1);
    std::string key;
    pb::TextFormat::PrintFieldValueToString(last, map.message_type()->field(0), -1, &key);
    return key;
  }

  void AddValue(pb::Message& message, const Field& field, int depth) {
    const pb::Reflection& reflection = *message.GetReflection();
#define PUT(Type, value)                                                     \
  return field.is_repeated() ? reflection.Add##Type(&message, &field, value) \
                             : reflection.Set##Type(&message, &field, value)
    switch (field.cpp_type()) {
      case Field::CPPTYPE_INT32:
        PUT(Int32, random_.Number());
      case Field::CPPTYPE_INT64:
        PUT(Int64, random_.Number());
      case Field::CPPTYPE_UINT32:
        PUT(UInt32, random_.Number());
      case Field::CPPTYPE_UINT64:
        PUT(UInt64, random_.Number());
      case Field::CPPTYPE_DOUBLE:
        PUT(Double, random_.Real());
      case Field::CPPTYPE_FLOAT:
        PUT(Float, random_.OneIn(4) ? std::bit_cast<float>(static_cast<uint32_t>(random_.Bits()))
                                    : static_cast<int16_t>(random_.Bits()) / 10.0F);
      case Field::CPPTYPE_BOOL:
        PUT(Bool, random_.OneIn(2));
      case Field::CPPTYPE_ENUM:
        PUT(Enum, field.enum_type()->value(random_.Below(field.enum_type()->value_count())));
      case Field::CPPTYPE_STRING:
        PUT(String,
            field.type() == Field::TYPE_BYTES ? random_.Bytes(random_.Below(20)) : random_.Text());
      case Field::CPPTYPE_MESSAGE:
        --budget_;
        return Fill(*(field.is_repeated() ? reflection.AddMessage(&message, &field)
                                          : reflection.MutableMessage(&message, &field)),
                    depth + 1);
    }
#undef PUT
  }

  Random& random_;
  FillOptions options_;
  int budget_ = 25;
};

}  // namespace

pb::FileDescriptorProto RandomSchema(Random& random) { return SchemaMaker(random).Make(); }

void FillRandomly(Random& random, pb::Message& message, const FillOptions& options) {
  Filler(random, options).Fill(message, 0);
}

}  // namespace pinstripe::test
