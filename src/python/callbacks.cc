#include <atomic>
#include <memory>
#include <thread>

#include "base/fail.h"
#include "python/bindings.h"

namespace lakesift::python {
namespace {

// A thread that asks for the GIL while the interpreter exits is ended where it stands, which C++
// does not survive. So each call is counted, and the exit waits for them.
class CallInFlight {
 public:
  explicit CallInFlight(std::nothrow_t /*unchecked*/) { ++count_; }
  CallInFlight() : CallInFlight(std::nothrow) {
    if (is_refused()) Fail(ErrorKind::kCancelled, "the interpreter is exiting");
  }
  CallInFlight(const CallInFlight&) = delete;
  CallInFlight& operator=(const CallInFlight&) = delete;
  ~CallInFlight() { --count_; }

  // The exiting thread itself may go on.
  static bool is_refused() { return are_refused_ && !is_exiting_thread_; }

  // The wait is bounded, since a forked child has its parent's count and none of its threads.
  static void RefuseAndAwait() {
    constexpr int kMostMilliseconds = 5000;
    is_exiting_thread_ = true;
    are_refused_ = true;
    for (int waited = 0; count_ > 0 && waited < kMostMilliseconds; ++waited)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

 private:
  static inline std::atomic<int> count_ = 0;
  static inline std::atomic<bool> are_refused_ = false;
  static inline thread_local bool is_exiting_thread_ = false;
};

// A Python object that C++ may copy and drop on any thread, with or without the GIL.
std::shared_ptr<const nb::object> Share(nb::object object) {
  return {new nb::object(std::move(object)), [](nb::object* shared) {
            const CallInFlight call(std::nothrow);
            if (!nb::is_alive() || CallInFlight::is_refused()) return;
            const nb::gil_scoped_acquire gil;
            delete shared;
          }};
}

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

// Runs Python code for a worker. Its exception becomes an Error, which can say where it happened.
template <typename Work>
auto Calling(const char* what, const Work& work) {
  const CallInFlight call;
  const nb::gil_scoped_acquire gil;
  try {
    return work();
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    Fail(error.matches(PyExc_FileNotFoundError) ? ErrorKind::kNotFound : ErrorKind::kIo,
         "{} failed: {}: {}", what, nb::type_name(error.type()).c_str(),
         nb::str(error.value()).c_str());
  }
}

class PythonFileSystem final : public FileSystem {
 public:
  explicit PythonFileSystem(nb::object adapter) : adapter_(Share(std::move(adapter))) {}

  std::optional<FileInfo> Stat(const std::string& path) override {
    return Calling(kName, [&] {
      const nb::object info = adapter_->attr("stat")(FromPath(path));
      return info.is_none() ? std::nullopt : std::optional(InfoFrom(info));
    });
  }

  std::vector<FileInfo> List(const std::string& folder) override {
    return Calling(kName, [&] {
      std::vector<FileInfo> children;
      for (const nb::handle info : adapter_->attr("list")(FromPath(folder)))
        children.push_back(InfoFrom(info));
      return children;
    });
  }

  void Read(const std::string& path, uint64_t offset, std::span<uint8_t> out) override {
    Calling(kName, [&] {
      const BorrowedBytes bytes(adapter_->attr("read")(FromPath(path), offset, out.size()));
      if (bytes.span().size() != out.size())
        Fail(ErrorKind::kIo, "{} gave {} of {} bytes; the file may have changed", kName,
             bytes.span().size(), out.size());
      std::copy_n(bytes.span().data(), out.size(), out.data());
    });
  }

 private:
  static constexpr const char* kName = "the file system";

  static FileInfo InfoFrom(nb::handle info) {
    return {ToPath(info[0]), nb::cast<bool>(info[1]), nb::cast<uint64_t>(info[2]),
            nb::cast<std::string>(info[3])};
  }

  std::shared_ptr<const nb::object> adapter_;
};

}  // namespace

void EndCallsFromWorkers() {
  const GilReleased no_gil;
  CallInFlight::RefuseAndAwait();
}

std::shared_ptr<FileSystem> AdaptFileSystem(nb::object adapter) {
  return std::make_shared<PythonFileSystem>(std::move(adapter));
}

std::function<Credentials()> CallForCredentials(nb::callable callback) {
  return [shared = Share(std::move(callback))] {
    return Calling("the credentials callback", [&] {
      const nb::object given = (*shared)();
      Credentials credentials{nb::cast<std::string>(given[0]), nb::cast<std::string>(given[1]),
                              nb::cast<std::string>(given[2])};
      if (!given[3].is_none())
        credentials.expiry = std::chrono::system_clock::from_time_t(nb::cast<int64_t>(given[3]));
      return credentials;
    });
  };
}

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
