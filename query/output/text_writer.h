// Results as a table, as CSV or as JSON lines.
#pragma once

#include <string>

#include "pinstripe/query.h"
#include "query/output/json_writer.h"

namespace pinstripe::query {

// Turns rows into lines. The cells of a table end in tabs, for TableAligner. Use it from one
// thread.
class LineWriter {
 public:
  LineWriter(const Layout& layout, const TextOptions& options);

  void AppendHeader(Buffer<char>& out);
  void AppendLine(ResultBatch& batch, uint32_t row, Buffer<char>& out);

 private:
  void AppendScalar(const Type& type, const Vector& values, uint32_t row, Buffer<char>& out);
  void AppendCell(ResultBatch& batch, const LayoutColumn& column, uint32_t row, Buffer<char>& out);
  void AppendText(std::string_view text, bool may_be_formula, Buffer<char>& out) const;

  const Layout& layout_;
  const TextOptions& options_;
  bool csv_;
  std::string null_text_;
  JsonWriter json_;
  Buffer<char> cell_;
};

}  // namespace pinstripe::query
