// The passes of a linear fit over one tile of its features. Each gives the same bits at every
// level.
//
// A tile holds `n_features` runs of `n` floats, `stride` apart. `n` is a multiple of kDesignLanes.
#pragma once

#include <cstddef>

#include "simd/level.hpp"

namespace ensel::simd {

inline constexpr size_t kDesignLanes = 16;

struct FeatureRuns {
  const float* first;
  size_t stride;
  size_t n_features;
  size_t n;
};

struct DesignKernels {
  /// Writes (values - origins - shift) / scale as floats, and returns the scale: a power of two
  /// that brings the largest near 1. Any `n` will do, and null origins are 0.
  double (*narrow)(const double* values, const double* origins, double shift, size_t n, float* out);
  /// sums += the features' sum under these weights.
  void (*combine)(FeatureRuns runs, const double* weights, double* sums);
  /// Writes each feature's product with the slopes.
  void (*project)(FeatureRuns runs, const double* slopes, double* products);
  /// Writes `period` sums of values * factors, of which cell i joins number i mod `period`.
  void (*fold_products)(const float* values, const double* factors, size_t n, size_t period,
                        double* sums);
  /// out = scale * values * factors.
  void (*multiply)(float scale, const float* values, const float* factors, size_t n, float* out);
  /// Adds `scale` times the product of features i and j to products[i * n_features + j], at least
  /// for j <= i. The number of features must be a multiple of 4.
  void (*gram)(FeatureRuns runs, double scale, double* products);
  /// For log-odds `sums`: the log loss, and each cell's first and second derivative, all weighted.
  double (*logistic)(const double* sums, const double* targets, const double* weights, size_t n,
                     double* slopes, double* curvatures);
  /// The same for half the squared error.
  double (*squared)(const double* sums, const double* targets, const double* weights, size_t n,
                    double* slopes, double* curvatures);
  /// The same for pinball loss with a rounded corner. Each cell's tilt is 0.5 less its level.
  double (*pinball)(const double* sums, const double* targets, const double* weights,
                    const double* tilts, double rounding, size_t n, double* slopes,
                    double* curvatures);
};

}  // namespace ensel::simd
