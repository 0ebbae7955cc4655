#pragma once

#include <fmt/core.h>

#include <exception>

#include "lakesift/error.h"

namespace lakesift {

// Thrown when rows do not fit one batch. Whoever chose them tries again with fewer.
class BatchTooLarge : public Error {
 public:
  using Error::Error;
};

[[noreturn]] void ThrowFormatted(ErrorKind kind, fmt::string_view format, fmt::format_args args);

// Throws an Error with a formatted message.
template <typename... Args>
[[noreturn]] void Fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  ThrowFormatted(kind, format, fmt::make_format_args(args...));
}

template <typename... Args>
[[noreturn]] void FailBadData(fmt::format_string<Args...> format, Args&&... args) {
  ThrowFormatted(ErrorKind::kBadData, format, fmt::make_format_args(args...));
}

// Runs `work`, and leads the message of any Error with `place()`.
template <typename Place, typename Work>
auto WithPlace(const Place& place, const Work& work) {
  try {
    return work();
  } catch (Error& error) {
    error = error.In(place());  // In place, so that it keeps its class.
    throw;
  }
}

// Rethrows `failure`, turning an exhausted heap into an Error.
[[noreturn]] void RethrowAsError(const std::exception_ptr& failure);

}  // namespace lakesift
