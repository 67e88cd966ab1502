#include <absl/strings/str_split.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <algorithm>

#include "assembler/state_machine.h"
#include "assembler/stripe_reader.h"
#include "base/status.h"
#include "library/inspect/column_summary.h"
#include "library/inspect/html/sections.h"
#include "library/inspect/level_walker.h"
#include "schema/quiet_protobuf.h"

namespace pinstripe::html {
namespace {

Projection ProjectionOf(std::span<const Column* const> leaves) {
  Projection projection;
  for (const Column* leaf : leaves) projection.Add(*leaf);
  return projection;
}

// Notes the first record in which each column below the last stripe of `path` occurs.
void FindFirstRecords(std::vector<const Stripe*>& path,
                      absl::flat_hash_map<const Column*, uint32_t>& first_records) {
  for (const Stripe& child : path.back()->children) {
    if (child.count == 0) continue;
    path.push_back(&child);
    uint32_t occurrence = 0;
    for (size_t depth = path.size() - 1; depth > 0; --depth) {
      if (path[depth]->parents != nullptr) occurrence = path[depth]->parents[occurrence];
    }
    first_records[child.column] = occurrence;
    FindFirstRecords(path, first_records);
    path.pop_back();
  }
}

// The beginning of a record in text format, with UTF-8 left readable.
absl::Status ReportText(const google::protobuf::Descriptor& type, std::string_view record,
                        Report& report) {
  const QuietProtobuf quiet;
  google::protobuf::DynamicMessageFactory factory;
  const std::unique_ptr<google::protobuf::Message> message(factory.GetPrototype(&type)->New());
  if (!message->ParsePartialFromArray(record.data(), static_cast<int>(record.size())))
    return absl::DataLossError("libprotobuf cannot parse one of the first records");
  google::protobuf::TextFormat::Printer printer;
  printer.SetUseUtf8StringEscaping(true);
  printer.SetTruncateStringFieldLongerThan(4 * kMaxBoundBytes);
  std::string text(kMaxRecordTextBytes, '\0');
  google::protobuf::io::ArrayOutputStream stream(text.data(), static_cast<int>(text.size()));
  const bool is_whole = printer.Print(*message, &stream);
  text.resize(stream.ByteCount());
  text.resize(text.rfind('\n') + 1);
  std::vector<ReportCell> lines;
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty()))
    lines.push_back(ReportCell::Label(Std(line)));
  if (!is_whole) lines.push_back(ReportCell::Label("…"));
  report.Fact("lines", ReportCell::Array(lines));
  return absl::OkStatus();
}

// For each leaf, rows of value, r and d. A null ends a list that goes on.
absl::Status ReportEntries(const RowGroupReader& row_group, size_t page, uint32_t record,
                           const ShownLeaves& leaves, Report& report) {
  std::vector<ReportCell> lists;
  for (const Column* leaf : leaves.columns) {
    LevelWalker walker(*leaf, kMaxBoundBytes);
    PIN_RETURN_IF_ERROR(walker.Open(row_group));
    PIN_RETURN_IF_ERROR(walker.TurnTo(page));
    std::vector<ReportCell> entries;
    const bool is_whole = walker.Walk(record, [&](const LevelEntry& entry) {
      if (entries.size() == kMaxEntriesInRecord) return false;
      entries.push_back(
          ReportCell::Array({ExactValue(entry.value), ReportCell::Count(entry.repetition_level),
                             ReportCell::Count(entry.definition_level)}));
      return true;
    });
    if (!is_whole) entries.push_back(ReportCell::Null());
    lists.push_back(ReportCell::Array(entries));
  }
  report.Fact("entries", ReportCell::Array(lists));
  return absl::OkStatus();
}

// Reports records of the row group until `left` is zero.
absl::Status ReportFirst(const RowGroupReader& row_group, const ShownLeaves& leaves, uint32_t& left,
                         Report& report) {
  StripeReader stripes;
  PIN_RETURN_IF_ERROR(stripes.Open(row_group, leaves.projection, row_group.root()));
  for (size_t page = 0; page < row_group.pages().size() && left > 0; ++page) {
    PIN_ASSIGN_OR_RETURN(const Stripe top, stripes.Read(page));
    for (uint32_t record = 0; record < top.count && left > 0; ++record, --left) {
      Buffer<char> assembled;
      Assemble(top, {&record, 1}, assembled);
      PaddedView wire = assembled.view();
      report.BeginSection();
      PIN_RETURN_IF_ERROR(At(row_group.file().name(),
                             ReportText(*top.column->message_type(), TakeRecord(wire), report)));
      PIN_RETURN_IF_ERROR(ReportEntries(row_group, page, record, leaves, report));
      report.EndSection();
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ShownLeaves> ShownLeaves::Among(const Inspected& inspected,
                                               std::vector<const Column*> leaves) {
  if (leaves.size() > kMaxLeaves) {
    const RowGroupReader& row_group = *std::ranges::find_if(
        inspected.row_groups, [](const RowGroupReader& group) { return !group.pages().empty(); });
    StripeReader stripes;
    PIN_RETURN_IF_ERROR(stripes.Open(row_group, ProjectionOf(leaves), row_group.root()));
    PIN_ASSIGN_OR_RETURN(const Stripe top, stripes.Read(0));
    std::vector<const Stripe*> path = {&top};
    absl::flat_hash_map<const Column*, uint32_t> first_records;
    FindFirstRecords(path, first_records);
    std::vector<const Column*> soonest = leaves;
    for (const Column* leaf : leaves) first_records.try_emplace(leaf, UINT32_MAX);
    std::ranges::stable_sort(soonest, {},
                             [&](const Column* leaf) { return first_records.at(leaf); });
    soonest.resize(kMaxLeaves);
    std::erase_if(leaves,
                  [&](const Column* leaf) { return std::ranges::count(soonest, leaf) == 0; });
  }
  return ShownLeaves{leaves, ProjectionOf(leaves)};
}

absl::Status ReportRecords(const Inspected& inspected, const ShownLeaves& leaves, Report& report) {
  report.BeginList("leaves", {"path", "type", "max_r", "max_d"});
  for (const Column* leaf : leaves.columns) {
    PIN_RETURN_IF_ERROR(
        report.Row({ReportCell::Label(leaf->path()), ReportCell::Label(TypeOf(*leaf)),
                    ReportCell::Count(leaf->repetition_level()),
                    ReportCell::Count(leaf->definition_level())}));
  }
  report.EndList();
  report.BeginList("first_records");
  uint32_t left = kMaxRecords;
  for (size_t i = 0; i < inspected.row_groups.size() && left > 0; ++i)
    PIN_RETURN_IF_ERROR(ReportFirst(inspected.row_groups[i], leaves, left, report));
  report.EndList();
  return absl::OkStatus();
}

}  // namespace pinstripe::html
