// lakesift-cuda-check tests and times the CUDA back end, with data that it makes itself.

#include <charconv>
#include <cstdio>

#include "base/fail.h"
#include "cuda/samples.h"

namespace {

constexpr const char* kUsage =
    "usage: lakesift-cuda-check [all|test|bench|probe] [DEVICE] [ROWS]\n"
    "  DEVICE is cuda (the default), cuda:N or cuda-emulator; ROWS is for the benchmark.\n"
    "  Exit status: 0 passed, 1 failed, 2 bad usage, 3 no such device here.\n";

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;
constexpr int kNoDevice = 3;

bool ParseRows(std::string_view text, uint64_t& rows) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), rows);
  return error == std::errc() && end == text.data() + text.size() && rows > 0;
}

}  // namespace

int main(int argc, char** argv) {
  using lakesift::ErrorKind;
  const std::string command = argc > 1 ? argv[1] : "all";
  const std::string name = argc > 2 ? argv[2] : "cuda";
  uint64_t rows = 48'000'000;
  const bool tests = command == "all" || command == "test";
  const bool times = command == "all" || command == "bench";
  if (argc > 4 || (argc > 3 && !ParseRows(argv[3], rows)) ||
      !(tests || times || command == "probe")) {
    fmt::print(stderr, "{}", kUsage);
    return kBadUsage;
  }
  bool is_open = false;
  try {
    const lakesift::cuda::Device device(name);
    is_open = true;
    fmt::print("{}\n", device.Describe());
    if (tests) lakesift::check::RunSelfTest(device);
    if (times) lakesift::check::RunBenchmark(name, rows);
    return 0;
  } catch (const lakesift::Error& error) {
    fmt::print(stderr, "lakesift-cuda-check: {}\n", error.what());
    if (is_open) return kFailed;
    return error.kind() == ErrorKind::kUnsupported       ? kNoDevice
           : error.kind() == ErrorKind::kInvalidArgument ? kBadUsage
                                                         : kFailed;
  }
}
