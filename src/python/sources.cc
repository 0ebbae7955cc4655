#include "python/bindings.h"
#include "python/calls.h"

namespace lakesift::python {
namespace {

// Moves the stream out of an object's capsule. Needs the GIL.
void TakeStream(nb::handle exporter, ArrowArrayStream* out) {
  const nb::object capsule = exporter.attr("__arrow_c_stream__")();
  auto* stream =
      static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
  if (stream == nullptr) throw nb::python_error();
  *out = std::exchange(*stream, {});
}

// An object that gives the same stream whenever it is asked, as a table in memory does.
class RepeatableSource final : public Source {
 public:
  RepeatableSource(nb::object exporter, std::optional<uint64_t> rows)
      : exporter_(Share(std::move(exporter))), rows_(rows) {}

  std::string name() const override { return "<arrow table>"; }
  Statistics statistics() const override { return {.rows = rows_, .exact = rows_.has_value()}; }

  Schema schema() const override {
    ArrowArrayStream stream;
    OpenStream(&stream);
    return Table::FromStream(&stream).schema();
  }

  void Open(const SourceRequest& /*request*/, ArrowArrayStream* out) override { OpenStream(out); }

 private:
  void OpenStream(ArrowArrayStream* out) const {
    const CallInFlight call;
    const nb::gil_scoped_acquire gil;
    TakeStream(*exporter_, out);
  }

  std::shared_ptr<const nb::object> exporter_;
  std::optional<uint64_t> rows_;
};

}  // namespace

Table OpenArrow(nb::object exporter, bool is_repeatable, std::optional<uint64_t> rows,
                const OpenOptions& options) {
  if (is_repeatable)
    return Table::FromSource(std::make_shared<RepeatableSource>(std::move(exporter), rows),
                             options);
  ArrowArrayStream stream;
  TakeStream(exporter, &stream);
  return Table::FromStream(&stream, options);
}

OnCorrupt CallOnCorrupt(nb::callable callback) {
  return OnCorrupt::Call([shared = Share(std::move(callback))](const CorruptRecord& record) {
    const CallInFlight call;
    const nb::gil_scoped_acquire gil;
    (*shared)(FromPath(record.file), record.line, nb::bytes(record.text.data(), record.text.size()),
              nb::bytes(record.reason.data(), record.reason.size()));
  });
}

}  // namespace lakesift::python
