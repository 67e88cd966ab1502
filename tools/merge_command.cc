#include <algorithm>
#include <filesystem>

#include "pinstripe/merge.h"
#include "pinstripe/reader.h"
#include "tools/common/write_flags.h"

namespace pinstripe::tools {
namespace {

struct MergeFlags {
  std::vector<std::string> files;
  WriteFlags write;
};

// The shell turns `merge -o *.pin` into `merge -o a.pin b.pin c.pin`, which would replace a.pin.
void RefuseGlobAsOutput(const CLI::App& command, const MergeFlags& flags) {
  const std::vector<CLI::Option*>& order = command.parse_order();
  const auto output = std::ranges::find(order, command.get_option("--output"));
  const CLI::Option* inputs = command.get_option("FILE");
  if (flags.write.options.overwrite || order.end() - output < 2 || output[1] != inputs) return;
  const std::string& next = flags.files[std::count(order.begin(), output, inputs)];
  std::error_code missing;
  if (!std::filesystem::is_regular_file(next, missing) ||
      !std::filesystem::is_regular_file(flags.write.output, missing) ||
      std::filesystem::is_empty(flags.write.output, missing))
    return;
  throw CLI::ValidationError(flags.write.output +
                             " exists, and may be the first match of a glob after -o; to replace "
                             "it, put -o after the inputs, or pass --overwrite");
}

absl::Status Merge(MergeFlags& flags) {
  const absl::StatusOr<std::vector<std::string>> files = FileSystem::Local()->FindAll(flags.files);
  if (!files.ok()) return files.status();
  WriteFlags& write = flags.write;
  RefuseToOverwrite(*files, write.output);
  if (write.has_schema() && write.type.empty() && files->back() != "-") {
    const absl::StatusOr<Reader> last = Reader::Open(files->back());
    if (!last.ok()) return last.status();
    const std::string stored_type(last->schema().root().full_name());
    if (write.LoadSchema(stored_type).ok()) write.type = stored_type;
  }
  return write.Run([&](const std::optional<Schema>& schema, const WriteOptions& options) {
    return MergeFiles(flags.files, write.output, schema, options);
  });
}

}  // namespace

Action DefineMerge(CLI::App& command) {
  const auto flags = std::make_shared<MergeFlags>();
  command.add_option("FILE", flags->files, ".pin files, folders or globs")
      ->required()
      ->type_name("");
  flags->write.AddOutputAndSchema(command);
  flags->write.AddLayout(command);
  command.footer("Example: pinstripe merge 'logs/*.pin' -o all.pin --sort-by user_id");
  return [flags, &command] {
    RefuseGlobAsOutput(command, *flags);
    return Merge(*flags);
  };
}

}  // namespace pinstripe::tools
