#include "simd/dispatch.h"

#include <hwy/targets.h>

namespace lakesift::simd {

// Better targets have lower bits.
void LimitToAvx2(bool is_limited) { hwy::DisableTargets(is_limited ? HWY_AVX2 - 1 : 0); }

}  // namespace lakesift::simd
