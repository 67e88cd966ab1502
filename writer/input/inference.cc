#include "writer/input/inference.h"

#include <absl/strings/cord.h>
#include <fnmatch.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <mutex>

#include "base/io/output.h"
#include "base/io/partial_file.h"
#include "base/status.h"
#include "base/threads.h"
#include "pinstripe/writer.h"
#include "text/json/inferred/survey.h"
#include "text/json/syntax.h"
#include "writer/input/splitter.h"
#include "writer/records/progress.h"

namespace pinstripe {
namespace {

constexpr char kNeedsSchemaPayload[] = "pinstripe/needs-schema";

// White space, byte order marks, and the zeros of UTF-16, which the splitter refuses by name.
constexpr std::string_view kBeforeJson(" \t\r\n\xef\xbb\xbf\xff\xfe\0", 10);

// `number` counts the inputs from 1.
std::string NameOfCopy(const std::string& output, size_t number) {
  if (!IsWrittenInPlace(output)) return absl::StrCat(output, ".input", number);
  std::error_code ignored;
  return std::filesystem::temp_directory_path(ignored) /
         absl::StrCat("pinstripe-", getpid(), "-", gettid(), ".input", number);
}

void DropCopy(const SurveyedInput& input) {
  if (!input.copy_path.empty()) unlink(input.copy_path.c_str());
}

// Notes in `surveyed` what it reads.
class SurveyInput final : public SequentialInput {
 public:
  SurveyInput(std::unique_ptr<SequentialInput> input, SurveyedInput& surveyed)
      : input_(std::move(input)), surveyed_(surveyed) {}

  const std::string& name() const override { return input_->name(); }
  bool ended() const override { return input_->ended(); }
  uint64_t position() const override { return input_->position(); }
  absl::StatusOr<size_t> Read(std::span<char> into) override {
    absl::StatusOr<size_t> count = input_->Read(into);
    surveyed_.size_bytes = position();
    surveyed_.was_stopped = absl::IsCancelled(count.status());
    if (count.value_or(0) > 0 && surveyed_.copy != nullptr) {
      if (surveyed_.copy_path.empty()) surveyed_.copy_path = surveyed_.copy->Keep();
      PIN_RETURN_IF_ERROR(surveyed_.copy->Write({into.data(), *count}));
      if (!sync_due_.has_value()) sync_due_ = Clock::now() + kSyncDelay;
    } else if (sync_due_.has_value() && count.ok() && !ended() && Clock::now() >= *sync_due_) {
      // Only while the pipe is idle, so that a fast one does not wait for the disk.
      sync_due_.reset();
      PIN_RETURN_IF_ERROR(surveyed_.copy->Persist());
    }
    return count;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kSyncDelay{2};

  std::unique_ptr<SequentialInput> input_;
  SurveyedInput& surveyed_;
  std::optional<Clock::time_point> sync_due_;
};

class RepeatedInput final : public SequentialInput {
 public:
  // `file` is null if the input is empty.
  RepeatedInput(std::unique_ptr<SequentialInput> file, const SurveyedInput& surveyed)
      : file_(std::move(file)), surveyed_(surveyed) {}

  const std::string& name() const override { return surveyed_.name; }
  bool ended() const override { return ended_; }
  uint64_t position() const override { return position_; }
  absl::StatusOr<size_t> Read(std::span<char> into) override {
    size_t count = std::min(into.size(), surveyed_.size_bytes - position_);
    if (count == 0) {
      if (surveyed_.was_stopped) return absl::CancelledError("stopped");
      ended_ = true;
    } else {
      PIN_ASSIGN_OR_RETURN(count, file_->Read(into.first(count)));
      if (file_->ended()) return absl::AbortedError(name() + " shrank while it was being read");
    }
    position_ += count;
    return count;
  }

 private:
  std::unique_ptr<SequentialInput> file_;
  const SurveyedInput& surveyed_;
  uint64_t position_ = 0;
  bool ended_ = false;
};

// Only cuts: the survey takes the place of a converter.
class CuttingSyntax final : public TextSyntax {
 public:
  std::unique_ptr<TextCutter> NewCutter() const override { return NewJsonCutter(); }
  std::unique_ptr<TextConverter> NewConverter() const override { return nullptr; }
};

// Hands the runs of all inputs to threads that ask in turn, so that a thread surveys what it has
// just read, while that is in its cache.
class RunSource {
 public:
  RunSource(const std::vector<std::string>& paths, bool is_json, const std::string& output,
            const WriteOptions& options, uint64_t total_bytes, std::vector<SurveyedInput>& inputs)
      : paths_(paths),
        is_json_(is_json),
        output_(output),
        options_(options),
        total_bytes_(total_bytes),
        inputs_(inputs) {
    inputs.reserve(paths.size());
  }

  // Gives the run's number, or nothing at the end or after a failure.
  std::optional<uint64_t> Next(InputBatch& batch) {
    const std::lock_guard lock(mutex_);
    if (splitter_ == nullptr && inputs_.size() == paths_.size()) return std::nullopt;
    if (status.ok()) status = CatchAsStatus([&] { return Fill(batch); });
    return status.ok() ? std::optional(runs_++) : std::nullopt;
  }

  void Fail(const absl::Status& failure) {
    const std::lock_guard lock(mutex_);
    status.Update(failure);
  }

  absl::Status status;

 private:
  absl::Status Fill(InputBatch& batch) {
    if (splitter_ == nullptr) PIN_RETURN_IF_ERROR(OpenNext());
    batch.Clear();
    PIN_ASSIGN_OR_RETURN(const Splitter::Reached reached, splitter_->Fill(batch));
    if (reached != Splitter::Reached::kEnd) return absl::OkStatus();
    splitter_ = nullptr;
    done_bytes_ += inputs_.back().size_bytes;
    return absl::OkStatus();
  }

  absl::Status OpenNext() {
    constexpr size_t kRunBytes = 1 << 20;
    const std::string& path = paths_[inputs_.size()];
    PIN_ASSIGN_OR_RETURN(auto input, SequentialInput::Open(path, options_.stop));
    SurveyedInput& surveyed = inputs_.emplace_back(SurveyedInput{path, input->name()});
    std::error_code ignored;
    if (path == "-" || path == "/dev/stdin" || !std::filesystem::is_regular_file(path, ignored)) {
      PIN_ASSIGN_OR_RETURN(surveyed.copy, CreatePrivateOutput(NameOfCopy(output_, inputs_.size())));
    }
    const auto watch = [this, is_known = is_json_ || FramingOfName(path) == Framing::kJson](
                           const SequentialInput& read,
                           std::string_view new_bytes) mutable -> absl::StatusOr<bool> {
      const size_t first =
          is_known ? std::string_view::npos : new_bytes.find_first_not_of(kBeforeJson);
      if (first != std::string_view::npos) {
        if (const char c = new_bytes[first]; c != '{' && c != '[') {
          // Wrong usage leaves no file behind.
          DropCopy(inputs_.back());
          inputs_.back().copy_path = "";
          return SchemaIsNeeded(read.name() + " is not JSON, so it needs a schema");
        }
        is_known = true;
      }
      PIN_RETURN_IF_ERROR(ReportProgress(
          options_, {"inferring the schema", done_bytes_ + read.position(), total_bytes_}));
      return false;
    };
    splitter_ = NewTextSplitter(std::make_unique<SurveyInput>(std::move(input), surveyed),
                                Framing::kJson, syntax_, std::nullopt, kRunBytes, watch);
    return absl::OkStatus();
  }

  const std::vector<std::string>& paths_;
  bool is_json_;
  const std::string& output_;
  const WriteOptions& options_;
  uint64_t total_bytes_;
  std::vector<SurveyedInput>& inputs_;
  CuttingSyntax syntax_;
  std::mutex mutex_;
  std::unique_ptr<Splitter> splitter_;
  uint64_t runs_ = 0;
  uint64_t done_bytes_ = 0;
};

}  // namespace

absl::Status SchemaIsNeeded(const std::string& reason) {
  absl::Status status =
      absl::InvalidArgumentError(reason + "; give one with --proto or --descriptors");
  status.SetPayload(kNeedsSchemaPayload, absl::Cord());
  return status;
}

bool NeedsSchema(const absl::Status& status) {
  return status.GetPayload(kNeedsSchemaPayload).has_value();
}

absl::StatusOr<std::unique_ptr<SequentialInput>> SurveyedInput::Reopen() const {
  std::unique_ptr<SequentialInput> file;
  if (size_bytes > 0) {
    PIN_ASSIGN_OR_RETURN(file, SequentialInput::Open(copy != nullptr ? copy_path : path));
  }
  return std::make_unique<RepeatedInput>(std::move(file), *this);
}

absl::StatusOr<JsonSurvey> SurveyInputs(const std::vector<std::string>& paths, bool is_json,
                                        const std::string& output, const WriteOptions& options,
                                        uint64_t total_bytes, std::vector<SurveyedInput>& inputs) {
  constexpr uint64_t kThreadBytes = 16 << 20;
  RunSource source(paths, is_json, output, options, total_bytes, inputs);
  std::vector<JsonSurvey> surveys(ThreadCount(options.resources, kThreadBytes));
  const auto survey = [&](int worker, size_t /*task*/) {
    source.Fail(CatchAsStatus([&] {
      InputBatch batch;
      while (const std::optional<uint64_t> number = source.Next(batch)) {
        // A second origin is what an input that is cut short ends with.
        if (batch.origins.empty() || !batch.origins[0].cut_short.ok()) continue;
        const InputBatch::RunOrigin& run = batch.origins[0];
        surveys[worker].Add(
            {batch.source.view().substr(run.begin, run.end - run.begin), run.context, run.is_last},
            *number);
      }
      return absl::OkStatus();
    }));
    return absl::OkStatus();
  };
  PIN_RETURN_IF_ERROR(ParallelFor(static_cast<int>(surveys.size()), surveys.size(), survey));
  PIN_RETURN_IF_ERROR(source.status);
  for (size_t i = 1; i < surveys.size(); ++i) surveys[0].Merge(std::move(surveys[i]));
  return std::move(surveys[0]);
}

std::optional<std::string> CopyOfPipeFor(const std::string& path) {
  std::filesystem::path name = path;
  for (const char* pattern : {"*.input[0-9].partial", "*.input[0-9]*[0-9].partial"}) {
    if (fnmatch(pattern, name.filename().c_str(), 0) == 0) return path;
  }
  if (name.extension() != ".partial" || access(path.c_str(), F_OK) == 0) return std::nullopt;
  const std::vector<std::string> copies = AbandonedCopies(name.replace_extension());
  return copies.size() == 1 ? std::optional(copies[0]) : std::nullopt;
}

std::vector<std::string> AbandonedCopies(const std::string& output) {
  // Few commands have a pipe further on than this among their inputs.
  constexpr size_t kInputs = 8;
  std::vector<std::string> copies;
  for (size_t number = 1; number <= kInputs && !IsWrittenInPlace(output); ++number) {
    const std::string name = NameOfCopy(output, number);
    if (access((name + ".partial").c_str(), F_OK) != 0) continue;
    for (std::string& copy : AbandonedPartialFiles(name)) copies.push_back(std::move(copy));
  }
  return copies;
}

absl::Status SettleCopies(const std::vector<SurveyedInput>& inputs, const absl::Status& outcome) {
  std::string message(outcome.message());
  for (const SurveyedInput& input : inputs) {
    if (outcome.ok()) DropCopy(input);
    if (input.copy_path.empty()) continue;
    absl::StrAppend(&message, "\nWhat was read of ", input.name, " is kept in ", input.copy_path,
                    "; shred that next time, or delete it.");
  }
  absl::Status status(outcome.code(), message);
  if (NeedsSchema(outcome)) status.SetPayload(kNeedsSchemaPayload, absl::Cord());
  return status;
}

}  // namespace pinstripe
