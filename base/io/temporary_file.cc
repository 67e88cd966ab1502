#include "base/io/temporary_file.h"

#include <fcntl.h>

#include <cstdlib>

namespace pinstripe {
namespace {

// The failure in errno, and its remedy.
absl::Status Failure(const std::string& directory, const char* action) {
  const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  const absl::Status cause = SystemError(directory, action);
  return {full ? absl::StatusCode::kResourceExhausted : cause.code(),
          absl::StrCat(cause.message(), "; set TMPDIR to a directory with ",
                       full ? "more free space" : "write access", ", or raise --memory-limit")};
}

}  // namespace

absl::StatusOr<std::unique_ptr<TemporaryFile>> TemporaryFile::Create() {
  const char* chosen = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  std::string directory = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  // O_TMPFILE would do both steps at once, but network file systems do not have it.
  std::string name = directory + "/pinstripe-XXXXXX";
  FileDescriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (!file.is_open() || unlink(name.c_str()) != 0)
    return Failure(directory, "create a temporary file");
  return std::unique_ptr<TemporaryFile>(new TemporaryFile(std::move(file), std::move(directory)));
}

absl::StatusOr<uint64_t> TemporaryFile::Append(std::string_view bytes) {
  const uint64_t offset = size_bytes_.fetch_add(bytes.size());
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(file_.get(), bytes.data() + done, bytes.size() - done,
                                 static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) return Failure(directory_, "write a temporary file");
    if (count > 0) done += count;
  }
  return offset;
}

absl::Status TemporaryFile::Read(uint64_t offset, size_t size_bytes, char* to) const {
  for (size_t done = 0; done < size_bytes;) {
    const ssize_t count =
        pread(file_.get(), to + done, size_bytes - done, static_cast<off_t>(offset + done));
    if (count == 0) return absl::AbortedError(directory_ + ": a temporary file was cut short");
    if (count < 0 && errno != EINTR) return SystemError(directory_, "read a temporary file");
    if (count > 0) done += count;
  }
  return absl::OkStatus();
}

}  // namespace pinstripe
