// usage: lakesift_fuzz --TARGET [OPTIONS AND FOLDERS OF LIBFUZZER]

#include <cstdint>

#include "fuzz/targets.h"

namespace {
lakesift::fuzz::Target target = nullptr;
}

// libFuzzer ignores an argument that starts with two dashes.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::string_view first = *count > 1 ? (*arguments)[1] : "";
  target = lakesift::fuzz::TargetNamed(first.starts_with("--") ? first.substr(2) : "");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
