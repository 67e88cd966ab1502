#include "shredder/page_encoding.h"

namespace pinstripe {

void EncodeColumnPage(PageColumn& column, size_t page, PaddedPointer<const char> text,
                      const WriteOptions& options) {
  column.Unstage();
  if (column.writer == nullptr)
    column.writer = std::make_unique<ColumnWriter>(*column.column, options);
  column.writer->AddPage(
      page, {column.size, column.outer->size, column.parents, column.value_storage, text});
}

void ListEncodedColumns(const PageColumn& top, std::vector<EncodedRowGroup::Part>& columns) {
  const auto top_id = static_cast<uint32_t>(columns.size());
  std::vector<const PageColumn*> listed = {&top};
  for (uint32_t next = 0; next < listed.size(); ++next) {
    for (PageColumn* child : listed[next]->slots) {
      if (child == nullptr || child->writer == nullptr || child->writer->empty()) continue;
      listed.push_back(child);
      columns.push_back({top_id + next, child->column->number(), child->writer.get()});
    }
  }
}

}  // namespace pinstripe
