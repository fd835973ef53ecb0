#include "fitting/guarded_ridge.hpp"

#include <cmath>
#include <numeric>

#include "fitting/local_loss.hpp"
#include "problem/row_runs.hpp"
#include "support/sort.hpp"

namespace ensel::fitting {
namespace {

// Costs.
constexpr int kMostRidgeSteps = 8;
constexpr int kTuningRounds = 6;
constexpr size_t kCellsForRange = 4'000;
// In log-likelihood, and as a share of the loss. A step that gains less is the last.
constexpr double kLeastStepGain = 0.5;
constexpr double kLeastStepShare = 1e-4;
// After a step that gains under this share of the loss, the Hessian is still near enough.
constexpr double kStaleShare = 0.01;

constexpr double kMostOverLaplace = 3;  // Where a bias hides the corner, the curvature is near 0.

// Of the Hessian's diagonal. A direction with less is float32's rounding.
constexpr double kLooseRidge = 1e-4;
constexpr double kClearInflation = 3;  // In standard errors.
constexpr double kFewestHeld = 5;  // With fewer coefficients held back, the factor is mostly noise.
constexpr int kInflationRounds = 3;

// A slope that varies this much more between runs than the likelihood expects shows drift or heavy
// tails. It is then cut by `kStrictness` times its variance over itself, as in James and Stein's
// estimator but harder: it stays only if it is two standard errors above 0.
constexpr double kOverdispersed = 2;
constexpr double kStrictness = 4;
constexpr size_t kFewRowsToTest =
    200;  // With fewer, heavy tails cannot be ruled out, the less the fewer.
constexpr double kSlopeSettled = 0.01;
constexpr double kSlopeVariance = 0.1;  // Of the slope around 1, before the test.
constexpr double kConvincing = 1.5;     // Standard errors above 0, for the slope to count in full.
constexpr double kLeastShortening = 0.7;  // Newton's steps must shorten so fast, or it is lost.

Vector times(double factor, const Vector& vector) {
  return plus(Vector(vector.size()), factor, vector);
}

Matrix times(double factor, Matrix matrix) {
  for (double& entry : matrix.entries()) entry *= factor;
  return matrix;
}

void tune(Prior& prior, const LocalLoss& local, double dispersion, int most_rounds) {
  prior.tune(times(1 / dispersion, local.hessian), times(1 / dispersion, local.gradient()),
             local.at, most_rounds);
}

/// Each run's share of the weight.
Vector shares_of_runs(const Design& design, const Objective& objective) {
  Vector shares;
  size_t begin = 0;
  for (const size_t end : design.ends()) {
    const double* first = objective.weights.data();
    shares.push_back(std::accumulate(first + begin * objective.n_columns,
                                     first + end * objective.n_columns, 0.0));
    begin = end;
  }
  return times(1 / std::accumulate(shares.begin(), shares.end(), 0.0), shares);
}

/// What the loss is divided by, to be a negative log-likelihood: for pinball loss, whose errors
/// need not be Laplace's, the variance of its slope over its curvature.
double dispersion_of(const Design& design, const Objective& objective, double loss) {
  if (objective.family != Family::squared && objective.family != Family::pinball) return 1;
  const double mean = std::max(
      loss / std::accumulate(objective.weights.begin(), objective.weights.end(), 0.0), 1e-12);
  if (objective.family == Family::squared) return 2 * mean;
  Buffer<double> slopes(design.n_cells()), curvatures(design.n_cells());
  objective.differentiate(0, objective.n_rows, design.offsets().data(), slopes.data(),
                          curvatures.data());
  double squares = 0;
  for (size_t i = 0; i < slopes.size(); ++i)
    squares += slopes[i] * slopes[i] / (objective.weights[i] + 1e-300);
  return std::clamp(squares / std::accumulate(curvatures.begin(), curvatures.end(), 1e-300), mean,
                    kMostOverLaplace * mean);
}

/// The variance that each coefficient has from the runs' having coefficients of their own.
Vector drift_of(const LocalLoss& local, const Vector& shares, double dispersion) {
  Vector drift(local.at.size());
  Vector sums(shares.size());
  for (size_t f = 0; f < drift.size(); ++f) {
    for (size_t i = 0; i < sums.size(); ++i) sums[i] = local.runs[i].of_features[f];
    const double curvature = local.hessian(f, f);
    if (!(curvature > 1e-100)) continue;
    drift[f] = std::min(
        excess_variance(sums, shares, dispersion * curvature) / curvature / curvature, 1e6);
  }
  return drift;
}

// What the penalties keep the fit from gaining is, for independent rows, one unit of chi-squared
// for each coefficient that they hold back. Returns the factor that it has instead, or 1.
double inflation_of(const Matrix& hessian, const Vector& pull, const Vector& ridge) {
  Vector loose(ridge.size());
  for (size_t i = 0; i < loose.size(); ++i)
    loose[i] = std::min(kLooseRidge * hessian(i, i) + 1e-12, ridge[i]);
  const Cholesky free(hessian.plus_diagonal(loose));
  const Cholesky held(hessian.plus_diagonal(ridge));
  const double n_held = dot(ridge, held.inverse_diagonal()) - dot(loose, free.inverse_diagonal());
  const Vector gap = plus(free.solve(pull), -1, held.solve(pull));
  const double factor = dot(gap, hessian.times(gap)) / n_held;
  return n_held > kFewestHeld && factor > 1 + kClearInflation * std::sqrt(2 / n_held) ? factor : 1;
}

/// The range of the sums that leaves out this share at either end, and holds 0.
std::pair<double, double> range_of(std::span<const double> sums, size_t n_columns, double clipped,
                                   ThreadTeam& team) {
  if (clipped == 0)
    return {std::min(std::ranges::min(sums), 0.0), std::max(std::ranges::max(sums), 0.0)};
  Vector some;
  const size_t step = ThreadTeam::count_chunks(sums.size(), kCellsForRange) * n_columns;
  for (size_t first = 0; first < sums.size(); first += step) {
    std::copy_n(&sums[first], n_columns, std::back_inserter(some));
  }
  const auto n_clipped = std::lround(clipped * static_cast<double>(some.size()));
  sort_by_value(std::span(some), team);
  return {std::min(some.begin()[n_clipped], 0.0), std::max(some.rbegin()[n_clipped], 0.0)};
}

/// Each cell's sum under what lasts of the fit to the other folds.
Buffer<double> cross_fit(const LocalLoss& local, const Prior& prior, double dispersion,
                         const Design& design, ThreadTeam& team) {
  Buffer<double> sums(design.n_cells());
  const Vector ridge = times(dispersion, prior.ridge());
  const Vector lasting = prior.lasting();
  std::vector<Vector> fits(local.folds.size());
  team.run(fits.size(), 10 * static_cast<double>(local.hessian.entries().size()), [&](size_t fold) {
    Matrix others = local.hessian;
    others.add(-1, local.folds[fold]);
    const Vector slope = plus(local.gradient(), -1, local.gradient(local.runs_of(fold)));
    Vector without =
        Cholesky(others.plus_diagonal(ridge)).solve(plus(others.times(local.at), -1, slope));
    for (size_t i = 0; i < without.size(); ++i) without[i] *= lasting[i];
    fits[fold] = local.basis.coefficients(without);
  });
  for (size_t fold = 0; fold < fits.size(); ++fold)
    design.combine(fits[fold], design.tiles_of_segments(local.runs_of(fold)), sums, team);
  return sums;
}

/// The share to keep of a fit, from its sums on rows that it did not see.
double shrinkage_from(std::span<const double> unseen, const Design& design,
                      const Objective& objective, const Vector& shares, double dispersion,
                      ThreadTeam& team) {
  Design line(design.ends(), design.n_columns(), 1);
  line.fill(team, [&](size_t tile) {
    line.put(tile, 0, &unseen[line.rows_of(tile).begin * line.n_columns()]);
  });
  std::ranges::copy(design.offsets(), line.offsets().begin());

  double slope = 0.75;
  Vector pulls;
  double curvature = 0;
  // Newton's method, within a bracket: pinball loss can be all but straight where it starts.
  double low = -1;
  double high = 2;
  for (double move = 2; std::abs(move) > kSlopeSettled;) {
    pulls.clear();
    for (const Gradient& run : line.differentiate_segments(objective, {&slope, 1}, team)) {
      pulls.push_back(run.of_features[0]);
    }
    curvature = line.hessian(objective, std::array<size_t, 1>{}, false, line.tiles(), INT32_MAX,
                             team)(0, 0);
    const double pull = std::accumulate(pulls.begin(), pulls.end(), 0.0);
    if (!std::isfinite(pull / curvature)) return 0;
    (pull < 0 ? low : high) = slope;
    const double next = slope - pull / curvature;
    const bool is_sound =
        next >= low && next <= high && std::abs(next - slope) < kLeastShortening * std::abs(move);
    move = (is_sound ? next : (low + high) / 2) - slope;
    slope += move;
  }
  const auto n = static_cast<double>(pulls.size());
  const double expected = dispersion * curvature;
  const double excess = excess_variance(pulls, shares, expected);
  const double of_pull =
      std::max(dot(pulls, pulls) * n / (n - 1), excess > 0 ? excess + expected : 0);
  const double variance = of_pull / curvature / curvature;
  if (slope <= 0 || !std::isfinite(variance)) return 0;

  const bool is_few = objective.n_rows < kFewRowsToTest;
  if (of_pull > kOverdispersed * expected || is_few) {
    const double strictness =
        kStrictness *
        (is_few ? std::sqrt(kFewRowsToTest / static_cast<double>(objective.n_rows)) : 1);
    return std::clamp(slope - strictness * variance / slope, 0.0, 1.0);
  }
  const double believed = (slope * kSlopeVariance + variance) / (kSlopeVariance + variance);
  return std::min(believed, 1.0) * std::min(slope / (kConvincing * std::sqrt(variance)), 1.0);
}

}  // namespace

RidgeFit fit_guarded_ridge(Design& design, const Objective& objective, Prior prior, size_t n_net,
                           ThreadTeam& team) {
  LocalLoss local(design, objective, n_net, team);
  const double first_loss = local.loss();
  const Vector shares = shares_of_runs(design, objective);
  const bool is_squared = objective.family == Family::squared;
  double dispersion = dispersion_of(design, objective, first_loss);

  for (int step = 0;; ++step) {
    team.checkpoint();
    // The first step takes out what all runs share, so that the second sees how they differ.
    if (step == 1) prior.drift = drift_of(local, shares, dispersion);
    tune(prior, local, dispersion, step < 2 ? kTuningRounds : 1);
    for (int round = 0; step == 1 && round < kInflationRounds; ++round) {
      const double inflation = inflation_of(times(1 / dispersion, local.hessian),
                                            times(1 / dispersion, local.pull()), prior.ridge());
      if (inflation == 1) break;
      tune(prior, local, dispersion *= inflation, kTuningRounds);
    }
    const Vector ridge = times(dispersion, prior.ridge());
    const Matrix precision = local.hessian.plus_diagonal(ridge);
    const Vector goal = Cholesky(precision).solve(local.pull());
    const Vector direction = plus(goal, -1, local.at);
    const double expected_gain = dot(direction, precision.times(direction)) / 2;
    // Near enough to its quadratic, the loss needs no pass over the rows for its last step.
    const bool is_near = is_squared || expected_gain < std::max(kLeastStepGain * dispersion,
                                                                kLeastStepShare * local.loss());
    if (step > 0 && (is_near || step == kMostRidgeSteps)) {
      const double shrinkage =
          shares.size() < 3 ? 0
                            : shrinkage_from(cross_fit(local, prior, dispersion, design, team),
                                             design, objective, shares, dispersion, team);
      return {local.basis,
              is_near ? goal : local.at,
              prior.lasting(),
              prior.ridge(),
              times(1 / dispersion, local.hessian),
              first_loss / dispersion,
              shrinkage};
    }
    const double gain = local.step(direction, ridge);
    if (!is_squared && gain > kStaleShare * local.loss()) local.update_hessians();
  }
}

Shift kept_shift(const RidgeFit& fit, Vector coefficients, const Design& design, double clipped,
                 ThreadTeam& team) {
  for (size_t i = 0; i < coefficients.size(); ++i)
    coefficients[i] *= fit.shrinkage * fit.lasting[i];
  if (fit.shrinkage == 0) return {Vector(coefficients.size())};
  coefficients = fit.basis.coefficients(std::move(coefficients));
  Buffer<double> sums(design.n_cells());
  design.combine(coefficients, design.tiles(), sums, team);
  const auto [low, high] = range_of(sums, design.n_columns(), clipped, team);
  return {std::move(coefficients), low, high};
}

}  // namespace ensel::fitting
