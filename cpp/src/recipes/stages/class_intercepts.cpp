#include "recipes/stages/class_intercepts.hpp"

#include <cmath>

#include "fitting/sample.hpp"
#include "recipes/tuning.hpp"

namespace ensel {

bool has_too_many_classes(const Problem& problem) {
  const size_t n_classes = problem.n_columns();
  return n_classes > tuning::kMostClassesFittedFreely &&
         counted_rows(problem.targets.weights, problem.n_rows()).size() <
             tuning::kRowsForOwnShift * n_classes;
}

// Each class's count is taken as Poisson, around its expected count times a gamma-distributed
// factor.
std::vector<double> shrunk_intercepts(std::span<const double> probabilities,
                                      const Problem& problem) {
  const size_t n_classes = problem.n_columns();
  const Rows rows = counted_rows(problem.targets.weights, problem.n_rows());
  const fitting::WeightTotals totals = fitting::total_weights(problem.truth, rows);
  std::vector<double> seen(n_classes), expected(n_classes);
  for (const uint32_t row : rows) {
    const double weight = problem.weight(row) * totals.effective_rows / totals.sum;
    for (size_t c = 0; c < n_classes; ++c) {
      seen[c] += weight * problem.truth.target(row, c);
      expected[c] += weight * probabilities[row * n_classes + c];
    }
  }
  double excess = 0;
  double squares = 1e-300;
  for (size_t c = 0; c < n_classes; ++c) {
    excess += (seen[c] - expected[c]) * (seen[c] - expected[c]) - expected[c];
    squares += expected[c] * expected[c];
  }
  const double variance = std::max(excess / squares, 0.0);  // Of that factor.
  std::vector<double> intercepts(n_classes);
  for (size_t c = 0; c < n_classes; ++c)
    intercepts[c] = std::log1p(variance * seen[c]) - std::log1p(variance * expected[c]);
  return intercepts;
}

}  // namespace ensel
