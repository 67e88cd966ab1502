// Lays out what `inspect` finds, as aligned tables or as one JSON object.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "pinstripe/output.h"
#include "schema/column.h"

namespace pinstripe {

struct ReportCell {
  static ReportCell Null() { return {"null", "NULL"}; }
  static ReportCell Count(uint64_t count);
  // A name or a description, which tables show without quotes.
  static ReportCell Label(std::string_view text);
  // A value of `column`. Floats are given as doubles.
  static ReportCell Number(const Column& column, uint64_t number);
  // If `is_cut`, these are the first bytes of a longer value.
  static ReportCell Bytes(const Column& column, std::string_view bytes, bool is_cut = false);
  // Only for JSON.
  static ReportCell Array(const std::vector<ReportCell>& items);

  std::string json;
  std::string shown;
  bool right_aligned = false;
  bool is_cut = false;
};

// A report has facts, then a list. A list holds rows, or sections with facts and a list each.
class Report {
 public:
  Report(bool json, Output& output) : json_(json), output_(output) {}

  void Fact(std::string_view name, const ReportCell& value);
  // In JSON, the headings are the keys of each row.
  void BeginList(std::string_view name, std::vector<std::string> headings = {});
  absl::Status Row(std::vector<ReportCell> cells);
  void EndList();
  void BeginSection();
  void EndSection();
  absl::Status Finish();

 private:
  void Separate();
  void Key(std::string_view name);
  void LayOutRows();

  bool json_;
  Output& output_;
  std::string text_ = json_ ? "{" : "";
  bool first_ = true;
  std::vector<std::string> headings_;
  std::vector<size_t> widths_;
  std::vector<std::vector<ReportCell>> rows_;
};

}  // namespace pinstripe
