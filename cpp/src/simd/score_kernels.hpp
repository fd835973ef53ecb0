// Exact scores: float64 sums over cells whose prediction is sums[i] / count. Each gives the same
// bits at every level. Null weights are all 1.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/level.hpp"

namespace ensel::simd {

struct ScoredCells {
  const double* sums;
  double count;
  const double* targets;
  const double* weights;
  size_t size;
};

struct Outcomes {
  double true_positives;
  double false_positives;
  double false_negatives;
  double true_negatives;
};

struct ScoreKernels {
  double (*squared_error)(const ScoredCells& cells);
  /// Targets are 1 where the prediction is for the true class, and 0 where it is for the other.
  double (*log_loss)(const ScoredCells& cells, double eps);
  /// Targets are ln(1 + y), as `log1p` gives it.
  double (*squared_log_error)(const ScoredCells& cells);
  double (*pinball)(const ScoredCells& cells, const double* quantiles);
  double (*sum)(const ScoredCells& cells);
  double (*kl_divergence)(const ScoredCells& cells, double eps);
  double (*relative_error)(const ScoredCells& cells);
  double (*symmetric_error)(const ScoredCells& cells);
  /// The power is not 0. Unless it is 1 or 2, the term that depends on the target alone is left
  /// out.
  double (*tweedie)(const ScoredCells& cells, double power);
  void (*log1p)(double* values, size_t n);
  /// Weighs the rows by their 0 or 1 label and by whether their sum reaches the cut.
  Outcomes (*outcomes)(const double* sums, double cut, const int32_t* labels, const double* weights,
                       size_t n);
};

}  // namespace ensel::simd
