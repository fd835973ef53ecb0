#include "fitting/simplex.hpp"

#include <cmath>

namespace ensel::fitting {

Vector select_on_quadratic(const Matrix& hessian, std::span<const double> linear,
                           std::span<const size_t> among, size_t steps, size_t most_members) {
  const size_t n = hessian.size();
  Vector counts(n);
  // With t picks, t^2 times the loss with one more of each model, less what all have in common.
  Vector losses(n, INFINITY);
  for (const size_t model : among) losses[model] = hessian(model, model) / 2;
  size_t n_members = 0;
  const double* last_row = counts.data();  // Of the Hessian; at first, zeros.
  for (size_t step = 0; step < steps; ++step) {
    size_t best = among[0];
    double lowest = INFINITY;
    for (const size_t model : among) {
      const double loss = losses[model] = losses[model] + last_row[model] + linear[model];
      best = loss < lowest ? model : best;
      lowest = std::min(lowest, loss);
    }
    last_row = &hessian.entries()[best * n];

    if (counts[best]++ > 0 || ++n_members < most_members) continue;
    for (size_t model = 0; model < n; ++model)
      losses[model] = counts[model] > 0 ? losses[model] : INFINITY;
  }
  for (double& count : counts) count /= static_cast<double>(steps);
  return counts;
}

}  // namespace ensel::fitting
