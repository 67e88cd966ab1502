#include "tools/shell/shell.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/strip.h>

#include <chrono>
#include <cstdlib>

#include "tools/common/command.h"
#include "tools/common/interrupts.h"
#include "tools/common/query_run.h"
#include "tools/shell/completion.h"
#include "tools/shell/line_editor.h"

namespace pinstripe::tools {
namespace {

constexpr uint64_t kDefaultRows = 40;
// A schema is wanted whole, unless it is vast.
constexpr uint64_t kDescribedRows = 500;

constexpr char kHelp[] = R"(A statement ends with a semicolon, and may take several lines:

  DESCRIBE 'logs.pin';
  SELECT service, COUNT(*) FROM 'logs/*.pin' GROUP BY 1;

.table NAME GLOB      Gives a name to a file, a folder or the files of a glob
.tables               Lists those names
.rows N|all           Shows so many rows of a result, or all of it uncut
.mode table|csv|json  Sets the format of results
.quit                 Leaves, as Ctrl-D does

Tab completes, Up and Ctrl-R go through the history, and Ctrl-C cancels.
)";

std::string HistoryPath() {
  if (const char* path = std::getenv("PINSTRIPE_HISTORY")) return path;
  const char* home = std::getenv("HOME");
  return home != nullptr ? std::string(home) + "/.pinstripe_history" : "";
}

std::string Trimmed(const std::string& text) {
  return std::string(absl::StripAsciiWhitespace(text));
}

std::string Footer(const TextSummary& summary, std::chrono::duration<double> time) {
  const double seconds = time.count();
  return absl::StrFormat(
      "%s%d row%s in %s%s\n", summary.has_more_rows ? "The first " : "", summary.rows,
      summary.rows == 1 ? "" : "s",
      seconds < 1 ? absl::StrFormat("%.1f ms", seconds * 1e3) : absl::StrFormat("%.2f s", seconds),
      summary.has_more_rows || summary.has_cut_values ? "; .rows N or .rows all shows more" : "");
}

class Shell {
 public:
  Shell(const QueryOptions& options, const TextOptions& text, Output& output)
      : options_(options), text_(text), output_(output) {
    text_.max_rows = kDefaultRows;
  }

  void Run() {
    std::fputs("End a statement with a semicolon. Tab completes, and .help says more.\n", stderr);
    if (!options_.tables.empty()) ListTables();
    for (std::string line; !is_leaving_;) {
      const LineEditor::Event event =
          editor_.Read(pending_.empty() ? "pinstripe> " : "      ...> ", line);
      if (event == LineEditor::Event::kLine) {
        Take(line);
      } else {
        Forget();
        is_leaving_ = event == LineEditor::Event::kEnd;
      }
    }
  }

 private:
  // What was typed stays in the history, even if it never ran.
  void Forget() {
    if (!pending_.empty()) editor_.Remember(Trimmed(std::exchange(pending_, "")));
  }

  void Take(const std::string& line) {
    if (pending_.empty() && RunCommand(Trimmed(line))) return editor_.Remember(Trimmed(line));
    const std::string text = pending_ + line;
    const Statements statements = SplitStatements(text);
    pending_ = statements.unfinished;
    if (statements.finished.empty()) return;
    editor_.Remember(Trimmed(text.substr(0, text.size() - pending_.size())));
    CancelOnInterrupt();
    for (const std::string_view sql : statements.finished) {
      if (!RunStatement(std::string(sql))) return pending_.clear();
    }
  }

  bool RunStatement(const std::string& sql) {
    const auto start = std::chrono::steady_clock::now();
    TextOptions text = text_;
    if (absl::StartsWithIgnoreCase(sql, "DESC") && text.max_rows != 0)
      text.max_rows = std::max(text.max_rows, kDescribedRows);
    const absl::StatusOr<TextSummary> summary =
        QueryRun(options_, "-").WriteText(sql, text, output_);
    if (summary.ok()) {
      std::fputs(Footer(*summary, std::chrono::steady_clock::now() - start).c_str(), stderr);
      last_statement_ = sql;
    } else if (absl::IsCancelled(summary.status())) {
      std::fputs("\nCancelled\n", stderr);
    } else {
      PrintMessage(std::string(summary.status().message()));
    }
    return summary.ok();
  }

  // Returns false if `line` is no command.
  bool RunCommand(const std::string& line) {
    const auto [name, argument] = FirstWordAndRest(std::string(absl::StripSuffix(line, ";")));
    const auto is = [&name = name, &argument = argument](const char* word) {
      return argument.empty() && absl::EqualsIgnoreCase(absl::StripPrefix(name, "."), word);
    };
    if (is("quit") || is("exit")) {
      is_leaving_ = true;
    } else if (is("help")) {
      std::fputs(kHelp, stderr);
    } else if (name == ".tables") {
      ListTables();
    } else if (name == ".table") {
      NameTable(argument);
    } else if (name == ".rows") {
      SetRows(argument);
    } else if (name == ".mode") {
      SetMode(argument);
    } else if (name.starts_with('.') || name.starts_with('\\')) {
      PrintMessage("there is no command " + name + "; .help lists them");
    } else {
      return false;
    }
    return true;
  }

  static std::pair<std::string, std::string> FirstWordAndRest(const std::string& text) {
    const size_t end = std::min(text.find_first_of(" \t="), text.size());
    return {text.substr(0, end), Trimmed(text.substr(std::min(end + 1, text.size())))};
  }

  void ListTables() const {
    if (options_.tables.empty())
      std::fputs("No table has a name; .table NAME GLOB gives one.\n", stderr);
    for (const auto& [name, glob] : options_.tables)
      absl::FPrintF(stderr, "Table %s is '%s'.\n", Printable(name), Printable(glob));
  }

  void NameTable(const std::string& argument) {
    auto [name, glob] = FirstWordAndRest(argument);
    if (glob.size() > 1 && glob[0] == glob.back() && (glob[0] == '\'' || glob[0] == '"'))
      glob = glob.substr(1, glob.size() - 2);
    if (name.empty() || glob.empty())
      return PrintMessage("give a name and files, as in .table t logs/*.pin");
    QueryOptions trial;
    trial.tables["t"] = glob;
    const absl::Status status = Query::Prepare("DESCRIBE t", trial).status();
    if (!status.ok()) {
      const absl::string_view message = status.message();
      return PrintMessage(std::string(message.substr(0, message.find('\n'))));
    }
    options_.tables[name] = glob;
  }

  void SetRows(const std::string& argument) {
    uint64_t rows = 0;
    if (argument != "all" && (!absl::SimpleAtoi(argument, &rows) || rows == 0))
      return PrintMessage("give a number of rows, as in .rows 100, or .rows all");
    text_.max_rows = rows;
  }

  void SetMode(const std::string& argument) {
    for (const auto& [name, format] : kResultFormats) {
      if (name == argument) return void(text_.format = format);
    }
    PrintMessage("the modes are table, csv and json");
  }

  Completions Complete(std::string_view line, size_t cursor) const {
    if (pending_.empty() && line.starts_with('.')) return CompleteCommand(line.substr(0, cursor));
    return CompleteStatement(last_statement_ + pending_, line, cursor, options_);
  }

  QueryOptions options_;
  TextOptions text_;
  Output& output_;
  LineEditor editor_{HistoryPath(), [this](std::string_view line, size_t cursor) {
                       return Complete(line, cursor);
                     }};
  std::string pending_;  // The lines of a statement that has not ended.
  std::string last_statement_;
  bool is_leaving_ = false;
};

}  // namespace

absl::Status RunShell(const QueryOptions& options, const TextOptions& text) {
  const absl::StatusOr<std::unique_ptr<Output>> output = Output::Create("-");
  if (!output.ok()) return output.status();
  CancelOnInterrupt();
  Shell(options, text, **output).Run();
  return absl::OkStatus();
}

}  // namespace pinstripe::tools
