// pinstripe._native. The package's Python modules are its only callers; _native.pyi has its types.
#include <pybind11/stl.h>

#include "pinstripe/arrow.h"
#include "pinstripe/merge.h"
#include "pinstripe/printable.h"
#include "pinstripe/reader.h"
#include "pinstripe/verify.h"
#include "python/native/calls.h"
#include "python/native/guarded.h"
#include "python/native/options.h"
#include "python/native/output.h"
#include "python/native/values.h"
#include "python/native/write_all.h"

namespace pinstripe::python {
namespace {

template <typename Work>
auto Interruptibly(Resources& resources, Work work) {
  const Interruption interruption;
  interruption.Watch(resources);
  return interruption.Get(work);
}

py::list ReadSome(Guarded<Reader>& reader) {
  std::string bytes;
  std::vector<size_t> ends;
  reader.Run([&](Reader& inner) {
    bytes.reserve(2 * kBytesPerCall);
    for (std::string_view record; bytes.size() < kBytesPerCall && ends.size() < kRecordsPerCall;) {
      const absl::StatusOr<bool> found = inner.NextSerialized(record);
      // The reader repeats its failure, so the records before it can be handed out first.
      if (!found.value_or(false)) return ends.empty() ? found.status() : absl::OkStatus();
      ends.push_back((bytes += record).size());
    }
    return absl::OkStatus();
  });
  py::list records(ends.size());
  for (size_t i = 0, start = 0; i < ends.size(); start = ends[i++])
    PyList_SET_ITEM(records.ptr(), i, py::bytes(&bytes[start], ends[i] - start).release().ptr());
  return records;
}

// Rows are converted as they come, while they are still in the cache.
py::list FetchAll(Guarded<Query>& guarded) {
  py::list all;
  std::exception_ptr failure;
  const auto take = [&](std::span<const Row> rows) {
    try {
      const GilHeld held;
      RunOrSleepAtExit([&] { AppendRows(rows, all); });
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception&) {
      // The library would turn it into a status, and lose its type.
      failure = std::current_exception();
    }
    return failure ? absl::CancelledError() : absl::OkStatus();
  };
  guarded.RunHere([&](Query& query) {
    const absl::Status status = query.ForEachRunOfRows(take);
    return failure ? absl::OkStatus() : status;
  });
  if (failure) std::rethrow_exception(failure);
  return all;
}

py::list BytesOf(const std::vector<std::string>& texts) {
  py::list list;
  for (const std::string& text : texts) list.append(py::bytes(text));
  return list;
}

py::tuple ToPython(const FileReport& report) {
  py::list lost;
  for (const auto [first, last] : report.lost) lost.append(py::make_tuple(first, last));
  return py::make_tuple(BytesOf(report.faults), report.intact_records, lost, report.lacks_end,
                        report.stray_records);
}

py::dict ToPython(const WriteSummary& summary) {
  py::list warnings;
  for (const std::string& warning : summary.warnings) warnings.append(PrintableLines(warning));
  return py::dict(py::arg("records") = summary.records, py::arg("file_bytes") = summary.file_bytes,
                  py::arg("files") = BytesOf(summary.files),
                  py::arg("skipped_records") = summary.skipped_records,
                  py::arg("first_faults") = BytesOf(summary.first_faults),
                  py::arg("warnings") = warnings);
}

template <typename Options, typename Export>
py::capsule ToStream(Export exporter, const std::string& what, Options options,
                     const py::dict& arrow) {
  WatchFromConsumer(options.resources);
  const ArrowOptions arrow_options = ArrowOptionsOf(arrow);
  ArrowOwned<ArrowArrayStream> stream;
  Check(WithoutGil([&] { return exporter(what, options, stream, arrow_options); }));
  return StreamCapsule(std::move(stream));
}

void DefineSchema(py::module_& module) {
  py::class_<Schema>(module, "Schema")
      .def(py::init([](const std::string& descriptor_set, const std::string& type) {
        return Unwrap(Schema::FromDescriptorSet(descriptor_set, type));
      }))
      .def_static("from_protos",
                  [](const std::vector<std::string>& paths, const std::vector<std::string>& imports,
                     const std::string& type) {
                    return Unwrap(Schema::FromProtoFiles(paths, imports, type));
                  })
      .def_static("from_arrow",
                  [](const py::capsule& capsule, bool survey) {
                    ArrowArrayStream& stream = StreamIn(capsule);
                    return Unwrap(WithoutGil([&] { return SchemaFromArrow(stream, survey); }));
                  })
      .def("descriptor_set", [](const Schema& schema) { return py::bytes(schema.DescriptorSet()); })
      .def("type_name", [](const Schema& schema) { return std::string(schema.root().full_name()); })
      .def("inferred", &Schema::inferred)
      .def("proto_text", &Schema::ProtoText);
}

void DefineWriting(py::module_& module) {
  using Self = Guarded<Writer>;
  py::class_<Self>(module, "Writer")
      .def(py::init([](const std::string& path, const Schema& schema, const py::dict& given) {
        WriteOptions options = WriteOptionsOf(given);
        return Guard<Writer>(options.resources,
                             [&] { return Writer::Create(path, schema, options); });
      }))
      .def("write",
           [](Self& self, const py::bytes& record) {
             const auto bytes = static_cast<std::string_view>(record);
             Check(self.Briefly([&](Writer& writer) { return writer.WriteSerialized(bytes); }));
           })
      .def("write_all", WriteAll)
      .def("write_arrow",
           [](Self& self, const py::capsule& capsule, const Schema& schema, int threads) {
             ArrowArrayStream& stream = StreamIn(capsule);
             // On this thread, since Python code that feeds the stream may be bound to it.
             Resources resources;
             resources.threads = threads;
             const Interruption interruption;
             interruption.Watch(resources);
             interruption.RunHere([&] {
               return self.Locked(
                   [&](Writer& writer) { return WriteArrow(stream, schema, writer, resources); });
             });
           })
      .def("copy_scan",
           [](Self& self, const std::string& pattern, const py::dict& given) {
             ReadOptions options = ReadOptionsOf(given);
             return Interruptibly(options.resources, [&] {
               return self.Locked(
                   [&](Writer& writer) { return CopyRecords(pattern, options, writer); });
             });
           })
      .def("copy_result",
           [](Self& self, const std::string& sql, const py::dict& given) {
             QueryOptions options = QueryOptionsOf(given);
             return Interruptibly(options.resources, [&]() -> absl::StatusOr<bool> {
               absl::StatusOr<Query> query = Query::Prepare(sql, options);
               if (!query.ok()) return query.status();
               return self.Locked([&](Writer& writer) { return CopyRecords(*query, writer); });
             });
           })
      .def("flush", [](Self& self) { self.Run([](Writer& writer) { return writer.Flush(); }); })
      .def("is_inherited", &Self::is_inherited)
      .def("discard",
           [](Self& self) { Check(self.Briefly([](Writer& writer) { return writer.Discard(); })); })
      .def("abandon",
           [](Self& self) {
             return MessageOf(self.Briefly([](Writer& writer) { return writer.Abandon(); }));
           })
      .def("close", [](Self& self) {
        absl::StatusOr<WriteSummary> summary;
        self.Run([&](Writer& writer) { return (summary = writer.Close()).status(); });
        return ToPython(*summary);
      });
  module.def("printable_lines", &PrintableLines);
  module.def("merge", [](const std::vector<std::string>& inputs, const std::string& output,
                         const std::optional<Schema>& schema, const py::dict& given) {
    WriteOptions options = WriteOptionsOf(given);
    return ToPython(Interruptibly(options.resources,
                                  [&] { return MergeFiles(inputs, output, schema, options); }));
  });
  module.def("shred", [](const std::vector<std::string>& inputs, const std::string& output,
                         const std::optional<Schema>& schema, const py::object& framing_name,
                         const py::dict& given) {
    WriteOptions options = WriteOptionsOf(given);
    const std::optional<Framing> framing = FramingOf(framing_name);
    const std::vector<std::string> files =
        Unwrap(WithoutGil([&] { return FindInputFiles(inputs); }));
    return ToPython(Interruptibly(
        options.resources, [&] { return ShredFiles(files, framing, output, schema, options); }));
  });
}

void DefineReading(py::module_& module) {
  py::class_<Guarded<Reader>>(module, "Reader")
      .def(py::init([](const std::string& pattern, const py::dict& given) {
        ReadOptions options = ReadOptionsOf(given);
        return Guard<Reader>(options.resources, [&] { return Reader::Open(pattern, options); });
      }))
      .def("schema",
           [](Guarded<Reader>& self) {
             return self.Briefly([](Reader& reader) { return reader.schema(); });
           })
      .def("expect",
           [](Guarded<Reader>& self, const Schema& type) {
             Check(self.Briefly([&](Reader& reader) { return reader.Expect(type); }));
           })
      .def("read_some", ReadSome);
  module.def("scan_stream", [](const std::string& pattern, const py::dict& given) {
    return ToStream(ScanToArrow, pattern, ReadOptionsOf(given), given);
  });
}

void DefineChecking(py::module_& module) {
  module.def("verify", [](const std::string& path, const std::optional<std::string>& output,
                          const std::optional<Schema>& schema, const py::dict& given) {
    const ReadOptions reading = ReadOptionsOf(given);
    VerifyOptions options = {
        .schema = schema, .file_system = reading.file_system, .resources = reading.resources};
    options.overwrite = WriteOptionsOf(given).overwrite;
    return ToPython(Interruptibly(options.resources, [&] {
      return output.has_value() ? RecoverFile(path, *output, options) : VerifyFile(path, options);
    }));
  });
}

void DefineQuerying(py::module_& module) {
  py::class_<Guarded<Query>>(module, "Query")
      .def(py::init([](const std::string& sql, const py::dict& given) {
        QueryOptions options = QueryOptionsOf(given);
        return Guard<Query>(options.resources, [&] { return Query::Prepare(sql, options); });
      }))
      .def("column_names",
           [](Guarded<Query>& self) {
             return self.Briefly([](Query& query) { return query.column_names(); });
           })
      .def("schema",
           [](Guarded<Query>& self) {
             absl::StatusOr<Schema> schema;
             self.RunHere([&](Query& query) { return (schema = query.RecordSchema()).status(); });
             return *schema;
           })
      .def("table",
           [](Guarded<Query>& self, size_t width, uint64_t max_rows) {
             StringOutput output;
             TextSummary summary;
             self.RunHere([&](Query& query) {
               return query.WriteText({.width = width, .max_rows = max_rows}, output, &summary);
             });
             return std::pair(output.text(), summary.has_more_rows);
           })
      .def("rows", FetchAll);
  module.def("query_stream", [](const std::string& sql, const py::dict& given) {
    return ToStream(QueryToArrow, sql, QueryOptionsOf(given), given);
  });
  module.def("split_query", [](const std::string& sql, const py::dict& given) {
    QueryOptions options = QueryOptionsOf(given);
    const QuerySplit split =
        Interruptibly(options.resources, [&] { return SplitQuery(sql, options); });
    return std::pair(split.row_groups, split.has_partials);
  });
  module.def("run_share", [](const std::string& sql, const py::dict& given) {
    QueryOptions options = QueryOptionsOf(given);
    const TableShare share = ArrowOptionsOf(given).share;
    return py::bytes(
        Interruptibly(options.resources, [&] { return RunShare(sql, options, share); }));
  });
  module.def("merge_partials", [](const std::string& sql, const py::dict& given) {
    QueryOptions options = QueryOptionsOf(given);
    const std::vector<std::string> partials = ArrowOptionsOf(given).partials;
    return py::bytes(
        Interruptibly(options.resources, [&] { return MergePartials(sql, options, partials); }));
  });
}

}  // namespace
}  // namespace pinstripe::python

PYBIND11_MODULE(_native, module) {
  module.attr("version") = PINSTRIPE_VERSION;
  pinstripe::python::DefineSchema(module);
  pinstripe::python::DefineWriting(module);
  pinstripe::python::DefineOutput(module);
  pinstripe::python::DefineReading(module);
  pinstripe::python::DefineChecking(module);
  pinstripe::python::DefineQuerying(module);
}
