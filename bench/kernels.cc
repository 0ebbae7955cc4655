// Prints how many times faster each vector kernel is than its scalar twin, as a Markdown table.

#include "simd/kernels.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <numeric>
#include <random>
#include <thread>

#include "base/buffer.h"
#include "simd/dispatch.h"
#include "simd/scalar.h"

namespace lakesift {
namespace {

constexpr size_t kCount = 2048;  // Stays in the first-level cache, as a decoder's blocks do.

using Work = std::function<void()>;

double Seconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < 200; ++i) work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The median of trials that take turns.
double Gain(const Work& vector, const Work& scalar) {
  std::array<double, 21> ratios{};
  for (double& ratio : ratios) ratio = Seconds(scalar) / Seconds(vector);
  std::sort(ratios.begin(), ratios.end());
  return ratios[ratios.size() / 2];
}

template <typename... Parameters>
void Compare(const char* name, auto(*vector)(Parameters...), auto(*scalar)(Parameters...),
             std::type_identity_t<Parameters>... arguments) {
  std::array<double, 2> gains{};
  for (const bool is_limited : {true, false}) {
    simd::LimitToAvx2(is_limited);
    gains[is_limited ? 1 : 0] = Gain([&] { vector(arguments...); }, [&] { scalar(arguments...); });
  }
  fmt::print("| {} | {:.1f}x | {:.1f}x |\n", name, gains[0], gains[1]);
}

void CompareAll() {
  std::mt19937 random(1);
  Buffer input(16 * kCount);
  Buffer codes(4 * kCount);
  Buffer output(16 * kCount);
  std::generate_n(input.data(), input.size(), random);
  std::generate_n(codes.as<uint32_t>(), kCount, [&] { return random() % 200; });
  Buffer text(16 * kCount);
  std::generate_n(text.data(), text.size(), [&] { return 'a' + random() % 26; });
  const uint8_t* in = input.data();
  const uint64_t* bits = input.as<uint64_t>();
  uint64_t* mask = output.as<uint64_t>();

  namespace scalar = simd::scalar;
  fmt::print("| Kernel | {} | At most AVX2 |\n| --- | --: | --: |\n", simd::TargetName());
  Compare("Unpacking 11 bits", simd::UnpackBits, scalar::UnpackBits, in, 11, kCount,
          output.as<uint32_t>());
  Compare("The same for ORC", simd::UnpackBigEndian, scalar::UnpackBigEndian, in, 11, kCount, true,
          8, output.data());
  Compare("Finding varints", simd::ListVarintEnds, scalar::ListVarintEnds, in, kCount,
          output.as<uint16_t>());
  Compare("Compacting half of 32-bit values", simd::Compress, scalar::Compress, in, 4, kCount, bits,
          output.data());
  Compare("A range of 64-bit integers", simd::MarkInRange, scalar::MarkInRange, in, 8, kCount, 0,
          INT64_MAX, mask);
  Compare("A range of decimals", simd::MarkWideInRange, scalar::MarkWideInRange, in, kCount, 0,
          UInt128{1} << 127, mask);
  Compare("Looking up dictionary codes", simd::MarkCodes, scalar::MarkCodes, codes.as<uint32_t>(),
          kCount, bits, 200, mask);
  Compare("Substring search", simd::Find, scalar::Find, {text.data(), text.size()}, "google");
}

// What bounds a full scan: every core writes memory that no cache holds.
void MeasureMemory() {
  constexpr size_t kBytes = size_t{512} << 20;
  std::vector<Buffer> buffers;
  for (unsigned core = 0; core < std::thread::hardware_concurrency(); ++core)
    buffers.emplace_back(kBytes);
  std::chrono::duration<double> least = std::chrono::hours(1);
  for (int trial = 0; trial < 5; ++trial) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::jthread> threads;
    for (Buffer& buffer : buffers)
      threads.emplace_back(
          [words = buffer.as<uint64_t>()] { std::iota(words, words + kBytes / 8, uint64_t{0}); });
    threads.clear();
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  fmt::print("\nMemory is written at {:.1f} GB/s.\n",
             static_cast<double>(kBytes * buffers.size()) / least.count() / 1e9);
}

}  // namespace
}  // namespace lakesift

int main() {
  lakesift::CompareAll();
  lakesift::MeasureMemory();
}
