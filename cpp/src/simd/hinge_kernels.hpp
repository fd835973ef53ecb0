// Sums of hinges, bend |d| + tilt d, in float32.
#pragma once

#include <cstddef>

#include "simd/level.hpp"
#include "simd/stream.hpp"

namespace ensel::simd {

/// One entry a cell, whose d is (value - target) + base. Give the bends alone, the tilts alone, or
/// both with the bases; what is left out counts as 0.
struct Hinges {
  const float* targets = nullptr;
  const float* bases = nullptr;
  const float* bends = nullptr;
  const float* tilts = nullptr;
};

/// No term is rounded more than 28 times, so a sum is wrong by under 2e-6 of its terms' sizes.
struct HingeKernels {
  /// The sum over the cells from `begin` to `end`, whose values are the stream's.
  double (*sum)(Stream stream, const Hinges& hinges, size_t begin, size_t end);
};

}  // namespace ensel::simd
