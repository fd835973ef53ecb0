// The factors are members themselves, taken one by one as in a pivoted Cholesky factorisation. With
// no more members than factors, the covariance is therefore exact.
#include "fitting/stand_in_fit.hpp"

#include <cmath>
#include <numeric>

#include "fitting/unit_fit.hpp"
#include "numerics/dense.hpp"

namespace ensel::fitting {
namespace {

constexpr size_t kCellsAFactor =
    10;  // With fewer, a regression on the factors would be mostly noise.
constexpr double kKneeShare = 0.1;    // Logs hold down to where a tenth of the rows lie.
constexpr double kLeadOfLogs = 0.05;  // In log-likelihood a cell, for logs to be worth their cost.
constexpr double kWildDistance = 20;  // From the blend, in a member's own median distances.
// Of the typical squared distance from the blend. Near twins that part later then do no harm.
constexpr double kLeastNoise = 0.003;
constexpr double kWidestShare = 0.995;  // Of the distances that a member may typically have, later.

/// Where errors start to grow with the level, or 0 if they do not.
double knee_of(std::span<const double> cells, std::span<const double> blend) {
  const size_t n = blend.size();
  Vector sizes(n);
  std::ranges::transform(blend, sizes.begin(), [](double value) { return std::abs(value); });
  const double knee = positive_quantile(sizes, kKneeShare);
  if (!(knee > 1e-100)) return 0;
  Vector roots(n);
  for (size_t first = 0; first < std::min(cells.size(), kMostForCenter * n); first += n) {
    for (size_t i = 0; i < n; ++i) roots[i] += std::sqrt(std::abs(cells[first + i] - blend[i]));
  }
  double plain = 1e-300;
  double relative = 1e-300;
  for (size_t i = 0; i < n; ++i) {
    plain += roots[i];
    relative += roots[i] / std::sqrt(1 + sizes[i] / knee);
  }
  to_log_sizes(knee, sizes);
  const double stretch = std::accumulate(sizes.begin(), sizes.end(), 0.0) / static_cast<double>(n);
  return 2 * std::log(plain / relative) - stretch > kLeadOfLogs ? knee : 0;
}

}  // namespace

StandIns fit_stand_ins(Space space, FittedColumns columns, std::span<double> cells,
                       std::span<double> blend, std::span<const double> weights) {
  const size_t n = blend.size();
  const size_t n_members = weights.size();
  StandIns stand_ins{.space = space};
  if (space == Space::value) {
    stand_ins.knee = knee_of(cells, blend);
    stand_ins.least =
        std::ranges::all_of(cells, [](double cell) { return cell >= 0; }) ? 0 : -1e100;
  }
  to_stand_in_space(stand_ins, columns, cells);
  to_stand_in_space(stand_ins, columns, blend);

  const size_t n_means = columns.is_softmax ? 1 : columns.n_columns;
  const double share = 1 / static_cast<double>(n);
  Vector variances, typical, distances(n), all_distances;
  all_distances.reserve(cells.size());
  const Vector evenly(n, 1);
  for (size_t m = 0; m < n_members; ++m) {
    const std::span<double> own = cells.subspan(m * n, n);
    for (size_t i = 0; i < n; ++i) distances[i] = std::abs(own[i] - blend[i]);
    all_distances.insert(all_distances.end(), distances.begin(), distances.end());
    typical.push_back(positive_quantile(distances, 0.5));
    const double limit =
        space == Space::value && typical.back() > 0 ? kWildDistance * typical.back() : INFINITY;
    for (size_t i = 0; i < n; ++i)
      own[i] = std::min(std::max(own[i], blend[i] - limit), blend[i] + limit);
    const Vector means = center_columns(own, evenly, n_means);
    stand_ins.means.insert(stand_ins.means.end(), means.begin(), means.end());
    variances.push_back(share * dot(own, own));
  }
  const auto wider =
      all_distances.end() -
      static_cast<ptrdiff_t>(kWidestShare * static_cast<double>(all_distances.size() - 1));
  std::ranges::partial_sort(all_distances, wider, std::greater());
  stand_ins.widest = wider[-1];

  const double usual = positive_quantile(typical, 0.5);
  const double least_noise =
      std::max({kLeastNoise * usual * usual, 1e-10 * std::ranges::min(variances),
                1e-14 * std::ranges::max(variances), 1e-200});
  const size_t n_factors =
      std::clamp<size_t>(n / kCellsAFactor, 1, std::min(n_members, kMostFactors));
  stand_ins.loadings.resize(n_members * n_factors);
  for (size_t factor = 0; factor < n_factors; ++factor) {
    size_t pivot = 0;
    const auto stake = [&](size_t m) {
      return variances[m] > least_noise ? variances[m] * (std::abs(weights[m]) + 1e-9) : 0;
    };
    for (size_t m = 0; m < n_members; ++m) pivot = stake(m) > stake(pivot) ? m : pivot;
    if (stake(pivot) == 0) break;
    const Vector direction =
        plus(Vector(n), 1 / std::sqrt(variances[pivot]), cells.subspan(pivot * n, n));
    for (size_t m = 0; m < n_members; ++m) {
      const std::span<double> own = cells.subspan(m * n, n);
      const double loading = stand_ins.loadings[m * n_factors + factor] =
          share * dot(own, direction);
      feature_kernels().add(-loading, direction.data(), n, own.data());
      variances[m] = std::max(variances[m] - loading * loading, 0.0);
    }
  }
  for (const double variance : variances)
    stand_ins.noise.push_back(std::max(variance, least_noise));
  return stand_ins;
}

}  // namespace ensel::fitting
