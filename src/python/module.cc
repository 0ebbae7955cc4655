#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include "base/runtime/host.h"
#include "cli/cli.h"
#include "cli/console.h"
#include "column/type_traits.h"
#include "python/bindings.h"
#include "python/calls.h"
#include "simd/dispatch.h"

namespace lakesift::python {
namespace {

std::vector<std::string> ToPaths(const nb::list& objects) {
  std::vector<std::string> paths;
  for (const nb::handle object : objects) paths.push_back(ToPath(object));
  return paths;
}

// Row numbers come as buffers of unsigned 64-bit integers.
void BindTable(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def_static("open",
                  [](const nb::list& sources, const OpenOptions& options) {
                    const std::vector<std::string> paths = ToPaths(sources);
                    const GilReleased no_gil;
                    return Table::Open(paths, options);
                  })
      .def(
          "schema", [](const Table& self) { return self.schema(); }, WithoutGil())
      .def_static("open_arrow", OpenArrow, nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def_static("open_source",
                  [](nb::object adapter, const OpenOptions& options) {
                    return Table::FromSource(AdaptSource(std::move(adapter)), options);
                  })
      .def("with_schema",
           [](const Table& self, nb::handle exporter) {
             Schema schema = ImportSchema(exporter);
             const GilReleased no_gil;
             return self.WithSchema(std::move(schema));
           })
      .def("statistics", &Table::statistics, WithoutGil())
      .def("is_repeatable", &Table::is_repeatable)
      .def("snapshot", &Table::snapshot)
      .def("text_options", &Table::text_options, WithoutGil())
      .def("files",
           [](const Table& self) {
             const std::span<const std::string> paths = [&] {
               const GilReleased no_gil;
               return self.files();
             }();
             nb::list files;
             for (const std::string& path : paths) files.append(FromPath(path));
             return files;
           })
      .def("history", &Table::History, WithoutGil())
      .def("scan", &Table::Scan, WithoutGil())
      .def("preload", &Table::Preload, WithoutGil())
      .def("take",
           [](const Table& self, nb::handle positions, const ExtractOptions& options) {
             const BorrowedBytes numbers(positions);
             const GilReleased no_gil;
             return self.Take(numbers.span<uint64_t>(), options);
           })
      .def("extract",
           [](const Table& self, nb::handle row_ids, const ExtractOptions& options) {
             const BorrowedBytes numbers(row_ids);
             const GilReleased no_gil;
             return self.Extract(numbers.span<uint64_t>(), options);
           })
      .def("extract_from", [](const Table& self, nb::handle files, nb::handle rows,
                              const ExtractOptions& options) {
        const BorrowedBytes file_numbers(files);
        const BorrowedBytes row_numbers(rows);
        const GilReleased no_gil;
        return self.Extract(file_numbers.span<uint64_t>(), row_numbers.span<uint64_t>(), options);
      });
}

void BindSplit(nb::module_& module) {
  nb::class_<Statistics>(module, "Statistics")
      .def_ro("rows", &Statistics::rows)
      .def_ro("bytes", &Statistics::bytes)
      .def_ro("exact", &Statistics::exact);
  nb::class_<Split>(module, "Split")
      .def_static("from_json", Split::FromJson)
      .def("to_json", &Split::ToJson)
      .def("file", [](const Split& self) { return FromPath(self.file()); })
      .def("statistics", &Split::statistics)
      .def("source", [](const Split& self) { return SourceBehind(self.source().get()); })
      .def(
          "read",
          [](const Split& self, std::optional<OnCorrupt> on_corrupt,
             std::optional<StorageOptions> storage, const nb::object& source,
             std::optional<Cache> cache,
             std::optional<std::map<std::string, std::string>> catalog_options,
             std::optional<std::string> url) {
            return self.Read({std::move(on_corrupt), NoSignalRaised, std::move(storage),
                              source.is_none() ? nullptr : AdaptSource(source), std::move(cache),
                              std::move(catalog_options), std::move(url)});
          },
          nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg().none(),
          nb::arg().none());
}

// With structs in place of intervals. Nothing if it has none.
std::optional<Schema> SchemaWithoutIntervals(const Scan& scan) {
  const std::function<bool(const Field&)> has_interval = [&](const Field& field) {
    return field.type.id == TypeId::kInterval ||
           std::ranges::any_of(field.type.children, has_interval);
  };
  if (std::ranges::none_of(scan.schema().fields, has_interval)) return std::nullopt;
  Schema schema = scan.schema();
  for (Field& field : schema.fields)
    field.type = has_interval(field) ? PlainType(field.type) : field.type;
  return schema;
}

std::string Preview(const Scan& scan, size_t width) {
  std::string text;
  scan.Print(
      TextFormat::kTable, [&](std::string_view piece) { text += piece; }, width);
  return text;
}

void Save(const Scan& scan, nb::handle path, SaveOptions options,
          const nb::callable& write_binary) {
  const std::string target = ToPath(path);
  options.write_binary = [&](const BatchStream& batches, const std::string& format,
                             const std::string& file, const std::string& name) {
    const InPython python;
    write_binary(BatchStream(batches), format, FromPath(name), FromPath(file));
  };
  const GilReleased no_gil;
  scan.Save(target, options);
}

void BindScan(nb::module_& module) {
  nb::class_<SaveOptions>(module, "SaveOptions")
      .def(nb::init<>())
      .def_rw("format", &SaveOptions::format)
      .def_rw("partition_by", &SaveOptions::partition_by)
      .def_rw("compression", &SaveOptions::compression)
      .def_rw("header", &SaveOptions::header)
      .def_rw("spreadsheet_safe", &SaveOptions::spreadsheet_safe)
      .def_rw("storage", &SaveOptions::storage);
  nb::class_<SortColumn>(module, "SortColumn")
      .def_ro("name", &SortColumn::name)
      .def_ro("position", &SortColumn::position)
      .def_ro("descending", &SortColumn::descending)
      .def_ro("nulls_first", &SortColumn::nulls_first);
  nb::class_<Scan>(module, "Scan")
      .def_static("open",
                  [](const nb::list& sources, const OpenOptions& open, const ScanOptions& options) {
                    const std::vector<std::string> paths = ToPaths(sources);
                    const GilReleased no_gil;
                    return Scan::Open(paths, open, options);
                  })
      .def("is_repeatable", &Scan::is_repeatable)
      .def("snapshot", &Scan::snapshot)
      .def("order", &Scan::order)
      .def("splits", &Scan::Splits, WithoutGil())
      .def("schema", [](const Scan& self) { return self.schema(); })
      .def(
          "narrow",
          [](const Scan& self, std::optional<std::vector<std::string>> columns,
             const std::optional<Expr>& where, std::optional<uint64_t> limit) {
            return self.Narrow({.columns = std::move(columns),
                                .where = where ? Where(*where) : Where(),
                                .limit = limit});
          },
          nb::arg().none(), nb::arg().none(), nb::arg().none(), WithoutGil())
      .def(
          "summarize",
          [](const Scan& self, std::vector<std::string> aggregates, std::vector<std::string> by,
             std::string order_by, std::optional<uint64_t> limit, Params params) {
            return self.Summarize({std::move(aggregates), std::move(by), std::move(order_by), limit,
                                   std::move(params)});
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), WithoutGil())
      .def("sample", &Scan::Sample, WithoutGil())
      .def("shuffle", &Scan::Shuffle, WithoutGil())
      .def("run", &Scan::Run)
      .def("export_run", ExportRun)
      .def("collect", &Scan::Collect, WithoutGil())
      .def("count", &Scan::Count, WithoutGil())
      .def("explain", &Scan::Explain, WithoutGil())
      .def("metrics", &Scan::metrics)
      .def("warnings", &Scan::warnings)
      .def("schema_without_intervals", SchemaWithoutIntervals)
      .def("preview", Preview, WithoutGil())
      .def("save", Save);
}

// The GIL stays held: the command is all that this process does.
int RunCommand(const nb::list& words, const nb::callable& write_binary) {
  return cli::Main(ToPaths(words), [&](const BatchStream& batches, const std::string& format,
                                       const std::string& path, const std::string& name,
                                       const cli::BinaryStyle& style) {
    const InPython python;
    try {
      write_binary(BatchStream(batches), format, FromPath(name), FromPath(path), style.compression,
                   style.layout, style.bloom);
    } catch (const nb::python_error& error) {
      if (error.matches(PyExc_BrokenPipeError)) throw cli::OutputClosed();
      throw Error(
          error.matches(PyExc_IndexError) ? ErrorKind::kOutOfRange
          : error.matches(nb::module_::import_("lakesift.errors").attr("InvalidArgumentError"))
              ? ErrorKind::kInvalidArgument
              : ErrorKind::kIo,
          nb::str(error.value()).c_str());
    }
  });
}

}  // namespace
}  // namespace lakesift::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature.
  namespace python = lakesift::python;
  // Daemon threads and exported streams rightly outlive the interpreter.
  nanobind::set_leak_warnings(false);
  python::BindErrors();
  python::BindArrow(module);
  python::BindOptions(module);
  python::BindExpr(module);
  python::BindSplit(module);
  python::BindTable(module);
  python::BindScan(module);
  python::BindHybridScan(module);
  nanobind::module_::import_("atexit").attr("register")(
      nanobind::cpp_function(python::EndCallsFromWorkers));
  Py_AtExit(lakesift::StopWorkForExit);
  module.def("set_zone_folder", [](nanobind::handle folder) {
    lakesift::Host::Get().zone_folder = python::ToPath(folder);
  });
  module.def("version", lakesift::Version);
  module.def("limit_to_avx2", lakesift::simd::LimitToAvx2);
  module.def("parse_schema", lakesift::ParseSchema);
  module.def("names_text", [](nanobind::handle path) {
    return lakesift::TextFormatOf(python::ToPath(path)).has_value();
  });
  module.def("run_command", python::RunCommand);
}
