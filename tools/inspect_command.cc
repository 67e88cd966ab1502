#include "pinstripe/inspect.h"
#include "pinstripe/query.h"
#include "tools/common/command.h"

namespace pinstripe::tools {
namespace {

absl::Status InspectEach(const std::vector<std::string>& patterns, const InspectOptions& options) {
  const absl::StatusOr<std::vector<std::string>> paths = FileSystem::Local()->FindAll(patterns);
  if (!paths.ok()) return paths.status();
  const absl::StatusOr<std::unique_ptr<Output>> output = Output::Create("-");
  absl::Status status = output.status();
  for (size_t i = 0; i < paths->size() && status.ok(); ++i) {
    if (paths->size() > 1 && !options.json)
      status = (*output)->Write((i == 0 ? "==> " : "\n==> ") + Printable((*paths)[i]) + " <==\n");
    if (status.ok()) status = Inspect((*paths)[i], options, **output);
  }
  return status;
}

absl::Status WritePage(const std::vector<std::string>& patterns, InspectOptions options,
                       const std::string& page, bool overwrite) {
  const absl::StatusOr<std::vector<std::string>> paths = FileSystem::Local()->FindAll(patterns);
  if (!paths.ok()) return paths.status();
  if (paths->size() != 1)
    throw CLI::ValidationError("--html", "a page shows one file; name one, or merge them first");
  RefuseToOverwrite(*paths, page);
  OutputOptions where = {Content::kHtml, overwrite, *paths};
  if (!options.query.empty()) {
    QueryOptions query_options;
    query_options.tables["t"] = paths->front();
    const absl::StatusOr<Query> query = Query::Prepare(options.query, query_options);
    if (!query.ok()) return query.status();
    RefuseToOverwrite(query->files(), page);
    for (const std::string& file : query->files()) where.made_from.push_back(file);
  }
  const absl::StatusOr<std::unique_ptr<Output>> output = Output::Create(page, where);
  if (!output.ok()) return output.status();
  options.view = InspectOptions::View::kHtml;
  const absl::Status status = Inspect(paths->front(), options, **output);
  return status.ok() ? (*output)->Commit() : status;
}

}  // namespace

Action DefineInspect(CLI::App& command) {
  using View = InspectOptions::View;
  const auto files = std::make_shared<std::vector<std::string>>();
  const auto options = std::make_shared<InspectOptions>();
  command.add_option("FILE", *files, ".pin files, folders or globs")->required()->type_name("");
  const auto add_view = [&](const char* flag, View view, const char* purpose) {
    return command.add_flag_callback(
        flag, [options, view] { options->view = view; }, purpose);
  };
  CLI::Option* schema = add_view("--schema", View::kSchema, "The schema, as .proto text");
  CLI::Option* levels =
      add_view("--levels", View::kLevels, "Values with repetition and definition levels")
          ->excludes(schema);
  CLI::Option* pages = add_view("--pages", View::kPages, "Each page's counts, min and max")
                           ->excludes(schema)
                           ->excludes(levels);
  const auto page = std::make_shared<std::string>();
  CLI::Option* html = command.add_option("--html", *page, "Draw the file as one web page")
                          ->type_name("OUT")
                          ->excludes(schema)
                          ->excludes(levels)
                          ->excludes(pages);
  command.add_option("--query", options->query, "Show on that page what this reads of the table t")
      ->type_name("SQL")
      ->needs(html);
  const auto overwrite = std::make_shared<bool>();
  AddOverwriteFlag(command, *overwrite);
  AddColumnsFlag(command, options->columns);
  command.add_flag("--json", options->json, "Print one JSON object")->excludes(html);
  command.footer(
      "Example: pinstripe inspect requests.pin --pages --columns time_us\n"
      "         pinstripe inspect requests.pin --html page.html --query 'SELECT url FROM t WHERE "
      "status = 500'");
  return [files, options, page, html, overwrite] {
    return html->count() > 0 ? WritePage(*files, *options, *page, *overwrite)
                             : InspectEach(*files, *options);
  };
}

}  // namespace pinstripe::tools
