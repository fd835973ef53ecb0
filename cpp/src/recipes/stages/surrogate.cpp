#include "recipes/stages/surrogate.hpp"

#include <cmath>

#include "calibration/rows.hpp"
#include "ensemble/row_unit.hpp"
#include "fitting/sample.hpp"
#include "metrics/registry.hpp"
#include "recipes/operations.hpp"
#include "recipes/tuning.hpp"

namespace ensel {

using fitting::Family;

std::optional<Problem> as_classification(const Problem& problem, const Execution& execution) {
  if (problem.metric.function() || !problem.metric.takes_labels() ||
      (problem.task() & (kBinary | kMulticlass | kRegression)) == 0) {
    return {};
  }
  return with_labels(problem, execution);
}

Surrogate choose_surrogate(const Problem& given, bool are_probabilities,
                           const Execution& execution) {
  const auto classes = are_probabilities ? as_classification(given, execution) : std::nullopt;
  Problem problem = classes.value_or(given);
  if (!problem.metric.function() && problem.task() != kRanking)
    problem = with_even_groups(problem, execution);
  const Task task = problem.task();
  const bool is_function = problem.metric.function() != nullptr;
  const Loss loss = entry_of(problem.metric).surrogate_loss;
  const FittedColumns columns = fitted_columns(empty_formula(problem));
  const Predictions fitted = scored_columns(problem.predictions, problem.truth);
  if (is_of_classes(task)) {
    if (are_probabilities && !is_function && task != kSoftLabels)
      problem.metric = Metric("log_loss");
    return {problem,
            fitted,
            columns,
            Space::logit,
            columns.is_softmax ? Family::softmax : Family::logistic,
            are_probabilities};
  }
  return {
      problem,
      fitted,
      columns,
      loss == Loss::squared_log ? Space::log : Space::value,
      loss == Loss::absolute || loss == Loss::pinball ? Family::pinball : Family::squared,
      (task & (kRanking | kSurvival | kDensities)) == 0 && (task != kQuantiles || !is_function)};
}

Buffer<double> Surrogate::read(std::span<const uint32_t> rows,
                               std::span<const size_t> models) const {
  const size_t n_cells = rows.size() * columns.n_columns;
  Buffer<double> cells(models.size() * n_cells);
  const RowBlock listed(fitted, rows, models);
  for (size_t i = 0; i < models.size(); ++i) listed.read(models[i], &cells[i * n_cells]);
  return cells;
}

Buffer<double> Surrogate::read(std::span<const uint32_t> rows, std::span<const size_t> models,
                               ThreadTeam& team) const {
  return fitting::read_models(fitted, rows, models, team);
}

fitting::Objective Surrogate::objective(std::span<const uint32_t> rows, ThreadTeam& team) const {
  fitting::Objective loss =
      fitting::make_objective(family, problem.truth, problem.metric, rows,
                              fitting::total_weights(problem.truth, rows).effective_rows, team);
  if (space == Space::log) to_space(space, columns, 0, {}, loss.targets);
  loss.rounding = tuning::kCornerRounding;
  return loss;
}

// The metric gives a row's error in units a weight: its unit or the square of that, over any power
// of its level.
void Surrogate::put_in_units(fitting::Objective& objective, size_t first,
                             std::span<const double> base, std::span<const double> units,
                             std::span<const double> column_units,
                             std::span<double> emphasis) const {
  const Metric& metric = problem.metric;
  const double level_power = entry_of(metric).is_relative ? 1 : power_of(metric);
  const size_t n = base.size();
  double* const targets = &objective.targets[first];
  double* const weights = &objective.weights[first];
  double* const factors = &emphasis[first];
  const double power = family == Family::pinball ? 1 : 2;
  for (size_t c = 0; c < column_units.size(); ++c) {
    const double inverse = 1 / column_units[c];
    for (size_t i = c; i < n; i += column_units.size())
      factors[i] = units[i] * inverse * (power == 2 ? units[i] * inverse : 1);
    for (size_t i = c; level_power != 0 && i < n; i += column_units.size()) {
      const double level = std::max(std::abs(base[i]), tuning::kLeastLevel * units[i]);
      factors[i] /= std::pow(level * inverse, level_power);
      if (metric.name() == "mape")
        weights[i] *= level / std::max(std::abs(targets[i]), tuning::kLeastLevel * level);
    }
  }
  calibration::kernels().logarithm(factors, n, factors);
  for (size_t i = 0; i < n; ++i)
    targets[i] = std::min(std::max((targets[i] - base[i]) / units[i], -1e30), 1e30);
}

// The largest rows lead, but do not decide alone: the fewer the rows, the lower the power, and the
// smallest keep a share of the mean weight.
void weigh_by_size(fitting::Objective& objective, Buffer<double> emphasis, double share) {
  const double largest = std::ranges::max(emphasis);
  for (double& log : emphasis) log -= largest;
  const auto n_rows = static_cast<double>(objective.n_rows);
  const double power = tuning::kMostWeightPower * n_rows / (n_rows + tuning::kRowsForHalfPower);
  calibration::kernels().exponential(emphasis.data(), emphasis.size(), power, emphasis.data());
  const double least = tuning::kLeastShareOfWeight *
                       std::accumulate(emphasis.begin(), emphasis.end(), 0.0) /
                       static_cast<double>(emphasis.size());
  for (size_t i = 0; i < emphasis.size(); ++i) objective.weights[i] *= std::max(emphasis[i], least);
  count_rows(objective, share);
}

void count_rows(fitting::Objective& objective, double share) {
  const std::span<double> weights = objective.weights;
  const double inverse = 1 / std::ranges::max(weights);
  double sum = 0;
  for (double& weight : weights) sum += weight *= inverse;
  const double factor =
      share * sum / feature_kernels().dot(weights.data(), weights.data(), weights.size());
  for (double& weight : weights) weight *= factor;
}

}  // namespace ensel
