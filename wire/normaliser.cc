#include "wire/normaliser.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <span>
#include <vector>

#include "base/scratch.h"
#include "base/status.h"
#include "base/text/utf8.h"
#include "schema/column.h"
#include "wire/wire.h"

namespace pinstripe {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

bool IsUnnamed(const FieldDescriptor& field, uint64_t number) {
  return HasClosedEnum(field) &&
         field.enum_type()->FindValueByNumber(static_cast<int>(number)) == nullptr;
}

WireField LastInEntry(const FieldDescriptor& part, PaddedView entry) {
  return LastField(entry, MakeTag(part.number(), WireTypeOf(part)));
}

// One value of a known field.
struct Piece {
  Piece() = default;
  Piece(const FieldDescriptor* of, const WireField& wire, bool is_dropped = false)
      : field(of),
        data(wire.payload.start()),
        size(wire.payload.size()),
        wire_type(WireTypeOf(wire.tag)),
        dropped(is_dropped) {}

  PaddedView payload() const { return {data, size}; }

  const FieldDescriptor* field = nullptr;
  PaddedPointer<const char> data;
  uint32_t size = 0;
  WireType wire_type = WireType::kVarint;
  // Replaced by a later one. It must still be well-formed, but may lack required fields.
  bool dropped = false;
};

int NumberOfPiece(const Piece& piece) { return piece.field->number(); }

// What the parts of one message hold.
struct Contents {
  std::vector<Piece> pieces;
  Scratch<char> unknown;
};

class Normaliser {
 public:
  explicit Normaliser(Buffer<char>& out) : out_(out) {}

  // A message that is given several times is the merger of its parts.
  absl::Status Message(const Descriptor& type, std::span<const PaddedView> parts, int depth_left,
                       bool kept) {
    if (depth_left < 0) return Fault("messages nest more than 100 deep");
    Contents contents;
    for (const PaddedView part : parts)
      PIN_RETURN_IF_ERROR(Split(type, part, depth_left, contents));
    std::vector<Piece>& pieces = contents.pieces;
    DropLosingArms(type, pieces);
    const bool is_entry = !path_.empty() && path_.back()->is_map();
    if (is_entry && type.field(1)->message_type() != nullptr) pieces.push_back({type.field(1), {}});
    if (!std::ranges::is_sorted(pieces, {}, NumberOfPiece))
      std::ranges::stable_sort(pieces, {}, NumberOfPiece);

    for (auto begin = pieces.begin(); begin != pieces.end();) {
      const auto end = std::find_if(
          begin, pieces.end(), [&](const Piece& piece) { return piece.field != begin->field; });
      path_.push_back(begin->field);
      PIN_RETURN_IF_ERROR(Field({begin, end}, depth_left, kept));
      path_.pop_back();
      begin = end;
    }
    if (!is_entry) out_.Append(contents.unknown);
    return kept ? CheckRequired(type, pieces) : absl::OkStatus();
  }

 private:
  absl::Status Fault(std::string_view cause, const FieldDescriptor* field = nullptr) {
    if (field != nullptr) path_.push_back(field);
    constexpr size_t kMaxShown = 12;
    std::string path = absl::StrJoin(
        path_.begin(), path_.begin() + static_cast<ptrdiff_t>(std::min(path_.size(), kMaxShown)),
        ".", [](std::string* to, const FieldDescriptor* step) { to->append(step->name()); });
    if (path_.size() > kMaxShown) path += "...";
    const absl::Status status = absl::InvalidArgumentError(Absl(cause));
    return path.empty() ? status : At("field " + path, status);
  }

  absl::Status Split(const Descriptor& type, PaddedView part, int depth_left, Contents& contents) {
    const bool is_entry = !path_.empty() && path_.back()->is_map();
    while (!part.empty()) {
      WireField wire;
      const char* fault = TakeField(part, depth_left, wire);
      const FieldDescriptor* field = FieldNumbered(type, NumberOf(wire.tag));
      if (fault != nullptr) return Fault(fault, field);
      const WireType wire_type = WireTypeOf(wire.tag);
      if (field != nullptr && field->is_packable() && wire_type == WireType::kDelimited) {
        PIN_RETURN_IF_ERROR(Unpack(*field, wire, contents));
      } else if (field == nullptr || wire_type != WireTypeOf(*field) ||
                 (!is_entry && IsUnnamed(*field, wire.number))) {
        contents.unknown.Append(wire.whole);
      } else if (MustBeUtf8(*field) && !IsUtf8(wire.payload)) {
        return Fault("the string is not valid UTF-8; mend the value or declare the field as bytes",
                     field);
      } else if (field->is_map() && HasUnnamedValue(*field->message_type(), wire.payload)) {
        contents.unknown.Append(wire.whole);
        contents.pieces.push_back({field, wire, true});
      } else {
        contents.pieces.push_back({field, wire});
      }
    }
    return absl::OkStatus();
  }

  absl::Status Unpack(const FieldDescriptor& field, const WireField& list, Contents& contents) {
    const bool closed = HasClosedEnum(field);
    const WireType type = WireTypeOf(field);
    const size_t first_piece = contents.pieces.size();
    const size_t unknown_bytes = contents.unknown.size();
    for (const char* at = list.payload.data(); at != list.payload.end();) {
      WireField element;
      const char* next = ReadNumber(at, type, element.number);
      if (next == nullptr || next > list.payload.end())
        return Fault("a packed list ends inside a value", &field);
      element.tag = MakeTag(field.number(), type);
      element.payload = list.payload.Between(std::exchange(at, next), next);
      if (IsUnnamed(field, element.number)) {
        AppendVarint(contents.unknown, element.tag);
        // The parser of extensions keeps only 32 bits.
        AppendVarint(contents.unknown, field.is_extension()
                                           ? NumberFromWire(field.type(), element.number)
                                           : element.number);
      } else if (closed) {
        contents.pieces.push_back({&field, element});
      }
    }
    // The list is taken apart only if it has lost a number.
    if (contents.unknown.size() == unknown_bytes) {
      contents.pieces.resize(first_piece);
      contents.pieces.push_back({&field, list});
    }
    return absl::OkStatus();
  }

  // Setting an arm of a oneof clears whatever came before it in another arm.
  static void DropLosingArms(const Descriptor& type, std::vector<Piece>& pieces) {
    struct Winner {
      const FieldDescriptor* field = nullptr;
      bool interrupted = false;
    };
    std::vector<Winner> winners(type.oneof_decl_count());
    for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
      if (piece->field->containing_oneof() == nullptr) continue;
      Winner& winner = winners[piece->field->containing_oneof()->index()];
      if (winner.field == nullptr) winner.field = piece->field;
      piece->dropped = winner.interrupted |= winner.field != piece->field;
    }
  }

  static void DropReplacedEntries(std::span<Piece> entries) {
    const FieldDescriptor& key_field = *entries[0].field->message_type()->field(0);
    absl::flat_hash_map<std::pair<uint64_t, absl::string_view>, Piece*> by_key;
    for (Piece& entry : entries) {
      if (entry.dropped) continue;
      const WireField key = LastInEntry(key_field, entry.payload());
      Piece*& holder = key_field.type() == FieldDescriptor::TYPE_STRING
                           ? by_key[{0, Absl(key.payload)}]
                           : by_key[{NumberFromWire(key_field.type(), key.number), {}}];
      if (holder != nullptr) holder->dropped = true;
      holder = &entry;
    }
  }

  // Writes the values of one field.
  absl::Status Field(std::span<Piece> pieces, int depth_left, bool kept) {
    const FieldDescriptor& field = *pieces[0].field;
    if (field.message_type() == nullptr) {
      for (const Piece& piece : field.is_repeated() ? pieces : pieces.last(1)) {
        if (piece.dropped) continue;
        AppendVarint(out_, MakeTag(field.number(), piece.wire_type));
        if (piece.wire_type == WireType::kDelimited) AppendVarint(out_, piece.payload().size());
        out_.Append(piece.payload());
      }
      return absl::OkStatus();
    }
    if (field.is_map()) DropReplacedEntries(pieces);
    std::vector<PaddedView> parts;
    for (const Piece& piece : pieces) {
      const size_t start = out_.size();
      const PaddedView payload = piece.payload();
      if (piece.dropped || field.is_repeated()) {
        PIN_RETURN_IF_ERROR(Submessage(field, {&payload, 1}, depth_left, kept && !piece.dropped));
      } else {
        parts.push_back(payload);
      }
      if (piece.dropped) out_.resize(start);
    }
    return parts.empty() ? absl::OkStatus() : Submessage(field, parts, depth_left, kept);
  }

  absl::Status Submessage(const FieldDescriptor& field, std::span<const PaddedView> parts,
                          int depth_left, bool kept) {
    // The empty value that a map's entry implies is not on the wire, so it may lie a level too
    // deep.
    if (parts[0].data() == nullptr && depth_left == 0)
      return kept ? CheckRequired(*field.message_type(), {}) : absl::OkStatus();
    const WireType type = WireTypeOf(field);
    AppendVarint(out_, MakeTag(field.number(), type));
    if (type == WireType::kStartGroup) {
      PIN_RETURN_IF_ERROR(Message(*field.message_type(), parts, depth_left - 1, kept));
      AppendVarint(out_, MakeTag(field.number(), WireType::kEndGroup));
      return absl::OkStatus();
    }
    const size_t start = out_.size();
    out_.Extend(1);
    PIN_RETURN_IF_ERROR(Message(*field.message_type(), parts, depth_left - 1, kept));
    out_.reserve(out_.size() + kMaxVarintBytes);
    out_.resize(CloseLength(out_.data() + start, out_.end()) - out_.data());
    return absl::OkStatus();
  }

  absl::Status CheckRequired(const Descriptor& type, const std::vector<Piece>& pieces) {
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor* field = type.field(i);
      if (field->is_required() &&
          !std::ranges::binary_search(pieces, field->number(), {}, NumberOfPiece)) {
        return Fault("it is required, but missing", field);
      }
    }
    return absl::OkStatus();
  }

  Buffer<char>& out_;
  std::vector<const FieldDescriptor*> path_;
};

}  // namespace

absl::Status Normalise(const Descriptor& type, PaddedView wire, int depth_left, Buffer<char>& out) {
  return Normaliser(out).Message(type, {&wire, 1}, depth_left, true);
}

bool HasUnnamedValue(const Descriptor& entry_type, PaddedView entry) {
  const FieldDescriptor& value = *entry_type.field(1);
  return HasClosedEnum(value) && IsUnnamed(value, LastInEntry(value, entry).number);
}

}  // namespace pinstripe
