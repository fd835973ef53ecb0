// Arithmetic on runs of doubles, from which a correction's features are made. Each gives the same
// bits at every level. An output may be one of the inputs.
#pragma once

#include <cstddef>

#include "simd/level.hpp"

namespace ensel::simd {

struct FeatureKernels {
  /// out = (values - origins) * factors, held within the limit of 0.
  void (*deviate)(const double* values, const double* origins, const double* factors, double limit,
                  size_t n, double* out);
  void (*multiply)(const double* a, const double* b, size_t n, double* out);
  /// out = x / sqrt(1 + x^2), where x = factor * (values - origin).
  void (*squash)(const double* values, double origin, double factor, size_t n, double* out);
  /// sums += factor * values.
  void (*add)(double factor, const double* values, size_t n, double* sums);
  /// Writes the first n entries of the product of n factors with a lower triangle, whose rows are
  /// `stride` apart and hold 0 beyond the diagonal.
  void (*times_triangle)(const double* factors, const double* rows, size_t stride, size_t n,
                         double* out);
  /// sums += factor * values^2.
  void (*add_squares)(double factor, const double* values, size_t n, double* sums);
  /// Leaves the lesser of each pair in `low`, and the other in `high`.
  void (*order)(double* low, double* high, size_t n);
  double (*sum)(const double* values, size_t n);
  double (*dot)(const double* a, const double* b, size_t n);
  /// The weighted sum of sqrt(|slope * values + intercept - targets|).
  double (*root_error)(const double* values, double slope, double intercept, const double* targets,
                       const double* weights, size_t n);
};

}  // namespace ensel::simd
