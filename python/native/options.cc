#include "python/native/options.h"

#include <pybind11/stl.h>

#include "python/native/file_system.h"
#include "python/native/values.h"

namespace pinstripe::python {
namespace {

namespace py = pybind11;

template <typename T>
constexpr const char* kWanted = std::is_same_v<T, bool>                       ? "True or False"
                                : std::is_same_v<T, std::string>              ? "a string"
                                : std::is_same_v<T, std::vector<std::string>> ? "a list of strings"
                                : std::is_integral_v<T> ? "a whole number in range"
                                                        : "another type";

// Leaves the default for None.
template <typename T>
void Take(const py::dict& given, const char* name, T& option) {
  if (!given.contains(name) || given[name].is_none()) return;
  try {
    option = given[name].cast<T>();
  } catch (const py::cast_error&) {
    throw py::type_error(std::string(name) + " cannot be " + std::string(py::repr(given[name])) +
                         "; give " + kWanted<T>);
  }
}

Resources ResourcesOf(const py::dict& given) {
  Resources resources;
  Take(given, "threads", resources.threads);
  Take(given, "memory_limit", resources.memory_limit_bytes);
  return resources;
}

Compression CompressionNamed(const std::string& name) {
  if (name == "auto") return Compression::kAuto;
  if (name == "none") return Compression::kNone;
  if (name == "snappy") return Compression::kSnappy;
  if (name == "zstd") return Compression::kZstd;
  throw py::value_error("compression is auto, none, snappy or zstd, not " + name);
}

}  // namespace

WriteOptions WriteOptionsOf(const py::dict& given) {
  WriteOptions options;
  std::string compression = "auto";
  Take(given, "compression", compression);
  options.compression = CompressionNamed(compression);
  Take(given, "page_records", options.page_records);
  Take(given, "row_group_records", options.row_group_records);
  Take(given, "sort_by", options.sort_by);
  Take(given, "cluster_by", options.cluster_by);
  Take(given, "bloom", options.bloom);
  Take(given, "skip_bad", options.skip_bad);
  Take(given, "drop_unknown_keys", options.drop_unknown_keys);
  Take(given, "check_fit", options.check_fit);
  Take(given, "drop_folder_keys", options.drop_folder_keys);
  Take(given, "overwrite", options.overwrite);
  Take(given, "keep_unfinished", options.keep_unfinished);
  Take(given, "made_from", options.made_from);
  Take(given, "roll_bytes", options.roll_bytes);
  Take(given, "roll_age_ms", options.roll_age_ms);
  options.resources = ResourcesOf(given);
  return options;
}

ReadOptions ReadOptionsOf(const py::dict& given) {
  ReadOptions options;
  Take(given, "columns", options.columns);
  Take(given, "where", options.where);
  Take(given, "limit", options.limit);
  options.file_system = FileSystemOf(given["stores"]);
  options.resources = ResourcesOf(given);
  return options;
}

QueryOptions QueryOptionsOf(const py::dict& given) {
  QueryOptions options;
  Take(given, "tables", options.tables);
  Take(given, "schemas", options.schemas);
  for (const auto& [name, value] : py::dict(given["parameters"]))
    options.parameters[py::str(name)] = ValueFromPython(value);
  options.file_system = FileSystemOf(given["stores"]);
  options.resources = ResourcesOf(given);
  return options;
}

ArrowOptions ArrowOptionsOf(const py::dict& given) {
  ArrowOptions options;
  Take(given, "microseconds", options.microseconds);
  Take(given, "lossless", options.lossless);
  Take(given, "max_offset", options.max_offset);
  Take(given, "share_index", options.share.index);
  Take(given, "share_count", options.share.count);
  Take(given, "partials", options.partials);
  return options;
}

std::optional<Framing> FramingOf(const py::object& name) {
  if (name.is_none()) return std::nullopt;
  std::string known;
  for (const NamedFraming& named : kFramings) {
    if (named.name == std::string(py::str(name))) return named.framing;
    (known += " ") += named.name;
  }
  throw py::value_error("framing is one of:" + known);
}

}  // namespace pinstripe::python
