// What the subcommands share.
#pragma once

#include <absl/status/statusor.h>

#include <CLI/App.hpp>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pinstripe/framing.h"
#include "pinstripe/options.h"
#include "pinstripe/printable.h"

namespace pinstripe::tools {

// Runs a subcommand, once its flags are parsed. A failure is printed, and the exit status is 1.
// To report wrong usage, with status 2, throw a CLI::ParseError.
using Action = std::function<absl::Status()>;

// Each declares its flags on `command`.
Action DefineShred(CLI::App& command);
Action DefineCat(CLI::App& command);
Action DefineCompletion(CLI::App& command);
Action DefineInspect(CLI::App& command);
Action DefineMerge(CLI::App& command);
Action DefineQuery(CLI::App& command);
Action DefineVerify(CLI::App& command);
Action DefineRecover(CLI::App& command);

// --threads and --memory-limit.
void AddResourceFlags(CLI::App& command, Resources& resources);

void AddOverwriteFlag(CLI::App& command, bool& overwrite);

// Takes comma-separated paths.
CLI::Option* AddPathsFlag(CLI::App& command, const char* flag, std::vector<std::string>& paths,
                          const char* purpose);
void AddColumnsFlag(CLI::App& command, std::vector<std::string>& columns);

void AddFramingFlag(CLI::App& command, const char* flag, std::optional<Framing>& framing,
                    const char* purpose);

// Takes a number of bytes, such as 200MB or 1.5GiB.
void AddSize(CLI::App& command, const char* flag, uint64_t& bytes, const char* purpose);

// CLI11 itself would read 010 as octal.
int64_t ParseCount(const char* flag, const std::string& text, int64_t least, int64_t most);

template <typename Count>
void AddCount(CLI::App& command, const char* flag, Count& count, int64_t least, int64_t most,
              const char* purpose) {
  const auto parse = [=, &count](const std::string& text) {
    count = static_cast<Count>(ParseCount(flag, text, least, most));
  };
  command.add_option_function<std::string>(flag, parse, purpose)->type_name("N");
}

// A flag that takes one of some names. The first is the default.
template <typename Enum>
CLI::Option* AddChoice(CLI::App& command, const char* flag, Enum& value,
                       const std::vector<std::pair<std::string, Enum>>& choices,
                       const std::string& purpose) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  const std::string all = CLI::detail::join(names, "|");
  const auto choose = [&value, flag, choices, all](const std::string& name) {
    for (const auto& choice : choices) {
      if (choice.first == name) return void(value = choice.second);
    }
    throw CLI::ValidationError(flag, name + " is not one of " + all);
  };
  return command
      .add_option_function<std::string>(flag, choose, purpose + " (default: " + names[0] + ")")
      ->type_name(all);
}

// In columns, or 80 if the terminal does not say.
size_t TerminalWidth(int descriptor);
// Prints an error or a warning.
void PrintMessage(const std::string& message);

// Each reports wrong usage: if `output` is one of `inputs`; if binary `output` is a terminal.
void RefuseToOverwrite(const std::vector<std::string>& inputs, const std::string& output);
void RefuseTerminal(const std::string& output);

}  // namespace pinstripe::tools
