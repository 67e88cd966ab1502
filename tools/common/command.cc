#include "tools/common/command.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <map>

#include "pinstripe/paths.h"

namespace pinstripe::tools {

void AddResourceFlags(CLI::App& command, Resources& resources) {
  AddCount(command, "--threads", resources.threads, 1, 4096, "Threads to use (default: all cores)");
  AddSize(command, "--memory-limit", resources.memory_limit_bytes,
          "Beyond this, such as 512MB, work goes to temporary files (default: half the memory)");
}

void AddOverwriteFlag(CLI::App& command, bool& overwrite) {
  command.add_flag("--overwrite", overwrite,
                   "Replace even a file of another kind, or records with none");
}

CLI::Option* AddPathsFlag(CLI::App& command, const char* flag, std::vector<std::string>& paths,
                          const char* purpose) {
  return command.add_option(flag, paths, purpose)
      ->type_name("PATHS")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform([](const std::string& path) { return CLI::detail::trim_copy(path); });
}

void AddColumnsFlag(CLI::App& command, std::vector<std::string>& columns) {
  AddPathsFlag(command, "--columns", columns,
               "Comma-separated paths; a message selects its subtree");
}

void AddFramingFlag(CLI::App& command, const char* flag, std::optional<Framing>& framing,
                    const char* purpose) {
  std::vector<std::pair<std::string, std::optional<Framing>>> choices;
  for (const NamedFraming& named : kFramings) choices.emplace_back(named.name, named.framing);
  AddChoice(command, flag, framing, choices, purpose)->description(purpose);
}

void AddSize(CLI::App& command, const char* flag, uint64_t& bytes, const char* purpose) {
  const auto parse = [flag, &bytes](const std::string& text) {
    static const std::map<std::string, double> kUnits = {
        {"", 1},         {"b", 1},    {"k", 1e3},      {"kb", 1e3},    {"kib", 0x1p10},
        {"m", 1e6},      {"mb", 1e6}, {"mib", 0x1p20}, {"g", 1e9},     {"gb", 1e9},
        {"gib", 0x1p30}, {"t", 1e12}, {"tb", 1e12},    {"tib", 0x1p40}};
    const size_t digits = std::min(text.size(), text.find_first_not_of("0123456789."));
    const auto unit =
        kUnits.find(absl::AsciiStrToLower(absl::StripAsciiWhitespace(text.substr(digits))));
    double number = 0;
    if (unit == kUnits.end() || !absl::SimpleAtod(text.substr(0, digits), &number) ||
        number * unit->second < 1 || number * unit->second >= 0x1p63) {
      throw CLI::ValidationError(flag, "give a size such as 200MB or 1.5GiB, not " + text);
    }
    bytes = static_cast<uint64_t>(number * unit->second);
  };
  command.add_option_function<std::string>(flag, parse, purpose)->type_name("SIZE");
}

int64_t ParseCount(const char* flag, const std::string& text, int64_t least, int64_t most) {
  int64_t count = 0;
  if (!absl::SimpleAtoi(text, &count) || count < least || count > most) {
    throw CLI::ValidationError(
        flag, absl::StrCat("give a whole number from ", least, " to ", most, ", not ", text));
  }
  return count;
}

size_t TerminalWidth(int descriptor) {
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void PrintMessage(const std::string& message) {
  std::fprintf(stderr, "pinstripe: %s\n", PrintableLines(message).c_str());
}

void RefuseToOverwrite(const std::vector<std::string>& inputs, const std::string& output) {
  const absl::Status status = CheckIsNoInput(output, inputs);
  if (!status.ok()) throw CLI::ValidationError(std::string(status.message()));
}

void RefuseTerminal(const std::string& output) {
  if (output == "-" && isatty(STDOUT_FILENO) != 0) {
    throw CLI::ValidationError("the output is binary; redirect it, or name a file with -o");
  }
}

}  // namespace pinstripe::tools
