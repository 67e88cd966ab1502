#include "python/native/output.h"

#include "pinstripe/file_system.h"
#include "pinstripe/output.h"
#include "python/native/calls.h"

namespace pinstripe::python {
namespace {

// Use it from one thread at a time.
class OpenOutput {
 public:
  OpenOutput(const std::string& path, const std::string& table)
      : output_(Unwrap(WithoutGil([&] { return Create(path, table); }))) {}

  void Write(std::string_view bytes) {
    Output& output = Open();
    Check(WithoutGil([&] { return output.Write(bytes); }));
  }
  void Commit() {
    Output& output = Open();
    Check(WithoutGil([&] { return output.Commit(); }));
  }
  void Close() { output_.reset(); }

 private:
  static absl::StatusOr<std::unique_ptr<Output>> Create(const std::string& path,
                                                        const std::string& table) {
    OutputOptions options = {.overwrite = true};
    // A URL has no permissions to pass on.
    if (table.find("://") == std::string::npos || table.starts_with("file://")) {
      const auto files =
          FileSystem::Local()->Find(table.starts_with("file://") ? table.substr(7) : table);
      if (!files.ok()) return files.status();
      options.made_from = *files;
    }
    return Output::Create(path, options, Output::Sync::kYes);
  }

  Output& Open() {
    if (output_ == nullptr) throw py::value_error("the output is closed");
    return *output_;
  }

  std::unique_ptr<Output> output_;
};

}  // namespace

void DefineOutput(py::module_& module) {
  py::class_<OpenOutput>(module, "Output")
      .def(py::init<const std::string&, const std::string&>())
      .def("write", &OpenOutput::Write)
      .def("commit", &OpenOutput::Commit)
      .def("close", &OpenOutput::Close);
}

}  // namespace pinstripe::python
