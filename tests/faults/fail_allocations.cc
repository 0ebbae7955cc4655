// Fails each allocation of a scan in turn. usage: lakesift_fail_allocations SOURCE...

#include <atomic>
#include <cstdio>
#include <new>
#include <string>

#include "lakesift/lakesift.h"

namespace {

// The allocation that fails when this reaches zero; none, once it is negative.
std::atomic<int64_t> countdown = -1;

bool Fails() { return countdown.fetch_sub(1, std::memory_order_relaxed) == 0; }

std::string TextOf(const std::string& source, const lakesift::ScanOptions& options) {
  std::string text;
  lakesift::Table::Open(source).Scan(options).Print(lakesift::TextFormat::kJsonLines,
                                                    [&](std::string_view lines) { text += lines; });
  return text;
}

// Returns how many failures were reported, or throws for a wrong result or a wrong error.
int64_t FailEachAllocation(const std::string& source, const lakesift::ScanOptions& options) {
  const std::string expected = TextOf(source, options);
  int64_t reported = 0;
  for (int64_t point = 0;; ++point) {
    countdown = point;
    try {
      if (TextOf(source, options) != expected) throw std::logic_error("the rows differ");
    } catch (const lakesift::Error& error) {
      if (error.kind() != lakesift::ErrorKind::kOutOfMemory) throw;
      ++reported;
    } catch (const std::bad_alloc&) {
      ++reported;
    }
    if (countdown.exchange(-1) >= 0) return reported;
  }
}

}  // namespace

// The linker sends the library's calls here. _Znwm is operator new.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
void* __real_aligned_alloc(size_t alignment, size_t size);
void* __real__Znwm(size_t size);

void* __wrap_aligned_alloc(size_t alignment, size_t size) {
  return Fails() ? nullptr : __real_aligned_alloc(alignment, size);
}

void* __wrap__Znwm(size_t size) {
  if (Fails()) throw std::bad_alloc();
  return __real__Znwm(size);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

int main(int count, char** sources) {
  try {
    for (int i = 1; i < count; ++i) {
      const int64_t filtered = FailEachAllocation(sources[i], {.where = "k > 1", .threads = 2});
      const int64_t sorted =
          FailEachAllocation(sources[i], {.order_by = "s DESC", .limit = 2, .threads = 2});
      std::puts(std::to_string(filtered + sorted).c_str());
    }
  } catch (const std::exception& failure) {
    std::fputs(failure.what(), stderr);
    return 1;
  }
}
