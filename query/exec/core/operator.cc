#include "query/exec/core/operator.h"

#include <algorithm>

#include "query/runtime/failure.h"

namespace pinstripe::query {

PartRunner::PartRunner(Operator& source, const Settings& settings, size_t parts)
    : source_(source), parts_(parts) {
  cursors_.resize(std::clamp<size_t>(parts_, 1, settings.threads));
  for (size_t i = 0; i < cursors_.size(); ++i) workspaces_.emplace_back(settings);
}

void PartRunner::Run(absl::FunctionRef<void(int worker, size_t part)> consume) {
  RunTasks(workers(), parts_, consume);
}

Cursor& PartRunner::Open(int worker, size_t part) {
  workspaces_[worker].settings.CheckInterrupt();
  if (cursors_[worker] == nullptr) cursors_[worker] = source_.NewCursor(workspaces_[worker]);
  cursors_[worker]->Seek(part);
  return *cursors_[worker];
}

}  // namespace pinstripe::query
