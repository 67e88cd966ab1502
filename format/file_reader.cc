#include "format/file_reader.h"

#include <algorithm>

#include "base/status.h"
#include "format/file_parts.h"

namespace pinstripe {
namespace {

absl::StatusOr<Schema> SharedSchemaOf(const metadata::Header& header, SchemaCache* cache) {
  if (cache == nullptr) return SchemaOf(header);
  const std::string key = header.SerializeAsString();
  const std::lock_guard lock(cache->mutex);
  if (const auto known = cache->by_header.find(key); known != cache->by_header.end())
    return known->second;
  PIN_ASSIGN_OR_RETURN(Schema schema, SchemaOf(header));
  return cache->by_header.emplace(key, std::move(schema)).first->second;
}

absl::StatusOr<FileContents> ReadContents(const RandomAccessInput& input, SchemaCache* schemas) {
  // Most headers and footers fit, which saves a request for each of their frames.
  constexpr uint64_t kLikelyBytes = 4096;
  const uint64_t size = input.size_bytes();
  const std::vector<ByteRange> ends =
      size <= 2 * kLikelyBytes
          ? std::vector<ByteRange>{{0, size}}
          : std::vector<ByteRange>{{0, kLikelyBytes}, {size - kLikelyBytes, kLikelyBytes}};
  const std::shared_ptr<void> announced =
      input.prefers_large_reads() ? input.WillRead(ends) : nullptr;

  metadata::Header header;
  PIN_ASSIGN_OR_RETURN(const Extent header_extent, ReadHeader(input, header));
  PIN_ASSIGN_OR_RETURN(Schema schema, SharedSchemaOf(header, schemas));
  FileContents contents{input.name(), size, std::move(schema)};
  metadata::Footer footer;
  PIN_ASSIGN_OR_RETURN(const Extent footer_extent, ReadFooter(input, footer));
  PIN_ASSIGN_OR_RETURN(contents.order, OrderOf(footer, contents.schema.columns()));
  PIN_ASSIGN_OR_RETURN(contents.row_groups, RowGroupsOf(footer));
  PIN_RETURN_IF_ERROR(CheckLength(header_extent, contents.row_groups, footer_extent));
  for (const RowGroupInfo& row_group : contents.row_groups)
    contents.record_count += row_group.record_count;
  return contents;
}

auto SortKey(const DirectoryEntry& entry) { return std::pair(entry.parent_id, entry.field_number); }

}  // namespace

absl::StatusOr<std::unique_ptr<FileReader>> FileReader::Open(const std::string& path) {
  PIN_ASSIGN_OR_RETURN(auto input, RandomAccessInput::Open(path));
  return Open(std::move(input));
}

absl::StatusOr<std::unique_ptr<FileReader>> FileReader::Open(
    std::unique_ptr<RandomAccessInput> input, SchemaCache* schemas) {
  absl::StatusOr<FileContents> contents = ReadContents(*input, schemas);
  // A read that failed has named the file already.
  if (!contents.ok() && Std(contents.status().message()).starts_with(input->name() + ": "))
    return contents.status();
  if (!contents.ok()) return At(input->name(), contents.status());
  return Reopen(std::move(input), std::make_shared<FileContents>(*std::move(contents)));
}

absl::StatusOr<std::unique_ptr<FileReader>> FileReader::Reopen(
    std::unique_ptr<RandomAccessInput> input, std::shared_ptr<const FileContents> contents) {
  if (input->size_bytes() != contents->size_bytes)
    return absl::AbortedError(contents->name + " was replaced while it was being read");
  return std::unique_ptr<FileReader>(new FileReader(std::move(input), std::move(contents)));
}

std::shared_ptr<void> FileReader::WillRead(std::vector<ByteRange> ranges) const {
  if (!input_->prefers_large_reads()) return nullptr;
  std::ranges::sort(ranges, {}, &ByteRange::offset);
  std::vector<ByteRange> joined;
  for (const auto [offset, size_bytes] : ranges) {
    // Reading such a range will report the damage.
    if (offset > input_->size_bytes() || size_bytes > input_->size_bytes() - offset) continue;
    if (joined.empty() || offset > joined.back().offset + joined.back().size_bytes)
      joined.push_back({offset, 0});
    ByteRange& last = joined.back();
    last.size_bytes = std::max(last.size_bytes, offset + size_bytes - last.offset);
  }
  return input_->WillRead(joined);
}

absl::Status FileReader::Read(const Extent& extent, Buffer<char>& bytes) const {
  return ReadChecked(*input_, extent, bytes);
}

absl::StatusOr<RowGroupReader> RowGroupReader::Open(const FileReader& file, size_t index) {
  RowGroupReader reader(file, index);
  const absl::Status status = file.Read(file.row_groups()[index].directory, reader.directory_);
  if (!status.ok()) return reader.Located(status);
  const std::span<const DirectoryEntry> entries = reader.entries();
  for (size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].parent_id > i || (i > 0 && SortKey(entries[i - 1]) >= SortKey(entries[i]))) {
      return reader.Located(absl::DataLossError("it is out of order"));
    }
  }
  return reader;
}

absl::Status RowGroupReader::Located(const absl::Status& status) const {
  return At(absl::StrCat(file_->name(), ": row group ", index_, ", directory"), status);
}

std::span<const DirectoryEntry> RowGroupReader::entries() const {
  return {reinterpret_cast<const DirectoryEntry*>(directory_.data()),
          directory_.size() / sizeof(DirectoryEntry)};
}

std::optional<uint32_t> RowGroupReader::FindId(const Column& column) const {
  const Column* stored = match_ != nullptr ? match_->InFile(column) : &column;
  return stored != nullptr ? FindStoredId(*stored) : std::nullopt;
}

std::optional<uint32_t> RowGroupReader::FindStoredId(const Column& column) const {
  if (column.parent() == nullptr) return 0;
  // A row group that holds an envelope holds nothing above it.
  const std::optional<uint32_t> parent_id =
      column.is_envelope() ? 0 : FindStoredId(*column.parent());
  if (!parent_id.has_value()) return std::nullopt;
  const auto key = std::pair(*parent_id, column.number());
  const auto found = std::ranges::lower_bound(entries(), key, {}, SortKey);
  if (found == entries().end() || SortKey(*found) != key) return std::nullopt;
  return found - entries().begin() + 1;
}

absl::StatusOr<std::vector<const Column*>> RowGroupReader::Children(const Column& column) const {
  std::vector<const Column*> children;
  const std::optional<uint32_t> id = FindId(column);
  if (!id.has_value()) return children;
  const Column& stored = match_ != nullptr ? *match_->InFile(column) : column;
  for (const DirectoryEntry& entry :
       std::ranges::equal_range(entries(), *id, {}, &DirectoryEntry::parent_id)) {
    const Column* child = stored.Child(entry.field_number);
    if (child == nullptr || child->depth() > kMaxNesting + 1)
      return Located(absl::DataLossError("it lists a column that no record can have"));
    if (match_ != nullptr) child = match_->InTable(*child);
    if (child != nullptr) children.push_back(child);
  }
  std::ranges::sort(children, {}, PlaceInMessage);
  return children;
}

ByteRange RowGroupReader::RangeOf(const Column& column, ChunkPart part) const {
  const DirectoryEntry* entry = &entries()[FindId(column).value_or(1) - 1];
  const uint64_t begin = part == ChunkPart::kMetadata ? entry->metadata_offset
                         : entry == entries().data()
                             ? directory_.size()
                             : entry[-1].metadata_offset + entry[-1].metadata_bytes;
  return {file_->row_groups()[index_].directory.offset + begin,
          entry->metadata_offset + entry->metadata_bytes - begin};
}

std::optional<Extent> RowGroupReader::FindMetadata(const Column& column) const {
  const uint32_t id = FindId(column).value_or(0);
  if (id == 0) return std::nullopt;
  const DirectoryEntry& entry = entries()[id - 1];
  return Extent{file_->row_groups()[index_].directory.offset + entry.metadata_offset,
                entry.metadata_bytes, entry.metadata_checksum};
}

}  // namespace pinstripe
