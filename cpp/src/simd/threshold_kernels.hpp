// Weighs rows on either side of a cut, in float64. Every level gives the same bits.
#pragma once

#include <cstddef>

#include "simd/level.hpp"

namespace ensel::simd {

struct CutRow {
  const double* values;  ///< One a model.
  double sum;
  double weight;
};

/// Rows' sums and their weights, which are negated for negative rows.
struct SignedRows {
  double* sums;
  double* weights;
  size_t size;
};

struct Share {
  double rows = 0;
  double positives = 0;
};

struct ThresholdKernels {
  /// Writes, for each model, the weight of the rows where sum + value >= cut, and of the others.
  void (*weigh_sides)(const CutRow* rows, size_t n_rows, double cut, size_t n_models, double* above,
                      double* below);
  /// Adds the weights of the rows whose sum is above the pivot, and of those that equal it.
  void (*weigh_around)(const SignedRows& rows, double pivot, Share& above, Share& tied);
  /// Appends the rows above the pivot, or those below it, to `kept`, which may precede them in the
  /// same arrays.
  void (*keep_side)(const SignedRows& rows, double pivot, bool above, SignedRows& kept);
};

}  // namespace ensel::simd
