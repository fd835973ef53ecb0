#include "recipes/stages/correction.hpp"

#include <cmath>
#include <numeric>

#include "fitting/guarded_ridge.hpp"
#include "recipes/stages/column_shifts.hpp"
#include "recipes/tuning.hpp"
#include "support/indices.hpp"

namespace ensel {
namespace {

using namespace fitting;
using namespace tuning;

/// The regression on the models' plain deviations, which needs few rows.
std::pair<Regression, RidgeFit> fit_deviations(const Surrogate& surrogate,
                                               const Correction& correction, ThreadTeam& team) {
  std::vector<size_t> features = indices_below(correction.models.size());
  std::ranges::transform(features, features.begin(), Features::first_of);
  const size_t n_columns = surrogate.columns.n_columns;
  Regression linear =
      make_regression(surrogate, correction, features,
                      std::max(kCellsToPrefilter / n_columns,
                               std::min(kFewestRowsToPrefilter, kMostCells / n_columns)),
                      team);
  RidgeFit fit = fit_guarded_ridge(linear.design, linear.objective,
                                   {std::vector<size_t>(features.size()), {kModelGuess}}, 0, team);
  return {std::move(linear), std::move(fit)};
}

/// Removes the models outside the mean while they gain less than `min_gain`, or are too many.
/// Returns the places of those that are left.
std::vector<size_t> worth_keeping(Posterior& posterior, const RidgeFit& fit,
                                  const Regression& regression, const Correction& correction,
                                  double min_gain, ThreadTeam& team) {
  const auto features_of = [&](size_t i) {
    const auto place = [&](size_t model) {
      return static_cast<size_t>(
          std::ranges::lower_bound(regression.features, Features::first_of(model)) -
          regression.features.begin());
    };
    return Range{place(i), place(i + 1)};
  };
  const size_t n_fixed = n_in_mean(correction);
  std::vector<size_t> kept = indices_below(correction.models.size());
  while (kept.size() > n_fixed) {
    team.checkpoint();
    const auto gain = [&](size_t i) { return posterior.adjusted_gain(features_of(i), fit.ridge); };
    Vector gains;
    for (const size_t i : std::span(kept).subspan(n_fixed)) gains.push_back(gain(i));
    const auto least = std::ranges::min_element(gains) - gains.begin();
    if (gains[static_cast<size_t>(least)] >= min_gain && kept.size() <= kMostCandidates) break;
    const auto place = kept.begin() + static_cast<ptrdiff_t>(n_fixed) + least;
    posterior.remove(features_of(*place));
    kept.erase(place);
  }
  return kept;
}

Correction with_only(Correction correction, std::span<const size_t> kept) {
  std::vector<size_t> models;
  std::vector<size_t> features = indices_below(Features::kCommon);
  for (const size_t i : kept) {
    models.push_back(correction.models[i]);
    for (size_t f = Features::first_of(i); f < Features::first_of(i + 1); ++f)
      features.push_back(f);
  }
  correction.models = std::move(models);
  correction.shares = only(correction.shares, kept);
  for (Shift& shift : correction.shifts) shift.coefficients = only(shift.coefficients, features);
  return correction;
}

/// The frame, with as many candidates as can be fitted in full.
Correction with_candidates(const Surrogate& surrogate, const Mean& mean, Context& context) {
  ThreadTeam& team = context.team();
  const bool prefilters = effective_rows(surrogate.problem) >= kFewestRowsToPrefilter;
  Correction correction =
      frame_correction(surrogate, mean, prefilters ? kMostPrefiltered : kMostCandidates, team);
  if (correction.models.size() <= kMostCandidates) return correction;
  const auto [linear, fit] = fit_deviations(surrogate, correction, team);
  Posterior posterior(fit.coefficients, fit.precision());
  const std::vector<size_t> kept =
      worth_keeping(posterior, fit, linear, correction, kLeastShareOfLoss * fit.first_loss, team);
  context.note("a linear fit keeps ", kept.size(), " of ", correction.models.size(), " candidates");
  return with_only(correction, kept);
}

/// The features to fit, and their prior: one group for the level, one for the other common
/// features, and one for each kind of a model's.
std::pair<std::vector<size_t>, Prior> choose_features(const Correction& correction,
                                                      bool is_detailed) {
  std::vector<size_t> features;
  std::vector<size_t> groups;

  for (size_t f = 0; f < Features::count(correction.models.size()); ++f) {
    const bool is_common = f < Features::kCommon;
    const size_t kind = is_common ? 0 : (f - Features::kCommon) % Features::kPerModel;
    const bool is_plain = is_common ? f < Features::kOfLevel : kind == 0;
    if (!is_plain && (!is_detailed || f >= Features::first_of(kMostRichModels))) continue;
    features.push_back(f);
    groups.push_back(is_common ? (is_plain ? 0 : 1) : 2 + kind);
  }
  Vector guesses(2 + Features::kPerModel, kModelGuess);
  guesses[0] = correction.space == Space::logit ? kLevelGuess : kCommonGuess;
  guesses[1] = kCommonGuess;
  return {features, Prior(std::move(groups), std::move(guesses))};
}

/// Keeps the share of the fit that can be expected to last, or more if giving that up would cost
/// too much: rows that are only sorted by their source look like drift too. A bias gets no such
/// favour.
void discount_for_drift(RidgeFit& fit, double lasting) {
  Vector kept = fit.coefficients;
  for (size_t i = 0; i < kept.size(); ++i)
    kept[i] *= i < Features::kNet ? 0 : fit.lasting[i] * fit.shrinkage;
  const double gain = dot(kept, fit.hessian.times(kept)) / 2 / (fit.first_loss + 1e-300);
  // Keeping a share s of a step gives up (1 - s)^2 of its gain.
  const double share =
      gain > kMostPremium ? std::max(lasting, 1 - std::sqrt(kMostPremium / gain)) : lasting;
  fit.shrinkage *= share;
  for (size_t i = 0; i < Features::kNet; ++i) fit.lasting[i] *= lasting / share;
}

}  // namespace

std::optional<Correction> fit_correction(const Surrogate& surrogate, const Mean& mean,
                                         Context& context) {
  ThreadTeam& team = context.team();
  const Problem& problem = surrogate.problem;
  Correction correction = with_candidates(surrogate, mean, context);
  const size_t n_columns = surrogate.columns.n_columns;
  const bool is_detailed = !surrogate.columns.is_softmax || n_columns <= kMostClassesForDetail;
  auto [features, prior] = choose_features(correction, is_detailed);

  // Beside the features, a cell's targets, weights and sums take as much as 16 floats.
  const size_t n_floats = std::max(kFloatsAllowed, 3 * problem.n_models() * problem.n_cells() / 2);
  const size_t most_cells =
      std::min(n_floats / (features.size() + 16), is_detailed ? SIZE_MAX : kMostCells);
  Regression shared = make_regression(surrogate, correction, features,
                                      std::max(most_cells / n_columns, kFewestRowsToCorrect), team);
  RidgeFit fit =
      fit_guarded_ridge(shared.design, shared.objective, std::move(prior), Features::kNet, team);
  discount_for_drift(fit, mean.lasting);
  context.note("the correction is fitted to ", shared.objective.n_rows, " rows and ",
               correction.models.size(), " models; ", std::lround(100 * fit.shrinkage),
               "% of it holds up on unseen runs of rows");

  Posterior posterior(fit.coefficients, fit.precision());
  const double min_gain = std::max(kLeastGain, kLeastShareOfLoss * fit.first_loss);
  // Keeping a share s of a step keeps s (2 - s) of its gain.
  const std::vector<size_t> kept =
      worth_keeping(posterior, fit, shared, correction,
                    min_gain / (fit.shrinkage * (2 - fit.shrinkage) + 1e-300), team);
  const Shift first =
      kept_shift(fit, posterior.mean(), shared.design, is_detailed ? kClippedShare : 0, team);
  correction.shifts = {first};
  if (n_columns > 1 && (is_detailed || shared.objective.n_rows >= kRowsForOwnShift * n_columns)) {
    std::ranges::move(fit_column_shifts(shared, first, kept, mean.lasting, surrogate.columns, team),
                      std::back_inserter(correction.shifts));
  }
  for (Shift& shift : correction.shifts) {
    Vector all(Features::count(correction.models.size()));
    for (size_t i = 0; i < features.size(); ++i) all[features[i]] = shift.coefficients[i];
    shift.coefficients = std::move(all);
  }
  const auto does_nothing = [](const Shift& shift) { return shift.low == shift.high; };
  if (!correction.hold && correction.space != Space::log &&
      std::ranges::all_of(correction.shifts, does_nothing))
    return {};
  correction = with_only(std::move(correction), kept);
  correction.slopes.resize(kept.size());
  correction.intercepts.resize(n_columns);
  return correction;
}

// With its weights held to their sum, the mean drops out of the linear fit, which is then a blend
// of the models alone.
LinearBlend fit_linear_blend(const Surrogate& surrogate, const Mean& mean, Context& context) {
  const Correction correction = with_candidates(surrogate, mean, context);
  const std::vector<size_t>& models = correction.models;
  const RidgeFit fit = fit_deviations(surrogate, correction, context.team()).second;
  Matrix precision = fit.hessian.plus_diagonal(Vector(models.size(), 1));
  double sum_penalty = 0;
  for (size_t i = 0; i < models.size(); ++i) sum_penalty += kSumPenalty * precision(i, i);
  for (double& entry : precision.entries()) entry += sum_penalty;
  return {models, {plus(correction.shares, fit.shrinkage, fit.coefficients), precision}};
}

// They leave one by one, the least missed for its cost first.
std::vector<size_t> least_missed_go(LinearBlend blend, const SelectOptions& caps) {
  const std::vector<size_t>& models = blend.models;
  Posterior& posterior = blend.weights;
  std::vector<size_t> places = indices_below(models.size());
  std::vector<size_t> kept = models;
  while (caps.admit_each(kept).size() < kept.size()) {
    double spent = 0;
    for (size_t i = 0; caps.budget && i < kept.size(); ++i) spent += caps.costs[kept[i]];
    const size_t least = std::ranges::min(places, {}, [&](size_t i) {
      const double gain = posterior.likelihood_gain({i, i + 1});
      return caps.budget && spent > *caps.budget ? (gain + 1e-300) / caps.costs[models[i]] : gain;
    });
    posterior.remove({least, least + 1});
    std::erase(places, least);
    std::erase(kept, models[least]);
  }
  std::ranges::sort(kept);
  return kept;
}

}  // namespace ensel
