#pragma once

#include "base/buffer.h"

namespace lakesift {

// `count` values of T, each made from its position.
template <typename T, typename ValueAt>
Bytes Generate(size_t count, const ValueAt value_at) {
  Buffer buffer(count * sizeof(T));
  T* const out = buffer.as<T>();
  for (size_t i = 0; i < count; ++i)
    out[i] = static_cast<T>(value_at(i));  // NOLINT(bugprone-signed-char-misuse): it is a number.
  return buffer;
}

}  // namespace lakesift
