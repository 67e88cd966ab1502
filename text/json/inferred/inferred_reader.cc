#include "text/json/inferred/inferred_reader.h"

#include "schema/inferred.h"
#include "text/json/inferred/shape.h"
#include "text/json/inferred/slots.h"
#include "text/json/scan/map_keys.h"
#include "text/json/scan/record_walker.h"
#include "text/json/scan/time_text.h"
#include "text/json/scan/unknown_key.h"

namespace pinstripe::json {
namespace {

// The methods write to `out` and return the new end. `depth` counts the arrays and objects around.
//
// A schema that was inferred from other JSON may lack a spelling. Null and [] are then absent, and
// a time or a double is printed in its usual form; but no value is changed.
class InferredReader final : public RecordWalker {
 public:
  InferredReader(const google::protobuf::Descriptor& root, bool drop_unknown_keys)
      : RecordWalker(RecordForm::kNoArray, /*keep_lone_surrogates=*/true),
        slots_(root),
        drop_unknown_keys_(drop_unknown_keys) {}

 private:
  char* Read(char* out) override {
    const char* token = tokens_.Take();
    if (*token != '{') {
      throw Fault{token, absl::StrCat("a record must be an object, not ", Tokens::Describe(token),
                                      "; put it under a key")};
    }
    Slot& record = slots_.record();
    return record.members != nullptr ? Members(*record.members, 0, out)
                                     : Object(record, token, 0, out);
  }

  [[noreturn]] static void Misfit(const char* token) {
    throw Fault{token,
                absl::StrCat("the inferred schema has no place for ", Tokens::Describe(token),
                             "; shred without a schema, from input that is complete")};
  }

  static char* Spell(const Slot& slot, std::string_view spelling, char* out) {
    return slot.spelling ? WriteUnpadded(spelling, slot.spelling.Write(out)) : out;
  }

  [[gnu::always_inline]] char* Value(Slot& slot, const char* token, int depth, char* out) {
    if (*token == '"') {
      if (slot.string) [[likely]]
        return WriteDelimited(tokens_.String(token), slot.string.Write(out));
    } else if (*token <= '9') {
      uint64_t value = 0;
      const char* const end = TakeDigits(token, value);
      const size_t count = end - token;
      if (slot.integer && end == tokens_.Peek() && count - 1 < kWordDigits - 1 &&
          (*token != '0' || count == 1))
        return WriteVarint(value, slot.integer.Write(out));
      if (!slot.variant && !slot.takes_lone_values) return NumberValue(slot, token, out);
    } else if (depth < kMaxShapeDepth) {
      if (*token == '{' && slot.object) return Object(slot, token, depth, out);
      if (*token == '[' && slot.array) return Array(slot, depth, out);
    }
    return OtherValue(slot, token, depth, out);
  }

  [[gnu::noinline]] char* OtherValue(Slot& slot, const char* token, int depth, char* out) {
    // A key's null goes beside its variant, so that a query sees no value.
    if (slot.variant && (*token != 'n' || slot.number == 0)) {
      out = slot.variant.Write(out);
      return CloseLength(out, Value(*slot.arms, token, depth, out + 1));
    }
    if (*token == '"' && slot.time) return Time(slot, token, out);
    if ((*token == 't' || *token == 'f') && slot.boolean)
      return WriteFixed<char>(Tokens::BoolAt(token) ? 1 : 0, slot.boolean.Write(out));
    if (*token == 'n' && (slot.is_variant || slot.number != 0)) {
      Tokens::ExpectNull(token);
      return slot.is_variant ? out : Spell(slot, "null", out);
    }
    const bool is_too_deep = (*token == '{' || *token == '[') && depth >= kMaxShapeDepth;
    if (slot.takes_lone_values && !is_too_deep) return LoneValue(slot, token, depth, out);
    if (!is_too_deep || !slot.spelling) Misfit(token);
    out = slot.spelling.Write(out);
    return CloseLength(out, tokens_.Copy(token, out + 1));
  }

  [[gnu::noinline]] char* NumberValue(const Slot& slot, const char* token, char* out) {
    const Number number = Tokens::NumberAt(token);
    if (number.integer && slot.integer && number.text != "-0") {
      const std::optional<__int128> value =
          number.is_short_integer() ? number.short_integer() : WholeValue(number.text);
      if (value && *value == (slot.is_unsigned ? __int128{static_cast<uint64_t>(*value)}
                                               : __int128{static_cast<int64_t>(*value)}))
        return WriteVarint(static_cast<uint64_t>(*value), slot.integer.Write(out));
      if (!slot.big_integer) Misfit(token);
      return WriteDelimited(tokens_.text().Part(token, number.text.size()),
                            slot.big_integer.Write(out));
    }
    if (!slot.real) Misfit(token);
    const double value = NearestDouble(number);
    out = WriteFixed(value, slot.real.Write(out));
    if (!number.integer && number.is_short_decimal()) return out;
    const std::string_view spelling = SpellingOf(number, value);
    if (spelling == number.text && !slot.spelling) Misfit(token);
    return spelling.empty() ? out : Spell(slot, spelling, out);
  }

  char* Time(const Slot& slot, const char* token, char* out) {
    IsoTime time;
    if (!ParseIsoTime(tokens_.String(token), time)) Misfit(token);
    char* length = slot.time.Write(out);
    out = CloseLength(
        length, WriteSecondsAndNanos(time.since_epoch.seconds, time.since_epoch.nanos, length + 1));
    if (!slot.spelling || time.is_canonical()) return out;
    length = slot.spelling.Write(out);
    length[1] = time.separator;
    length[2] = static_cast<char>('0' + time.fraction_digits);
    return CloseLength(length, std::ranges::copy(time.zone, length + 3).out);
  }

  [[gnu::noinline]] char* Array(Slot& slot, int depth, char* out) {
    if (!tokens_.Enter(']')) return Spell(slot, "[]", out);
    char* const length = slot.is_packed ? slot.array.Write(out) : nullptr;
    if (length != nullptr) out = length + 1;
    Slot& elements = *slot.elements;
    do {
      out = Value(elements, tokens_.Take(), depth + 1, out);
    } while (tokens_.Next(']'));
    return length != nullptr ? CloseLength(length, out) : out;
  }

  [[gnu::noinline]] char* LoneValue(Slot& slot, const char* token, int depth, char* out) {
    char* const length = slot.is_packed ? slot.array.Write(out) : nullptr;
    out = Value(*slot.elements, token, depth, length != nullptr ? length + 1 : out);
    return Spell(slot, inferred::kLoneSpelling, length != nullptr ? CloseLength(length, out) : out);
  }

  [[gnu::always_inline]] char* Object(Slot& slot, const char* token, int depth, char* out) {
    if (slot.members == nullptr) return Map(slot, token, depth, out);
    out = slot.object.Write(out);
    return CloseLength(out, Members(*slot.members, depth, out + 1));
  }

  [[gnu::noinline]] char* Map(Slot& slot, const char* token, int depth, char* out) {
    if (slot.map_values == nullptr) Misfit(token);
    if (!tokens_.Enter('}')) return Spell(slot, "{}", out);
    const char* const begin = out;
    MapKeys keys;
    do {
      char* const length = slot.object.Write(out);
      length[1] = static_cast<char>(MakeTag(1, WireType::kDelimited));
      out = WriteDelimited(tokens_.TakeKey(), length + 2);
      keys.Add(out, out - length);
      out = CloseLength(length, Value(*slot.map_values, tokens_.Take(), depth + 1, out));
    } while (tokens_.Next('}'));
    keys.Check(Written(begin, out), token);
    return out;
  }

  [[gnu::noinline]] char* Members(ObjectSlots& object, int depth, char* out) {
    char* const begin = out;
    const uint64_t serial = ++objects_;
    auto* previous = object.keys.start();
    for (bool more = tokens_.Enter('}'); more; more = tokens_.Next('}')) {
      const char* const key_token = tokens_.Peek();
      std::string_view key;
      auto* const entry = object.keys.Take(tokens_, *previous, key);
      if (entry == nullptr) [[unlikely]] {
        if (!drop_unknown_keys_)
          RefuseUnknownKey(object.keys, Std(object.type->full_name()), key_token, key);
        tokens_.Skip(tokens_.Take());
        continue;
      }
      previous = entry;
      Slot& slot = entry->value;
      if (std::exchange(slot.last_object, serial) == serial) [[unlikely]] {
        RequireSameValue(slot, depth + 1, begin, out);
        continue;
      }
      out = Value(slot, tokens_.Take(), depth + 1, out);
    }
    return out;
  }

  // Takes the value of a key that the object's wire bytes, from `begin` to `out`, already have.
  [[gnu::noinline]] void RequireSameValue(Slot& slot, int depth, const char* begin, char* out) {
    std::string earlier;
    PaddedView rest = Written(begin, out);
    for (WireField field; !rest.empty() && TakeField(rest, kMaxNesting, field) == nullptr;) {
      const uint32_t number = NumberOf(field.tag);
      if (number == slot.number || number == slot.spelling.number()) earlier += field.whole;
    }
    const char* const token = tokens_.Take();
    if (earlier != std::string_view(out, Value(slot, token, depth, out)))
      throw Fault{token, "it is given twice, with different values; keep one"};
  }

  Slots slots_;
  bool drop_unknown_keys_;
  uint64_t objects_ = 0;
};

}  // namespace

std::unique_ptr<TextConverter> NewInferredReader(const google::protobuf::Descriptor& root,
                                                 bool drop_unknown_keys) {
  return std::make_unique<InferredReader>(root, drop_unknown_keys);
}

}  // namespace pinstripe::json
