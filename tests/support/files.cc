#include "tests/support/files.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/io/input.h"

namespace pinstripe::test {

namespace fs = std::filesystem;

std::string ReadFile(const std::string& path) { return Must(ReadWholeFile(path)); }

Folder::Folder() : path_(fs::temp_directory_path() / "pinstripe-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
}

Folder::~Folder() { fs::remove_all(path_); }

std::string Folder::Write(const std::string& name, std::string_view bytes) const {
  fs::create_directories(fs::path(Path(name)).parent_path());
  std::ofstream(Path(name), std::ios::binary) << bytes;
  return Path(name);
}

std::vector<std::string> Folder::Names() const {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

Outcome Folder::Shell(const std::string& command) const {
  const Folder captured;
  const std::string script =
      captured.Write("script", "set -e -o pipefail; PATH='" BINARY_DIR "':$PATH; cd '" + path_ +
                                   "'\n" + command + "\n");
  const int status = std::system(("bash '" + script + "' </dev/null >'" + captured.Path("out") +
                                  "' 2>'" + captured.Path("err") + "'")
                                     .c_str());
  return {WEXITSTATUS(status), ReadFile(captured.Path("out")), ReadFile(captured.Path("err"))};
}

std::string Folder::Output(const std::string& command) const {
  const Outcome outcome = Shell(command);
  EXPECT_EQ(outcome.exit_status, 0) << command << "\n" << outcome.err;
  return outcome.out;
}

}  // namespace pinstripe::test
