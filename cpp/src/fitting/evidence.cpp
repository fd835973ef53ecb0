#include "fitting/evidence.hpp"

#include <algorithm>
#include <cmath>

namespace ensel::fitting {
namespace {

constexpr double kWeightOfGuess = 0.1;
constexpr double kSettled = 0.02;  // The relative change of every precision.

}  // namespace

Prior::Prior(std::vector<size_t> group_of, Vector guessed_deviations)
    : groups(std::move(group_of)), guesses(std::move(guessed_deviations)) {
  for (const double guess : guesses) precisions.push_back(1 / (guess * guess));
}

Vector Prior::ridge() const {
  Vector ridge;
  for (const size_t group : groups) ridge.push_back(group == kFlat ? 0 : precisions[group]);
  return ridge;
}

double Prior::tune(const Matrix& hessian, const Vector& gradient, const Vector& at,
                   int most_rounds) {
  const Vector pull = plus(hessian.times(at), -1, gradient);
  double n_settled = 0;
  for (int round = 0; round < most_rounds; ++round) {
    const Matrix covariance = Cholesky(hessian.plus_diagonal(ridge())).inverse();
    const Vector mean = covariance.times(pull);
    Vector counts(precisions.size());
    Vector squares(precisions.size());
    n_settled = 0;
    for (size_t i = 0; i < groups.size(); ++i) {
      const size_t group = groups[i];
      const double share =
          group == kFlat ? 1 : std::clamp(1 - precisions[group] * covariance(i, i), 0.0, 1.0);
      n_settled += share;
      if (group == kFlat) continue;
      counts[group] += share;
      squares[group] += mean[i] * mean[i];
    }
    bool is_settled = true;
    for (size_t group = 0; group < precisions.size(); ++group) {
      const double next = (counts[group] + kWeightOfGuess) /
                          (squares[group] + kWeightOfGuess * guesses[group] * guesses[group]);
      if (!std::isnormal(next)) continue;
      is_settled &= std::abs(next - precisions[group]) <= kSettled * next;
      precisions[group] = next;
    }
    if (is_settled) break;
  }
  return n_settled;
}

}  // namespace ensel::fitting
