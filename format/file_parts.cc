#include "format/file_parts.h"

#include "base/status.h"
#include "format/encodings/byte_stream.h"

namespace pinstripe {
namespace {

struct Part {
  const char* name;
  std::string_view magic;
  bool frame_comes_first;
};

constexpr Part kHeader = {"the header", kFileMagic, true};
constexpr Part kDescription = {"its description", kRowGroupMagic, true};
constexpr Part kSpareHeader = {"the spare header", kSpareHeaderMagic, false};
constexpr Part kFooter = {"the footer", kFooterMagic, false};

absl::Status Malformed(const Part& part) {
  return absl::DataLossError(absl::StrCat(part.name, " is malformed"));
}

// What lies outside the file reads as zeros.
absl::StatusOr<Frame> ReadFrame(const RandomAccessInput& input, uint64_t offset) {
  Frame frame{};
  if (offset >= input.size_bytes()) return frame;
  const size_t size = std::min(sizeof frame, input.size_bytes() - offset);
  PIN_RETURN_IF_ERROR(input.ReadAt(offset, {reinterpret_cast<char*>(&frame), size}));
  return frame;
}

std::string_view MagicOf(const Frame& frame) { return {frame.magic, sizeof frame.magic}; }

absl::StatusOr<Extent> ReadFramed(const RandomAccessInput& input, const Part& part,
                                  const Frame& frame, uint64_t frame_offset,
                                  google::protobuf::MessageLite& message) {
  if (MagicOf(frame) != part.magic || frame.frame_checksum != FrameChecksum(frame))
    return absl::DataLossError(absl::StrCat(part.name, " is damaged"));
  if (frame.version == 0 || frame.version > kNewestFormatVersion) {
    return absl::UnimplementedError(absl::StrCat("the file has format version ", frame.version,
                                                 ", and this Pinstripe reads up to version ",
                                                 kNewestFormatVersion, "; use a newer release"));
  }
  if (frame.message_bytes > INT32_MAX) return Malformed(part);
  const Extent extent = {
      part.frame_comes_first ? frame_offset + sizeof frame : frame_offset - frame.message_bytes,
      frame.message_bytes, frame.message_checksum};
  Buffer<char> bytes;
  PIN_RETURN_IF_ERROR(At(part.name, ReadChecked(input, extent, bytes)));
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return Malformed(part);
  return extent;
}

}  // namespace

absl::Status ReadChecked(const RandomAccessInput& input, const Extent& extent,
                         Buffer<char>& bytes) {
  if (extent.offset > input.size_bytes() ||
      extent.size_bytes > input.size_bytes() - extent.offset) {
    return absl::DataLossError("it points past the end of the file");
  }
  bytes.Reset(extent.size_bytes);
  if (bytes.empty()) return absl::OkStatus();
  PIN_RETURN_IF_ERROR(input.ReadAt(extent.offset, bytes));
  if (Checksum(bytes.view()) == extent.checksum) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("the ", extent.size_bytes, " bytes at offset ",
                                          extent.offset, " fail their checksum"));
}

absl::StatusOr<Extent> ReadHeader(const RandomAccessInput& input, metadata::Header& header) {
  if (input.size_bytes() == 0) return absl::DataLossError("the file is empty");
  PIN_ASSIGN_OR_RETURN(const Frame frame, ReadFrame(input, 0));
  if (MagicOf(frame) != kFileMagic) {
    PIN_ASSIGN_OR_RETURN(const Frame last, ReadFrame(input, input.size_bytes() - sizeof frame));
    if (MagicOf(last) != kFooterMagic)
      return absl::InvalidArgumentError("not a Pinstripe file; make one with pinstripe shred");
  }
  return ReadFramed(input, kHeader, frame, 0, header);
}

absl::StatusOr<Extent> ReadFooter(const RandomAccessInput& input, metadata::Footer& footer) {
  const uint64_t offset = input.size_bytes() - sizeof(Frame);
  PIN_ASSIGN_OR_RETURN(const Frame frame, ReadFrame(input, offset));
  if (MagicOf(frame) != kFooterMagic)
    return absl::DataLossError("the footer is missing; the file was cut short or never finished");
  return ReadFramed(input, kFooter, frame, offset, footer);
}

absl::StatusOr<Extent> ReadSpareHeader(const RandomAccessInput& input, const Extent& footer,
                                       metadata::Header& header) {
  const uint64_t offset = footer.offset - sizeof(Frame);
  PIN_ASSIGN_OR_RETURN(const Frame frame, ReadFrame(input, offset));
  return ReadFramed(input, kSpareHeader, frame, offset, header);
}

absl::StatusOr<Extent> ReadDescription(const RandomAccessInput& input, uint64_t frame_offset,
                                       metadata::RowGroup& description) {
  PIN_ASSIGN_OR_RETURN(const Frame frame, ReadFrame(input, frame_offset));
  return ReadFramed(input, kDescription, frame, frame_offset, description);
}

absl::Status CheckLength(const Extent& header, const std::vector<RowGroupInfo>& row_groups,
                         const Extent& footer) {
  const uint64_t spare_offset = row_groups.empty() ? header.end() : row_groups.back().end();
  const uint64_t expected = spare_offset + header.size_bytes + sizeof(Frame);
  if (footer.offset == expected) return absl::OkStatus();
  return absl::DataLossError(
      footer.offset < expected
          ? absl::StrCat(expected - footer.offset, " bytes are missing before the footer")
          : absl::StrCat("there are ", footer.offset - expected,
                         " bytes too many before the footer, as if files had been joined"));
}

absl::StatusOr<Schema> SchemaOf(const metadata::Header& header) {
  Buffer<char> stored;
  stored.Append(header.descriptor_set());
  Decoder decoder(stored.view());
  Buffer<char> buffer;
  PaddedPointer<const char> bytes;
  const uint64_t size = header.descriptor_set_bytes();
  if (size > INT32_MAX || !DecodeBytes(decoder, size, buffer, bytes))
    return absl::DataLossError("the schema is malformed");
  return Schema::FromDescriptorSet({bytes, size}, header.root_type());
}

absl::StatusOr<RecordOrder> OrderOf(const metadata::Footer& footer, const Column& root) {
  RecordOrder order{.clustered = footer.clustered()};
  for (const metadata::ColumnPath& path : footer.order()) {
    const Column* column = &root;
    for (const uint32_t number : path.field_numbers()) {
      if (column != nullptr) column = column->Child(number);
    }
    if (column == nullptr || column->field() == nullptr)
      return absl::DataLossError("the footer orders the records by a field that they lack");
    order.columns.push_back(column);
  }
  return order;
}

absl::StatusOr<RowGroupInfo> RowGroupOf(const metadata::RowGroup& description,
                                        uint64_t directory_offset) {
  if (description.page_records_size() != description.page_record_bytes_size() ||
      description.column_count() >= UINT32_MAX) {
    return Malformed(kDescription);
  }
  RowGroupInfo info = {
      .directory = {directory_offset, description.column_count() * sizeof(DirectoryEntry),
                    description.directory_checksum()},
      .body_bytes = description.body_bytes()};
  for (int page = 0; page < description.page_records_size(); ++page) {
    const PageInfo& added = info.pages.emplace_back(
        PageInfo{description.page_records(page), description.page_record_bytes(page)});
    if (added.record_count == 0 || added.record_count > kMaxRowGroupRecords ||
        added.record_bytes > kMaxPageBytes)
      return Malformed(kDescription);
    info.record_count += added.record_count;
    info.record_bytes += added.record_bytes;
  }
  return info;
}

absl::StatusOr<std::vector<RowGroupInfo>> RowGroupsOf(const metadata::Footer& footer) {
  if (footer.row_groups_size() != footer.directory_offsets_size()) return Malformed(kFooter);
  std::vector<RowGroupInfo> row_groups;
  for (int index = 0; index < footer.row_groups_size(); ++index) {
    absl::StatusOr<RowGroupInfo> info =
        RowGroupOf(footer.row_groups(index), footer.directory_offsets(index));
    if (!info.ok()) return Malformed(kFooter);
    row_groups.push_back(*std::move(info));
  }
  return row_groups;
}

}  // namespace pinstripe
