#pragma once

#include <memory>
#include <utility>

#include "pinstripe/output.h"

namespace pinstripe {

// The base of an output that stands before another.
class ForwardingOutput : public Output {
 public:
  explicit ForwardingOutput(std::unique_ptr<Output> next) : next_(std::move(next)) {}

  std::string Keep() override { return next_->Keep(); }
  absl::Status Persist() override { return next_->Persist(); }
  absl::Status AddSources(const std::vector<std::string>& paths) override {
    return next_->AddSources(paths);
  }

 protected:
  std::unique_ptr<Output> next_;
};

}  // namespace pinstripe
