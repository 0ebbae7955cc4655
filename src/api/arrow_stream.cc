#include <cerrno>
#include <functional>

#include "lakesift/batch.h"
#include "lakesift/error.h"

namespace lakesift {
namespace {

int ErrorNumberOf(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kNotFound: return ENOENT;
    case ErrorKind::kIo: return EIO;
    case ErrorKind::kUnsupported: return ENOSYS;
    case ErrorKind::kOutOfMemory: return ENOMEM;
    case ErrorKind::kCancelled: return EINTR;
    default: return EINVAL;
  }
}

struct ExportedStream {
  std::shared_ptr<const Schema> schema;
  std::function<std::optional<Batch>()> next;
  // Copying an exception cannot fail, where copying its message could.
  std::optional<Error> error{};
};

ExportedStream& StateOf(ArrowArrayStream* stream) {
  return *static_cast<ExportedStream*>(stream->private_data);
}

// No exception may cross the C interface.
template <typename Work>
int Guarded(ArrowArrayStream* stream, const Work& work) {
  ExportedStream& state = StateOf(stream);
  try {
    work(state);
    return 0;
  } catch (const Error& error) {
    state.error = error;
    return ErrorNumberOf(error.kind());
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  } catch (const std::exception& error) {
    // From a callback or a source of the user's.
    state.error.emplace(ErrorKind::kIo, error.what());
    return EIO;
  } catch (...) {
    return EIO;
  }
}

void ExportStream(ExportedStream state, ArrowArrayStream* out) {
  out->private_data = new ExportedStream(std::move(state));
  out->get_schema = [](ArrowArrayStream* self, ArrowSchema* schema) {
    return Guarded(self, [&](const ExportedStream& stream) { stream.schema->Export(schema); });
  };
  out->get_next = [](ArrowArrayStream* self, ArrowArray* array) {
    *array = {};
    return Guarded(self, [&](const ExportedStream& stream) {
      if (const std::optional<Batch> batch = stream.next()) batch->Export(array);
    });
  };
  out->get_last_error = [](ArrowArrayStream* self) {
    return StateOf(self).error ? StateOf(self).error->what() : "the scan failed";
  };
  out->release = [](ArrowArrayStream* self) {
    delete &StateOf(self);
    self->release = nullptr;
  };
}

}  // namespace

void BatchStream::Export(ArrowArrayStream* out) const {
  ExportStream({schema_, [stream = *this] { return stream.Next(); }}, out);
}

void Rows::Export(ArrowArrayStream* out) const {
  auto next =
      [left = std::vector(batches.rbegin(), batches.rend())]() mutable -> std::optional<Batch> {
    if (left.empty()) return std::nullopt;
    Batch batch = std::move(left.back());
    left.pop_back();
    return batch;
  };
  ExportStream({schema, std::move(next)}, out);
}

}  // namespace lakesift
