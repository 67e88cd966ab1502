// Scripts that teach a shell the subcommands and their flags, made from the CLI11 definitions.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "pinstripe/output.h"
#include "tools/common/command.h"

namespace pinstripe::tools {
namespace {

// A flag, or without names the positional arguments.
struct Parameter {
  std::vector<std::string> names;  // With their dashes.
  std::string purpose;
  bool takes_value = false;
  bool takes_file = false;
  std::string choices;  // Separated by spaces.
};

std::vector<Parameter> ParametersOf(const CLI::App& command) {
  std::vector<Parameter> parameters;
  for (const CLI::Option* option : command.get_options()) {
    Parameter& parameter = parameters.emplace_back();
    for (const std::string& name : option->get_snames()) parameter.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) parameter.names.push_back("--" + name);
    parameter.purpose = option->get_description();
    parameter.takes_value = option->get_items_expected_max() > 0;
    std::string type = option->get_type_name();
    if (type.empty() && parameter.names.empty()) type = option->get_name();
    if (type.find('|') != std::string::npos)
      parameter.choices = absl::StrReplaceAll(type, {{"|", " "}});
    for (const char* kind : {"FILE", "INPUT", "OUT", "DIR"})
      parameter.takes_file |= type.starts_with(kind);
  }
  return parameters;
}

std::vector<const CLI::App*> Subcommands(const CLI::App& program) {
  return program.get_subcommands([](const CLI::App*) { return true; });
}

// All three shells read this alike, but for backslashes in fish.
std::string Quoted(const std::string& text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

std::string BashScript(const CLI::App& program) {
  std::string cases;
  std::vector<std::string> first_words;
  for (const Parameter& flag : ParametersOf(program)) first_words.push_back(flag.names.back());
  for (const CLI::App* command : Subcommands(program)) {
    const std::string& name = command->get_name();
    first_words.push_back(name);
    std::vector<std::string> flags;
    std::string arguments = "return";
    for (const Parameter& parameter : ParametersOf(*command)) {
      const std::string offer =
          parameter.takes_file ? "compopt -o default" : "words=" + Quoted(parameter.choices);
      if (parameter.names.empty()) arguments = offer;
      for (const std::string& flag : parameter.names) {
        flags.push_back(flag);
        if (parameter.takes_value)
          absl::StrAppend(&cases, "    '", name, " ", flag, " '*) ", offer, " ;;\n");
      }
    }
    absl::StrAppend(&cases, "    '", name, " '*' -'*) words='", absl::StrJoin(flags, " "),
                    "' ;;\n    '", name, " '*) ", arguments, " ;;\n");
  }
  return absl::StrCat("_pinstripe() {\n  local words=\n  case \"${COMP_WORDS[1]} $3 $2\" in\n",
                      cases, "  esac\n  ((COMP_CWORD > 1)) || words='",
                      absl::StrJoin(first_words, " "),
                      "'\n  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\n"
                      "complete -F _pinstripe pinstripe\n");
}

std::string ZshArguments(const CLI::App& command) {
  std::string text = "_arguments";
  for (const Parameter& parameter : ParametersOf(command)) {
    const std::string value = parameter.takes_file         ? ":file:_files"
                              : !parameter.choices.empty() ? ":choice:(" + parameter.choices + ")"
                              : parameter.takes_value      ? ":value: "
                                                           : "";
    const std::string purpose =
        absl::StrReplaceAll(parameter.purpose, {{"[", "\\["}, {"]", "\\]"}});
    if (parameter.names.empty()) absl::StrAppend(&text, " \\\n      ", Quoted("*" + value));
    for (const std::string& flag : parameter.names)
      absl::StrAppend(&text, " \\\n      ",
                      Quoted(absl::StrCat("*", flag, "[", purpose, "]", value)));
  }
  return text;
}

std::string ZshScript(const CLI::App& program) {
  std::string commands;
  std::string cases;
  for (const Parameter& flag : ParametersOf(program))
    absl::StrAppend(&commands, "    ", Quoted(flag.names.back() + ":" + flag.purpose), "\n");
  for (const CLI::App* command : Subcommands(program)) {
    absl::StrAppend(&commands, "    ",
                    Quoted(command->get_name() + ":" + command->get_description()), "\n");
    absl::StrAppend(&cases, "    ", command->get_name(), ") ", ZshArguments(*command), " ;;\n");
  }
  return absl::StrCat("#compdef pinstripe\n_pinstripe() {\n  local -a commands=(\n", commands,
                      "  )\n  ((CURRENT > 2)) || { _describe command commands; return }\n"
                      "  shift words\n  ((CURRENT--))\n  case $words[1] in\n",
                      cases,
                      "  esac\n}\n# It is either loaded from fpath, or sourced.\n"
                      "if [[ $funcstack[1] == _pinstripe ]]; then _pinstripe; else compdef "
                      "_pinstripe pinstripe; fi\n");
}

std::string FishLines(const CLI::App& command, const std::string& condition) {
  std::string text;
  for (const Parameter& parameter : ParametersOf(command)) {
    absl::StrAppend(&text, "complete -c pinstripe -n ", Quoted(condition));
    for (const std::string& flag : parameter.names)
      text += flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1);
    if (parameter.takes_value && !parameter.names.empty())
      text += parameter.takes_file ? " -r" : " -x";
    if (parameter.takes_file) text += " -F";
    if (!parameter.choices.empty()) text += " -a " + Quoted(parameter.choices);
    absl::StrAppend(&text, " -d ", Quoted(parameter.purpose), "\n");
  }
  return text;
}

std::string FishScript(const CLI::App& program) {
  std::string text = "complete -c pinstripe -f\n" + FishLines(program, "__fish_use_subcommand");
  for (const CLI::App* command : Subcommands(program)) {
    absl::StrAppend(&text, "complete -c pinstripe -n __fish_use_subcommand -a ",
                    command->get_name(), " -d ", Quoted(command->get_description()), "\n",
                    FishLines(*command, "__fish_seen_subcommand_from " + command->get_name()));
  }
  return text;
}

}  // namespace

Action DefineCompletion(CLI::App& command) {
  using Script = std::string (*)(const CLI::App&);
  const auto script = std::make_shared<Script>();
  AddChoice<Script>(command, "SHELL", *script,
                    {{"bash", BashScript}, {"zsh", ZshScript}, {"fish", FishScript}}, "")
      ->description("The shell that is to read the script")
      ->required();
  command.footer("Example: source <(pinstripe completion bash)");
  return [script, &command] {
    const absl::StatusOr<std::unique_ptr<Output>> output = Output::Create("-");
    return output.ok() ? (*output)->Write((*script)(*command.get_parent())) : output.status();
  };
}

}  // namespace pinstripe::tools
