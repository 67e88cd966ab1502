#include "writer/output/endings.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <filesystem>

#include "base/exceptions.h"
#include "base/status.h"

namespace pinstripe {
namespace {

constexpr std::pair<std::string_view, Content> kContentEndings[] = {
    {".pin", Content::kPinstripe},
    {".json", Content::kJson},
    {".jsonl", Content::kJson},
    {".ndjson", Content::kJson},
    {".csv", Content::kCsv},
    {".html", Content::kHtml},
    {".htm", Content::kHtml},
    {".txtpb", Content::kTextFormat},
    {".textproto", Content::kTextFormat},
    {".pbtxt", Content::kTextFormat},
    {".pb", Content::kBinaryRecords},
    {".binpb", Content::kBinaryRecords},
    {".tfrecord", Content::kBinaryRecords},
    {".tfrecords", Content::kBinaryRecords}};

constexpr std::string_view kForeignFormats[] = {
    ".arrow", ".arrows", ".avro", ".db",    ".duckdb", ".feather", ".ipc",
    ".md",    ".orc",    ".pdf",  ".proto", ".pq",     ".sqlite",  ".parquet",
    ".toml",  ".tsv",    ".xls",  ".xlsx",  ".xml",    ".yml",     ".yaml"};
constexpr std::string_view kForeignPackings[] = {".7z", ".br",  ".bz2", ".lz4", ".lzma", ".snappy",
                                                 ".sz", ".tar", ".tgz", ".xz",  ".zip"};

struct Endings {
  explicit Endings(const std::string& path) {
    std::filesystem::path name = absl::AsciiStrToLower(path);
    if (name.extension() == ".gz" || name.extension() == ".gzip") packing = Packing::kGzip;
    if (name.extension() == ".zst" || name.extension() == ".zstd") packing = Packing::kZstd;
    if (packing != Packing::kPlain) name.replace_extension();
    format = name.extension();
  }

  Packing packing = Packing::kPlain;
  std::string format;
};

}  // namespace

const char* Describe(Content content) {
  constexpr const char* kNames[] = {"a .pin file", "JSON",        "CSV",           "a text table",
                                    "a web page",  "text format", "binary records"};
  return kNames[static_cast<int>(content)];
}

absl::StatusOr<std::optional<Content>> ContentOfName(const std::string& path) {
  return CatchAsStatus([&]() -> absl::StatusOr<std::optional<Content>> {
    const std::string ending = Endings(path).format;
    for (const auto& [known, content] : kContentEndings) {
      if (ending == known) return content;
    }
    const char* remedy = nullptr;
    if (std::ranges::count(kForeignFormats, ending) > 0) remedy = "choose another ending";
    if (std::ranges::count(kForeignPackings, ending) > 0) remedy = "use .gz or .zst, or a pipe";
    if (ending == ".parquet" || ending == ".pq")
      remedy = "write a .pin file, and convert that with Python's pinstripe.parquet";
    if (remedy == nullptr) return std::nullopt;
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": ", ending, " files cannot be written; ", remedy));
  });
}

absl::StatusOr<Packing> PackingFor(const std::string& path, Content content) {
  PIN_ASSIGN_OR_RETURN(const std::optional<Content> named, ContentOfName(path));
  if (named.value_or(content) != content) {
    return absl::InvalidArgumentError(absl::StrCat(path, ": its ending stands for ",
                                                   Describe(*named), ", but the output is ",
                                                   Describe(content), "; choose another ending"));
  }
  const Packing packing = Endings(path).packing;
  if (content == Content::kPinstripe && packing != Packing::kPlain) {
    return absl::InvalidArgumentError(
        path +
        ": a .pin file is compressed inside, and cannot be read if it is compressed again; end the "
        "name with .pin, and for the smallest file pass --compression zstd");
  }
  return packing;
}

}  // namespace pinstripe
