// Sums of hinges, bend |d| + tilt d, in float32.
#pragma once

#include <cstddef>
#include <cstdint>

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
/// A cell's base is sum - n_picks target + rounding.
struct Following {
  const double* sums;
  double n_picks;
  const double* targets;
  const double* roundings;
  const float* bends;
  const float* tilts;
  const float* slopes;
};

struct Followed {
  double size;     ///< The sum of 2 bend |base|.
  double tangent;  ///< The sum of slope base.
  size_t n_turned;
};

struct HingeKernels {
  /// The sum over the cells from `begin` to `end`, whose values are the stream's.
  double (*sum)(Stream stream, const Hinges& hinges, size_t begin, size_t end);
  /// Writes the bases, and lists the cells whose slope lies on the other side of their tilt.
  /// `turned` has room for one more than all.
  Followed (*follow)(const Following& cells, size_t begin, size_t end, float* bases,
                     uint32_t* turned);
};

}  // namespace ensel::simd
