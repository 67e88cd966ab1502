#include "text/json/mapping/mapping_reader.h"

#include "base/scratch.h"
#include "text/json/mapping/mapping_plan.h"
#include "text/json/mapping/mapping_scalars.h"
#include "text/json/scan/map_keys.h"
#include "text/json/scan/record_walker.h"
#include "text/json/scan/unknown_key.h"
#include "wire/normaliser.h"

namespace pinstripe::json {
namespace {

using google::protobuf::Descriptor;
using Count = FieldMapping::Count;
using Kind = FieldMapping::Kind;

// The methods are for the token that was just taken. They write to `out` and return the new end.
class MappingReader final : public RecordWalker {
 public:
  MappingReader(const Descriptor& root, bool drop_unknown_keys)
      : RecordWalker(FormOf(root), /*keep_lone_surrogates=*/false),
        drop_unknown_keys_(drop_unknown_keys),
        root_(PlanFor(root, 0, nullptr)) {}

 private:
  char* Read(char* out) override { return Message(root_, tokens_.Take(), out); }

  [[gnu::noinline]] MessageMapping& PlanFor(const Descriptor& type, int depth, const char* token) {
    if (depth > kMaxNesting)
      throw Fault{token, absl::StrCat("messages nest more than ", kMaxNesting, " deep")};
    std::unique_ptr<MessageMapping>& plan = plans_[{&type, depth}];
    if (plan == nullptr) plan = std::make_unique<MessageMapping>(type, depth);
    return *plan;
  }

  MessageMapping& MessageOf(const MessageMapping& outer, FieldMapping& field, const char* token) {
    if (field.message == nullptr) [[unlikely]]
      field.message = &PlanFor(*field.field->message_type(), outer.depth + 1, token);
    return *field.message;
  }

  char* Message(MessageMapping& plan, const char* token, char* out) {
    if (plan.well_known != Descriptor::WELLKNOWNTYPE_UNSPECIFIED) [[unlikely]]
      return WellKnown(plan, token, out);
    return Object(plan, token, out);
  }

  // `type_key` is a key to pass over: the "@type" of an Any.
  [[gnu::noinline]] char* Object(MessageMapping& plan, const char* token, char* out,
                                 const char* type_key = nullptr) {
    if (*token != '{') [[unlikely]]
      Mismatch(token, "an object");
    const uint64_t object = ++objects_;
    auto* previous = plan.keys.start();
    for (bool more = tokens_.Enter('}'); more; more = tokens_.Next('}')) {
      const char* const key_token = tokens_.Peek();
      std::string_view key;
      auto* const entry = plan.keys.Take(tokens_, *previous, key);
      if (entry == nullptr) [[unlikely]] {
        if (!drop_unknown_keys_ && key_token != type_key)
          RefuseUnknownKey(plan.keys, Std(plan.type.full_name()), key_token, key);
        tokens_.Skip(tokens_.Take());
        continue;
      }
      previous = entry;
      FieldMapping& field = *entry->value;
      token = tokens_.Take();
      if (*token == 'n' && (!field.takes_null || field.count != Count::kOne)) [[unlikely]] {
        Tokens::ExpectNull(token);
        continue;
      }
      if (std::exchange(*field.given_in, object) == object) [[unlikely]]
        RefuseSecond(field, token);
      out = field.count == Count::kOne ? Value(plan, field, token, field.tag.Write(out))
                                       : Repeated(plan, field, token, out);
    }
    return out;
  }

  [[noreturn]] static void RefuseSecond(const FieldMapping& field, const char* token) {
    const auto* oneof = field.field->real_containing_oneof();
    throw Fault{token, oneof == nullptr ? "it is given twice; keep one"
                                        : absl::StrCat("the oneof ", oneof->name(),
                                                       " is given twice; keep one")};
  }

  // One value, after its tag.
  [[gnu::always_inline]] char* Value(MessageMapping& outer, FieldMapping& field, const char* token,
                                     char* out) {
    if (field.kind == Kind::kString) {
      if (*token != '"') [[unlikely]]
        Mismatch(token, "a string");
      return WriteDelimited(tokens_.String(token), out);
    }
    if (field.kind == Kind::kVarint) return WriteVarint(ReadInteger(tokens_, field, token), out);
    if (field.kind == Kind::kMessage)
      return CloseLength(out, Message(MessageOf(outer, field, token), token, out + 1));
    if (field.kind == Kind::kOtherScalar) return WriteScalar(tokens_, field, token, out);
    out = Object(MessageOf(outer, field, token), token, out);
    return Tag(field.tag.number(), WireType::kEndGroup).Write(out);
  }

  // All of a field, with its tags, for the places where speed matters less than the size of code.
  [[gnu::noinline]] char* Field(MessageMapping& outer, FieldMapping& field, const char* token,
                                char* out) {
    return field.count == Count::kOne ? Value(outer, field, token, field.tag.Write(out))
                                      : Repeated(outer, field, token, out);
  }

  [[gnu::noinline]] char* Repeated(MessageMapping& outer, FieldMapping& field, const char* token,
                                   char* out) {
    if (field.count == Count::kMap)
      return Map(MessageOf(outer, field, token), field.tag, token, out);
    if (*token != '[') [[unlikely]]
      Mismatch(token, "an array");
    if (!tokens_.Enter(']')) return out;
    const bool packed = field.count == Count::kPackedList;
    char* const length = packed ? field.tag.Write(out) : nullptr;
    const Tag tag = packed ? field.tag.Silent() : field.tag;
    if (packed) out = length + 1;
    do {
      out = Value(outer, field, tokens_.Take(), tag.Write(out));
    } while (tokens_.Next(']'));
    return packed ? CloseLength(length, out) : out;
  }

  [[gnu::noinline]] char* Map(MessageMapping& entry, const Tag& tag, const char* token, char* out) {
    FieldMapping& key = entry.fields[0];
    FieldMapping& value = entry.fields[1];
    if (*token != '{') Mismatch(token, "an object");
    const char* const begin = out;
    MapKeys keys;
    for (bool more = tokens_.Enter('}'); more; more = tokens_.Next('}')) {
      char* const length = tag.Write(out);
      const char* const name = tokens_.Take();
      if (*name != '"') Tokens::Expected(name, "a key in double quotes");
      out = Value(entry, key, name, key.tag.Write(length + 1));
      keys.Add(out, out - length);
      tokens_.TakeColon();
      out = CloseLength(length, Value(entry, value, tokens_.Take(), value.tag.Write(out)));
    }
    keys.Check(Written(begin, out), token);
    return out;
  }

  [[gnu::noinline]] char* WellKnown(MessageMapping& plan, const char* token, char* out) {
    switch (plan.well_known) {
      case Descriptor::WELLKNOWNTYPE_TIMESTAMP:
        return WriteTimestamp(tokens_, token, out);
      case Descriptor::WELLKNOWNTYPE_DURATION:
        return WriteDuration(tokens_, token, out);
      case Descriptor::WELLKNOWNTYPE_FIELDMASK:
        return WriteFieldMask(tokens_, token, out);
      case Descriptor::WELLKNOWNTYPE_ANY:
        return Any(plan, token, out);
      case Descriptor::WELLKNOWNTYPE_VALUE: {
        // The first characters of null, a number, a string, a bool, a Struct and a ListValue.
        const size_t arm = std::string_view("n0\"t{[").find(*token == 'f' ? 't' : *token);
        return Field(plan, plan.fields[arm == std::string_view::npos ? 1 : arm], token, out);
      }
      default:  // A wrapper, Struct or ListValue is written as its one field is.
        return Field(plan, plan.fields[0], token, out);
    }
  }

  // Leaves the tokens at the value of a key of the object that starts at `members`. Returns the
  // key's token, or null.
  const char* FindKey(Tokens::Position members, std::string_view key) {
    tokens_.Rewind(members);
    for (bool more = tokens_.Enter('}'); more; more = tokens_.Next('}')) {
      const char* token = tokens_.Peek();
      if (tokens_.TakeKey() == key) return token;
      tokens_.Skip(tokens_.Take());
    }
    return nullptr;
  }

  // Goes past that object, which should have no keys but these.
  void PassAny(Tokens::Position members, const char* type_key, const char* value_key) {
    tokens_.Rewind(members);
    for (bool more = tokens_.Enter('}'); more; more = tokens_.Next('}')) {
      const char* token = tokens_.Peek();
      tokens_.TakeKey();
      if (token != type_key && token != value_key && !drop_unknown_keys_) {
        throw Fault{token,
                    absl::StrCat("this Any has no place for the key ", Tokens::Describe(token),
                                 "; remove it, or pass --drop-unknown-keys")};
      }
      tokens_.Skip(tokens_.Take());
    }
  }

  char* Any(const MessageMapping& any, const char* token, char* out) {
    if (*token != '{') Mismatch(token, "an object");
    if (!tokens_.Enter('}')) return out;
    const Tokens::Position members = tokens_.position();
    const char* const type_key = FindKey(members, "@type");
    if (type_key == nullptr) throw Fault{token, "an Any needs the key \"@type\"; add it"};
    const char* const url_token = tokens_.Take();
    if (*url_token != '"') Mismatch(url_token, "the URL of a type");
    const PaddedView url = tokens_.String(url_token);
    const std::string name(url.substr(url.rfind('/') + 1));
    out = Tag(2, WireType::kDelimited)
              .Write(WriteDelimited(url, Tag(1, WireType::kDelimited).Write(out)));

    // So `cat` prints a payload whose type the schema lacks, or that is not of its type.
    if (const char* value_key = FindKey(members, "@value")) {
      out = WriteBytes(tokens_, 0, tokens_.Take(), out);
      PassAny(members, type_key, value_key);
      return out;
    }
    const Descriptor* type = any.type.file()->pool()->FindMessageTypeByName(name);
    if (type == nullptr) {
      throw Fault{url_token, absl::StrCat("the schema lacks the type ", Tokens::Describe(url_token),
                                          "; add the file that defines it")};
    }
    MessageMapping& plan = PlanFor(*type, any.depth + 1, token);
    char* end = out;
    if (plan.well_known == Descriptor::WELLKNOWNTYPE_UNSPECIFIED) {
      tokens_.Rewind(members);
      end = Object(plan, token, out, type_key);
    } else {
      const char* value_key = FindKey(members, "value");
      if (value_key != nullptr) end = WellKnown(plan, tokens_.Take(), out);
      PassAny(members, type_key, value_key);
    }
    // The payload is stored as bytes, so equal messages should give equal ones.
    Scratch<char> regular;
    if (const absl::Status status = Normalise(*type, Written(out, end), kMaxNesting, regular);
        !status.ok())
      throw Fault{token, std::string(status.message())};
    return WriteUnpadded(regular.view(), out);
  }

  bool drop_unknown_keys_;
  uint64_t objects_ = 0;
  absl::flat_hash_map<std::pair<const Descriptor*, int>, std::unique_ptr<MessageMapping>> plans_;
  MessageMapping& root_;
};

}  // namespace

RecordForm FormOf(const Descriptor& root) {
  const bool may_be_array = root.well_known_type() == Descriptor::WELLKNOWNTYPE_VALUE ||
                            root.well_known_type() == Descriptor::WELLKNOWNTYPE_LISTVALUE;
  return may_be_array ? RecordForm::kMayBeArray : RecordForm::kNoArray;
}

std::unique_ptr<TextConverter> NewMappingReader(const Descriptor& root, bool drop_unknown_keys) {
  return std::make_unique<MappingReader>(root, drop_unknown_keys);
}

}  // namespace pinstripe::json
