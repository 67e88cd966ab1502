#include "python/native/file_system.h"

#include <absl/strings/str_cat.h>
#include <pybind11/stl.h>

#include <cstring>

#include "python/native/calls.h"

namespace pinstripe::python {
namespace {

// A Python object that any thread may use or let go of.
class SharedObject {
 public:
  explicit SharedObject(py::object object)
      : object_(new py::object(std::move(object)), [](py::object* held) {
          const py::gil_scoped_acquire gil;
          delete held;
        }) {}

  // An exception becomes a failure that names `place`.
  template <typename Use>
  auto Call(const std::string& place, Use use) const -> decltype(use(py::object())) {
    const py::gil_scoped_acquire gil;
    try {
      return use(*object_);
    } catch (const py::error_already_set& error) {
      // Ctrl-C is no failure of the file system.
      if (!error.matches(PyExc_Exception)) RaiseAfterWork(error);
      const absl::StatusCode code =
          error.matches(PyExc_FileNotFoundError) ? absl::StatusCode::kNotFound
          : error.matches(PyExc_PermissionError) ? absl::StatusCode::kPermissionDenied
                                                 : absl::StatusCode::kUnavailable;
      return absl::Status(code, absl::StrCat(place, ": ", std::string(py::repr(error.value()))));
    }
  }

 private:
  std::shared_ptr<py::object> object_;
};

class RemoteInput final : public RandomAccessInput {
 public:
  RemoteInput(SharedObject stores, std::string name, uint64_t size_bytes)
      : stores_(std::move(stores)), name_(std::move(name)), size_bytes_(size_bytes) {}

  const std::string& name() const override { return name_; }
  uint64_t size_bytes() const override { return size_bytes_; }

  absl::Status ReadAt(uint64_t offset, std::span<char> into) const override {
    if (into.empty()) return absl::OkStatus();
    return stores_.Call(name_, [&](const py::object& stores) {
      const py::bytes fetched = stores.attr("read")(name_, offset, offset + into.size());
      const auto bytes = static_cast<std::string_view>(fetched);
      if (bytes.size() != into.size()) {
        return absl::DataLossError(absl::StrCat(name_, ": a read of ", into.size(), " bytes at ",
                                                offset, " gave ", bytes.size()));
      }
      std::memcpy(into.data(), bytes.data(), bytes.size());
      return absl::OkStatus();
    });
  }

 private:
  SharedObject stores_;
  std::string name_;
  uint64_t size_bytes_;
};

class RemoteFileSystem final : public FileSystem {
 public:
  explicit RemoteFileSystem(SharedObject stores) : stores_(std::move(stores)) {}

  absl::StatusOr<std::vector<std::string>> Find(const std::string& pattern) const override {
    return stores_.Call(pattern, [&](const py::object& stores) {
      absl::StatusOr<std::vector<std::string>> paths(absl::in_place);
      for (const py::handle path : stores.attr("find")(pattern)) paths->push_back(py::str(path));
      return paths;
    });
  }

  absl::StatusOr<std::unique_ptr<RandomAccessInput>> Open(const std::string& path) const override {
    return stores_.Call(path, [&](const py::object& stores) {
      return absl::StatusOr<std::unique_ptr<RandomAccessInput>>(
          std::make_unique<RemoteInput>(stores_, path, stores.attr("size")(path).cast<uint64_t>()));
    });
  }

 private:
  SharedObject stores_;
};

class RoutingFileSystem final : public FileSystem {
 public:
  explicit RoutingFileSystem(py::object stores)
      : all_are_remote_(!stores.attr("filesystem").is_none()),
        stores_(std::move(stores)),
        remote_(Coalescing(std::make_shared<RemoteFileSystem>(stores_))) {}

  absl::StatusOr<std::vector<std::string>> Find(const std::string& pattern) const override {
    using Paths = absl::StatusOr<std::vector<std::string>>;
    Paths paths = stores_.Call(pattern, [&](const py::object& stores) -> Paths {
      return stores.attr("listings")
          .attr("get")(py::bytes(pattern), py::list())
          .cast<Paths::value_type>();
    });
    if (!paths.ok() || !paths->empty()) return paths;
    paths = Of(pattern)->Find(pattern);
    if (!paths.ok()) return paths;
    return stores_.Call(pattern, [&](const py::object& stores) {
      py::list listing;
      for (const std::string& path : *paths) listing.append(py::bytes(path));
      stores.attr("listings")[py::bytes(pattern)] = listing;
      return paths;
    });
  }
  absl::StatusOr<std::unique_ptr<RandomAccessInput>> Open(const std::string& path) const override {
    return Of(path)->Open(path);
  }

 private:
  std::shared_ptr<const FileSystem> Of(const std::string& path) const {
    return all_are_remote_ || path.find("://") != std::string::npos ? remote_ : Local();
  }

  bool all_are_remote_;
  SharedObject stores_;
  std::shared_ptr<const FileSystem> remote_;
};

}  // namespace

std::shared_ptr<const FileSystem> FileSystemOf(py::object stores) {
  return std::make_shared<RoutingFileSystem>(std::move(stores));
}

}  // namespace pinstripe::python
