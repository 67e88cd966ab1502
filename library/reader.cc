#include "pinstripe/reader.h"

#include <google/protobuf/message.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <optional>

#include "assembler/state_machine.h"
#include "base/status.h"
#include "base/threads.h"
#include "library/page_assembler.h"
#include "table/record_adapter.h"
#include "table/united_schema.h"

namespace pinstripe {

class Reader::Impl {
 public:
  Impl(std::shared_ptr<const Table> table, std::unique_ptr<PageAssembler> assembler,
       const ReadOptions& options)
      : table_(std::move(table)),
        assembler_(std::move(assembler)),
        left_(options.limit.value_or(UINT64_MAX)),
        reads_ahead_(ThreadCount(options.resources, kReadAheadBytes) > 1) {}
  // `ahead_` then waits for one more page at most, though no record may match for a long way.
  ~Impl() { is_abandoned_ = true; }

  const Table& table() const { return *table_; }

  // Records of an older or a newer version of the type are welcome, if no field conflicts.
  absl::Status CheckType(const google::protobuf::MessageLite& record) {
    const Schema& schema = table_->schema();
    if (record.GetTypeName() != schema.root().full_name()) {
      return absl::InvalidArgumentError(absl::StrCat(
          table_->name(0), " holds ", schema.root().full_name(), ", not ", record.GetTypeName()));
    }
    const auto* message = dynamic_cast<const google::protobuf::Message*>(&record);
    if (message == nullptr || message->GetDescriptor() == checked_type_) return absl::OkStatus();
    checked_type_ = nullptr;
    PIN_RETURN_IF_ERROR(Prepare(*message->GetDescriptor(), for_messages_));
    checked_type_ = message->GetDescriptor();
    return absl::OkStatus();
  }

  absl::Status Expect(const Schema& type) {
    PIN_RETURN_IF_ERROR(Prepare(type.root(), for_bytes_));
    expected_ = type;
    return absl::OkStatus();
  }

  absl::StatusOr<bool> NextForMessage(std::string_view& record) {
    return Next(record, for_messages_);
  }
  absl::StatusOr<bool> NextAsBytes(std::string_view& record) { return Next(record, for_bytes_); }

 private:
  // What a page takes, decoded and assembled, at the default size.
  static constexpr uint64_t kReadAheadBytes = 16 << 20;

  absl::Status Prepare(const google::protobuf::Descriptor& type,
                       std::optional<RecordAdapter>& adapter) const {
    const Schema& schema = table_->schema();
    PIN_RETURN_IF_ERROR(CheckReadableAs({schema, table_->name(0)}, type, "the program"));
    adapter.emplace(schema.root(), type, RecordAdapter::Input::kForProgram);
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Next(std::string_view& record, const std::optional<RecordAdapter>& adapter) {
    if (unread_.empty()) {
      PIN_RETURN_IF_ERROR(status_);
      if (ahead_.valid() && getpid() != process_) {
        return absl::FailedPreconditionError(
            "this reading began before a fork; begin another in the child process");
      }
      status_ = ahead_.valid() ? ahead_.get() : ReadMore();
      records_.swap(next_records_);
      unread_ = records_.view();
      // The records before a damaged page are handed out before its error.
      if (unread_.empty()) return status_.ok() ? absl::StatusOr<bool>(false) : status_;
      if (reads_ahead_ && status_.ok() && HasMore()) {
        process_ = getpid();
        ahead_ = RunInBackground([this] { return ReadMore(); });
      }
    }
    // A record that is refused stays unread, so later calls repeat the failure.
    PaddedView rest = unread_;
    PaddedView taken = TakeRecord(rest);
    if (adapter) PIN_RETURN_IF_ERROR(At("the program's class", adapter->Adapt(taken, adapted_)));
    record = taken;
    unread_ = rest;
    return true;
  }

  bool HasMore() const { return left_ > 0 && part_ < table_->parts().size(); }

  // Fills `next_records_` with enough pages to be worth a thread. It stays empty only at the end.
  absl::Status ReadMore() {
    constexpr size_t kLeastBytes = 256 << 10;
    next_records_.clear();
    while (HasMore() && !is_abandoned_ && next_records_.size() < kLeastBytes) {
      if (page_ < table_->parts()[part_].pages.size()) {
        const size_t size_before = next_records_.size();
        const absl::StatusOr<uint64_t> count =
            CatchAsStatus([&] { return assembler_->Append(part_, page_, left_, next_records_); });
        if (!count.ok()) {
          next_records_.resize(size_before);
          return count.status();
        }
        left_ -= *count;
      }
      if (++page_ >= table_->parts()[part_].pages.size()) {
        ++part_;
        page_ = 0;
      }
    }
    return absl::OkStatus();
  }

  std::shared_ptr<const Table> table_;
  const google::protobuf::Descriptor* checked_type_ = nullptr;
  // They refuse the values that the program's own version of the type would misread.
  std::optional<RecordAdapter> for_messages_;
  std::optional<Schema> expected_;
  std::optional<RecordAdapter> for_bytes_;
  Buffer<char> adapted_;
  Buffer<char> records_;
  PaddedView unread_;
  absl::Status status_;

  // While `ahead_` runs, these are its own.
  std::unique_ptr<PageAssembler> assembler_;
  uint64_t left_;
  size_t part_ = 0;
  size_t page_ = 0;
  Buffer<char> next_records_;

  bool reads_ahead_;
  std::atomic<bool> is_abandoned_ = false;
  // The process whose thread `ahead_` waits for.
  pid_t process_ = 0;
  std::future<absl::Status> ahead_;
};

absl::StatusOr<Reader> Reader::Open(const std::string& path, const ReadOptions& options) {
  return CatchAsStatus([&] { return OpenAll({path}, options); });
}

absl::StatusOr<Reader> Reader::OpenAll(const std::vector<std::string>& paths,
                                       const ReadOptions& options) {
  return CatchAsStatus([&]() -> absl::StatusOr<Reader> {
    PIN_ASSIGN_OR_RETURN(auto table, Table::Open(paths, options));
    PIN_ASSIGN_OR_RETURN(auto assembler, PageAssembler::Create(table, options));
    return Reader(std::make_unique<Impl>(std::move(table), std::move(assembler), options));
  });
}

Reader::Reader(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

const Schema& Reader::schema() const { return impl_->table().schema(); }

absl::Status Reader::Expect(const Schema& type) {
  return CatchAsStatus([&] { return impl_->Expect(type); });
}

absl::StatusOr<bool> Reader::NextSerialized(std::string_view& record) {
  return CatchAsStatus([&] { return impl_->NextAsBytes(record); });
}

absl::StatusOr<bool> Reader::Next(google::protobuf::MessageLite& record) {
  return CatchAsStatus([&]() -> absl::StatusOr<bool> {
    PIN_RETURN_IF_ERROR(impl_->CheckType(record));
    std::string_view bytes;
    PIN_ASSIGN_OR_RETURN(const bool found, impl_->NextForMessage(bytes));
    if (found && !record.ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
      return absl::FailedPreconditionError(
          absl::StrCat(impl_->table().name(0), ": a record does not fit the program's own ",
                       record.GetTypeName()));
    }
    return found;
  });
}

}  // namespace pinstripe
