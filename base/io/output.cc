#include "base/io/output.h"

#include <absl/functional/function_ref.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <filesystem>
#include <future>

#include "base/file_descriptor.h"
#include "base/io/partial_file.h"
#include "base/io/terminal_output.h"
#include "base/process_mark.h"
#include "base/status.h"
#include "base/threads.h"
#include "pinstripe/paths.h"

namespace pinstripe {
namespace {

// Standard output, a pipe or a device: there is nothing to replace.
class StreamOutput : public Output {
 public:
  StreamOutput(FileDescriptor file, std::string name, Sync sync)
      : file_(std::move(file)), name_(std::move(name)), sync_(sync) {}

  absl::Status Write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = write(file_.get(), bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) return SystemError(name_, "write");
      if (count > 0) bytes.remove_prefix(count);
    }
    return absl::OkStatus();
  }

  // The stream may lead to a file. EINVAL: it does not.
  absl::Status Persist() override {
    return fsync(file_.get()) == 0 || errno == EINVAL ? absl::OkStatus()
                                                      : SystemError(name_, "sync");
  }

  absl::Status Commit() override { return sync_ == Sync::kYes ? Persist() : absl::OkStatus(); }

 protected:
  FileDescriptor file_;
  std::string name_;
  Sync sync_;
};

// The names of unfinished files, where a signal handler can reach them without a lock.
std::array<std::atomic<const char*>, 16> partial_names;

// Puts `to` in the first place that holds `from`, if there is one.
void ReplacePartialName(const char* from, const char* to) {
  for (std::atomic<const char*>& name : partial_names) {
    if (const char* expected = from; name.compare_exchange_strong(expected, to)) return;
  }
}

// Gives `file` the owner and permissions of `model`, as far as `audience` allows. Where the group
// cannot be kept, the new group gets no more than everyone has.
void CopyAccess(const struct stat& model, const Audience& audience, const FileDescriptor& file) {
  const bool keeps_group = fchown(file.get(), model.st_uid, model.st_gid) == 0 ||
                           fchown(file.get(), -1, model.st_gid) == 0;
  const mode_t mode = audience.Limit(model.st_mode & 0777, model.st_gid);
  fchmod(file.get(), keeps_group ? mode : mode & (0707 | mode << 3));
}

// Writes a partial file beside the target, then renames it.
class AtomicOutput final : public StreamOutput {
 public:
  AtomicOutput(PartialFile partial, std::string name, std::filesystem::path target, Sync sync)
      : StreamOutput(std::move(partial.file), std::move(name), sync),
        partial_(std::exchange(partial.path, "")),
        target_(std::move(target)) {
    // A signal to a forked child must not remove its parent's files.
    [[maybe_unused]] static const int kOnce = pthread_atfork(nullptr, nullptr, [] {
      for (std::atomic<const char*>& inherited : partial_names) inherited = nullptr;
    });
    ReplacePartialName(nullptr, partial_.c_str());
  }
  ~AtomicOutput() override {
    if (process_.is_inherited()) {
      // Its destructor would wait for a thread that only the parent has.
      std::construct_at(&syncing_);
      return;
    }
    ReplacePartialName(partial_.c_str(), nullptr);
    if (!is_committed_ && !is_kept_) unlink(partial_.c_str());
  }

  absl::Status Write(std::string_view bytes) override {
    PIN_RETURN_IF_ERROR(process_.Check(name_));
    PIN_RETURN_IF_ERROR(StreamOutput::Write(bytes));
    unsynced_bytes_ += bytes.size();
    // Syncing in the background as the file grows keeps the last sync short.
    constexpr size_t kLeastSyncBytes = 1 << 20;
    const bool busy =
        syncing_.valid() && syncing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
    if (sync_ == Sync::kNo || unsynced_bytes_ < kLeastSyncBytes || busy) return absl::OkStatus();
    if (syncing_.valid()) PIN_RETURN_IF_ERROR(syncing_.get());
    unsynced_bytes_ = 0;
    syncing_ = RunInBackground([this] { return SyncFile(); });
    return absl::OkStatus();
  }

  std::string Keep() override {
    if (is_committed_ || process_.is_inherited()) return "";
    ReplacePartialName(partial_.c_str(), nullptr);
    is_kept_ = true;
    return partial_;
  }

  absl::Status AddSources(const std::vector<std::string>& paths) override {
    PIN_RETURN_IF_ERROR(process_.Check(name_));
    PIN_RETURN_IF_ERROR(CheckIsNoInput(name_, paths));
    Audience audience(name_);
    audience.NarrowTo(paths);
    if (audience.is_everyone()) return absl::OkStatus();
    struct stat own {};
    if (fstat(file_.get(), &own) != 0) return SystemError(name_, "examine");
    CopyAccess(own, audience, file_);
    return absl::OkStatus();
  }

  absl::Status Truncate(uint64_t size_bytes) {
    const auto size = static_cast<off_t>(size_bytes);
    if (ftruncate(file_.get(), size) != 0 || lseek(file_.get(), size, SEEK_SET) < 0)
      return SystemError(name_, "write");
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<Output>> OpenTwin() const {
    struct stat own {};
    if (fstat(file_.get(), &own) != 0) return SystemError(name_, "examine");
    PIN_ASSIGN_OR_RETURN(PartialFile partial, PartialFile::CreateAnother(target_, 0600, name_));
    CopyAccess(own, Audience(name_), partial.file);
    return std::make_unique<AtomicOutput>(std::move(partial), name_, target_, sync_);
  }

  absl::Status Persist() override {
    PIN_RETURN_IF_ERROR(process_.Check(name_));
    PIN_RETURN_IF_ERROR(FinishSyncing());
    return std::exchange(is_name_synced_, true) ? absl::OkStatus() : SyncFolder();
  }

  absl::Status Commit() override {
    return CommitThen([] { return absl::OkStatus(); });
  }

  absl::Status CommitThen(absl::FunctionRef<absl::Status()> next) {
    PIN_RETURN_IF_ERROR(process_.Check(name_));
    if (sync_ == Sync::kYes) PIN_RETURN_IF_ERROR(FinishSyncing());
    // A network file system may report a failed write only when a descriptor is closed.
    if (close(dup(file_.get())) != 0) return SystemError(name_, "write");
    // Once the file is renamed, its name may be another writer's.
    ReplacePartialName(partial_.c_str(), nullptr);
    if (sync_ == Sync::kNo) {
      PIN_RETURN_IF_ERROR(Rename());
      return next();
    }
    return RenameOnTrial([&] {
      return CatchAsStatus([&] {
        PIN_RETURN_IF_ERROR(SyncFolder());
        return next();
      });
    });
  }

  void Redirect(const std::filesystem::path& path) {
    name_ = path;
    target_.replace_filename(path.filename());
  }

 private:
  absl::Status Rename() {
    is_committed_ = std::rename(partial_.c_str(), target_.c_str()) == 0;
    return is_committed_ ? absl::OkStatus() : SystemError(name_, "replace");
  }

  // An earlier file is only swapped aside, so that it can come back if `confirm` fails.
  absl::Status RenameOnTrial(absl::FunctionRef<absl::Status()> confirm) {
    if (Swap()) {
      absl::Status status = confirm();
      is_committed_ = status.ok() || !Swap();
      if (status.ok()) unlink(partial_.c_str());
      return status;
    }
    const bool is_new = errno == ENOENT;
    // EINVAL and ENOSYS: the file system or the kernel cannot swap.
    if (!is_new && errno != EINVAL && errno != ENOSYS) return SystemError(name_, "replace");
    PIN_RETURN_IF_ERROR(Rename());
    absl::Status status = confirm();
    if (!status.ok() && is_new) is_committed_ = std::rename(target_.c_str(), partial_.c_str()) != 0;
    return status;
  }

  bool Swap() const {
    return renameat2(AT_FDCWD, partial_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0;
  }

  absl::Status FinishSyncing() {
    if (syncing_.valid()) PIN_RETURN_IF_ERROR(syncing_.get());
    unsynced_bytes_ = 0;
    return SyncFile();
  }

  absl::Status SyncFile() const {
    return fsync(file_.get()) == 0 ? absl::OkStatus() : SystemError(name_, "sync");
  }

  absl::Status SyncFolder() const {
    const std::filesystem::path place = target_.has_parent_path() ? target_.parent_path() : ".";
    const FileDescriptor folder(open(place.c_str(), O_RDONLY | O_CLOEXEC));
    // EACCES: the folder may be written to, but not read. EINVAL: its file system cannot sync it.
    if (folder.is_open() ? fsync(folder.get()) == 0 || errno == EINVAL : errno == EACCES)
      return absl::OkStatus();
    return SystemError(name_, "sync its folder");
  }

  ProcessMark process_;
  std::string partial_;
  std::filesystem::path target_;
  size_t unsynced_bytes_ = 0;
  bool is_name_synced_ = false;
  bool is_kept_ = false;
  bool is_committed_ = false;
  std::future<absl::Status> syncing_;
};

}  // namespace

bool IsWrittenInPlace(const std::string& path) {
  // These name a stream that is already open, even where that leads to a regular file.
  if (path == "-" || path == "/dev/stdout" || path == "/dev/stderr" ||
      path.starts_with("/dev/fd/") || path.starts_with("/proc/"))
    return true;
  struct stat existing {};
  return stat(path.c_str(), &existing) == 0 && !S_ISREG(existing.st_mode);
}

void Redirect(Output& output, const std::string& path) {
  dynamic_cast<AtomicOutput&>(output).Redirect(path);
}

absl::Status Truncate(Output& output, uint64_t size_bytes) {
  return dynamic_cast<AtomicOutput&>(output).Truncate(size_bytes);
}

absl::StatusOr<std::unique_ptr<Output>> OpenTwin(Output& output) {
  return dynamic_cast<AtomicOutput&>(output).OpenTwin();
}

absl::StatusOr<std::unique_ptr<Output>> CreatePrivateOutput(const std::string& path) {
  PIN_ASSIGN_OR_RETURN(PartialFile partial, PartialFile::Create(path, 0600, path));
  std::string name = partial.path;
  return std::make_unique<AtomicOutput>(std::move(partial), std::move(name), path,
                                        Output::Sync::kNo);
}

absl::Status CommitBoth(Output& first, Output& second) {
  if (auto* file = dynamic_cast<AtomicOutput*>(&first))
    return file->CommitThen([&] { return second.Commit(); });
  PIN_RETURN_IF_ERROR(first.Commit());
  return second.Commit();
}

void Output::RemovePartialFiles() {
  for (const std::atomic<const char*>& name : partial_names) {
    if (const char* path = name.load()) unlink(path);
  }
}

absl::StatusOr<std::unique_ptr<Output>> OpenOutput(const std::string& path, Output::Sync sync,
                                                   const Audience& audience) {
  if (IsWrittenInPlace(path)) {
    FileDescriptor file(path == "-" ? dup(STDOUT_FILENO)
                                    : open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!file.is_open()) return SystemError(path, "open");
    const bool is_terminal = isatty(file.get()) != 0;
    auto stream = std::make_unique<StreamOutput>(std::move(file),
                                                 path == "-" ? "standard output" : path, sync);
    if (is_terminal) return std::make_unique<TerminalOutput>(std::move(stream));
    return stream;
  }
  if (path.empty()) return absl::InvalidArgumentError("the output's name is empty");
  struct stat existing {};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && access(path.c_str(), W_OK) != 0) return SystemError(path, "replace");

  // A symbolic link stays; what it points to is replaced.
  std::error_code error;
  std::filesystem::path target = std::filesystem::absolute(FollowLinks(path), error);
  if (!error) target = std::filesystem::weakly_canonical(target, error);
  if (error) return absl::FailedPreconditionError(path + ": cannot create: " + error.message());

  PIN_ASSIGN_OR_RETURN(
      PartialFile partial,
      PartialFile::Create(target, exists || !audience.is_everyone() ? 0600 : 0666, path));
  if (exists) {
    CopyAccess(existing, audience, partial.file);
  } else {
    audience.OpenUp(partial.file);
  }
  return std::make_unique<AtomicOutput>(std::move(partial), path, std::move(target), sync);
}

}  // namespace pinstripe
