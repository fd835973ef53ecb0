#include "recipes/stages/members.hpp"

#include <cmath>
#include <numeric>

#include "fitting/design.hpp"
#include "fitting/sample.hpp"
#include "fitting/stand_in_fit.hpp"
#include "fitting/unit_fit.hpp"
#include "recipes/tuning.hpp"

namespace ensel {
namespace {

using namespace fitting;

// The weights are the linear blend of the members that is nearest to the ensemble. A row in which
// they lie far apart counts for less, so that neither a wild value nor the largest rows decide.
void measure_slopes(Correction& correction, std::span<const size_t> members, FittedColumns columns,
                    Vector cells, Vector blend, ThreadTeam& team) {
  const size_t n = blend.size();
  const size_t n_columns = columns.n_columns;
  to_space(correction.space, columns, correction.least_probability, {}, cells);
  to_space(correction.space, columns, correction.least_probability, {}, blend);
  Vector farthest(n);
  for (size_t first = 0; first < cells.size(); first += n) {
    for (size_t i = 0; i < n; ++i)
      farthest[i] = std::max(farthest[i], std::abs(cells[first + i] - blend[i]));
  }
  const double usual = tuning::kUsualDistance * positive_quantile(farthest, 0.5) + 1e-150;
  Objective objective{Family::squared,   n / n_columns,     n_columns,
                      Buffer<double>(n), Buffer<double>(n), {}};
  for (size_t i = 0; i < n; ++i)
    objective.weights[i] = std::pow(usual / std::max(farthest[i], usual), 2);

  const size_t n_means = columns.is_softmax ? 1 : n_columns;
  const auto center = [&](std::span<double> values) {
    Vector means = center_columns(values, objective.weights, n_means);
    means.resize(n_columns, means[0]);
    return means;
  };
  correction.intercepts = center(blend);
  std::vector<Vector> means;
  for (size_t first = 0; first < cells.size(); first += n)
    means.push_back(center({&cells[first], n}));

  // With d each member's distance from the blend b, the error of weights w is w'd + (sum(w) - 1) b.
  const size_t k = members.size();
  Design design(std::array{n / n_columns}, n_columns, k + 1);
  design.fill(team, [&](size_t tile) {
    const size_t first = design.rows_of(tile).begin * n_columns;
    for (size_t m = 0; m < k; ++m) design.put(tile, m, &cells[m * n + first], &blend[first]);
    design.put(tile, k, &blend[first]);
  });
  std::ranges::fill(design.offsets(), 0.0);
  std::ranges::fill(objective.targets, 0.0);
  design.differentiate(objective, Vector(k + 1), {}, design.tiles(), team);
  const Matrix gram =
      design.hessian(objective, indices_below(k + 1), false, design.tiles(), INT32_MAX, team);
  Matrix normal(k);
  Vector pull(k);
  for (size_t i = 0; i < k; ++i) {
    for (size_t j = 0; j < k; ++j) normal(i, j) = gram(i, j) + gram(i, k) + gram(k, j) + gram(k, k);
    const double ridge = tuning::kSlopeRidge * gram(i, i) + 1e-300;
    normal(i, i) += ridge;
    pull[i] = gram(i, k) + gram(k, k) + ridge * correction.shares[correction.place_of(members[i])];
  }
  const Vector slopes = Cholesky(normal).solve(pull);
  for (size_t m = 0; m < k; ++m) {
    correction.slopes[correction.place_of(members[m])] = slopes[m];
    correction.intercepts = plus(std::move(correction.intercepts), -slopes[m], means[m]);
  }
}

}  // namespace

Ensemble describe_members(Ensemble ensemble, const Problem& problem, size_t most_cells,
                          Context& context) {
  const std::vector<size_t> members = ensemble.members();
  Formula formula = ensemble.formula();
  if (members.size() < 2 && !formula.correction) return ensemble;
  const size_t n_given = problem.n_columns();
  const Rows rows =
      counted_rows(problem.targets.weights, problem.n_rows(),
                   std::max(most_cells / n_given, n_given > tuning::kMostClassesForDetail
                                                      ? kFewestRowsToCheck + 2
                                                      : tuning::kFewestRowsForMembers));
  const Buffer<double> given = read_models(problem.predictions, rows, members, context.team());
  const Buffer<double> predicted = predict(
      ensemble, Predictions::models_first(given.data(), members.size(), rows.size(), n_given),
      context);
  const FittedColumns columns = fitted_columns(formula);
  Vector cells(members.size() * rows.size() * columns.n_columns);
  Vector blend(rows.size() * columns.n_columns);
  last_columns(given, n_given, cells);
  last_columns(predicted, n_given, blend);

  if (formula.correction)
    measure_slopes(*formula.correction, members, columns, cells, blend, context.team());
  if (members.size() > 1 && rows.size() >= kFewestRowsToCheck) {
    const bool are_probabilities = is_of_classes(problem.task()) && std::ranges::min(cells) >= 0 &&
                                   std::ranges::max(cells) <= 1;
    // Calibrated scores are on no one scale with their blend.
    const bool is_mapped =
        formula.output || formula.linear ||
        std::ranges::any_of(formula.parts, [](auto& part) { return part.models || part.output; });
    if (is_mapped && !are_probabilities)
      blend = consensus_of(
                  std::span(cells).first(std::min(members.size(), kMostForCenter) * blend.size()),
                  blend.size(), 1)
                  .center;
    formula.stand_ins = fit_stand_ins(
        are_probabilities || (formula.correction && formula.correction->space == Space::logit)
            ? Space::logit
            : Space::value,
        columns, cells, blend, only(ensemble.weights(), members));
  }
  ensemble.set_formula(std::move(formula));
  return ensemble;
}

}  // namespace ensel
