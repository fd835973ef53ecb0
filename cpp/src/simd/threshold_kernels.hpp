// Weighs rows on either side of a cut, for many models at once. Each model's rows are added in
// order, in float64, so every level gives the same bits.
#pragma once

#include <cstddef>

#include "simd/level.hpp"

namespace ensel::simd {

struct CutRow {
  const double* values;  ///< One a model.
  double sum;
  double weight;
};

struct ThresholdKernels {
  /// Writes, for each model, the weight of the rows where sum + value >= cut, and of the others.
  void (*weigh_sides)(const CutRow* rows, size_t n_rows, double cut, size_t n_models, double* above,
                      double* below);
};

}  // namespace ensel::simd
