// Weighted products of models' residuals, in float32.
#pragma once

#include <cstddef>

#include "simd/level.hpp"
#include "simd/stream.hpp"

namespace ensel::simd {

inline constexpr size_t kMostResiduals = 1024;
inline constexpr size_t kMostProducts = 4;
/// Between the runs that `weigh` writes. It keeps them off each other's cache sets.
inline constexpr size_t kWeighedStride = kMostResiduals + 16;

/// Up to kMostResiduals cells. A value's residual is (value - high) - low. Null weights are all 1.
struct Residuals {
  const float* high;
  const float* low;
  const float* weights;
  size_t size;
};

/// No term is rounded more than 44 times, so a sum is wrong by under 3e-6 of its terms' sizes.
struct GramKernels {
  /// Writes weight times residual.
  void (*weigh)(const float* values, const Residuals& block, float* out);
  double (*square)(Stream stream, const Residuals& block);
  /// Adds to `out`, model by model, the residuals' product with each of `n` runs from `weigh`.
  void (*products)(const float* const* models, size_t n_models, const Residuals& block,
                   const float* weighed, size_t n, double* out);
  /// Adds a row to the totals.
  void (*add)(const double* row, size_t n, double* totals);
  /// The lowest value that is not NaN, or infinity.
  double (*lowest)(const double* values, size_t n);
  /// The first position from `begin` whose value is not above the limit, or n.
  size_t (*next_within)(const double* values, size_t begin, size_t n, double limit);
};

}  // namespace ensel::simd
