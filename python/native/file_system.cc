#include "python/native/file_system.h"

#include <absl/strings/str_cat.h>
#include <pybind11/stl.h>

#include <tuple>

#include "python/native/calls.h"

namespace pinstripe::python {
namespace {

using Paths = std::vector<std::string>;

py::object ToPython(const std::string& path) { return py::bytes(path); }
py::object ToPython(uint64_t number) { return py::int_(number); }
py::object ToPython(const Paths& paths) {
  py::list list;
  for (const std::string& path : paths) list.append(py::bytes(path));
  return list;
}

// A pinstripe._stores.Stores that any thread may use or let go of.
class Stores {
 public:
  explicit Stores(py::object object)
      : object_(object.release().ptr(), [](PyObject* held) {
          if (IsExiting()) return;
          const GilHeld gil;
          RunOrSleepAtExit([&] { Py_DECREF(held); });
        }) {}

  // Calls a method, and has `take` read its result. A failure begins with `context`.
  template <typename Take, typename... Arguments>
  absl::Status Ask(const std::string& context, Take take, const char* method,
                   const Arguments&... arguments) const {
    if (IsExiting() && !IsMainThread()) return absl::CancelledError("Python is exiting");
    const GilHeld gil;
    const py::handle stores = object_.get();
    try {
      take(Call(stores.attr(method), ToPython(arguments)...));
      return absl::OkStatus();
    } catch (const py::error_already_set& error) {
      // Ctrl-C is no failure of the file system.
      if (!error.matches(PyExc_Exception)) return Interrupted(error);
      const absl::StatusCode code =
          error.matches(PyExc_FileNotFoundError) ? absl::StatusCode::kNotFound
          : error.matches(PyExc_PermissionError) ? absl::StatusCode::kPermissionDenied
                                                 : absl::StatusCode::kUnavailable;
      try {
        return {code,
                context + ": " + Call(stores.attr("describe"), error.value()).cast<std::string>()};
      } catch (const py::error_already_set& another) {
        return another.matches(PyExc_Exception) ? absl::Status(code, context)
                                                : Interrupted(another);
      }
    } catch (const py::builtin_exception& error) {
      return absl::UnavailableError(context + ": " + error.what());
    }
  }

  template <typename Result, typename... Arguments>
  absl::StatusOr<Result> Get(const std::string& context, const char* method,
                             const Arguments&... arguments) const {
    Result result;
    absl::Status status = Ask(
        context, [&](py::handle given) { result = given.cast<Result>(); }, method, arguments...);
    if (!status.ok()) return status;
    return result;
  }

 private:
  static absl::Status Interrupted(const py::error_already_set& error) {
    RaiseAfterWork(error);
    return absl::CancelledError("interrupted");
  }

  std::shared_ptr<PyObject> object_;
};

class RemoteInput final : public RandomAccessInput {
 public:
  RemoteInput(Stores stores, std::string name, uint64_t size_bytes)
      : stores_(std::move(stores)), name_(std::move(name)), size_bytes_(size_bytes) {}

  const std::string& name() const override { return name_; }
  uint64_t size_bytes() const override { return size_bytes_; }

  absl::Status ReadAt(uint64_t offset, std::span<char> into) const override {
    if (into.empty()) return absl::OkStatus();
    size_t fetched_bytes = 0;
    const auto copy = [&](py::handle fetched) {
      const auto bytes = fetched.cast<std::string_view>();
      fetched_bytes = bytes.size();
      bytes.copy(into.data(), into.size());
    };
    absl::Status status = stores_.Ask(name_, copy, "read", name_, offset, offset + into.size());
    if (!status.ok() || fetched_bytes == into.size()) return status;
    return absl::DataLossError(absl::StrCat(name_, ": a read of ", into.size(), " bytes at ",
                                            offset, " gave ", fetched_bytes));
  }

 private:
  Stores stores_;
  std::string name_;
  uint64_t size_bytes_;
};

class RemoteFileSystem final : public FileSystem {
 public:
  explicit RemoteFileSystem(Stores stores) : stores_(std::move(stores)) {}

  absl::StatusOr<std::unique_ptr<RandomAccessInput>> Open(const std::string& path) const override {
    const absl::StatusOr<uint64_t> size_bytes = stores_.Get<uint64_t>(path, "size", path);
    if (!size_bytes.ok()) return size_bytes.status();
    return std::make_unique<RemoteInput>(stores_, path, *size_bytes);
  }

  absl::StatusOr<FileInfo> Examine(const std::string& path) const override {
    const auto facts = stores_.Get<std::tuple<bool, bool, std::string>>(path, "examine", path);
    if (!facts.ok()) return facts.status();
    return FileInfo{std::get<0>(*facts), std::get<1>(*facts), std::get<2>(*facts)};
  }

  absl::StatusOr<Paths> List(const std::string& folder, bool will_descend) const override {
    return stores_.Get<Paths>(folder + ": cannot list it", "list_names", folder, will_descend);
  }

  // Neither the paths that it gives nor its messages have the secrets of a URL.
  absl::StatusOr<Paths> Find(const std::string& pattern) const override {
    const auto hidden = stores_.Get<std::string>("listing", "hide_secrets", pattern);
    if (!hidden.ok()) return hidden.status();
    const absl::Status begun = stores_.Ask(
        *hidden, [](py::handle) {}, "begin_search", *hidden);
    return begun.ok() ? FileSystem::Find(*hidden) : begun;
  }

 private:
  Stores stores_;
};

class RoutingFileSystem final : public FileSystem {
 public:
  explicit RoutingFileSystem(py::object stores)
      : all_are_remote_(!stores.attr("filesystem").is_none()),
        stores_(std::move(stores)),
        remote_(Coalescing(std::make_shared<RemoteFileSystem>(stores_))) {}

  // One operation may plan a query several times, and has to find the same files each time.
  absl::StatusOr<Paths> Find(const std::string& pattern) const override {
    absl::StatusOr<Paths> paths = stores_.Get<Paths>("listing", "matches", pattern);
    if (!paths.ok() || !paths->empty()) return paths;
    paths = Of(pattern)->Find(pattern);
    if (!paths.ok()) return paths;
    const absl::Status noted = stores_.Ask(
        "listing", [](py::handle) {}, "end_search", pattern, *paths);
    return noted.ok() ? paths : noted;
  }
  absl::StatusOr<FileInfo> Examine(const std::string& path) const override {
    return Of(path)->Examine(path);
  }
  absl::StatusOr<std::unique_ptr<RandomAccessInput>> Open(const std::string& path) const override {
    return Of(path)->Open(path);
  }

 private:
  std::shared_ptr<const FileSystem> Of(const std::string& path) const {
    return all_are_remote_ || path.find("://") != std::string::npos ? remote_ : Local();
  }

  bool all_are_remote_;
  Stores stores_;
  std::shared_ptr<const FileSystem> remote_;
};

}  // namespace

std::shared_ptr<const FileSystem> FileSystemOf(py::object stores) {
  return std::make_shared<RoutingFileSystem>(std::move(stores));
}

}  // namespace pinstripe::python
