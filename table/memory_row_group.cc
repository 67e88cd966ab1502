#include "table/memory_row_group.h"

#include "base/io/input_in_memory.h"
#include "base/status.h"
#include "shredder/page_encoding.h"

namespace pinstripe {

absl::Status MemoryRowGroup::Add(std::string_view wire) {
  const size_t offset = text_.size();
  // Strings are slices of the text, with offsets of 32 bits.
  if (offset + 2 * wire.size() > kMaxPageBytes)
    return absl::ResourceExhaustedError("its row group is too large to convert in memory");
  text_.Append(wire);
  return shredder_.Add(text_, offset, wire.size());
}

void MemoryRowGroup::EndPage(const uint32_t* holders, uint32_t parent_count) {
  PageColumn& top = shredder_.root();
  if (holders != nullptr && top.size > 0)
    top_.AddPage(pages_.size(), {top.size, parent_count, holders});
  EncodeChildren(top);
  pages_.push_back({top.size, std::exchange(shredder_.tally, {}).record_bytes});
  Truncate(top, 0);
}

void MemoryRowGroup::EncodeChildren(PageColumn& message) {
  for (const std::unique_ptr<PageColumn>& child : message.children) {
    if (child->total_size() == 0 || !needed_.Includes(*child->column)) continue;
    EncodeColumnPage(*child, pages_.size(), text_, options_);
    EncodeChildren(*child);
  }
}

absl::StatusOr<OpenRowGroup> MemoryRowGroup::Finish(const Schema& schema, const std::string& name) {
  const Column& top = *shredder_.root().column;
  std::vector<EncodedRowGroup::Part> columns;
  if (top.is_envelope()) columns.push_back({0, top.number(), &top_});
  ListEncodedColumns(shredder_.root(), columns);
  EncodedRowGroup encoded;
  encoded.Build(pages_, columns, text_);

  RowGroupInfo info{.pages = pages_,
                    .directory = {0, columns.size() * sizeof(DirectoryEntry),
                                  encoded.description.directory_checksum()}};
  for (const PageInfo& page : pages_) {
    info.record_count += page.record_count;
    info.record_bytes += page.record_bytes;
  }
  const auto contents = std::make_shared<FileContents>(
      FileContents{name, encoded.body.size(), schema, info.record_count, {info}});
  PIN_ASSIGN_OR_RETURN(
      std::shared_ptr<const FileReader> file,
      FileReader::Reopen(std::make_unique<InputInMemory>(name, std::move(encoded.body)), contents));
  PIN_ASSIGN_OR_RETURN(RowGroupReader reader, RowGroupReader::Open(*file, 0));
  return OpenRowGroup{std::move(file), std::move(reader)};
}

}  // namespace pinstripe
