#include "tools/common/file_report.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

namespace pinstripe::tools {

std::string RecordCount(uint64_t count) {
  return absl::StrCat(count, count == 1 ? " record" : " records");
}

std::string DescribeLoss(const FileReport& report) {
  uint64_t known = report.intact_records;
  std::vector<std::string> parts;
  for (const auto [first, last] : report.lost) {
    parts.push_back(first == last ? absl::StrCat("record ", first)
                                  : absl::StrCat("records ", first, "-", last));
    known += last - first + 1;
  }
  if (report.lacks_end)
    parts.push_back(known == 0 ? "any that it was given"
                               : absl::StrCat("any after record ", known));
  if (report.stray_records > 0)
    parts.push_back(RecordCount(report.stray_records) + " of another file");
  return parts.empty() ? "none is lost" : "lost: " + absl::StrJoin(parts, ", ");
}

}  // namespace pinstripe::tools
