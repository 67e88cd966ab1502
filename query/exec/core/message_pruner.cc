#include "query/exec/core/message_pruner.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/scratch.h"
#include "query/runtime/failure.h"
#include "wire/wire.h"

namespace pinstripe::query {
namespace {

constexpr char kMalformed[] = "a stored message does not parse";

WireType ElementTypeOf(const Column& column) { return WireTypeOf(*column.field()); }

// The column of `field`, which is `outer` or lies within it. Null if the query has made it.
const Column* ColumnWithin(const PackedField& outer, const Field& field) {
  if (&field == outer.field) return outer.column;
  const Column* parent = ColumnWithin(outer, *field.parent);
  if (parent == nullptr || field.expr != nullptr) return nullptr;
  return parent->ChildNamed(field.name).value_or(nullptr);
}

}  // namespace

MessagePruner::Node& MessagePruner::NodeFor(const Field& field, const Column& column) {
  if (&field == top_.field) return top_;
  std::list<Node>& siblings = NodeFor(*field.parent, *column.parent()).children;
  for (Node& node : siblings) {
    if (node.field == &field) return node;
  }
  return siblings.emplace_back(Node{&field, &column});
}

void MessagePruner::Keep(const Field& scope, const Column& column, Rows survivors, Batch& batch) {
  Node& node = NodeFor(scope, column);
  auto* stays = batch.arena().Filled<uint8_t>(batch.Count(scope), 0);
  for (uint32_t i = 0; i < survivors.size; ++i) stays[survivors[i]] = 1;
  node.stays = stays;
  node.offsets = batch.Offsets(scope);
}

Vector MessagePruner::Prune(const Vector& messages, Rows rows, Arena& arena) {
  if (top_.children.empty()) return messages;
  ValueStore& out = arena.NewStore(Storage::kText);
  for (uint32_t i = 0; i < rows.size; ++i) {
    if (messages.is_null(i)) {
      out.AppendNull();
    } else {
      PruneMessage(top_, rows[i], messages.text(i), out.text());
      out.EndText();
    }
  }
  return out.view();
}

void MessagePruner::PruneMessage(Node& node, uint32_t row, PaddedView wire, Buffer<char>& out) {
  for (Node& child : node.children) {
    child.next = child.offsets != nullptr ? child.offsets[row] : row;
    child.end = child.offsets != nullptr ? child.offsets[row + 1] : row + 1;
  }
  for (WireField stored; !wire.empty();) {
    if (TakeField(wire, kMaxNesting, stored) != nullptr) Raise(absl::DataLossError(kMalformed));
    const uint32_t tag = stored.tag;
    const WireType wire_type = WireTypeOf(tag);
    // Whatever has the number of a field but comes after all its occurrences is an unknown field.
    const auto child = std::find_if(node.children.begin(), node.children.end(), [&](const Node& n) {
      return n.column->number() == NumberOf(tag) && n.next < n.end &&
             (n.field->repeated || wire_type == ElementTypeOf(*n.column));
    });
    const bool known = child != node.children.end();
    if (known && wire_type != ElementTypeOf(*child->column)) {
      PrunePacked(*child, tag, stored.payload, out);
      continue;
    }
    const uint32_t occurrence = known ? child->next++ : 0;
    if (known && child->stays != nullptr && child->stays[occurrence] == 0) continue;
    if (!known || child->children.empty()) {
      out.Append(stored.whole);
      continue;
    }
    AppendVarint(out, tag);
    if (wire_type == WireType::kStartGroup) {
      PruneMessage(*child, occurrence, stored.payload, out);
      AppendVarint(out, MakeTag(NumberOf(tag), WireType::kEndGroup));
    } else {
      Scratch<char> inner;
      PruneMessage(*child, occurrence, stored.payload, inner);
      AppendDelimited(out, inner.view());
    }
  }
}

void MessagePruner::PrunePacked(Node& node, uint32_t tag, PaddedView wire, Buffer<char>& out) {
  Scratch<char> kept;
  const WireType type = ElementTypeOf(*node.column);
  for (const char* element = wire.begin(); element < wire.end() && node.next < node.end;) {
    uint64_t number = 0;
    const char* end = ReadNumber(element, type, number);
    if (end == nullptr || end > wire.end()) Raise(absl::DataLossError(kMalformed));
    if (node.stays[node.next++] != 0) kept.Append({element, end});
    element = end;
  }
  if (kept.empty()) return;
  AppendVarint(out, tag);
  AppendDelimited(out, kept.view());
}

const Column* ColumnInPacked(const Field& packed_record, const Field& field) {
  if (field.is_record() || field.lookup != nullptr || field.envelope() != nullptr) return nullptr;
  for (PackedField held : packed_record.packed) {
    if (held.field->Encloses(field)) return ColumnWithin(held, field);
    if (!field.Encloses(*held.field)) continue;
    while (held.field != &field) held = {held.field->parent, held.column->parent()};
    return held.column;
  }
  return nullptr;
}

}  // namespace pinstripe::query
