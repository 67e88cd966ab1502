#include "writer/input/decompressor.h"

#include <isa-l/igzip_lib.h>
#include <snappy.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <new>

#include "base/bytes.h"
#include "base/status.h"
#include "wire/record_frames.h"

namespace pinstripe {

class Decompressor {
 public:
  Decompressor() = default;
  Decompressor(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  virtual const char* name() const = 0;
  // Advances the input and the output past what it used. If neither moves, it needs more input.
  // Returns null, or what is wrong with the input.
  virtual const char* Step(std::string_view& in, std::span<char>& out) = 0;
  // Whether the input may end here.
  bool between_streams() const { return between_streams_; }

 protected:
  bool between_streams_ = true;
};

namespace {

using namespace std::string_view_literals;

constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";
constexpr size_t kLengthBytes = 4;
constexpr std::string_view kSnappyMagic = "\xff\x06\0\0sNaPpY"sv;

// Takes zlib's wrapper too. ISA-L inflates three times as fast as zlib itself.
class Gzip final : public Decompressor {
 public:
  Gzip() { isal_inflate_init(&state_); }

  const char* name() const override { return "gzip"; }
  const char* Step(std::string_view& in, std::span<char>& out) override {
    // gzip itself passes over the zeros that pad a file to a whole block.
    while (between_streams_ && in.starts_with('\0')) in.remove_prefix(1);
    if (between_streams_ && in.empty()) return nullptr;
    if (between_streams_) isal_inflate_reset(&state_);
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(in.data()));
    state_.avail_in = in.size();
    state_.next_out = reinterpret_cast<uint8_t*>(out.data());
    state_.avail_out = out.size();
    const int result = between_streams_ ? ReadHeader(in) : isal_inflate(&state_);
    // A header is read anew until all of it has come, since ISA-L would forget its start.
    constexpr size_t kMaxHeaderBytes = 1 << 20;
    if (result == ISAL_END_INPUT && between_streams_ && in.size() < kMaxHeaderBytes) return nullptr;
    if (result == ISAL_INCORRECT_CHECKSUM) return "it fails its checksum";
    if (result != ISAL_DECOMP_OK)
      return between_streams_ ? "it has no header" : "it does not inflate";
    in.remove_prefix(in.size() - state_.avail_in);
    out = out.last(state_.avail_out);
    between_streams_ = state_.block_state == ISAL_BLOCK_FINISH;
    return nullptr;
  }

 private:
  int ReadHeader(std::string_view in) {
    if (in.starts_with('\x1f')) {
      isal_gzip_header header{};
      state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
      return isal_read_gzip_header(&state_, &header);
    }
    isal_zlib_header header{};
    state_.crc_flag = ISAL_ZLIB_NO_HDR_VER;
    const int result = isal_read_zlib_header(&state_, &header);
    return header.dict_flag != 0 ? ISAL_NEED_DICT : result;
  }

  inflate_state state_;
};

class Zstd final : public Decompressor {
 public:
  Zstd() {
    if (context_ == nullptr) throw std::bad_alloc();
    // As `zstd --long=31` writes.
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, 31);
  }
  ~Zstd() override { ZSTD_freeDCtx(context_); }

  const char* name() const override { return "zstd"; }
  const char* Step(std::string_view& in, std::span<char>& out) override {
    if (in.empty() && (between_streams_ || drained_)) return nullptr;
    ZSTD_inBuffer from = {in.data(), in.size(), 0};
    ZSTD_outBuffer to = {out.data(), out.size(), 0};
    const size_t result = ZSTD_decompressStream(context_, &to, &from);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (ZSTD_isError(result) != 0) return ZSTD_getErrorName(result);
    in.remove_prefix(from.pos);
    out = out.subspan(to.pos);
    between_streams_ = result == 0;
    drained_ = !out.empty();
    return nullptr;
  }

 private:
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
  // zstd takes repeated calls that achieve nothing, as on an idle pipe, for an error.
  bool drained_ = true;
};

// For input in chunks that start with four bytes which tell their size, and are decoded whole.
class Chunked : public Decompressor {
 public:
  const char* Step(std::string_view& in, std::span<char>& out) final {
    const char* fault = nullptr;
    if (unread_.empty() && in.size() >= kLengthBytes) {
      const auto header = Load<uint32_t>(in.data());
      if (const size_t size = SizeOf(header); in.size() - kLengthBytes >= size) {
        data_.clear();
        fault = Decode(header, in.substr(kLengthBytes, size));
        unread_ = data_.view();
        in.remove_prefix(kLengthBytes + size);
      }
    }
    const size_t count = unread_.copy(out.data(), out.size());
    unread_.remove_prefix(count);
    out = out.subspan(count);
    between_streams_ = unread_.empty();
    return fault;
  }

 protected:
  virtual size_t SizeOf(uint32_t header) const = 0;
  // Fills `data_`. Returns null, or what is wrong.
  virtual const char* Decode(uint32_t header, std::string_view body) = 0;

  Buffer<char> data_;

 private:
  std::string_view unread_;
};

// Gives the records as JSON lines or in be32.
class ZstdRecords final : public Chunked {
 public:
  explicit ZstdRecords(Framing framing) : is_json_(framing == Framing::kJson) {}

  const char* name() const override { return "zstd"; }

 private:
  size_t SizeOf(uint32_t header) const override { return __builtin_bswap32(header); }
  const char* Decode(uint32_t /*header*/, std::string_view body) override {
    data_.resize(is_json_ ? 0 : kLengthBytes);
    if (!body.empty() && !inflater_.Inflate(body, kMaxRecordBytes, data_).ok())
      return "a record does not decompress";
    if (is_json_) {
      data_.push_back('\n');
    } else {
      Store(__builtin_bswap32(data_.size() - kLengthBytes), data_.data());
    }
    return nullptr;
  }

  bool is_json_;
  MessageInflater inflater_;
};

// A chunk is a byte of type, three of size, and a body. That of a data chunk is a checksum and up
// to 64 KiB of data. The Snappy library knows only the compressed blocks within.
class FramedSnappy final : public Chunked {
 public:
  const char* name() const override { return "Snappy"; }

 private:
  static constexpr size_t kChecksumBytes = 4;
  static constexpr size_t kMaxDataBytes = 64 << 10;
  enum ChunkType : uint8_t { kCompressed = 0, kPlain = 1, kFirstSkippable = 0x80 };

  size_t SizeOf(uint32_t header) const override { return header >> 8; }
  const char* Decode(uint32_t header, std::string_view body) override {
    const auto type = static_cast<uint8_t>(header);
    if (type >= kFirstSkippable) return nullptr;
    if (type > kPlain || body.size() < kChecksumBytes) return "a chunk is of no known kind";
    const std::string_view stored = body.substr(kChecksumBytes);
    size_t size = stored.size();
    if (type == kPlain) {
      stored.copy(data_.Reset(size), size);
    } else if (!snappy::GetUncompressedLength(stored.data(), stored.size(), &size) ||
               size > kMaxDataBytes ||
               !snappy::RawUncompress(stored.data(), stored.size(), data_.Reset(size))) {
      return "a chunk does not decompress";
    }
    if (MaskedCrc32c(data_.view()) != Load<uint32_t>(body.data()))
      return "a chunk fails its checksum";
    return nullptr;
  }
};

struct Kind {
  std::string_view magic;
  std::string_view name;
  std::unique_ptr<Decompressor> (*make)();
};

template <typename Concrete>
std::unique_ptr<Decompressor> Make() {
  return std::make_unique<Concrete>();
}

constexpr Kind kKinds[] = {{"\x1f\x8b\x08", "gzip", Make<Gzip>},
                           {kZstdMagic, "zstd", Make<Zstd>},
                           // The skippable frame with which pzstd starts.
                           {"\x50\x2a\x4d\x18\x04\0\0\0"sv, "zstd", Make<Zstd>},
                           {kSnappyMagic, "Snappy", Make<FramedSnappy>}};

const Kind* KindOf(std::string_view start) {
  for (const Kind& kind : kKinds) {
    if (start.starts_with(kind.magic)) return &kind;
  }
  return nullptr;
}

// Steps until the output is full or more input is needed.
const char* Run(Decompressor& decompressor, std::string_view& in, std::span<char>& out) {
  for (size_t before = 0; !out.empty() && before != in.size() + out.size();) {
    before = in.size() + out.size();
    if (const char* fault = decompressor.Step(in, out)) return fault;
  }
  return nullptr;
}

class DecompressedInput final : public SequentialInput {
 public:
  DecompressedInput(std::unique_ptr<SequentialInput> stored, Framing framing)
      : stored_(std::move(stored)), framing_(framing) {}

  const std::string& name() const override { return stored_->name(); }
  uint64_t position() const override { return stored_->position(); }
  std::optional<uint64_t> remaining_bytes() const override {
    if (!is_known_ || decompressor_ != nullptr) return std::nullopt;
    const std::optional<uint64_t> stored = stored_->remaining_bytes();
    return stored.has_value() ? std::optional(*stored + unread_.size()) : std::nullopt;
  }
  bool ended() const override {
    return decompressor_ != nullptr ? ended_ : unread_.empty() && stored_->ended();
  }

  absl::StatusOr<size_t> Read(std::span<char> into) override {
    if (!is_known_) {
      PIN_RETURN_IF_ERROR(ReadStored(kSnappyMagic.size()));
      if (!stored_->ended() && MayYetMatch()) return 0;
      is_known_ = true;
      if (const Kind* kind = KindOf(unread_)) {
        decompressor_ = kind->make();
      } else if (takes_zstd_records() && HasZstdRecords(unread_)) {
        decompressor_ = std::make_unique<ZstdRecords>(framing_);
      }
    }
    if (decompressor_ != nullptr) return Decompress(into);
    if (unread_.empty()) return stored_->Read(into);
    const size_t count = unread_.copy(into.data(), into.size());
    unread_.remove_prefix(count);
    return count;
  }

 private:
  bool takes_zstd_records() const {
    return framing_ == Framing::kBe32 || framing_ == Framing::kJson;
  }

  bool MayYetMatch() const {
    // A short line of JSON should not wait for the next. A length seldom has its highest byte set.
    if (takes_zstd_records() && unread_.starts_with('\0') &&
        kZstdMagic.starts_with(unread_.substr(std::min(kLengthBytes, unread_.size()))))
      return true;
    return std::ranges::any_of(kKinds,
                               [&](const Kind& kind) { return kind.magic.starts_with(unread_); });
  }

  absl::Status ReadStored(size_t max_bytes) {
    const size_t kept = unread_.size();
    if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
    buffer_.resize(kept);
    const absl::StatusOr<size_t> count = stored_->Read({buffer_.Extend(max_bytes), max_bytes});
    unread_ = {buffer_.data(), kept + count.value_or(0)};
    return count.status();
  }

  absl::StatusOr<size_t> Decompress(std::span<char> into) {
    constexpr size_t kReadBytes = 128 << 10;
    std::span<char> out = into;
    if (const char* fault = Run(*decompressor_, unread_, out)) {
      return absl::DataLossError(absl::StrCat(name(), ": the ", decompressor_->name(),
                                              " data is damaged before byte ",
                                              position() - unread_.size(), ": ", fault));
    }
    if (out.size() < into.size()) return into.size() - out.size();
    if (!stored_->ended()) {
      PIN_RETURN_IF_ERROR(ReadStored(kReadBytes));
    } else if (!unread_.empty() || !decompressor_->between_streams()) {
      return absl::OutOfRangeError(
          absl::StrCat("the ", decompressor_->name(), " data is cut short"));
    } else {
      ended_ = true;
    }
    return 0;
  }

  std::unique_ptr<SequentialInput> stored_;
  Framing framing_;
  std::unique_ptr<Decompressor> decompressor_;
  Buffer<char> buffer_;
  std::string_view unread_;
  bool is_known_ = false;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<SequentialInput> Decompressed(std::unique_ptr<SequentialInput> input,
                                              Framing framing) {
  return std::make_unique<DecompressedInput>(std::move(input), framing);
}

bool HasZstdRecords(std::string_view start) {
  return start.size() > kLengthBytes && start.substr(kLengthBytes).starts_with(kZstdMagic);
}

MessageInflater::MessageInflater() = default;
MessageInflater::~MessageInflater() = default;

const char* MessageInflater::Pass(std::string_view compressed, size_t max_bytes, size_t kept_bytes,
                                  size_t& size, Buffer<char>& out) {
  constexpr size_t kStepBytes = 64 << 10;
  const size_t start = out.size();
  size = 0;
  for (std::span<char> room; room.empty();) {
    if (size > kept_bytes) out.resize(start);
    room = {out.Extend(kStepBytes), kStepBytes};
    if (const char* fault = Run(*decompressor_, compressed, room)) return fault;
    out.resize(out.size() - room.size());
    size += kStepBytes - room.size();
    if (size > max_bytes) return "it comes to more than protobuf's limit of 2 GiB";
  }
  return compressed.empty() && decompressor_->between_streams() ? nullptr : "it is cut short";
}

absl::Status MessageInflater::Inflate(std::string_view compressed, size_t max_bytes,
                                      Buffer<char>& out) {
  // A larger message is measured first, so that one above the limit takes no memory.
  constexpr size_t kUnmeasuredBytes = 64 << 20;
  const Kind* found = KindOf(compressed);
  const Kind& kind = found != nullptr ? *found : kKinds[0];
  if (decompressor_ == nullptr || decompressor_->name() != kind.name) decompressor_ = kind.make();
  const size_t start = out.size();
  size_t size = 0;
  const char* fault = Pass(compressed, max_bytes, kUnmeasuredBytes, size, out);
  if (fault == nullptr && size > kUnmeasuredBytes) {
    out.resize(start);
    fault = Pass(compressed, max_bytes, max_bytes, size, out);
  }
  if (fault == nullptr) return absl::OkStatus();
  decompressor_ = nullptr;
  return absl::InvalidArgumentError(
      absl::StrCat("it is marked as compressed, but does not decompress: ", fault));
}

}  // namespace pinstripe
