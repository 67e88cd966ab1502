#include "pinstripe/writer.h"

#include "base/exceptions.h"
#include "base/status.h"
#include "writer/open_writers.h"
#include "writer/write_job.h"

namespace pinstripe {

absl::StatusOr<Writer> Writer::Create(const std::string& path, const Schema& schema,
                                      const WriteOptions& options) {
  return CatchAsStatus([&]() -> absl::StatusOr<Writer> {
    PIN_ASSIGN_OR_RETURN(std::unique_ptr<WriteJob> job, WriteJob::Create(path, schema, options));
    if (options.keep_unfinished) CloseAtExit(*job);
    return Writer(std::move(job));
  });
}

Writer::Writer(std::unique_ptr<WriteJob> job) : job_(std::move(job)) {}
Writer::Writer(Writer&&) noexcept = default;

Writer& Writer::operator=(Writer&& other) noexcept {
  const Writer replaced(std::exchange(job_, std::move(other.job_)));
  return *this;
}

Writer::~Writer() {
  if (job_ == nullptr) return;
  if (job_->is_inherited()) {
    // Its threads and files are the parent's.
    std::ignore = job_.release();
  } else if (job_->options().keep_unfinished) {
    CloseIfOpen(*job_);
  }
}

absl::Status Writer::Write(const google::protobuf::MessageLite& record) {
  return CatchAsStatus([&] {
    const google::protobuf::Descriptor& root = job_->schema().root();
    if (record.GetTypeName() != root.full_name()) {
      return absl::InvalidArgumentError(
          absl::StrCat("the file holds ", root.full_name(), ", not ", record.GetTypeName()));
    }
    return job_->AddChecked(record.ByteSizeLong(), [&](char* to) {
      record.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(to));
    });
  });
}

absl::Status Writer::WriteSerialized(std::string_view record) {
  return job_->AddChecked(record.size(), [&](char* to) { record.copy(to, record.size()); });
}

absl::Status Writer::WriteMany(std::span<const std::string_view> records) {
  return job_->AddMany(records);
}

absl::Status Writer::WriteFrom(const std::string& path, std::optional<Framing> framing) {
  return job_->AddFile(path, framing);
}

absl::Status Writer::AddSources(const std::vector<std::string>& paths) {
  return job_->AddSources(paths);
}

const Schema& Writer::schema() const { return job_->schema(); }

absl::Status Writer::Flush() { return job_->Flush(); }

absl::StatusOr<WriteSummary> Writer::Close() { return job_->Close(); }

absl::StatusOr<WriteSummary> Writer::CloseEarly() { return job_->Close(/*is_early=*/true); }

absl::Status Writer::Abandon() { return job_->Abandon(); }

absl::Status Writer::Discard() { return job_->Discard(); }

}  // namespace pinstripe
