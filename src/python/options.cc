#include <nanobind/stl/map.h>
#include <nanobind/stl/string_view.h>

#include "python/bindings.h"
#include "source/database/postgres/url.h"

namespace lakesift::python {
namespace {

// Lists are often long, and of the two types that need no call of `convert`.
Value Members(const nb::iterable& members, const nb::callable& convert) {
  Value::List items;
  for (const nb::handle member : members) {
    int64_t number = 0;
    std::string text;
    if (PyLong_CheckExact(member.ptr()) && nb::try_cast(member, number)) {
      items.emplace_back(number);
    } else if (PyUnicode_CheckExact(member.ptr()) && nb::try_cast(member, text)) {
      items.emplace_back(std::move(text));
    } else {
      items.push_back(nb::cast<Value>(convert(member)));
    }
  }
  return Value::ListOf(std::move(items));
}

void BindValue(nb::module_& module) {
  nb::class_<Value>(module, "Value")
      .def(nb::init<>())
      .def_static("boolean", [](bool truth) { return Value(truth); })
      .def_static("integer", [](int64_t number) { return Value(number); })
      .def_static("real", [](double number) { return Value(number); })
      .def_static("decimal", [](std::string text) { return Value(Decimal{std::move(text)}); })
      .def_static("text", [](std::string text) { return Value(std::move(text)); })
      .def_static("binary",
                  [](const nb::bytes& bytes) {
                    return Value(Binary{{bytes.c_str(), bytes.size()}});
                  })
      .def_static("date", [](int64_t days) { return Value(Date{days}); })
      .def_static("time", [](int64_t nanos) { return Value(Time{nanos}); })
      .def_static("timestamp",
                  [](int64_t seconds, int64_t nanos) {
                    return Value(Timestamp{seconds, nanos});
                  })
      .def_static("duration",
                  [](int64_t seconds, int64_t nanos) {
                    return Value(Duration{seconds, nanos});
                  })
      .def_static("members", Members);
  nb::class_<Params>(module, "Params")
      .def(nb::init<std::vector<Value>, std::map<std::string, Value>>());
}

void BindCache(nb::module_& module) {
  nb::class_<Cache>(module, "Cache")
      .def("__init__",
           [](Cache* self, uint64_t size, nb::handle directory, uint64_t directory_size) {
             new (self) Cache({size, ToPath(directory), directory_size});
           })
      .def("stats",
           [](const Cache& self) {
             const CacheStats stats = self.stats();
             return nb::make_tuple(stats.bytes, stats.hits, stats.misses, stats.evictions);
           })
      .def("clear", &Cache::Clear, WithoutGil());
}

template <typename Options>
void SetTypes(Options& options, nb::handle schema) {
  for (const Field& field : ImportSchema(schema).fields) options.types[field.name] = field.type;
}

// The members that ScanOptions and ExtractOptions share.
template <typename Options>
nb::class_<Options> BindRunOptions(nb::module_& module, const char* name) {
  return nb::class_<Options>(module, name)
      .def("__init__", [](Options* self) { new (self) Options{.on_progress = NoSignalRaised}; })
      .def_rw("columns", &Options::columns)
      .def_rw("threads", &Options::threads)
      .def_rw("memory_limit", &Options::memory_limit)
      .def_rw("on_corrupt", &Options::on_corrupt)
      .def_rw("strings", &Options::strings);
}

}  // namespace

nb::str FromPath(const std::string& path) {
  return nb::steal<nb::str>(PyUnicode_DecodeFSDefaultAndSize(path.data(), std::ssize(path)));
}

std::string ToPath(nb::handle path) {
  const auto bytes = nb::cast<nb::bytes>(nb::module_::import_("os").attr("fsencode")(path));
  return {bytes.c_str(), bytes.size()};
}

void BindOptions(nb::module_& module) {
  BindValue(module);
  module.def("parse_byte_size", ParseByteSize);
  module.def("shown_database_url", [](nb::handle source) -> std::optional<std::string> {
    const std::string text = ToPath(source);
    if (!database::postgres::IsUrl(text)) return std::nullopt;
    return database::postgres::Url::Parse(text).shown;
  });

  nb::enum_<StringLayout>(module, "StringLayout")
      .value("stored", StringLayout::kAsStored)
      .value("string", StringLayout::kString)
      .value("large", StringLayout::kLarge)
      .value("view", StringLayout::kView)
      .value("dictionary", StringLayout::kDictionary);

  module.def("open_option_names", [] {
    std::vector<std::string> names;
    for (const NamedOption& option : NamedOptions()) names.emplace_back(option.name);
    return names;
  });
  nb::class_<StorageOptions>(module, "StorageOptions")
      .def(nb::init<>())
      .def("set", nb::overload_cast<StorageOptions&, std::string_view, std::string_view>(SetOption))
      .def("add_header",
           [](StorageOptions& self, std::string name, std::string value) {
             self.headers.emplace_back(std::move(name), std::move(value));
           })
      .def("set_credentials",
           [](StorageOptions& self, nb::callable callback) {
             self.refresh_credentials = CallForCredentials(std::move(callback));
           })
      .def("set_file_system", [](StorageOptions& self, nb::object adapter) {
        self.file_system = AdaptFileSystem(std::move(adapter));
      });
  BindCache(module);
  nb::class_<OpenOptions>(module, "OpenOptions")
      .def(nb::init<>())
      .def("set_cache", [](OpenOptions& self, const Cache& cache) { self.cache = cache; })
      .def_rw("storage", &OpenOptions::storage)
      .def_rw("catalog_options", &OpenOptions::catalog_options)
      .def("set", nb::overload_cast<OpenOptions&, std::string_view, std::string_view>(SetOption))
      .def("set_null_values",
           [](OpenOptions& self, std::vector<std::string> nulls) {
             self.text.null_values = std::move(nulls);
           })
      .def("set_schema",
           [](OpenOptions& self, nb::handle schema) { self.schema = ImportSchema(schema); })
      .def("set_types", SetTypes<OpenOptions>);

  nb::class_<OnCorrupt>(module, "OnCorrupt")
      .def(nb::init<>())
      .def_static("skip", OnCorrupt::Skip)
      .def_static("call", CallOnCorrupt);

  BindRunOptions<ScanOptions>(module, "ScanOptions")
      .def_rw("rows_only", &ScanOptions::rows_only)
      .def_rw("params", &ScanOptions::params)

      .def_rw("order_by", &ScanOptions::order_by)
      .def_rw("limit", &ScanOptions::limit, nb::arg("value").none())
      .def_rw("offset", &ScanOptions::offset)
      .def_rw("batch_rows", &ScanOptions::batch_rows)
      .def("set_where", [](ScanOptions& self, std::string text) { self.where = std::move(text); })
      .def("set_pruning", [](ScanOptions& self, const std::vector<std::string>& layers) {
        self.pruning = Pruning::Only(layers);
      });

  BindRunOptions<ExtractOptions>(module, "ExtractOptions")
      .def("set_types", SetTypes<ExtractOptions>);
}

}  // namespace lakesift::python
