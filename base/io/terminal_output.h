#pragma once

#include <memory>
#include <utility>

#include "pinstripe/output.h"
#include "pinstripe/printable.h"

namespace pinstripe {

// Keeps text of any format from driving a terminal. Each write has to end with a whole character.
class TerminalOutput final : public Output {
 public:
  explicit TerminalOutput(std::unique_ptr<Output> terminal) : terminal_(std::move(terminal)) {}

  absl::Status Write(std::string_view text) override {
    return terminal_->Write(PrintableLines(text));
  }

 private:
  std::unique_ptr<Output> terminal_;
};

}  // namespace pinstripe
