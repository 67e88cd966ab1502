#pragma once

#include <absl/container/flat_hash_map.h>

#include <mutex>
#include <vector>

#include "table/table.h"

namespace pinstripe::query {

// What a scan did with each page of its table, and with each column in it. Any number of threads
// may take notes; ask only once they are done.
class PageTrace {
 public:
  enum class Fate : uint8_t { kSkipped, kAnswered, kRead };

  explicit PageTrace(const Table& table);

  // Pages are numbered through the table.
  size_t PageNumber(size_t part, size_t page) const { return first_pages_[part] + page; }
  size_t page_count() const { return fates_.size(); }

  // Of several visits, the costliest counts.
  void NoteFate(size_t page, Fate fate);
  void NoteDecoded(size_t page, const Column& column);
  // The column and all below it were decoded.
  void NoteAssembled(size_t page, const Column& column);

  Fate fate(size_t page) const { return fates_[page]; }
  // Whether the column, if it occurs in the page, had its shape or values decoded.
  bool WasDecoded(size_t page, const Column& column) const;

 private:
  using PagesByColumn = absl::flat_hash_map<const Column*, std::vector<bool>>;
  void Note(PagesByColumn& pages, size_t page, const Column& column);

  std::mutex mutex_;
  std::vector<size_t> first_pages_;
  std::vector<Fate> fates_;
  PagesByColumn decoded_;
  PagesByColumn assembled_;
};

}  // namespace pinstripe::query
