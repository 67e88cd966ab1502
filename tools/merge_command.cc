#include "pinstripe/merge.h"
#include "pinstripe/reader.h"
#include "tools/common/write_flags.h"

namespace pinstripe::tools {
namespace {

struct MergeFlags {
  std::vector<std::string> files;
  WriteFlags write;
};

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
    return MergeFiles(*files, write.output, schema, options);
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
  return [flags] { return Merge(*flags); };
}

}  // namespace pinstripe::tools
