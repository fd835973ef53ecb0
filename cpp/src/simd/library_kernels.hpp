// Kernels that check, repack and read predictions.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/level.hpp"

namespace ensel::simd {

/// Some rows of a matrix, whose `stride` counts values.
template <class T>
struct MatrixRows {
  const T* first;
  ptrdiff_t stride;
  size_t n_rows;
  size_t width;
  const uint32_t* listed = nullptr;  ///< Null for the first `n_rows`.
};

struct LibraryKernels {
  /// Whether every value is from `low` to `high`, which NaN is not.
  bool (*floats_within)(const float* values, size_t n, float low, float high);
  bool (*doubles_within)(const double* values, size_t n, double low, double high);
  /// The sum, in the values' own precision and in any order.
  float (*sum_floats)(const float* values, size_t n);
  double (*sum_doubles)(const double* values, size_t n);
  /// out = base + values; a null base is zero.
  void (*add_floats)(const float* values, const double* base, size_t n, double* out);
  void (*add_doubles)(const double* values, const double* base, size_t n, double* out);
  /// out = values - origins, rounded.
  void (*narrow)(const double* values, const double* origins, size_t n, float* out);
  /// Copies each column to a run of its own, `stride` values apart.
  void (*transpose_floats)(const MatrixRows<float>& rows, float* to, size_t stride);
  void (*transpose_doubles)(const MatrixRows<double>& rows, double* to, size_t stride);
  /// Widens `lowest` and `highest` to take in the values.
  void (*enclose)(const float* values, size_t n, float* lowest, float* highest);
};

}  // namespace ensel::simd
