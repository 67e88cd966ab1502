#include "shredder/record_shredder.h"

#include "base/hash.h"
#include "base/scratch.h"
#include "base/status.h"
#include "base/text/utf8.h"
#include "format/encodings/strings.h"
#include "format/layout.h"
#include "wire/normaliser.h"
#include "wire/wire.h"

namespace pinstripe {
namespace {

// Longer tags share one route for each field number, which keeps a wide message's in the cache.
uint64_t LongRouteOf(uint64_t tag) { return kShortTags + NumberOf(tag); }

constexpr WireType WireTypeFor(Action action) {
  return static_cast<WireType>(static_cast<uint8_t>(action) & 7);
}

// Turns a number on the wire into the form that its column holds.
template <Action kAction>
uint64_t Stored(uint64_t wire) {
  using Field = google::protobuf::FieldDescriptor;
  switch (kAction) {
    case Action::kInt32:
    case Action::kClosedEnum:
    case Action::kSfixed32:
      return NumberFromWire(Field::TYPE_INT32, wire);
    case Action::kUint32:
      return NumberFromWire(Field::TYPE_UINT32, wire);
    case Action::kSint32:
      return NumberFromWire(Field::TYPE_SINT32, wire);
    case Action::kSint64:
      return NumberFromWire(Field::TYPE_SINT64, wire);
    case Action::kBool:
      return NumberFromWire(Field::TYPE_BOOL, wire);
    default:
      return wire;
  }
}

// As ReadVarint, with half the work for up to four bytes.
[[gnu::always_inline]] inline const char* ReadNarrowVarint(const char* at, uint64_t& value) {
  const auto word = Load<uint32_t>(at);
  const uint32_t stops = ~word & 0x80808080;
  if (stops == 0) [[unlikely]]
    return ReadVarint(at, value);
  uint32_t bits = word & (stops ^ (stops - 1));
  bits = (bits & 0x007f007f) | (bits >> 1 & 0x3f803f80);
  value = (bits & 0x3fff) | (bits >> 16 << 14);
  return at + static_cast<unsigned>(std::countr_zero(stops)) / 8 + 1;
}

// The result may lie past the end.
template <Action kAction>
[[gnu::always_inline]] inline const char* ReadValue(const char* at, uint64_t& value) {
  constexpr bool kNarrow = kAction == Action::kInt32 || kAction == Action::kUint32 ||
                           kAction == Action::kSint32 || kAction == Action::kBool ||
                           kAction == Action::kClosedEnum;
  at = kNarrow ? ReadNarrowVarint(at, value) : ReadNumber(at, WireTypeFor(kAction), value);
  value = Stored<kAction>(value);
  return at;
}

template <Action kAction>
[[gnu::always_inline]] inline const char* Scalar(PageColumn& column, uint32_t parent,
                                                 const char* at) {
  uint64_t value = 0;
  at = ReadValue<kAction>(at, value);
  if (!column.Claim(parent)) [[unlikely]]
    return nullptr;
  if ((value | column.keeps_zeros) != 0) [[likely]]
    column.Append(parent, value);
  return at;
}

// Up to 32 bytes there is no branch on the size, which real strings make unpredictable.
[[gnu::always_inline]] inline bool IsShortAscii(const char* at, size_t size) {
  using Words = uint64_t __attribute__((vector_size(16)));
  alignas(64) static constexpr auto kHighBitsThenNone = [] {
    std::array<char, 64> bytes{};
    std::fill_n(bytes.begin(), 32, '\x80');
    return bytes;
  }();
  if (size > 32) [[unlikely]]
    return false;
  const char* const mask = kHighBitsThenNone.data() + 32 - size;
  const Words high =
      (Load<Words>(at) & Load<Words>(mask)) | (Load<Words>(at + 16) & Load<Words>(mask + 16));
  return (high[0] | high[1]) == 0;
}

template <bool kUtf8>
[[gnu::always_inline]] inline const char* String(PageColumn& column, uint32_t parent,
                                                 PaddedPointer<const char> text, const char* at,
                                                 const char* end) {
  uint64_t length = 0;
  at = ReadLength(at, end, length);
  if (at == nullptr || !column.Claim(parent) ||
      (kUtf8 && !IsShortAscii(at, length) && !IsUtf8Padded({text.At(at), length}))) [[unlikely]]
    return nullptr;
  if ((length | column.keeps_zeros) != 0) [[likely]]
    column.Append(parent, MakeSlice(at - text, length));
  return at + length;
}

// There must be room for the values.
template <Action kAction>
[[gnu::always_inline]] inline const char* List(PageColumn& column, uint32_t parent, const char* at,
                                               const char* end, VarintReader* read_varints) {
  uint64_t* const begin = column.values + column.size;
  uint64_t* value = begin;
  if (WireTypeFor(kAction) == WireType::kVarint) {
    const VarintList list = read_varints(at, end, begin);
    if (list.end == nullptr) [[unlikely]]
      return nullptr;
    value = list.end;
    // Small numbers are stored as they are, unless they are zigzag-coded or truths.
    if (Stored<kAction>(2) != 2 || !list.all_small)
      std::transform(begin, value, begin, Stored<kAction>);
    at = end;
  }
  while (at < end) at = ReadValue<kAction>(at, *value++);
  const uint32_t first = std::exchange(column.size, value - column.values);
  FillPadded(column.parents + first, column.parents + column.size, parent);
  return at == end ? at : nullptr;
}

size_t Capacity(const PageColumn& column) {
  size_t capacity = column.parent_storage.capacity() + column.route_count;
  for (const std::unique_ptr<PageColumn>& child : column.children) capacity += Capacity(*child);
  return capacity;
}

bool IsMapEntry(const PageColumn& message) { return message.keys != nullptr; }

}  // namespace

RecordShredder::RecordShredder(const Column& root, ParseTables& tables)
    : tables_(tables), root_(MakePageColumn(root, tables)) {}

void RecordShredder::DropColumnsIfMany() {
  constexpr size_t kMaxIdleValues = 6 << 20;
  if (column_count_ > kMaxColumns / 8 || Capacity(*root_) > kMaxIdleValues) DropColumns();
}

void RecordShredder::DropColumns() {
  root_ = MakePageColumn(*root_->column, tables_);
  column_count_ = 0;
}

bool RecordShredder::TryAdd(PaddedPointer<const char> text, size_t offset, size_t size) {
  text_ = text;
  // The processor's own prefetching stops at every page of memory.
  constexpr size_t kAheadBytes = 2048;
  for (size_t i = 0; i < std::min(size, kAheadBytes); i += 64)
    __builtin_prefetch(text + offset + kAheadBytes + i);
  const uint32_t index = root_->size++;
  if (!Shred(text + offset, text + offset + size)) [[unlikely]] {
    Truncate(*root_, index);
    return false;
  }
  tally.record_bytes += size;
  return true;
}

absl::Status RecordShredder::AddIrregular(Buffer<char>& text, size_t offset, size_t size) {
  Scratch<char> regular;
  PIN_RETURN_IF_ERROR(Normalise(*root_->column->message_type(), text.view().substr(offset, size),
                                kMaxNesting, regular));
  if (text.size() + regular.size() > kMaxPageBytes) {
    return absl::InvalidArgumentError(
        "it is too large to rewrite without its repeated singular fields");
  }
  text.Append(regular);
  trusted_ = true;
  const bool added = TryAdd(text, text.size() - regular.size(), regular.size());
  trusted_ = false;
  if (added) {
    ++tally.normalised_records;
    return absl::OkStatus();
  }
  if (column_count_ < kMaxColumns)
    return absl::InternalError("the normalised record is still irregular");
  return absl::ResourceExhaustedError(absl::StrCat("it takes its row group past the limit of ",
                                                   kMaxColumns,
                                                   " columns; try a smaller --row-group-records"));
}

PageColumn* RecordShredder::Child(PageColumn& message, uint32_t slot) {
  if (message.slots[slot] != nullptr) return message.slots[slot];
  if (column_count_ >= kMaxColumns) return nullptr;
  ++column_count_;
  return &AddChild(message, slot, tables_);
}

// Finds where a tag of `message` leads, and makes the column if this is its first value.
[[gnu::noinline]] TagAction RecordShredder::Resolve(PageColumn& message, uint32_t tag) {
  const ParseTable::Entry entry = message.table->Find(tag);
  TagAction route(entry.action, nullptr);
  if (entry.slot != 0) {
    PageColumn* column = Child(message, entry.slot);
    if (column == nullptr) return {Action::kIrregular, nullptr};
    const bool kept_as_bytes = column->column->kept_as_bytes();
    route = {kept_as_bytes ? Action::kKeepAsBytes : entry.action, column};
  }
  if (tag < kShortTags) {
    message.routes[tag] = route;
  } else if (entry.slot != 0 && WireTypeFor(route.action()) == WireTypeOf(tag) &&
             LongRouteOf(tag) < message.route_count) {
    message.routes[LongRouteOf(tag)] = route;
  }
  return route;
}

[[gnu::always_inline]] inline const char* RecordShredder::Packed(PageColumn& column,
                                                                 uint32_t parent, const char* at,
                                                                 const char* end) const {
  uint64_t length = 0;
  at = ReadLength(at, end, length);
  if (at == nullptr) return nullptr;
  end = at + length;
  const Action action = column.element_action;
  // Beyond the values, the room that always remains, and what List writes past them.
  column.Reserve((action == Action::kFixed64                                  ? length / 8
                  : action == Action::kFixed32 || action == Action::kSfixed32 ? length / 4
                                                                              : length) +
                 9);
  switch (action) {
#define PIN_LIST_CASE(action) \
  case Action::action:        \
    return List<Action::action>(column, parent, at, end, read_varints_)
    PIN_LIST_CASE(kVarint64);
    PIN_LIST_CASE(kInt32);
    PIN_LIST_CASE(kUint32);
    PIN_LIST_CASE(kSint32);
    PIN_LIST_CASE(kSint64);
    PIN_LIST_CASE(kBool);
    PIN_LIST_CASE(kFixed32);
    PIN_LIST_CASE(kSfixed32);
    PIN_LIST_CASE(kFixed64);
#undef PIN_LIST_CASE
    default: {
      const uint32_t first = column.size;
      at = List<Action::kClosedEnum>(column, parent, at, end, read_varints_);
      const auto named = [&](uint64_t number) { return column.Names(number); };
      return std::all_of(column.values + first, column.values + column.size, named) ? at : nullptr;
    }
  }
}

// A submessage is entered and left within the loop: its column remembers where the outer one ends.
bool RecordShredder::Shred(const char* at, const char* end) {
  PageColumn* message = root_.get();
  const TagAction* routes = message->routes;
  uint32_t index = message->size - 1;
  const auto enter = [&](PageColumn & column, const char* inner_end)
      __attribute__((always_inline)) {
    column.outer_end = std::exchange(end, inner_end);
    index = column.AppendMessage(index);
    message = &column;
    routes = column.routes;
  };
  const auto leave = [&]() __attribute__((always_inline)) {
    end = message->outer_end;
    message = message->outer;
    routes = message->routes;
    index = message->size - 1;
  };

  while (true) {
    while (at >= end) {
      if (at != end || (message->needs_closing && !Close(*message))) [[unlikely]]
        return false;
      if (message->outer == nullptr) return true;
      leave();
    }
    const char* const field_start = at;
    uint64_t tag = static_cast<uint8_t>(*at++);
    TagAction route;
    if (tag < kShortTags) [[likely]] {
      route = routes[tag];
    } else {
      if ((at = ReadShortVarint(field_start, tag)) == nullptr) return false;
      if (LongRouteOf(tag) < message->route_count) route = routes[LongRouteOf(tag)];
      if (WireTypeFor(route.action()) != WireTypeOf(tag)) [[unlikely]]
        route = {};
    }
    uint64_t length = 0;
  dispatch:
    PageColumn* const column = route.column();
    // The commonest actions are spared the search through the rest.
    if (route.action() == Action::kUtf8) {
      if ((at = String<true>(*column, index, text_, at, end)) == nullptr) [[unlikely]]
        return false;
      continue;
    }
    if (route.action() == Action::kMessage) {
      if ((at = ReadLength(at, end, length)) == nullptr || !column->Claim(index)) [[unlikely]]
        return false;
      enter(*column, at + length);
      continue;
    }
    switch (route.action()) {
#define PIN_SCALAR_CASE(action)                      \
  case Action::action:                               \
    at = Scalar<Action::action>(*column, index, at); \
    break
      PIN_SCALAR_CASE(kVarint64);
      PIN_SCALAR_CASE(kInt32);
      PIN_SCALAR_CASE(kUint32);
      PIN_SCALAR_CASE(kSint32);
      PIN_SCALAR_CASE(kSint64);
      PIN_SCALAR_CASE(kBool);
      PIN_SCALAR_CASE(kFixed32);
      PIN_SCALAR_CASE(kSfixed32);
      PIN_SCALAR_CASE(kFixed64);
#undef PIN_SCALAR_CASE
      case Action::kClosedEnum: {
        uint64_t number = 0;
        ReadVarint(at, number);
        at = column->Names(number) ? Scalar<Action::kClosedEnum>(*column, index, at)
                                   : Unknown(*message, field_start, end);
        break;
      }
      case Action::kBytes:
        at = String<false>(*column, index, text_, at, end);
        break;
      case Action::kPacked:
        at = Packed(*column, index, at, end);
        break;
      case Action::kEnumMapEntry:
        if ((at = ReadLength(at, end, length)) == nullptr) return false;
        if (HasUnnamedValue(*column->column->message_type(), {text_.At(at), length})) {
          at = trusted_ ? Unknown(*message, field_start, end) : nullptr;
        } else {
          enter(*column, at + length);
        }
        break;
      case Action::kGroup:
        if (!column->Claim(index)) return false;
        enter(*column, end);
        break;
      case Action::kEndGroup:
        if (static_cast<uint32_t>(tag) != message->end_tag || !IsComplete(*message)) return false;
        leave();
        break;
      case Action::kKeepAsBytes:
        at = KeepAsBytes(*column, index, field_start, end);
        break;
      case Action::kUnknown:
        at = Unknown(*message, field_start, end);
        break;
      case Action::kUnresolved:
        route = Resolve(*message, tag);
        goto dispatch;
      case Action::kIrregular:
        return false;
      default:
        __builtin_unreachable();
    }
    if (at == nullptr) [[unlikely]]
      return false;
  }
}

// Checks a message whose bytes have run out.
bool RecordShredder::Close(PageColumn& message) const {
  return message.end_tag == 0 && (!message.has_required || IsComplete(message)) &&
         (message.keys == nullptr || IsNewKey(message));
}

[[gnu::noinline]] const char* RecordShredder::Unknown(PageColumn& message, const char* field_start,
                                                      const char* end) {
  PaddedView rest(text_.At(field_start), end - field_start);
  WireField field;
  if (IsMapEntry(message) ||
      TakeField(rest, kMaxNesting - message.column->depth(), field) != nullptr)
    return nullptr;
  PageColumn* column = Child(message, 0);
  if (column == nullptr) return nullptr;
  column->Append(message.size - 1, MakeSlice(field_start - text_, field.whole.size()));
  return rest.data();
}

// For a message that is too deep to be split into columns, or too deep to be valid.
[[gnu::noinline]] const char* RecordShredder::KeepAsBytes(PageColumn& column, uint32_t parent,
                                                          const char* field_start,
                                                          const char* end) {
  const int depth_left = kMaxNesting - column.column->depth();
  PaddedView rest(text_.At(field_start), end - field_start);
  WireField field;
  if (TakeField(rest, depth_left + 1, field) != nullptr || !column.Claim(parent)) return nullptr;
  if (!trusted_) {
    // Readers count on stored bytes being as regular as those that the assembler writes.
    Scratch<char> regular;
    if (!Normalise(*column.column->message_type(), field.payload, depth_left, regular).ok() ||
        regular.view() != field.payload)
      return nullptr;
  }
  column.Append(parent, MakeSlice(field.payload.data() - text_, field.payload.size()));
  return rest.data();
}

bool RecordShredder::IsNewKey(PageColumn& entries) const {
  const PageColumn* keys = entries.slots[1];
  uint64_t key = 0;
  if (keys != nullptr && keys->own_last_parent == entries.size - 1) {
    key = keys->values[keys->size - 1];
    if (keys->column->kind() == ValueKind::kBytes) {
      const PaddedView string = SliceOf(text_, key);
      key = string.empty() ? 0 : HashPadded(string);
    }
  }
  return entries.keys->Insert(entries.parents[entries.size - 1], key) || trusted_;
}

bool RecordShredder::IsComplete(const PageColumn& message) const {
  for (const uint32_t slot : message.table->required_slots()) {
    if (message.slots[slot] == nullptr || message.slots[slot]->own_last_parent != message.size - 1)
      return trusted_;
  }
  return true;
}

}  // namespace pinstripe
