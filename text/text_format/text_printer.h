#pragma once

#include <string_view>

#include "text/print_plan.h"

namespace pinstripe {

// Turns wire bytes into text format, as libprotobuf would print the parsed message but several
// times as fast. Use it from one thread; `type` must outlive it.
class TextPrinter {
 public:
  TextPrinter(const google::protobuf::Descriptor& type, bool is_one_line);

  // `wire` must be as Assemble writes it. Each field ends with a space or a newline.
  // Returns false, having appended a part, if only libprotobuf knows how: it has unknown fields or
  // groups.
  bool Print(PaddedView wire, Buffer<char>& out) { return Fields(root_, wire, 0, out); }

 private:
  bool Fields(MessagePlan& plan, PaddedView wire, int depth, Buffer<char>& out);
  bool Packed(FieldPlan& field, PaddedView wire, int depth, Buffer<char>& out);
  // Takes the rest of the map's entries off `wire`.
  bool Map(FieldPlan& field, WireField entry, PaddedView& wire, int depth, Buffer<char>& out);
  bool Field(FieldPlan& field, const WireField& value, int depth, Buffer<char>& out);
  void Indent(int depth, Buffer<char>& out) const;

  PrintPlans plans_;
  MessagePlan& root_;
  char separator_;
};

}  // namespace pinstripe
