// Weighted products of models' residuals, in float32.
#pragma once

#include <cstddef>

#include "simd/level.hpp"
#include "simd/stream.hpp"

namespace ensel::simd {

/// A block of cells. A value's residual is (value - high) - low. Null weights are all 1.
struct Residuals {
  const float* high;
  const float* low;
  const float* weights;
  size_t size;
};

inline constexpr size_t kMostProducts = 4;

/// No term is rounded more than 28 times, so a sum is wrong by under 2e-6 of its terms' sizes.
struct GramKernels {
  /// Writes weight times residual.
  void (*weigh)(const float* values, const Residuals& block, float* out);
  double (*square)(Stream stream, const Residuals& block);
  /// Adds to `out` the residuals' product with each of `n` runs from `weigh`, `stride` apart.
  void (*products)(Stream stream, const Residuals& block, const float* weighted, size_t stride,
                   size_t n, double* out);
};

}  // namespace ensel::simd
