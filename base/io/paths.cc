#include "pinstripe/paths.h"

#include <filesystem>

#include "base/exceptions.h"

namespace pinstripe {
namespace {

std::filesystem::path PathOfInput(const std::string& input) {
  return input == "-" ? "/dev/stdin" : input;
}

}  // namespace

bool IsStream(const std::string& input) {
  std::error_code missing;
  return std::filesystem::is_other(PathOfInput(input), missing);
}

absl::Status CheckIsNoInput(const std::string& output, const std::vector<std::string>& inputs) {
  return CatchAsStatus([&] {
    const std::filesystem::path path = output == "-" ? "/dev/stdout" : output;
    std::error_code missing;
    if (!std::filesystem::is_regular_file(path, missing)) return absl::OkStatus();
    for (const std::string& input : inputs) {
      if (std::filesystem::equivalent(PathOfInput(input), path, missing)) {
        return absl::InvalidArgumentError((output == "-" ? "standard output" : output) +
                                          " is also an input; choose another name for the output");
      }
    }
    return absl::OkStatus();
  });
}

}  // namespace pinstripe
