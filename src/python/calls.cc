#include "python/calls.h"

#include "base/fail.h"
#include "python/bindings.h"

namespace lakesift::python {
namespace {

std::atomic<int> calls = 0;
std::atomic<bool> are_refused = false;
thread_local bool is_exiting_thread = false;

// The exiting thread itself may go on.
bool IsRefused() { return are_refused && !is_exiting_thread; }

}  // namespace

CallInFlight::CallInFlight(std::nothrow_t /*unchecked*/) { ++calls; }

CallInFlight::CallInFlight() : CallInFlight(std::nothrow) {
  if (IsRefused()) Fail(ErrorKind::kCancelled, "the interpreter is exiting");
}

CallInFlight::~CallInFlight() { --calls; }

// The wait is bounded, since a forked child has its parent's count and none of its threads.
void EndCallsFromWorkers() {
  const GilReleased no_gil;
  is_exiting_thread = true;
  are_refused = true;
  AwaitZero(calls, std::chrono::seconds(5));
}

std::shared_ptr<const nb::object> Share(nb::object object) {
  return {new nb::object(std::move(object)), [](nb::object* shared) {
            const CallInFlight call(std::nothrow);
            if (!nb::is_alive() || IsRefused()) return;
            const nb::gil_scoped_acquire gil;
            delete shared;
          }};
}

}  // namespace lakesift::python
