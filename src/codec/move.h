#pragma once

#include <cstdint>
#include <cstring>

namespace lakesift {

// Loads before it stores, so the two sides may overlap. `Width` is that of the vectors to use,
// since compilers take those that the processor lacks through the stack.
template <size_t Size, size_t Width = Size>
void Move(uint8_t* target, const uint8_t* source) {
  using Vector [[gnu::vector_size(Width)]] = uint8_t;
  Vector bytes;
  std::memcpy(&bytes, source, Width);
  if constexpr (Size > Width) Move<Size - Width, Width>(target + Width, source + Width);
  std::memcpy(target, &bytes, Width);
}

}  // namespace lakesift
