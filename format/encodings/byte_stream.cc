#include "format/encodings/byte_stream.h"

#include <snappy.h>
#include <zstd.h>

#include <memory>
#include <new>

#include "base/per_thread.h"
#include "base/scratch.h"
#include "format/encodings/fsst.h"
#include "format/encodings/nibbles.h"

namespace pinstripe {
namespace {

// Under automatic compression, a codec is charged for its decoding time in bytes, so that the
// choice follows from sizes alone. Time goes to each byte that it reads and each that it writes.
struct CodecTraits {
  const char* name;
  double charge_per_stored_byte;
  double charge_per_plain_byte;
  // No valid input expands further, so a size past this is refused before it is allocated.
  uint64_t max_expansion;
};
constexpr CodecTraits kCodecs[] = {{"raw", 0, 0, 1},
                                   {"snappy", 0.6, 0.01, 32},
                                   {"zstd", 1.3, 0.01, 1 << 16},
                                   {"fsst", 0.05, 0.01, 8},
                                   {"nibbles", 0, 0, 2}};

// This thread's context, which zstd makes with `Create` and frees with `Free`.
template <typename Context, Context* (*Create)(), size_t (*Free)(Context*)>
Context* ZstdContext() {
  struct Owner {
    std::unique_ptr<Context, decltype(Free)> context{nullptr, Free};
  };
  auto& context = PerThread<Owner>::Get().context;
  if (context == nullptr) context.reset(Create());
  if (context == nullptr) throw std::bad_alloc();
  return context.get();
}

void CompressWithZstd(PaddedView bytes, Compression compression, Buffer<char>& out) {
  auto* const context = ZstdContext<ZSTD_CCtx, ZSTD_createCCtx, ZSTD_freeCCtx>();
  const int level = compression == Compression::kZstd ? 6 : 1;
  out.Reset(ZSTD_compressBound(bytes.size()));
  const size_t size =
      ZSTD_compressCCtx(context, out.data(), out.size(), bytes.data(), bytes.size(), level);
  // With room for the worst case, only memory can run out.
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  out.resize(size);
}

bool Decompress(Codec codec, PaddedView stored, Buffer<char>& plain) {
  if (codec == Codec::kFsst) return DecompressFsst(stored, plain);
  if (codec == Codec::kNibbles) return DecompressNibbles(stored, plain);
  if (codec == Codec::kSnappy) {
    size_t size = 0;
    return snappy::GetUncompressedLength(stored.data(), stored.size(), &size) &&
           size == plain.size() &&
           snappy::RawUncompress(stored.data(), stored.size(), plain.data());
  }
  auto* const context = ZstdContext<ZSTD_DCtx, ZSTD_createDCtx, ZSTD_freeDCtx>();
  return ZSTD_decompressDCtx(context, plain.data(), plain.size(), stored.data(), stored.size()) ==
         plain.size();
}

}  // namespace

bool EncodeBytes(PaddedView bytes, Codec codec, Encoder& encoder, const FsstTable* table) {
  if (codec != Codec::kRaw) {
    Scratch<char> stored;
    bool fits = true;
    if (codec == Codec::kNibbles) {
      fits = CompressNibbles(bytes, stored);
    } else if (codec == Codec::kFsst) {
      table->Compress(bytes, stored);
    } else if (codec == Codec::kZstd) {
      CompressWithZstd(bytes, encoder.compression, stored);
    } else {
      size_t size = 0;
      snappy::RawCompress(bytes.data(), bytes.size(),
                          stored.Reset(snappy::MaxCompressedLength(bytes.size())), &size);
      stored.resize(size);
    }
    const CodecTraits& traits = kCodecs[static_cast<int>(codec)];
    size_t charge = 0;
    if (encoder.compression == Compression::kAuto) {
      charge =
          static_cast<size_t>(traits.charge_per_stored_byte * static_cast<double>(stored.size()) +
                              traits.charge_per_plain_byte * static_cast<double>(bytes.size()));
    }
    if (fits && VarintSize(stored.size()) + stored.size() + charge < bytes.size()) {
      encoder.Byte(static_cast<unsigned>(codec));
      AppendDelimited(encoder.out, stored.view());
      encoder.charge_bytes += charge;
      return true;
    }
  }
  encoder.Byte(static_cast<unsigned>(Codec::kRaw));
  encoder.out.Append(bytes);
  return false;
}

bool DecodeBytes(Decoder& decoder, uint64_t size, Buffer<char>& buffer,
                 PaddedPointer<const char>& bytes) {
  unsigned number = 0;
  if (!decoder.Byte(number) || number >= std::size(kCodecs)) return false;
  const auto codec = static_cast<Codec>(number);
  if (codec == Codec::kRaw) return decoder.Bytes(size, bytes);
  return decoder.Within(kCodecs[number].name, [&] {
    uint64_t stored_size = 0;
    PaddedPointer<const char> stored;
    if (!decoder.Varint(stored_size) || !decoder.Bytes(stored_size, stored) ||
        size / kCodecs[number].max_expansion > stored_size) {
      return false;
    }
    buffer.Reset(size);
    bytes = buffer;
    return Decompress(codec, {stored, stored_size}, buffer);
  });
}

}  // namespace pinstripe
