#pragma once

#include <libdeflate.h>

#include <memory>

namespace lakesift {

// Contexts are costly to make, so each thread keeps one.
template <typename Context, auto Make, auto Free>
Context* ThreadContext() {
  thread_local std::unique_ptr<Context, decltype(Free)> context(nullptr, Free);
  if (!context) context.reset(Make());
  if (!context) throw std::bad_alloc();
  return context.get();
}

inline libdeflate_decompressor* DeflateContext() {
  return ThreadContext<libdeflate_decompressor, libdeflate_alloc_decompressor,
                       libdeflate_free_decompressor>();
}

}  // namespace lakesift
