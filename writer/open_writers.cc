#include "writer/open_writers.h"

#include <pthread.h>

#include <atomic>
#include <cstdio>
#include <exception>

#include "pinstripe/printable.h"

namespace pinstripe {
namespace {

struct OpenJobs {
  std::mutex mutex;
  std::vector<WriteJob*> jobs;
};

// Made for the first writer and never destroyed. A forked child starts without one.
std::atomic<OpenJobs*> open_jobs = nullptr;

void Warn(const WriteJob& job, const std::string& outcome) {
  std::fprintf(stderr, "pinstripe: the writer of %s was not closed; %s\n",
               Printable(job.path()).c_str(), PrintableLines(outcome).c_str());
}

void CloseAndWarn(WriteJob& job) noexcept {
  try {
    if (std::uncaught_exceptions() > 0) return Warn(job, std::string(job.Abandon().message()));
    const absl::StatusOr<WriteSummary> summary = job.Close(/*is_early=*/true);
    if (!summary.ok()) {
      Warn(job, std::string(summary.status().message()));
    } else if (!Rolls(job.options()) && !summary->files.empty() &&
               summary->files[0] != job.path()) {
      Warn(job,
           "the earlier file stays as it was, and the new records are in " + summary->files[0]);
    }
  } catch (const std::exception&) {
    std::fprintf(stderr, "pinstripe: out of memory while closing a writer; see its partial file\n");
  }
}

// This runs after the destructors of static objects, one of which may close a writer properly.
[[gnu::destructor]] void CloseAll() {
  OpenJobs* const open = open_jobs;
  if (open == nullptr) return;
  const std::lock_guard lock(open->mutex);
  for (WriteJob* job : open->jobs) {
    const std::optional<bool> is_open = job->IsOpen();
    if (!is_open.has_value())
      Warn(*job, "it is still in use, so give its partial file to pinstripe recover");
    if (is_open.value_or(false)) CloseAndWarn(*job);
  }
}

}  // namespace

void CloseAtExit(WriteJob& job) {
  [[maybe_unused]] static const int kOnce =
      pthread_atfork(nullptr, nullptr, [] { open_jobs = nullptr; });
  OpenJobs* open = open_jobs;
  if (open == nullptr) {
    auto made = std::make_unique<OpenJobs>();
    if (open_jobs.compare_exchange_strong(open, made.get())) open = made.release();
  }
  const std::lock_guard lock(open->mutex);
  open->jobs.push_back(&job);
}

void CloseIfOpen(WriteJob& job) noexcept {
  {
    OpenJobs& open = *open_jobs;
    const std::lock_guard lock(open.mutex);
    std::erase(open.jobs, &job);
  }
  // Only the timer's thread can be using it, and Close waits for that.
  if (job.IsOpen().value_or(true)) CloseAndWarn(job);
}

}  // namespace pinstripe
