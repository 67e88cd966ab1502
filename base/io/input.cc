#include "base/io/input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/exceptions.h"
#include "base/file_descriptor.h"
#include "base/io/input_in_memory.h"
#include "base/status.h"

namespace pinstripe {
namespace {

// Opening a named pipe would otherwise wait for its writer, where nothing can interrupt it.
absl::StatusOr<FileDescriptor> OpenForReading(const std::string& path) {
  FileDescriptor file(path == "-" ? dup(STDIN_FILENO)
                                  : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file.is_open()) return SystemError(path, "open");
  return file;
}

std::string NameOf(const std::string& path) { return path == "-" ? "standard input" : path; }

// 0 unless it is a regular file.
uint64_t SizeOf(const FileDescriptor& file) {
  struct stat facts {};
  return fstat(file.get(), &facts) == 0 && S_ISREG(facts.st_mode) ? facts.st_size : 0;
}

constexpr char kCutShort[] = "the file was cut short while it was being read";

class SequentialFile final : public SequentialInput {
 public:
  SequentialFile(FileDescriptor file, std::string name, const std::atomic<bool>* stop = nullptr)
      : file_(std::move(file)), name_(std::move(name)), stop_(stop), first_size_(SizeOf(file_)) {
    // A pipe's default 64 KiB would wake both ends for every few records.
    fcntl(file_.get(), F_SETPIPE_SZ, 1 << 20);
  }

  const std::string& name() const override { return name_; }
  bool ended() const override { return ended_; }
  uint64_t position() const override { return position_; }
  std::optional<uint64_t> remaining_bytes() const override {
    const auto offset = static_cast<uint64_t>(lseek(file_.get(), 0, SEEK_CUR));
    const uint64_t size = SizeOf(file_);
    return size > 0 && offset <= size ? std::optional(size - offset) : std::nullopt;
  }

  absl::StatusOr<size_t> Read(std::span<char> into) override {
    constexpr int kPatienceMs = 50;
    NoticeStop();
    ssize_t count = 0;
    if (position_ < max_bytes_) {
      pollfd ready = {file_.get(), POLLIN, 0};
      if (poll(&ready, 1, kPatienceMs) <= 0) return 0;
      count = read(file_.get(), into.data(), std::min(into.size(), max_bytes_ - position_));
    }
    if (count < 0) {
      if (errno == EINTR || errno == EAGAIN) return 0;
      return SystemError(name_, "read");
    }
    // The signal that stops this process often ends the pipe's writer too, within a record.
    if (count == 0 && NoticeStop()) return absl::CancelledError("stopped");
    // As when a log is rotated by truncation. The cut may well fall between two records.
    if (count == 0 && first_size_ > 0 && SizeOf(file_) < std::max(first_size_, position_))
      return At(name_, absl::AbortedError(kCutShort));
    position_ += count;
    ended_ = count == 0;
    return count;
  }

 private:
  bool NoticeStop() {
    if (!stopping_ && stop_ != nullptr && *stop_) {
      stopping_ = true;
      int waiting_bytes = 0;
      if (lseek(file_.get(), 0, SEEK_CUR) < 0) ioctl(file_.get(), FIONREAD, &waiting_bytes);
      max_bytes_ = position_ + waiting_bytes;
    }
    return stopping_;
  }

  FileDescriptor file_;
  std::string name_;
  const std::atomic<bool>* stop_;
  uint64_t first_size_;
  uint64_t max_bytes_ = UINT64_MAX;
  uint64_t position_ = 0;
  bool stopping_ = false;
  bool ended_ = false;
};

class RandomAccessFile final : public RandomAccessInput {
 public:
  RandomAccessFile(FileDescriptor file, std::string name, uint64_t size_bytes)
      : file_(std::move(file)), name_(std::move(name)), size_bytes_(size_bytes) {}

  const std::string& name() const override { return name_; }
  uint64_t size_bytes() const override { return size_bytes_; }

  absl::Status ReadAt(uint64_t offset, std::span<char> into) const override {
    for (size_t done = 0; done < into.size();) {
      const ssize_t count = pread(file_.get(), into.data() + done, into.size() - done,
                                  static_cast<off_t>(offset + done));
      if (count == 0) return absl::AbortedError(kCutShort);
      // A bad sector is damage, since other bytes of the file may still be read.
      if (count < 0 && errno == EIO)
        return absl::DataLossError(SystemError(name_, "read").message());
      if (count < 0 && errno != EINTR) return SystemError(name_, "read");
      if (count > 0) done += count;
    }
    return absl::OkStatus();
  }

 private:
  FileDescriptor file_;
  std::string name_;
  uint64_t size_bytes_;
};

template <typename Bytes>
absl::StatusOr<Bytes> ReadToEnd(SequentialFile input) {
  constexpr size_t kStepBytes = 1 << 16;
  Bytes bytes;
  while (!input.ended()) {
    const size_t size = bytes.size();
    bytes.resize(size + kStepBytes);
    PIN_ASSIGN_OR_RETURN(const size_t count, input.Read({bytes.data() + size, kStepBytes}));
    bytes.resize(size + count);
  }
  return bytes;
}

}  // namespace

absl::StatusOr<std::unique_ptr<SequentialInput>> SequentialInput::Open(
    const std::string& path, const std::atomic<bool>* stop) {
  PIN_ASSIGN_OR_RETURN(FileDescriptor file, OpenForReading(path));
  return std::make_unique<SequentialFile>(std::move(file), NameOf(path), stop);
}

absl::StatusOr<std::unique_ptr<RandomAccessInput>> RandomAccessInput::Open(
    const std::string& path) {
  return CatchAsStatus([&]() -> absl::StatusOr<std::unique_ptr<RandomAccessInput>> {
    PIN_ASSIGN_OR_RETURN(FileDescriptor file, OpenForReading(path));
    struct stat facts {};
    if (fstat(file.get(), &facts) != 0) return SystemError(path, "examine");
    if (S_ISREG(facts.st_mode)) {
      return std::make_unique<RandomAccessFile>(std::move(file), NameOf(path), facts.st_size);
    }
    // A pipe cannot be read out of order.
    PIN_ASSIGN_OR_RETURN(auto bytes, ReadToEnd<Buffer<char>>({std::move(file), NameOf(path)}));
    return std::make_unique<InputInMemory>(NameOf(path), std::move(bytes));
  });
}

absl::StatusOr<std::string> ReadWholeFile(const std::string& path) {
  PIN_ASSIGN_OR_RETURN(FileDescriptor file, OpenForReading(path));
  return ReadToEnd<std::string>({std::move(file), NameOf(path)});
}

}  // namespace pinstripe
