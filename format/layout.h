// The fixed parts of a file, which the writer and the reader share. docs/format.md has the rules.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "format/pages/checksum.h"
#include "schema/limits.h"

namespace pinstripe {

inline constexpr std::string_view kFileMagic = "\x89PIN\r\n\x1a\n";
inline constexpr std::string_view kRowGroupMagic = "PINGROUP";
inline constexpr std::string_view kSpareHeaderMagic = "PINSPARE";
inline constexpr std::string_view kFooterMagic = "PINCLOSE";
// A reader takes every version up to this one.
inline constexpr uint32_t kNewestFormatVersion = 2;

inline constexpr uint32_t kMaxRowGroupRecords = 1 << 24;

// Positions within a page are 32 bits wide.
inline constexpr uint64_t kMaxPageBytes = (uint64_t{1} << 32) - 1024;

// A run of the file's bytes, and what they must hash to.
struct Extent {
  uint64_t end() const { return offset + size_bytes; }

  uint64_t offset = 0;
  uint64_t size_bytes = 0;
  uint32_t checksum = 0;
};

// Vouches for the message beside it: a header, the description of a row group, or the footer.
struct Frame {
  char magic[8];
  uint64_t message_bytes;
  uint32_t version;
  uint32_t message_checksum;
  uint32_t reserved;
  uint32_t frame_checksum;  // Of the fields above.
};
static_assert(sizeof(Frame) == 32);

Frame MakeFrame(std::string_view magic, std::string_view message, uint32_t version);
uint32_t FrameChecksum(const Frame& frame);

// A row group lists its columns breadth first, so the entries are sorted by parent, then number.
struct DirectoryEntry {
  uint32_t parent_id;  // 0 is the record; entry i has the id i + 1.
  uint32_t field_number;
  uint64_t metadata_offset;  // From the start of the directory.
  uint32_t metadata_bytes;
  uint32_t metadata_checksum;
};
static_assert(sizeof(DirectoryEntry) == 24);

struct PageInfo {
  uint32_t record_count = 0;
  // What the records take as wire bytes, which is what a row layout would have to read.
  uint64_t record_bytes = 0;
};

struct RowGroupInfo {
  uint64_t end() const { return directory.offset + body_bytes; }

  uint64_t record_count = 0;
  uint64_t record_bytes = 0;
  std::vector<PageInfo> pages;
  Extent directory;
  // The directory and all columns.
  uint64_t body_bytes = 0;
};

}  // namespace pinstripe
