#pragma once

// Comes before any header of Highway. The kernels need vectors of a known size, so on a CPU with
// SVE they would fall back to their scalar twins; without these targets it gets NEON.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
