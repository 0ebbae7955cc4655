#include "base/fail.h"

#include <new>

namespace lakesift {

void ThrowFormatted(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  throw Error(kind, fmt::vformat(format, args));
}

void RethrowAsError(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::bad_alloc&) {
    throw Error(ErrorKind::kOutOfMemory, "the system is out of memory");
  }
}

}  // namespace lakesift
