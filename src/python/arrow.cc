#include "python/bindings.h"

namespace lakesift::python {
namespace {

// A capsule that releases the struct, unless a consumer has moved it away.
template <typename Struct, typename Exporter>
nb::capsule ToCapsule(const Exporter& exporter, const char* name) {
  auto exported = std::make_unique<Struct>();
  exporter.Export(exported.get());
  return {exported.release(), name, [](void* pointer) noexcept {
            const std::unique_ptr<Struct> owned(static_cast<Struct*>(pointer));
            if (owned->release != nullptr) owned->release(owned.get());
          }};
}

nb::capsule SchemaCapsule(const Schema& schema) {
  return ToCapsule<ArrowSchema>(schema, "arrow_schema");
}

// A requested schema is only a wish, which the interface lets a producer pass over.
template <typename Class>
nb::class_<Class> BindStream(nb::module_& module, const char* name) {
  return nb::class_<Class>(module, name)
      .def(
          "__arrow_c_stream__",
          [](const Class& self, nb::handle) {
            return ToCapsule<ArrowArrayStream>(self, "arrow_array_stream");
          },
          nb::arg("requested_schema").none() = nb::none());
}

nb::dict MetricsDict(const Metrics& metrics) {
  nb::dict dict;
  for (const MetricField& field : MetricFields())
    dict[nb::str(field.name.data(), field.name.size())] = metrics.*field.member;
  return dict;
}

}  // namespace

Schema ImportSchema(nb::handle exporter) {
  const nb::object capsule = exporter.attr("__arrow_c_schema__")();
  const void* schema = PyCapsule_GetPointer(capsule.ptr(), "arrow_schema");
  if (schema == nullptr) throw nb::python_error();
  return Schema::Import(*static_cast<const ArrowSchema*>(schema));
}

void BindArrow(nb::module_& module) {
  nb::class_<Schema>(module, "Schema").def("__arrow_c_schema__", SchemaCapsule);

  nb::class_<Metrics>(module, "Metrics").def("to_dict", MetricsDict);

  nb::class_<Batch>(module, "Batch")
      .def(
          "__arrow_c_array__",
          [](const Batch& self, nb::handle) {
            return nb::make_tuple(SchemaCapsule(self.schema()),
                                  ToCapsule<ArrowArray>(self, "arrow_array"));
          },
          nb::arg("requested_schema").none() = nb::none());

  BindStream<BatchStream>(module, "BatchStream")
      .def("schema", [](const BatchStream& self) { return self.schema(); })
      .def("next", &BatchStream::Next, WithoutGil());

  BindStream<Rows>(module, "Rows").def_ro("warnings", &Rows::warnings);
}

}  // namespace lakesift::python
