#include <google/protobuf/stubs/common.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <cstdio>
#include <map>
#include <new>

#include "tools/common/command.h"
#include "tools/common/failed_allocations.h"
#include "tools/common/interrupts.h"

#if GOOGLE_PROTOBUF_VERSION >= 4022000
#include <absl/log/globals.h>
#else
#include <google/protobuf/stubs/logging.h>
#endif

namespace {

namespace tools = pinstripe::tools;

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

// libprotobuf's warnings quote names as they are. Its failures come back to us anyway.
void SilenceProtobuf() {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
#else
  google::protobuf::SetLogHandler(nullptr);
#endif
}

int Run(int argc, char** argv) {
  tools::HandleInterrupts();
  SilenceProtobuf();
  // A file that outgrows `ulimit -f` is then an error like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  CLI::App app("Stores Protocol Buffers records by column, gives them back, and queries them.",
               "pinstripe");
  app.set_version_flag("--version", "pinstripe " PINSTRIPE_VERSION);
  app.require_subcommand(0, 1);
  std::map<const CLI::App*, tools::Action> actions;
  const auto add = [&](const char* name, const char* purpose, tools::Action (*define)(CLI::App&)) {
    CLI::App* command = app.add_subcommand(name, purpose);
    actions[command] = define(*command);
  };
  add("shred", "Turn records into a .pin file", tools::DefineShred);
  add("cat", "Rebuild records, from all columns or some", tools::DefineCat);
  add("inspect", "Describe a .pin file", tools::DefineInspect);
  add("merge", "Rewrite .pin files as one, in another order or schema", tools::DefineMerge);
  add("query", "Run SQL on .pin files, or open a shell for it", tools::DefineQuery);
  add("verify", "Check every byte of .pin files", tools::DefineVerify);
  add("recover", "Save what is intact in a damaged or unfinished file", tools::DefineRecover);
  add("completion", "Print a script that completes this command", tools::DefineCompletion);

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) {
      std::fputs(app.help().c_str(), stderr);
      return kWrongUsage;
    }
    const absl::Status status = actions[app.get_subcommands().front()]();
    if (!status.ok()) tools::PrintMessage(std::string(status.message()));
    if (absl::IsDataLoss(status) && !app.got_subcommand("shred") && !app.got_subcommand("recover"))
      tools::PrintMessage("the file is damaged; pinstripe recover saves what is intact");
    tools::EndIfInterrupted();
    return status.ok() ? 0 : kFailure;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    tools::PrintMessage(std::string(error.what()) + "\nRun with --help for the usage.");
    return kWrongUsage;
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::set_new_handler(tools::ExitOutOfMemory);
  try {
    return Run(argc, argv);
  } catch (const std::bad_alloc&) {
    tools::ExitOutOfMemory();
  } catch (const std::exception& error) {
    tools::PrintMessage(error.what());
    return kFailure;
  }
}
