// The parts of sorting plain doubles that suit vectors. No value may be NaN.
#pragma once

#include <cstddef>

#include "simd/level.hpp"

namespace ensel::simd {

inline constexpr size_t kLargestNetwork = 2048;

struct SortKernels {
  /// Sorts up to kLargestNetwork values, rising. `from` may be `to`. A zero may change its sign.
  void (*sort)(const double* from, size_t n, double* to);
  /// Widens `low` and `high` to take in the values.
  void (*include)(const double* values, size_t n, double* low, double* high);
};

}  // namespace ensel::simd
