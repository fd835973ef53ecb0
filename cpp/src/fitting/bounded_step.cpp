// An active-set method. It holds some weights at 0, and solves for the rest. If that makes any
// negative, it goes as far as it can, and holds the one that stopped it. Otherwise it frees every
// held weight that would gain by rising. The quadratic never rises on the way.
#include "fitting/bounded_step.hpp"

#include <cmath>
#include <numeric>

namespace ensel::fitting {
namespace {

/// The best move of the free variables, from a point where the gradient is `slope`. `level` gets
/// the slope that all the free weights then have, which is 0 unless their sum is kept.
Vector free_move(const Matrix& hessian, const Vector& slope, std::span<const size_t> free,
                 bool keeps_sum, double& level) {
  const Cholesky factor(hessian.only(free));
  const Vector rise = factor.solve(only(slope, free));
  const Vector even = keeps_sum ? factor.solve(Vector(free.size(), 1)) : Vector(free.size());
  const double total = std::accumulate(even.begin(), even.end(), 0.0);
  level = total > 0 ? std::accumulate(rise.begin(), rise.end(), 0.0) / total : 0;
  Vector move(slope.size());
  for (size_t i = 0; i < free.size(); ++i) move[free[i]] = level * even[i] - rise[i];
  return move;
}

}  // namespace

Vector bounded_step(const Matrix& hessian, const Vector& gradient, std::span<const double> weights,
                    bool keeps_sum, Team& team) {
  const size_t n_weights = weights.size();
  Vector step(gradient.size());
  std::vector<bool> is_held(step.size());
  for (size_t i = 0; i < n_weights; ++i) is_held[i] = weights[i] == 0;
  double lowest = INFINITY;
  for (size_t round = 0; round < 10 * step.size(); ++round) {
    team.checkpoint();
    std::vector<size_t> free;
    for (size_t i = 0; i < step.size(); ++i) {
      if (!is_held[i]) free.push_back(i);
    }
    double level = 0;
    const Vector move =
        free_move(hessian, plus(hessian.times(step), 1, gradient), free, keeps_sum, level);
    const auto room = [&](size_t i) {
      return move[i] < 0 ? std::max(weights[i] + step[i], 0.0) / -move[i] : INFINITY;
    };
    double share = 1;
    for (size_t i = 0; i < n_weights; ++i) share = std::min(share, room(i));
    for (size_t i = 0; i < step.size(); ++i) {
      if (i < n_weights && room(i) <= share) is_held[i] = true;
      step[i] = is_held[i] ? -weights[i] : step[i] + share * move[i];
    }
    if (share < 1) continue;

    const Vector slope = plus(hessian.times(step), 1, gradient);
    const double value = (dot(step, slope) + dot(step, gradient)) / 2;
    if (!(value < lowest)) break;
    lowest = value;
    for (size_t i = 0; i < n_weights; ++i) is_held[i] = is_held[i] && slope[i] >= level;
  }
  return step;
}

}  // namespace ensel::fitting
