#include "query/exec/core/operator.h"

#include <algorithm>

#include "query/expr/expression.h"
#include "query/runtime/failure.h"

namespace pinstripe::query {

std::vector<SortedBy> OrderOfCopies(Operator& input, Relation& result) {
  std::vector<SortedBy> keys;
  for (const SortedBy& key : input.Order()) {
    const Field* copy = result.Find([&](const Field& field) {
      const Field* source = CopiedField(field);
      return source != nullptr && HaveSameValues(*source, *key.field);
    });
    if (copy == nullptr) break;
    keys.push_back({copy, key.order});
  }
  return keys;
}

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
