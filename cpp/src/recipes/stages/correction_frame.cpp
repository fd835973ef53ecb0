#include "recipes/stages/correction_frame.hpp"

#include <cmath>
#include <numeric>

#include "fitting/unit_fit.hpp"
#include "metrics/registry.hpp"
#include "recipes/tuning.hpp"
#include "support/indices.hpp"

namespace ensel {
namespace {

using namespace tuning;
using namespace fitting;

Vector units_of_columns(const Correction& correction) {
  Vector units;
  for (const ColumnScale& scale : correction.scales) units.push_back(scale.unit);
  return units;
}

/// The tightest hold that is about as good as any. One that costs little now is insurance, which is
/// worth the more, the fewer the rows and the less they last.
std::optional<double> choose_hold(const Correction& correction, const Surrogate& surrogate,
                                  const Rows& rows, std::span<const double> runs,
                                  const Consensus& consensus, std::span<const double> units,
                                  double lasting, ThreadTeam& team) {
  Objective objective = surrogate.objective(rows, team);
  const size_t n = objective.targets.size();
  Buffer<double> emphasis(n);
  surrogate.put_in_units(objective, 0, consensus.center, units, units_of_columns(correction),
                         emphasis);
  weigh_by_size(objective, std::move(emphasis));
  const std::array<std::optional<double>, 4> holds = {kTightestHold, kMiddleHold, kWidestHold,
                                                      std::nullopt};
  Vector losses(holds.size());
  team.run(holds.size(), static_cast<double>(runs.size()) / 2, [&](size_t h) {
    Correction held = correction;
    held.hold = holds[h];
    Buffer<double> mean = held_mean(held, runs, consensus.center, units);
    for (size_t i = 0; i < n; ++i) mean[i] = (mean[i] - consensus.center[i]) / units[i];
    Buffer<double> slopes(n), curvatures(n);
    losses[h] =
        objective.differentiate(0, objective.n_rows, mean.data(), slopes.data(), curvatures.data());
  });
  const double good =
      std::ranges::min(losses) * (1 + kHoldPremiumRows / static_cast<double>(objective.n_rows) +
                                  kHoldPremiumForDrift * (1 - lasting));
  size_t chosen = 0;
  while (chosen + 1 < holds.size() && !(losses[chosen] <= good)) ++chosen;
  return holds[chosen];
}

/// The row units, any hold, and how low a value may go.
void frame_values(Correction& correction, const Surrogate& surrogate, const Rows& rows,
                  const Objective& objective, std::span<const double> runs, double lasting,
                  ThreadTeam& team) {
  const size_t n = objective.targets.size();
  const bool is_of_quantiles = surrogate.problem.task() == kQuantiles;
  const Consensus consensus =
      consensus_of(runs.first(std::min(correction.n_top, kMostForCenter) * n), n,
                   is_of_quantiles ? objective.n_columns : 1);
  correction.unit =
      fit_row_unit(consensus, objective.targets, objective.weights, objective.n_columns);
  correction.unit.is_of_quantiles = is_of_quantiles;
  const Buffer<double> units = relative_units(correction.unit, consensus);
  const auto measure_from = [&](std::span<const double> base) {
    const Vector errors = typical_errors(objective, base, units);
    for (size_t c = 0; c < errors.size(); ++c) correction.scales[c].unit = errors[c];
  };
  measure_from(consensus.center);
  const Buffer<double> whole = whole_units(correction, units);
  if (correction.n_top >= 3)
    correction.hold =
        choose_hold(correction, surrogate, rows, runs, consensus, whole, lasting, team);
  // The hold is in the centre's units, and stays as wide in the mean's.
  const double before = correction.scales[0].unit;
  measure_from(held_mean(correction, runs, consensus.center, whole));
  if (correction.hold) *correction.hold *= before / correction.scales[0].unit;

  const CheckedTargets& truth = surrogate.problem.truth;
  correction.keeps_sign = truth.task != kOrdered && std::ranges::min(truth.values) >= 0;
  if (domain_of(surrogate.problem.metric, truth).low > 0)
    correction.least_share = kLeastShareForDeviance;
  const double ratio = positive_quantile(consensus.sizes[0], 0.95) /
                       (positive_quantile(consensus.sizes[0], 0.25) + 1e-300);
  correction.has_log_level = correction.keeps_sign && ratio > kRatioForLogLevel &&
                             std::ranges::max(correction.unit.powers) > 0;
}

/// Classes that share a row share their scales.
void scale_columns(Correction& correction, const Surrogate& surrogate, const Objective& objective,
                   Buffer<double> runs) {
  const size_t n = objective.targets.size();
  const size_t n_scales = surrogate.columns.is_softmax ? 1 : objective.n_columns;
  Buffer<double> mean = held_mean(correction, runs, n).mean;
  Vector weights(objective.weights.begin(), objective.weights.end());
  // Among many classes, only the likely ones matter.
  if (surrogate.columns.is_softmax && objective.n_columns > kMostClassesForDetail)
    feature_kernels().multiply(weights.data(), mean.data(), n, weights.data());
  if (surrogate.space == Space::logit)
    to_space(Space::logit, surrogate.columns, correction.least_probability, {}, mean);
  const Buffer<double> levels = levels_of(correction, mean);
  for (size_t c = 0; c < objective.n_columns; ++c) {
    ColumnScale& scale = correction.scales[c];
    if (c >= n_scales) {
      scale = correction.scales[0];
      continue;
    }
    const auto average = [&](const auto& term) {
      double sum = 0;
      double total = 1e-300;
      for (size_t i = c; i < n; i += n_scales)
        sum += weights[i] * term(levels[i]), total += weights[i];
      return sum / total;
    };
    scale.center = average([](double level) { return level; });
    scale.spread = std::sqrt(
        average([&](double level) { return (level - scale.center) * (level - scale.center); }));
    scale.spread = std::max(scale.spread, correction.has_log_level ? 1e-3 : 1e-3 * scale.unit);
  }
  from_space(surrogate.space == Space::log ? Space::log : Space::value, surrogate.columns, runs);
  const Features features(correction, surrogate.columns, std::move(runs));
  for (size_t first = 0; first < n_scales; ++first) {
    Vector own;
    for (size_t i = first; i < n; i += n_scales) own.push_back(features.variance()[i] + 1e-6);
    const double typical = positive_quantile(own, 0.5);
    for (size_t c = first; c < objective.n_columns; c += n_scales)
      correction.scales[c].variance = typical;
  }
}

}  // namespace

size_t n_in_mean(const Correction& correction) {
  return std::max(members_of(correction.shares).size(), correction.n_top);
}

Correction frame_correction(const Surrogate& surrogate, const Mean& mean, size_t most_models,
                            ThreadTeam& team) {
  const Problem& problem = surrogate.problem;
  const size_t n_columns = surrogate.columns.n_columns;
  const Rows rows = counted_rows(
      problem.truth.weights, problem.n_rows(),
      std::max<size_t>(kCellsForFrame / n_columns,
                       n_columns > kMostClassesForDetail ? kFewestRowsForScale / 4 : kFewRows));
  const Objective objective = surrogate.objective(rows, team);
  const std::vector<size_t> members = heaviest_first(mean.weights);
  std::vector<size_t> all = members;
  all.insert(all.end(), mean.others.begin(), mean.others.end());

  const auto framed = [&](size_t n_models) {
    Correction correction{.space = surrogate.space,
                          .models = {all.begin(), all.begin() + static_cast<ptrdiff_t>(n_models)},
                          .n_top = std::min(n_models, kMostTopMembers),
                          .scales = std::vector<ColumnScale>(n_columns)};
    correction.shares = only(mean.weights, correction.models);
    Buffer<double> runs = surrogate.read(rows, correction.models, team);
    if (surrogate.space == Space::logit) {
      // Where a class is rare, so are the probabilities that matter.
      const double rate = dot(objective.targets, objective.weights) /
                          std::accumulate(objective.weights.begin(), objective.weights.end(), 0.0);
      correction.least_probability = std::clamp(std::min(rate, 1 - rate) / kRateOverLeast,
                                                kLeastOfFloat32, kMostLeastInCorrection) /
                                     (n_columns > kMostClassesForDetail ? kLeastOfManyClasses : 1);
    } else {
      to_space(surrogate.space, surrogate.columns, 0, {}, runs);
      frame_values(correction, surrogate, rows, objective, runs, mean.lasting, team);
    }
    scale_columns(correction, surrogate, objective, std::move(runs));
    return correction;
  };
  // It takes three values to tell which is wild.
  const size_t n_padded = surrogate.space == Space::logit
                              ? members.size()
                              : std::min(std::max<size_t>(members.size(), 3), all.size());
  Correction correction = framed(n_padded);
  if (n_padded > members.size() && !correction.hold) correction = framed(members.size());
  // A signed fit gains most from models that are unlike the mean's, so they come from the whole
  // ranking.
  const auto rest = std::span(all).subspan(correction.models.size());
  const size_t n_more =
      std::min(rest.size(), most_models - std::min(most_models, correction.models.size()));
  for (size_t i = 0; i < n_more; ++i) correction.models.push_back(rest[i * rest.size() / n_more]);
  correction.shares.resize(correction.models.size());
  return correction;
}

Regression make_regression(const Surrogate& surrogate, const Correction& correction,
                           std::vector<size_t> features, size_t most_rows, ThreadTeam& team) {
  const RowRuns runs = cut_into_runs(surrogate.problem, most_rows, team);
  const size_t n_columns = surrogate.columns.n_columns;
  Regression made{{runs.ends, n_columns, features.size()},
                  surrogate.objective(runs.rows, team),
                  std::move(features)};
  Design& design = made.design;
  const Vector column_units = units_of_columns(correction);
  Buffer<double> emphasis(correction.space == Space::logit ? 0 : design.n_cells());
  design.fill(team, [&](size_t tile) {
    const Range range = design.rows_of(tile);
    Features own(
        correction, surrogate.columns,
        surrogate.read(std::span(runs.rows).subspan(range.begin, range.size()), correction.models));
    own.for_each(made.features,
                 [&](size_t f, const double* values) { design.put(tile, f, values); });
    const std::span<double> offsets =
        design.offsets().subspan(range.begin * n_columns, own.base().size());
    if (correction.space == Space::logit) {
      std::ranges::copy(own.base(), offsets.begin());
    } else {
      std::ranges::fill(offsets, 0.0);
      surrogate.put_in_units(made.objective, range.begin * n_columns, own.base(), own.units(),
                             column_units, emphasis);
    }
  });
  // A row's quantiles err together: with one target, they tell about as much as two cells.
  const bool shares_target = surrogate.problem.task() == kQuantiles;
  if (correction.space != Space::logit)
    weigh_by_size(made.objective, std::move(emphasis),
                  shares_target ? 2 / static_cast<double>(n_columns + 1) : 1);
  return made;
}

}  // namespace ensel
