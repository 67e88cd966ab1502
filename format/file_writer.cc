#include "format/file_writer.h"
#include "schema/inferred.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/status.h"
#include "format/encodings/byte_stream.h"

namespace pinstripe {
namespace {

// Filters that nobody asked for share a small part of the row group, the cheapest first.
void LimitUnaskedFilters(std::span<const EncodedRowGroup::Part> columns) {
  constexpr size_t kBytesPerFilterByte = 20;
  size_t room = 0;
  std::vector<ColumnWriter*> writers;
  for (const EncodedRowGroup::Part& column : columns) {
    room += column.writer->size_bytes();
    if (column.writer->unasked_filter_bytes() > 0) writers.push_back(column.writer);
  }
  room /= kBytesPerFilterByte;
  std::ranges::stable_sort(writers, {}, &ColumnWriter::unasked_filter_bytes);
  for (ColumnWriter* writer : writers) {
    if (writer->unasked_filter_bytes() > room) writer->DropUnaskedFilter();
    room -= writer->unasked_filter_bytes();
  }
}

}  // namespace

void EncodedRowGroup::Build(std::span<const PageInfo> pages, std::span<const Part> columns,
                            PaddedPointer<const char> text) {
  const size_t directory_bytes = columns.size() * sizeof(DirectoryEntry);
  body.Reset(directory_bytes);
  LimitUnaskedFilters(columns);
  for (size_t i = 0; i < columns.size(); ++i) {
    const size_t metadata_bytes = columns[i].writer->FinishRowGroup(text, body);
    const size_t offset = body.size() - metadata_bytes;
    const DirectoryEntry entry = {columns[i].parent_id, columns[i].field_number, offset,
                                  static_cast<uint32_t>(metadata_bytes),
                                  Checksum(body.view().substr(offset))};
    Store(entry, body.data() + i * sizeof entry);
  }
  description.Clear();
  for (const PageInfo& page : pages) {
    description.add_page_records(page.record_count);
    description.add_page_record_bytes(page.record_bytes);
  }
  description.set_column_count(columns.size());
  description.set_directory_checksum(Checksum(body.view().substr(0, directory_bytes)));
  description.set_body_bytes(body.size());
}

absl::StatusOr<FileWriter> FileWriter::Create(std::unique_ptr<Output> output,
                                              const Schema& schema) {
  // A small schema stays plain, so that opening a small file need not set up zstd.
  constexpr size_t kLeastCompressedBytes = 2048;
  Buffer<char> descriptor_set;
  descriptor_set.Append(schema.DescriptorSet());
  Buffer<char> stored;
  Encoder encoder{stored, Compression::kZstd};
  EncodeBytes(descriptor_set.view(),
              descriptor_set.size() < kLeastCompressedBytes ? Codec::kRaw : Codec::kZstd, encoder);
  metadata::Header header;
  header.set_root_type(schema.root().full_name());
  header.set_descriptor_set(stored.data(), stored.size());
  header.set_descriptor_set_bytes(descriptor_set.size());

  FileWriter writer(std::move(output));
  writer.version_ = FormatVersionFor(schema);
  writer.header_ = header.SerializeAsString();
  writer.header_checksum_ = Checksum(writer.header_);
  PIN_RETURN_IF_ERROR(writer.Write(writer.FrameFor(kFileMagic, writer.header_) + writer.header_));
  return writer;
}

absl::Status FileWriter::Append(const EncodedRowGroup& row_group) {
  metadata::RowGroup placed = row_group.description;
  placed.set_records_before(record_count_);
  placed.set_header_checksum(header_checksum_);
  const std::string description = placed.SerializeAsString();
  PIN_RETURN_IF_ERROR(Write(FrameFor(kRowGroupMagic, description) + description));
  for (const uint32_t records : placed.page_records()) record_count_ += records;
  *footer_.add_row_groups() = row_group.description;
  footer_.add_directory_offsets(size_bytes_);
  return Write(row_group.body.view());
}

void FileWriter::KeepOnly(size_t count) {
  while (row_group_count() > count) {
    for (const uint32_t records : footer_.row_groups().rbegin()->page_records())
      record_count_ -= records;
    footer_.mutable_row_groups()->RemoveLast();
    footer_.mutable_directory_offsets()->RemoveLast();
  }
  size_bytes_ = count == 0 ? sizeof(Frame) + header_.size()
                           : *footer_.directory_offsets().rbegin() +
                                 footer_.row_groups().rbegin()->body_bytes();
}

void FileWriter::set_order(const RecordOrder& order) {
  footer_.clear_order();
  footer_.set_clustered(order.clustered);
  for (const Column* column : order.columns) {
    auto& numbers = *footer_.add_order()->mutable_field_numbers();
    for (; column->parent() != nullptr; column = column->parent()) numbers.Add(column->number());
    std::reverse(numbers.begin(), numbers.end());
  }
}

absl::Status FileWriter::WriteFooter() {
  const std::string footer = footer_.SerializeAsString();
  return Write(absl::StrCat(header_, FrameFor(kSpareHeaderMagic, header_), footer,
                            FrameFor(kFooterMagic, footer)));
}

std::string FileWriter::FrameFor(std::string_view magic, std::string_view message) const {
  const Frame frame = MakeFrame(magic, message, version_);
  return {reinterpret_cast<const char*>(&frame), sizeof frame};
}

uint32_t FormatVersionFor(const Schema& schema) {
  return inferred::HasLoneValues(schema.root()) ? 2 : 1;
}

absl::Status FileWriter::Write(std::string_view bytes) {
  size_bytes_ += bytes.size();
  return output_->Write(bytes);
}

}  // namespace pinstripe
