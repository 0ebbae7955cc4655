// The driver of a real GPU.

#include <cuda.h>

#include <atomic>

#include "base/fail.h"
#include "base/text.h"
#include "cuda/backend/launch.h"
#include "cuda/driver.h"
#include "lakesift/arrow_device_abi.h"

namespace lakesift::cuda {
namespace {

void Check(cudaError_t result, std::string_view doing) {
  if (result == cudaSuccess) return;
  // The thread would remember the error, and CUB would take it for its own.
  std::ignore = cudaGetLastError();
  Fail(result == cudaErrorMemoryAllocation ? ErrorKind::kOutOfMemory : ErrorKind::kIo,
       "CUDA failed to {}: {} ({})", doing, cudaGetErrorString(result), cudaGetErrorName(result));
}

void* PointerTo(uint64_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// Looked up, not linked, so that the library loads on a machine without a driver.
template <typename Function>
Function* DriverFunction(const char* name) {
  constexpr unsigned kAsOfVersion = 13'000;
  void* found = nullptr;
  Check(cudaGetDriverEntryPointByVersion(name, &found, kAsOfVersion, cudaEnableDefault, nullptr),
        "find a function of the driver");
  if (found == nullptr) Fail(ErrorKind::kUnsupported, "the NVIDIA driver lacks {}", name);
  return reinterpret_cast<Function*>(found);
}

void RequireGpu(int ordinal) {
  int version = 0;
  Check(cudaDriverGetVersion(&version), "tell the driver's version");
  if (version == 0) Fail(ErrorKind::kUnsupported, "no NVIDIA driver is installed");
  if (version / 1000 < CUDART_VERSION / 1000) {
    Fail(ErrorKind::kUnsupported, "the NVIDIA driver is for CUDA {}.{}, but lakesift needs CUDA {}",
         version / 1000, version % 1000 / 10, CUDART_VERSION / 1000);
  }
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result == cudaErrorNoDevice || result == cudaErrorStubLibrary) {
    std::ignore = cudaGetLastError();
    Fail(ErrorKind::kUnsupported, "there is no CUDA device: {}", cudaGetErrorString(result));
  }
  Check(result, "count the devices");
  if (ordinal >= count) {
    Fail(ErrorKind::kUnsupported, "there is no CUDA device {}: this machine has {}", ordinal,
         Plural(count, "device"));
  }
}

class Gpu final : public Driver {
 public:
  explicit Gpu(int ordinal)
      : ordinal_(ordinal),
        get_context_(DriverFunction<CUresult(CUcontext*)>("cuCtxGetCurrent")),
        set_context_(DriverFunction<CUresult(CUcontext)>("cuCtxSetCurrent")) {
    Check(cudaGetDeviceProperties(&properties_, ordinal), "describe the device");
    if (properties_.major < 8 || properties_.memoryPoolsSupported == 0) {
      Fail(ErrorKind::kUnsupported,
           "{} is not supported: lakesift needs compute capability 8.0 and memory pools",
           properties_.name);
    }
    RequireCode();
    cudaMemPoolProps pool{};
    pool.allocType = cudaMemAllocationTypePinned;  // Which means: not migratable.
    pool.location.type = cudaMemLocationTypeDevice;
    pool.location.id = ordinal;
    Check(Call([&] { return cudaMemPoolCreate(&pool_, &pool); }), "make a memory pool");
    // By default a pool gives all free memory back at each wait.
    uint64_t kept = properties_.totalGlobalMem / 4;
    Note(Call(
        [&] { return cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept); }));
  }

  ~Gpu() override {
    Note(Call([&] { return cudaMemPoolDestroy(pool_); }));
  }

  std::string Describe() const override {
    return fmt::format("cuda:{} ({}, {})", ordinal_, properties_.name,
                       FormatBytes(properties_.totalGlobalMem));
  }
  uint64_t memory_bytes() const override { return properties_.totalGlobalMem; }
  int32_t arrow_device_type() const override { return ARROW_DEVICE_CUDA; }
  int64_t arrow_device_id() const override { return ordinal_; }
  const void* Exported(uint64_t address) const override { return PointerTo(address); }

  std::unique_ptr<Stream> OpenStream() override;
  void WaitForAll() override { Check(Call(cudaDeviceSynchronize), "wait for the device"); }

  uint8_t* AllocatePinned(size_t size) override {
    void* bytes = nullptr;
    Check(Call([&] { return cudaHostAlloc(&bytes, size, cudaHostAllocPortable); }),
          fmt::format("pin {} of host memory", FormatBytes(size)));
    return static_cast<uint8_t*>(bytes);
  }
  void FreePinned(uint8_t* bytes) noexcept override {
    Note(Call([&] { return cudaFreeHost(bytes); }));
  }

  MemoryKind KindOf(const uint8_t* bytes, size_t size) override {
    const MemoryKind kind = KindAt(bytes);
    if (kind == KindAt(bytes + size - 1)) return kind;
    if (kind == MemoryKind::kDevice)
      Fail(ErrorKind::kInvalidArgument, "it runs past the end of its device memory");
    return MemoryKind::kPageable;
  }

  cudaMemPool_t pool() const { return pool_; }

  // Makes a call on this device, and gives the thread back the context that it had. Going back by
  // device number would make a context on device 0 for a thread that had none.
  template <typename Work>
  cudaError_t Call(const Work& work) const {
    CUcontext previous = nullptr;
    if (get_context_(&previous) != CUDA_SUCCESS) return cudaErrorInitializationError;
    cudaError_t result = cudaSetDevice(ordinal_);
    if (result == cudaSuccess) result = work();
    if (set_context_(previous) != CUDA_SUCCESS && result == cudaSuccess)
      result = cudaErrorDeviceUninitialized;
    return result;
  }

  // For calls that cannot throw. The next wait reports their failure.
  void Note(cudaError_t result) noexcept {
    if (result == cudaSuccess) return;
    std::ignore = cudaGetLastError();
    noted_ = result;
  }
  void CheckNoted() { Check(noted_.exchange(cudaSuccess), "manage its memory or streams"); }

 private:
  // A GPU that the build has no machine code for needs the driver to compile PTX.
  void RequireCode() const {
    const cudaError_t result = Call(LoadKernel);
    const char* cause =
        result == cudaErrorUnsupportedPtxVersion
            ? "the NVIDIA driver is too old for its PTX; update the driver, or build"
        : result == cudaErrorJitCompilerNotFound || result == cudaErrorJitCompilationDisabled
            ? "the NVIDIA driver's PTX compiler is missing or turned off; build"
        : result == cudaErrorNoKernelImageForDevice ? "no PTX that suits it; build"
                                                    : nullptr;
    if (cause == nullptr) return Check(result, "load a kernel");
    std::ignore = cudaGetLastError();
    Fail(ErrorKind::kUnsupported,
         "lakesift has no machine code for {}, and {} with -DCMAKE_CUDA_ARCHITECTURES={}{}",
         properties_.name, cause, properties_.major, properties_.minor);
  }

  MemoryKind KindAt(const uint8_t* byte) const {
    cudaPointerAttributes found{};
    Check(Call([&] { return cudaPointerGetAttributes(&found, byte); }), "tell where a buffer is");
    if (found.type == cudaMemoryTypeUnregistered) return MemoryKind::kPageable;
    if (found.type == cudaMemoryTypeHost) return MemoryKind::kPinned;
    if (found.type == cudaMemoryTypeDevice && found.device != ordinal_) {
      Fail(ErrorKind::kInvalidArgument, "it is on cuda:{}, but the scan is on cuda:{}",
           found.device, ordinal_);
    }
    return MemoryKind::kDevice;
  }

  int ordinal_;
  CUresult (*get_context_)(CUcontext*);
  CUresult (*set_context_)(CUcontext);
  cudaDeviceProp properties_{};
  cudaMemPool_t pool_ = nullptr;
  std::atomic<cudaError_t> noted_ = cudaSuccess;
};

class GpuStream final : public Stream {
 public:
  explicit GpuStream(Gpu& gpu) : gpu_(gpu) {
    Do("make a stream", [&] { return cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking); });
  }
  ~GpuStream() override {
    gpu_.Note(gpu_.Call([&] { return cudaStreamDestroy(stream_); }));
  }

  uint64_t Allocate(uint64_t size) override {
    void* bytes = nullptr;
    const cudaError_t result =
        gpu_.Call([&] { return cudaMallocFromPoolAsync(&bytes, size, gpu_.pool(), stream_); });
    if (result == cudaErrorMemoryAllocation) {
      std::ignore = cudaGetLastError();
      FailDeviceFull(gpu_, size);
    }
    Check(result, "allocate device memory");
    return reinterpret_cast<uint64_t>(bytes);
  }
  void Free(uint64_t address) noexcept override {
    gpu_.Note(gpu_.Call([&] { return cudaFreeAsync(PointerTo(address), stream_); }));
  }

  void Upload(const uint8_t* from, ByteSpan to) override {
    Move(PointerTo(to.address), from, to.size, "copy to the device");
  }
  void Download(ByteSpan from, uint8_t* to) override {
    Move(to, PointerTo(from.address), from.size, "copy from the device");
  }
  void Copy(ByteSpan from, ByteSpan to) override {
    Move(PointerTo(to.address), PointerTo(from.address), to.size, "copy on the device");
  }
  void Fill(ByteSpan bytes, uint8_t value) override {
    Do("fill device memory",
       [&] { return cudaMemsetAsync(PointerTo(bytes.address), value, bytes.size, stream_); });
  }

  void Launch(const Task& task, uint64_t warps, Span<uint64_t> status) override {
    Do("launch a kernel", [&] { return LaunchOnGpu(task, warps, status, stream_); });
  }

  void ExclusiveSum(Span<uint64_t> values) override {
    size_t size = 0;
    Do("plan a sum", [&] { return SumOnGpu(nullptr, size, values, stream_); });
    const uint64_t scratch = Allocate(std::max<size_t>(size, 1));
    const cudaError_t result =
        gpu_.Call([&] { return SumOnGpu(PointerTo(scratch), size, values, stream_); });
    Free(scratch);
    Check(result, "launch a sum");
  }

  void Wait() override {
    Do("run its kernels and copies", [&] { return cudaStreamSynchronize(stream_); });
    gpu_.CheckNoted();
  }

 private:
  template <typename Work>
  void Do(std::string_view doing, const Work& work) {
    Check(gpu_.Call(work), doing);
  }

  void Move(void* to, const void* from, size_t size, std::string_view doing) {
    Do(doing, [&] { return cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream_); });
  }

  Gpu& gpu_;
  cudaStream_t stream_ = nullptr;
};

std::unique_ptr<Stream> Gpu::OpenStream() { return std::make_unique<GpuStream>(*this); }

}  // namespace

std::unique_ptr<Driver> OpenGpu(int ordinal) {
  RequireGpu(ordinal);
  // The driver's own functions fail until something has initialised it, as counting devices did.
  return std::make_unique<Gpu>(ordinal);
}

}  // namespace lakesift::cuda
