#pragma once

namespace lakesift::simd {

// Keeps the kernels from using AVX-512, or lets them again. For benchmarks: no scan may be running.
void LimitToAvx2(bool is_limited);

}  // namespace lakesift::simd
