#include "pinstripe/inspect.h"

#include <map>

#include "assembler/projection.h"
#include "base/exceptions.h"
#include "base/status.h"
#include "library/inspect/html/html_page.h"
#include "library/inspect/views.h"

namespace pinstripe {
namespace {

std::vector<uint32_t> NumbersOnPath(const Column& column) {
  if (column.parent() == nullptr) return {};
  std::vector<uint32_t> numbers = NumbersOnPath(*column.parent());
  numbers.push_back(PlaceInMessage(&column));
  return numbers;
}

// The chosen columns that occur, and those that were named even if they do not.
absl::StatusOr<std::vector<const Column*>> ListColumns(const Column& root,
                                                       std::span<const RowGroupReader> row_groups,
                                                       const std::vector<std::string>& paths) {
  PIN_ASSIGN_OR_RETURN(const Projection projection, Projection::FromPaths(root, paths));
  absl::flat_hash_set<const Column*> found;
  for (const std::string& path : paths) found.insert(*root.Find(path));
  for (const RowGroupReader& row_group : row_groups) {
    for (std::vector<const Column*> pending = {&root}; !pending.empty();) {
      PIN_ASSIGN_OR_RETURN(const auto children, projection.Children(row_group, *pending.back()));
      pending.pop_back();
      pending.insert(pending.end(), children.begin(), children.end());
      found.insert(children.begin(), children.end());
    }
  }
  std::map<std::vector<uint32_t>, const Column*> ordered;
  for (const Column* column : found) ordered.emplace(NumbersOnPath(*column), column);
  std::vector<const Column*> columns;
  columns.reserve(ordered.size());
  for (const auto& [numbers, column] : ordered) columns.push_back(column);
  return columns;
}

}  // namespace

absl::Status Inspect(const std::string& path, const InspectOptions& options, Output& output) {
  return CatchAsStatus([&] {
    using View = InspectOptions::View;
    if (!options.query.empty() && options.view != View::kHtml)
      return absl::InvalidArgumentError("only the HTML view shows a query");
    if (options.json && options.view == View::kHtml)
      return absl::InvalidArgumentError("the HTML view has no JSON form");
    PIN_RETURN_IF_ERROR(output.AddSources({path}));
    PIN_ASSIGN_OR_RETURN(const auto file, FileReader::Open(path));
    const Schema& schema = file->schema();
    Report report(options.json, output);
    if (options.view == View::kSchema) {
      if (!options.json) return output.Write(schema.ProtoText());
      report.Fact("type", ReportCell::Label(schema.root().full_name()));
      report.Fact("proto", ReportCell::Label(schema.ProtoText()));
      return report.Finish();
    }

    std::vector<RowGroupReader> row_groups;
    for (size_t index = 0; index < file->row_groups().size(); ++index) {
      PIN_ASSIGN_OR_RETURN(RowGroupReader row_group, RowGroupReader::Open(*file, index));
      row_groups.push_back(std::move(row_group));
    }
    PIN_ASSIGN_OR_RETURN(const auto columns,
                         ListColumns(schema.columns(), row_groups, options.columns));
    const Inspected inspected = {*file, row_groups, columns};
    if (options.view == View::kHtml) return WriteHtmlPage(path, inspected, options, output);
    const auto view = options.view == View::kSummary ? ReportSummary
                      : options.view == View::kPages ? ReportPages
                                                     : ReportLevels;
    PIN_RETURN_IF_ERROR(view(inspected, report));
    return report.Finish();
  });
}

}  // namespace pinstripe
