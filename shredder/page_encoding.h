// From the open page to the columns of a row group.
#pragma once

#include <vector>

#include "format/file_writer.h"
#include "shredder/page_column.h"

namespace pinstripe {

// Gives what `column` holds to its writer. It must not be the root, nor empty.
void EncodeColumnPage(PageColumn& column, size_t page, PaddedPointer<const char> text,
                      const WriteOptions& options);

// Appends the columns below `top` that have been given pages, in the order of the directory. `top`
// is the record, or else the last of `columns`.
void ListEncodedColumns(const PageColumn& top, std::vector<EncodedRowGroup::Part>& columns);

}  // namespace pinstripe
