#include "wire/record_frames.h"

#include <isa-l/crc.h>

#include <array>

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

uint32_t MaskedCrc32c(std::string_view bytes) {
  auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
  return std::rotr(~crc32_iscsi(data, static_cast<int>(bytes.size()), ~0U), 15) + 0xa282ead8;
}

uint32_t MaskedCrc32c(uint64_t length) {
  static constexpr auto kCompute = [](uint64_t number) {
    return MaskedCrc32c({reinterpret_cast<const char*>(&number), sizeof number});
  };
  // ISA-L takes as long over eight bytes as over 600, so the usual lengths are looked up.
  static const auto kKnown = [] {
    std::array<uint32_t, 2048> known;
    for (size_t i = 0; i < known.size(); ++i) known[i] = kCompute(i);
    return known;
  }();
  return length < kKnown.size() ? kKnown[length] : kCompute(length);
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
    AppendFixed(out, MaskedCrc32c(size));
  }
  out.Append(record);
  if (framing == Framing::kTfRecord) AppendFixed(out, MaskedCrc32c(record));
}

}  // namespace pinstripe
