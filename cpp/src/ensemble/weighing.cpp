#include "ensemble/weighing.hpp"

#include <cmath>
#include <numeric>
#include <set>

#include "calibration/calibrators.hpp"
#include "ensemble/features.hpp"
#include "support/indices.hpp"
#include "support/require.hpp"

namespace ensel {
namespace {

/// Least squares knows nothing of probabilities' limits.
void make_probabilities(FittedColumns columns, std::span<double> cells) {
  for (double& cell : cells) cell = std::clamp(cell, 0.0, 1.0);
  for (size_t first = 0; columns.is_softmax && first < cells.size(); first += columns.n_columns) {
    const std::span<double> row = cells.subspan(first, columns.n_columns);
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& cell : row) cell = total > 0 ? cell / total : 1 / static_cast<double>(row.size());
  }
}

bool are_bounded(std::span<const double> values, double limit) {
  return std::ranges::all_of(values, [&](double value) { return std::abs(value) <= limit; });
}

}  // namespace

void predict_linear(const Formula& formula, std::span<const size_t> members,
                    const CellsOf& cells_of, std::span<double> out) {
  const Linear& linear = *formula.linear;
  const FittedColumns columns = fitted_columns(formula);
  std::vector<double> sums(out.size() / formula.n_columns * columns.n_columns);
  for (size_t i = 0; i < sums.size();) {
    for (const double intercept : linear.intercepts) sums[i++] = intercept;
  }
  std::vector<double> cells(sums.size());
  const size_t n_curves = linear.ranks.size() / members.size();
  for (size_t i = 0; i < members.size(); ++i) {
    last_columns(cells_of(members[i]), formula.n_columns, cells);
    to_space(linear.space, columns, kLeastLinearChance,
             std::span(linear.ranks).subspan(i * n_curves), cells);
    const double weight = linear.weights[members[i]];
    for (size_t cell = 0; cell < sums.size(); ++cell) sums[cell] += weight * cells[cell];
  }
  require(are_bounded(sums, 1e300), "the weighted sum of the predictions overflows; rescale them");
  const bool is_of_probabilities =
      columns.is_softmax || formula.columns == Columns::many_labels || formula.n_classes == 2;
  from_space(linear.is_logistic ? Space::logit : linear.space, columns, sums);
  if (is_of_probabilities && !linear.is_logistic) make_probabilities(columns, sums);
  all_columns(sums, formula.n_columns, out);
}

void correct(const Formula& formula, const CellsOf& cells_of, std::span<double> mean) {
  const Correction& correction = *formula.correction;
  const FittedColumns columns = fitted_columns(formula);
  const size_t n_columns = columns.n_columns;
  const size_t n_cells = mean.size() / formula.n_columns * n_columns;
  Buffer<double> runs(correction.models.size() * n_cells);
  for (size_t i = 0; i < correction.models.size(); ++i) {
    std::span<const double> given = cells_of(correction.models[i]);
    std::vector<double> mapped(correction.maps ? given.size() : 0);
    if (correction.maps) {
      calibration::evaluate(correction.maps->models()[i], given.data(), n_cells / n_columns,
                            formula.n_columns, mapped.data());
      given = mapped;
    }
    last_columns(given, formula.n_columns, {&runs[i * n_cells], n_cells});
  }
  std::vector<double> unshifted(formula.parts.empty() ? 0 : n_cells);
  if (!unshifted.empty()) last_columns(mean, formula.n_columns, unshifted);
  Features features(correction, columns, std::move(runs), unshifted);

  const Shift& shared = correction.shifts[0];
  const auto by_column = std::span(correction.shifts).subspan(1);
  std::vector<size_t> used = indices_below(shared.coefficients.size());
  std::erase_if(used, [&](size_t f) {
    return std::ranges::all_of(correction.shifts,
                               [&](const Shift& shift) { return shift.coefficients[f] == 0; });
  });
  Buffer<double> sums(n_cells, 0);
  std::vector<double> own_sums(by_column.empty() ? 0 : n_cells);
  features.for_each(used, [&](size_t place, const double* values) {
    feature_kernels().add(shared.coefficients[used[place]], values, n_cells, sums.data());
    for (size_t c = 0; c < by_column.size(); ++c) {
      const double own = by_column[c].coefficients[used[place]];
      for (size_t i = c; own != 0 && i < n_cells; i += n_columns) own_sums[i] += own * values[i];
    }
  });
  for (double& sum : sums) sum = std::min(std::max(sum, shared.low), shared.high);
  for (size_t c = 0; c < by_column.size(); ++c) {
    for (size_t i = c; i < n_cells; i += n_columns)
      sums[i] += std::clamp(own_sums[i], by_column[c].low, by_column[c].high);
  }
  for (size_t i = 0; i < n_cells; ++i) sums[i] = features.base()[i] + sums[i] * features.units()[i];
  from_space(correction.space, columns, sums);
  if (correction.keeps_sign && unshifted.empty()) {
    unshifted.assign(features.base().begin(), features.base().end());
    from_space(correction.space, columns, unshifted);
  }
  for (size_t i = 0; correction.keeps_sign && i < n_cells; ++i) {
    sums[i] = std::max(sums[i], std::min(unshifted[i], correction.least_share * unshifted[i]));
  }
  all_columns(sums, formula.n_columns, mean);
}

void check_linear(const Formula& formula) {
  const Linear& linear = *formula.linear;
  const size_t n_columns = fitted_columns(formula).n_columns;
  require(formula.parts.empty() && !formula.correction && formula.columns != Columns::log_densities,
          "linear cannot stand beside parts, a correction or log densities");
  const size_t n_members =
      linear.weights.size() - static_cast<size_t>(std::ranges::count(linear.weights, 0.0));
  require(linear.weights.size() == formula.n_models && n_members > 0 &&
              are_bounded(linear.weights, 1e300),
          "linear.weights must be ", formula.n_models, " finite numbers, not all 0");
  require(linear.intercepts.size() == n_columns && are_bounded(linear.intercepts, 1e300),
          "linear.intercepts must be ", n_columns, " finite numbers");
  require(linear.ranks.size() == (linear.space == Space::rank ? n_members * n_columns : 0),
          "linear.ranks must have one curve for each member and column, in rank space alone");
  for (const calibration::Curve& curve : linear.ranks) calibration::check(curve);
}

void check_correction(const Formula& formula) {
  const Correction& correction = *formula.correction;
  const size_t n_columns = fitted_columns(formula).n_columns;
  const size_t n_models = correction.models.size();
  const std::set distinct(correction.models.begin(), correction.models.end());
  require(correction.n_top > 0 && correction.n_top <= n_models && distinct.size() == n_models &&
              *distinct.rbegin() < formula.n_models,
          "correction.models must be distinct models, at least as many as its top members, of "
          "which there is one or more");
  require(correction.space != Space::rank && formula.columns != Columns::log_densities &&
              (!correction.maps || correction.space == Space::logit),
          "correction.space does not suit the rest");
  require(correction.least_probability >= 1e-15 && correction.least_probability < 0.5,
          "correction.least_chance must be from 1e-15 to 0.5");
  const auto is_sound = [](const ColumnScale& scale) {
    return std::min({scale.unit, scale.spread, scale.variance}) >= 1e-200 &&
           are_bounded(std::array{scale.unit, scale.center, scale.spread, scale.variance}, 1e150);
  };
  require(correction.scales.size() == n_columns && std::ranges::all_of(correction.scales, is_sound),
          "correction.scales must be ", n_columns, " sets of positive scales");
  const auto fits = [&](const Shift& shift) {
    return shift.coefficients.size() == Features::count(n_models) && shift.low <= shift.high &&
           are_bounded(shift.coefficients, 1e100) &&
           are_bounded(std::array{shift.low, shift.high}, 1e100);
  };
  require((correction.shifts.size() == 1 || correction.shifts.size() == 1 + n_columns) &&
              std::ranges::all_of(correction.shifts, fits),
          "correction.shifts must be one, or one more for each column, each of ",
          Features::count(n_models), " coefficients and a range");
  const RowUnit& unit = correction.unit;
  const auto is_share = [](double value) { return value >= 0 && value <= 1; };
  require(correction.shares.size() == (formula.parts.empty() ? n_models : 0) &&
              std::ranges::all_of(correction.shares, is_share) && is_share(correction.least_share),
          "correction.shares must be from 0 to 1, one a model, in place of any parts");
  require(std::ranges::all_of(unit.powers, is_share) && std::ranges::min(unit.floors) >= 1e-200 &&
              correction.hold.value_or(1) > 0,
          "correction.unit must have powers from 0 to 1, and its floors and hold must be positive");
  require(correction.slopes.size() == n_models && correction.intercepts.size() == n_columns,
          "correction must have one slope a model and one intercept a column");
}

}  // namespace ensel
