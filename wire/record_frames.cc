#include "wire/record_frames.h"

#include <absl/strings/ascii.h>

#include <string>

namespace pinstripe {

Framing FramingOfName(std::string_view path) {
  std::string name(path);
  absl::AsciiStrToLower(&name);
  for (const std::string_view ending : {".gz", ".gzip", ".zst", ".zstd", ".sz", ".snappy"}) {
    if (name.ends_with(ending)) name.erase(name.size() - ending.size());
  }
  constexpr NamedFraming kEndings[] = {
      {".json", Framing::kJson},           {".jsonl", Framing::kJson},
      {".ndjson", Framing::kJson},         {".tfrecord", Framing::kTfRecord},
      {".tfrecords", Framing::kTfRecord},  {".txtpb", Framing::kTextProto},
      {".textproto", Framing::kTextProto}, {".pbtxt", Framing::kTextProto}};
  for (const auto& [ending, framing] : kEndings) {
    if (name.ends_with(ending)) return framing;
  }
  return Framing::kDelimited;
}

void AppendFramed(Framing framing, std::string_view record, Buffer<char>& out) {
  const auto size = static_cast<uint32_t>(record.size());
  if (framing == Framing::kDelimited) AppendVarint(out, size);
  if (framing == Framing::kGrpc) out.push_back(0);
  if (framing == Framing::kGrpc || framing == Framing::kBe32)
    AppendFixed(out, __builtin_bswap32(size));
  if (framing == Framing::kLe32) AppendFixed(out, size);
  if (framing == Framing::kTfRecord) {
    AppendFixed<uint64_t>(out, size);
    AppendFixed(out, MaskedCrc32c({out.end() - 8, 8}));
  }
  out.Append(record);
  if (framing == Framing::kTfRecord) AppendFixed(out, MaskedCrc32c(record));
}

}  // namespace pinstripe
