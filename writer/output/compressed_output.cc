#include "writer/output/compressed_output.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <new>

#include "base/buffer.h"
#include "base/status.h"
#include "writer/output/forwarding_output.h"

namespace pinstripe {
namespace {

class CompressedOutput : public ForwardingOutput {
 public:
  using ForwardingOutput::ForwardingOutput;

  absl::Status Write(std::string_view bytes) final {
    // ISA-L counts in 32 bits.
    constexpr size_t kMaxPieceBytes = 1 << 30;
    for (size_t done = 0; done < bytes.size(); done += kMaxPieceBytes)
      PIN_RETURN_IF_ERROR(Compress(bytes.substr(done, kMaxPieceBytes), /*is_last=*/false));
    return absl::OkStatus();
  }

  absl::Status Commit() final {
    PIN_RETURN_IF_ERROR(Compress("", /*is_last=*/true));
    return next_->Commit();
  }

 protected:
  virtual absl::Status Compress(std::string_view bytes, bool is_last) = 0;

  Buffer<char> packed_{256 << 10};
};

class GzipOutput final : public CompressedOutput {
 public:
  explicit GzipOutput(std::unique_ptr<Output> next) : CompressedOutput(std::move(next)) {
    isal_deflate_init(&stream_);
    stream_.gzip_flag = IGZIP_GZIP;
    stream_.level = 2;
    stream_.level_buf = tables_.data();
    stream_.level_buf_size = tables_.size();
  }

 private:
  absl::Status Compress(std::string_view bytes, bool is_last) override {
    stream_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
    stream_.avail_in = bytes.size();
    stream_.end_of_stream = is_last ? 1 : 0;
    while (is_last ? stream_.internal_state.state != ZSTATE_END : stream_.avail_in > 0) {
      stream_.next_out = reinterpret_cast<uint8_t*>(packed_.data());
      stream_.avail_out = packed_.size();
      if (isal_deflate(&stream_) != COMP_OK) return absl::InternalError("gzip cannot compress");
      PIN_RETURN_IF_ERROR(next_->Write({packed_.data(), packed_.size() - stream_.avail_out}));
    }
    return absl::OkStatus();
  }

  isal_zstream stream_;
  Buffer<uint8_t> tables_{ISAL_DEF_LVL2_DEFAULT};
};

class ZstdOutput final : public CompressedOutput {
 public:
  explicit ZstdOutput(std::unique_ptr<Output> next) : CompressedOutput(std::move(next)) {
    if (context_ == nullptr) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_, ZSTD_c_checksumFlag, 1);
  }
  ~ZstdOutput() override { ZSTD_freeCCtx(context_); }

 private:
  absl::Status Compress(std::string_view bytes, bool is_last) override {
    ZSTD_inBuffer from = {bytes.data(), bytes.size(), 0};
    for (size_t unwritten = 1; is_last ? unwritten > 0 : from.pos < from.size;) {
      ZSTD_outBuffer to = {packed_.data(), packed_.size(), 0};
      unwritten =
          ZSTD_compressStream2(context_, &to, &from, is_last ? ZSTD_e_end : ZSTD_e_continue);
      if (ZSTD_isError(unwritten) != 0) {
        return absl::ResourceExhaustedError(
            absl::StrCat("zstd cannot compress: ", ZSTD_getErrorName(unwritten)));
      }
      PIN_RETURN_IF_ERROR(next_->Write({packed_.data(), to.pos}));
    }
    return absl::OkStatus();
  }

  ZSTD_CCtx* context_ = ZSTD_createCCtx();
};

}  // namespace

std::unique_ptr<Output> Compressing(std::unique_ptr<Output> output, Packing packing) {
  if (packing == Packing::kGzip) return std::make_unique<GzipOutput>(std::move(output));
  if (packing == Packing::kZstd) return std::make_unique<ZstdOutput>(std::move(output));
  return output;
}

}  // namespace pinstripe
