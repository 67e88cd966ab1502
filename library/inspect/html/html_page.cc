#include "library/inspect/html/html_page.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "base/status.h"
#include "library/inspect/html/assets.h"
#include "library/inspect/html/sections.h"

namespace pinstripe {
namespace html {
namespace {

// How the Content-Security-Policy names the one script, or style, that it allows.
std::string PolicySource(const Asset& asset) {
  const std::string digest = absl::HexStringToBytes(Absl(asset.sha256_hex));
  return absl::StrCat("'sha256-", absl::Base64Escape(digest), "'");
}

// The columns that were named, or else those of the query, or else all.
std::vector<const Column*> LeavesOfInterest(const Inspected& inspected,
                                            const InspectOptions& options,
                                            const AnalyzedQuery& run) {
  std::vector<const Column*> queried;
  for (const Column* column : inspected.columns) {
    if (options.columns.empty() && run.Uses(*column)) queried.push_back(column);
  }
  return LeavesOf(queried.empty() ? inspected.columns : queried);
}

absl::Status ReportAll(const Inspected& inspected, const InspectOptions& options,
                       const AnalyzedQuery& run, Report& report) {
  ReportTotals(inspected.file, report);
  if (!options.columns.empty())
    report.Fact("chosen", ReportCell::Label(absl::StrJoin(options.columns, ", ")));
  if (run.query != nullptr) {
    report.Fact("sql", ReportCell::Label(options.query));
    report.Fact("plan", ReportCell::Label(absl::StrJoin(run.plan, "\n")));
  }
  const std::vector<SizedColumn> listed =
      Foremost(SizeColumns(inspected, run), 1 + kMaxListedColumns, &SizedColumn::tree_bytes);
  PIN_RETURN_IF_ERROR(ReportColumns(inspected, listed, report));
  PIN_RETURN_IF_ERROR(ReportGrid(inspected, listed, run, report));
  if (inspected.file.record_count() > 0) {
    const std::vector<const Column*> leaves = LeavesOfInterest(inspected, options, run);
    report.Fact("leaf_count", ReportCell::Count(leaves.size()));
    PIN_ASSIGN_OR_RETURN(const ShownLeaves shown, ShownLeaves::Among(inspected, leaves));
    PIN_RETURN_IF_ERROR(ReportRecords(inspected, shown, report));
    PIN_RETURN_IF_ERROR(ReportMachine(inspected, shown, report));
  }
  return report.Finish();
}

}  // namespace

ReportCell ExactValue(const ReportCell& value) {
  if (value.json == ReportCell::Null().json) return value;
  if (!value.json.starts_with('"')) return ReportCell::Label(value.json);
  if (!value.is_cut) return value;
  return {value.json.substr(0, value.json.size() - 1) + "…\""};
}

}  // namespace html

absl::Status WriteHtmlPage(const std::string& path, const Inspected& inspected,
                           const InspectOptions& options, Output& output) {
  PIN_ASSIGN_OR_RETURN(const html::AnalyzedQuery run,
                       html::AnalyzedQuery::Of(options.query, path, inspected.file));
  // Its strings have no '<' but as an escape, so nothing in the data can end its element.
  StringOutput data;
  Report report(/*json=*/true, data);
  PIN_RETURN_IF_ERROR(html::ReportAll(inspected, options, run, report));
  return output.Write(absl::StrReplaceAll(Absl(html::kPage.text),
                                          {{"{{style_source}}", html::PolicySource(html::kStyle)},
                                           {"{{script_source}}", html::PolicySource(html::kScript)},
                                           {"{{style}}", Absl(html::kStyle.text)},
                                           {"{{script}}", Absl(html::kScript.text)},
                                           {"{{data}}", data.text()}}));
}

}  // namespace pinstripe
