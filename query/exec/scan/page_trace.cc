#include "query/exec/scan/page_trace.h"

#include <algorithm>

namespace pinstripe::query {

PageTrace::PageTrace(const Table& table) {
  size_t pages = 0;
  for (const Table::Part& part : table.parts()) {
    first_pages_.push_back(pages);
    pages += part.pages.size();
  }
  fates_.resize(pages, Fate::kSkipped);
}

void PageTrace::NoteFate(size_t page, Fate fate) {
  const std::lock_guard lock(mutex_);
  fates_[page] = std::max(fates_[page], fate);
}

void PageTrace::Note(PagesByColumn& pages, size_t page, const Column& column) {
  const std::lock_guard lock(mutex_);
  pages.try_emplace(&column, page_count()).first->second[page] = true;
}

void PageTrace::NoteDecoded(size_t page, const Column& column) { Note(decoded_, page, column); }

void PageTrace::NoteAssembled(size_t page, const Column& column) { Note(assembled_, page, column); }

bool PageTrace::WasDecoded(size_t page, const Column& column) const {
  const auto is_noted = [page](const PagesByColumn& pages, const Column* noted) {
    const auto found = pages.find(noted);
    return found != pages.end() && found->second[page];
  };
  for (const Column* outer = &column; outer != nullptr; outer = outer->parent()) {
    if (is_noted(assembled_, outer)) return true;
  }
  return is_noted(decoded_, &column);
}

}  // namespace pinstripe::query
