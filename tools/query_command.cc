#include <absl/strings/str_cat.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <iterator>

#include "pinstripe/sql_text.h"
#include "tools/common/query_run.h"
#include "tools/common/schema_flags.h"
#include "tools/shell/shell.h"

namespace pinstripe::tools {
namespace {

struct QueryFlags : SchemaFlags {
  std::string sql = "-";
  std::vector<std::string> tables;
  std::string output = "-";
  bool overwrite = false;
  bool drop_unknown_fields = false;
  QueryOptions options;
  TextOptions text;
};

// Is created only once a statement has said which files it reads, since it must be as private as
// they are from the start, and must not be one of them.
class LateOutput final : public Output {
 public:
  LateOutput(std::string path, OutputOptions options)
      : path_(std::move(path)), options_(std::move(options)) {}

  absl::Status AddSources(const std::vector<std::string>& paths) override {
    if (output_ != nullptr) return output_->AddSources(paths);
    options_.made_from = paths;
    absl::StatusOr<std::unique_ptr<Output>> created = Output::Create(path_, options_);
    if (!created.ok()) return created.status();
    output_ = *std::move(created);
    return absl::OkStatus();
  }
  // These two come only after AddSources has succeeded.
  absl::Status Write(std::string_view bytes) override { return output_->Write(bytes); }
  absl::Status Commit() override { return output_->Commit(); }

 private:
  std::string path_;
  OutputOptions options_;
  std::unique_ptr<Output> output_;
};

void NameTables(QueryFlags& flags) {
  for (const std::string& table : flags.tables) {
    const size_t equals = table.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == table.size()) {
      throw CLI::ValidationError("--table takes NAME=GLOB, as in --table t='logs/*.pin'");
    }
    if (!flags.options.tables.emplace(table.substr(0, equals), table.substr(equals + 1)).second) {
      throw CLI::ValidationError("the table " + table.substr(0, equals) + " is named twice");
    }
  }
}

constexpr std::pair<ResultFormat, Content> kContents[] = {{ResultFormat::kTable, Content::kTable},
                                                          {ResultFormat::kCsv, Content::kCsv},
                                                          {ResultFormat::kJson, Content::kJson}};

// What is to be written: as --to says, or else as the output's ending does.
absl::StatusOr<Content> ChooseContent(QueryFlags& flags, bool format_is_given) {
  const absl::StatusOr<std::optional<Content>> named = ContentOfName(flags.output);
  if (!named.ok()) return named.status();
  if (*named == Content::kPinstripe) {
    if (format_is_given) throw CLI::ValidationError("--to is for text, not for a .pin file");
    return Content::kPinstripe;
  }
  for (const auto& [format, content] : kContents) {
    if (!format_is_given && *named == content) flags.text.format = format;
  }
  // Output::Create refuses an ending that says otherwise.
  return std::ranges::find(kContents, flags.text.format, &std::pair<ResultFormat, Content>::first)
      ->second;
}

// Runs the statements in turn, until one fails.
absl::Status RunScript(const std::string& script, Content content, const QueryFlags& flags) {
  auto [statements, unfinished] = SplitStatements(script);
  if (!unfinished.empty()) statements.push_back(unfinished);
  if (statements.size() < 2) statements = {script};
  if (content == Content::kPinstripe) {
    if (statements.size() > 1)
      throw CLI::ValidationError("a .pin file holds the result of one statement");
    return QueryRun(flags.options, flags.output).WriteFile(script, flags.overwrite);
  }
  LateOutput output(flags.output, {content, flags.overwrite});
  for (const std::string_view& sql : statements) {
    absl::Status status =
        QueryRun(flags.options, flags.output).WriteText(sql, flags.text, output).status();
    if (status.ok() && &sql != &statements.back() && flags.text.format == ResultFormat::kTable)
      status = output.Write("\n");
    if (status.ok()) continue;
    if (statements.size() == 1) return status;
    return {status.code(),
            absl::StrCat("the statement at line ", 1 + std::count(script.data(), sql.data(), '\n'),
                         ": ", status.message())};
  }
  return output.Commit();
}

absl::Status RunQuery(QueryFlags& flags, bool sql_is_given, bool format_is_given) {
  NameTables(flags);
  const absl::StatusOr<Content> content = ChooseContent(flags, format_is_given);
  if (!content.ok()) return content.status();

  // A file would be taken for a copy of the records.
  flags.text.refuse_unknown_fields = flags.output != "-" && !flags.drop_unknown_fields;

  if (flags.has_schema()) {
    absl::StatusOr<Schema> schema = flags.LoadSchema("*");
    if (!schema.ok()) return schema.status();
    flags.options.schemas.push_back(*std::move(schema));
  }

  if (!sql_is_given && isatty(STDIN_FILENO) != 0) {
    if (flags.output != "-")
      throw CLI::ValidationError("-o needs SQL, as an argument or on standard input");
    return RunShell(flags.options, flags.text);
  }
  if (flags.sql == "-") flags.sql.assign(std::istreambuf_iterator<char>(std::cin), {});
  if (flags.sql.ends_with(".pin") && flags.sql.find_first_of(" \n") == std::string::npos)
    throw CLI::ValidationError("to open a shell on that file, write --table t=" + flags.sql);
  return RunScript(flags.sql, *content, flags);
}

}  // namespace

Action DefineQuery(CLI::App& command) {
  const auto flags = std::make_shared<QueryFlags>();
  command
      .add_option("SQL", flags->sql,
                  "The statements (default: standard input; on a terminal, a shell)")
      ->type_name("");
  command.add_option("--table", flags->tables, "Gives a name to a file, or to those of a glob")
      ->type_name("NAME=GLOB")
      ->allow_extra_args(false);
  AddChoice(command, "--to", flags->text.format,
            {std::begin(kResultFormats), std::end(kResultFormats)},
            "Aligned text, CSV with a header, or an object a line");
  command
      .add_option_function<std::string>(
          "--null", [flags](const std::string& text) { flags->text.null_text = text; },
          "Stands for NULL (default: NULL in a table, nothing in CSV)")
      ->type_name("TEXT");
  command.add_flag("--raw", flags->text.raw,
                   "In CSV, leave strings that look like formulas as they are");
  command
      .add_option("-o,--output", flags->output,
                  "Write here; an ending such as .pin, .csv or .jsonl.gz picks the format")
      ->type_name("OUT");
  command.add_flag("--drop-unknown-fields", flags->drop_unknown_fields,
                   "Write a text file although it leaves out fields that the schema lacks");
  AddOverwriteFlag(command, flags->overwrite);
  flags->AddSchema(command, "Types for payload.(pkg.Type)");
  AddResourceFlags(command, flags->options.resources);
  command.footer(
      "Examples: pinstripe query \"SELECT service, SUM(spans.duration_us) FROM 'logs/*.pin' GROUP "
      "BY 1\"\n"
      "          pinstripe query --table t=requests.pin");
  return [flags, &command] {
    return RunQuery(*flags, command.count("SQL") > 0, command.count("--to") > 0);
  };
}

}  // namespace pinstripe::tools
