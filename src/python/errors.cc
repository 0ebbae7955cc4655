#include <cstring>

#include "base/runtime/host.h"
#include "python/bindings.h"

namespace lakesift::python {
namespace {

// In the order of ErrorKind.
constexpr const char* kClassNames[] = {
    "InvalidArgumentError", "TypeMismatchError", "OutOfRangeError",
    "NotFoundError",        "StorageError",      "BadDataError",
    "UnsupportedError",     "OutOfMemoryError",  "CancelledError"};

unsigned long main_thread = 0;  // NOLINT(google-runtime-int): Python's type for thread ids.

// What a signal handler raised during a run. Guarded by the GIL.
std::optional<nb::python_error>& SignalException() {
  static auto* const exception = new std::optional<nb::python_error>;
  return *exception;
}

bool RaiseSignalException() {
  if (!SignalException()) return false;
  SignalException()->restore();
  SignalException().reset();
  return true;
}

void Raise(const Error& error) {
  if (error.kind() == ErrorKind::kCancelled &&
      (RaiseSignalException() || PyErr_CheckSignals() != 0))
    return;
  const nb::object type =
      nb::module_::import_("lakesift.errors").attr(kClassNames[static_cast<size_t>(error.kind())]);
  const nb::object message = nb::steal(PyUnicode_DecodeUTF8(
      error.what(), static_cast<Py_ssize_t>(std::strlen(error.what())), "backslashreplace"));
  PyErr_SetObject(type.ptr(), message.ptr());
}

bool HoldsGil() {
#ifdef Py_LIMITED_API
  // Since Python 3.12, a thread has a current state only while it does.
  return PyThreadState_GetDict() != nullptr;
#else
  return PyGILState_Check() != 0;
#endif
}

std::string FolderOfPackage(const char* package) {
  const nb::gil_scoped_acquire gil;
  const nb::object spec = nb::module_::import_("importlib.util").attr("find_spec")(package);
  if (spec.is_none() || spec.attr("origin").is_none()) return "";
  const std::string origin = ToPath(spec.attr("origin"));
  return origin.substr(0, origin.rfind('/') + 1);
}

}  // namespace

void BindErrors() {
  main_thread = nb::cast<decltype(main_thread)>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  Host::Get() = {[] {
                   // Once Python has ended, it says that every thread holds the GIL.
                   return Py_IsInitialized() != 0 && HoldsGil()
                              ? static_cast<void*>(PyEval_SaveThread())
                              : nullptr;
                 },
                 [](void* state) {
                   if (state != nullptr) RetakeGil(static_cast<PyThreadState*>(state));
                 },
                 [] { return !NoSignalRaised({}); }, FolderOfPackage, FindCloudCredentials};
  nb::register_exception_translator([](const std::exception_ptr& exception, void*) {
    try {
      std::rethrow_exception(exception);
    } catch (const Error& error) {
      Raise(error);
    }
  });
}

bool NoSignalRaised(const Progress& /*progress*/) {
  // Only the main thread handles signals, and taking the GIL on another library's could deadlock.
  if (PyThread_get_thread_ident() != main_thread) return true;
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() == 0) return true;
  SignalException().emplace();
  // When another library is the consumer, it raises an error of its own; this follows at once.
  Py_AddPendingCall([](void*) { return RaiseSignalException() ? -1 : 0; }, nullptr);
  return false;
}

}  // namespace lakesift::python
