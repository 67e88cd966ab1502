#include <absl/time/time.h>

#include <algorithm>

#include "pinstripe/paths.h"
#include "tools/common/interrupts.h"
#include "tools/common/write_flags.h"

namespace pinstripe::tools {
namespace {

struct ShredFlags {
  std::vector<std::string> inputs;
  std::optional<Framing> framing;
  WriteFlags write;
};

uint64_t Milliseconds(const std::string& text) {
  absl::Duration age;
  if (!absl::ParseDuration(text, &age) && !absl::ParseDuration(text + "s", &age)) age = {};
  if (age < absl::Milliseconds(1))
    throw CLI::ValidationError("--roll-age", "give a time such as 30s, 10m or 1h, not " + text);
  return absl::ToInt64Milliseconds(age);
}

absl::Status Shred(ShredFlags& flags) {
  const absl::StatusOr<std::vector<std::string>> inputs = FindInputFiles(flags.inputs);
  if (!inputs.ok()) return inputs.status();
  const std::string& output = flags.write.output;
  WriteOptions& options = flags.write.options;
  RefuseToOverwrite(*inputs, output);
  if (options.skip_bad) RefuseToOverwrite(*inputs, output + ".bad");
  // Files can be shredded again, so part of them should not replace an earlier output.
  if (options.roll_bytes != 0 || options.roll_age_ms != 0 || std::ranges::any_of(*inputs, IsStream))
    options.stop = &DeferInterrupt();
  absl::Status status =
      flags.write.Run([&](const std::optional<Schema>& schema, const WriteOptions& watched) {
        return ShredFiles(*inputs, flags.framing, output, schema, watched);
      });
  if (NeedsSchema(status)) throw CLI::ValidationError(std::string(status.message()));
  return status;
}

}  // namespace

Action DefineShred(CLI::App& command) {
  const auto flags = std::make_shared<ShredFlags>();
  WriteOptions& options = flags->write.options;
  command
      .add_option("INPUT", flags->inputs,
                  "Files or globs, plain or compressed, or - for standard input")
      ->required()
      ->type_name("");
  flags->write.AddOutputAndSchema(command);
  AddFramingFlag(command, "--from", flags->framing,
                 "The framing (default: by the name's ending, or else delimited)");
  command.add_flag("--skip-bad", options.skip_bad, "Save bad records in OUT.pin.bad, and go on");
  command.add_flag("--drop-unknown-keys", options.drop_unknown_keys,
                   "Pass over JSON keys that the schema lacks");
  command.add_flag("--drop-folder-keys", options.drop_folder_keys,
                   "Take inputs from different key=value folders, and lose those values");
  command.add_flag_callback(
      "--no-fit-check", [&options] { options.check_fit = false; },
      "Take input that seems to have another framing or type");
  command
      .add_option_function<std::string>(
          "--roll-age",
          [&options](const std::string& text) { options.roll_age_ms = Milliseconds(text); },
          "Write files OUT-TIME.pin, each finished this long after its first record, such as 10m")
      ->type_name("TIME");
  flags->write.AddLayout(command);
  command.footer(
      "Examples: pinstripe shred requests.pb -o requests.pin --proto request.proto\n"
      "          pinstripe shred 'logs/*.jsonl.gz' -o logs.pin");
  return [flags] { return Shred(*flags); };
}

}  // namespace pinstripe::tools
