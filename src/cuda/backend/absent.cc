// Stands in for the rest of this folder in a build without CUDA.

#include <cstdlib>

#include "base/fail.h"
#include "cuda/driver.h"

namespace lakesift::cuda {

std::unique_ptr<Driver> OpenGpu(int /*ordinal*/) { return OpenEmulator(); }

std::unique_ptr<Driver> OpenEmulator() {
  Fail(ErrorKind::kUnsupported,
       "this build of lakesift has no CUDA back end; build it with -DLAKESIFT_CUDA=ON");
}

void emulator::Trap(const char* /*mistake*/) { std::abort(); }

}  // namespace lakesift::cuda
