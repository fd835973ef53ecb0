#include "fitting/linear_fit.hpp"

#include <cmath>
#include <numeric>

#include "fitting/evidence.hpp"
#include "fitting/newton.hpp"
#include "fitting/ranks.hpp"
#include "metrics/registry.hpp"

namespace ensel::fitting {
namespace {

constexpr size_t kGlimpseCells = 256;
constexpr size_t kMostModelsForEvidence = 256;
constexpr int kMostRidgeRounds = 10;
constexpr double kRoughly = 1e-4;
constexpr double kExactly = 1e-9;
constexpr double kFirstRounding = 0.3;  // Of the mean absolute error.

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double mean_gap(std::span<const double> a, std::span<const double> b) {
  double total = 0;
  for (size_t i = 0; i < a.size(); ++i) total += std::abs(a[i] - b[i]);
  return total / static_cast<double>(a.size());
}

double spread_of(std::span<const double> values) {
  return mean_gap(values, Vector(values.size(), mean_of(values)));
}

class LinearFitter {
 public:
  LinearFitter(const LinearProblem& problem, ThreadTeam& team)
      : problem_(problem),
        truth_(problem.truth),
        team_(team),
        n_models_(problem.predictions.n_models()),
        rows_(counted_rows(truth_.weights, truth_.n_rows)),
        weights_(total_weights(truth_, rows_)),
        objective_(objective_of(rows_)),
        design_(std::array{rows_.size()}, truth_.n_columns, n_models_ + 1),
        shifts_(n_models_ + 1) {
    linear_.space = problem.space;
    linear_.is_logistic = problem.family == Family::logistic || problem.family == Family::softmax;
    if (problem.space == Space::rank) {
      linear_.ranks = rank_curves(problem.predictions, truth_, rows_, team);
    }
    glimpse();
    design_.fill(team, [this](size_t tile) { fill(tile); });
  }

  LinearFit fit(std::optional<double> penalty) {
    Newton newton(design_, objective_, problem_.constraint, held_share_, start(), team_);
    // The objective's weights average 1, and pinball loss is half the absolute error.
    const double scale = weights_.sum / static_cast<double>(rows_.size()) *
                         (entry_of(problem_.metric).surrogate_loss == Loss::absolute ? 2 : 1);
    if (problem_.family == Family::pinball) round_corner(newton);
    if (penalty) {
      newton.ridge = std::min(*penalty / scale, 1e300);
    } else {
      choose_ridge(newton);
    }
    problem_.family == Family::pinball ? sharpen_corner(newton) : newton.minimize(kExactly);
    finish(newton.solution());
    return {std::move(linear_), penalty.value_or(newton.ridge * scale)};
  }

 private:
  bool is_mixture() const {
    return problem_.family == Family::mixture || problem_.family == Family::two_sided;
  }

  Objective objective_of(const Rows& rows) const {
    Objective objective = make_objective(problem_.family, truth_, problem_.metric, rows,
                                         static_cast<double>(rows.size()), team_);
    if (problem_.space == Space::log && !is_of_classes(truth_.task)) {
      for (double& target : objective.targets) target = std::log1p(target);
    }
    return objective;
  }

  void read(size_t model, const RowBlock& listed, std::span<const uint32_t> rows,
            std::span<double> cells) const {
    const size_t n_columns = truth_.n_columns;
    listed.read(model, cells.data());
    for (size_t i = 0; truth_.task == kDensities && i < rows.size(); ++i) {
      cells[i] = std::exp(cells[i] - truth_.log_scales[rows[i]]);
    }
    const auto ranks =
        std::span(linear_.ranks).subspan(linear_.ranks.empty() ? 0 : model * n_columns);
    to_space(problem_.space, {n_columns, problem_.family == Family::softmax}, kLeastLinearChance,
             ranks, cells);
  }

  /// From a few rows: the most typical model, as the reference, and each feature's centre.
  void glimpse() {
    const Rows rows = counted_rows(truth_.weights, truth_.n_rows,
                                   std::max<size_t>(kGlimpseCells / truth_.n_columns, 16));
    const size_t n_cells = rows.size() * truth_.n_columns;
    std::vector<Vector> models(n_models_, Vector(n_cells));
    const RowBlock listed(problem_.predictions, rows);
    for (size_t model = 0; model < n_models_; ++model) read(model, listed, rows, models[model]);
    Vector medians;
    for (Vector across(n_models_); medians.size() < n_cells;) {
      for (size_t model = 0; model < n_models_; ++model) {
        across[model] = models[model][medians.size()];
      }
      const auto middle = across.begin() + static_cast<ptrdiff_t>(n_models_ / 2);
      std::ranges::nth_element(across, middle);
      medians.push_back(*middle);
    }
    Vector gaps;
    gaps.reserve(n_models_);
    for (const Vector& model : models) gaps.push_back(mean_gap(model, medians));
    reference_ = static_cast<size_t>(std::ranges::min_element(gaps) - gaps.begin());
    const Vector& reference = models[reference_];

    const Objective glimpsed = objective_of(rows);
    const bool is_on_scale =
        linear_.is_logistic ? problem_.space == Space::logit
                            : mean_gap(reference, glimpsed.targets) < spread_of(glimpsed.targets);
    held_share_ = !is_mixture() && (is_on_scale || problem_.constraint == Constraint::simplex);
    const double stretch =
        (linear_.is_logistic ? 1 : spread_of(glimpsed.targets)) / spread_of(reference);
    guessed_weight_ =
        (is_on_scale || is_mixture() || !(stretch > 1e-100 && stretch < 1e100) ? 1 : stretch) /
        std::sqrt(static_cast<double>(n_models_));
    if (!problem_.has_intercept) return;
    first_intercept_ = linear_.is_logistic || held_share_ == 1 ? 0 : mean_of(glimpsed.targets);
    shifts_.back() = mean_of(reference);
    for (size_t model = 0; model < n_models_; ++model) {
      shifts_[model] = mean_of(plus(models[model], -1, reference));
    }
  }

  // A mixture's smallest chances matter, and distances from a reference would lose them.
  void fill(size_t tile) {
    const Range range = design_.rows_of(tile);
    const auto rows = std::span(rows_).subspan(range.begin, range.size());
    const RowBlock listed(problem_.predictions, rows);
    Vector reference(range.size() * truth_.n_columns);
    if (!is_mixture()) read(reference_, listed, rows, reference);
    Buffer<double> cells(reference.size());
    for (size_t model = 0; model < n_models_; ++model) {
      read(model, listed, rows, cells);
      design_.put(tile, model, cells.data(), reference.data(), shifts_[model]);
    }
    // With the weights' sum fixed, any last feature will do, and a large one would cost digits.
    const bool is_fixed = problem_.constraint == Constraint::simplex && !is_mixture();
    const double* targets = &objective_.targets[range.begin * truth_.n_columns];
    design_.put(tile, n_models_, reference.data(), is_fixed ? targets : nullptr, shifts_.back());
    double* offsets = &design_.offsets()[range.begin * truth_.n_columns];
    for (const double value : reference) *offsets++ = held_share_ * value;
  }

  Vector start() const {
    Vector x(n_models_);
    x[reference_] = held_share_;
    const size_t n_mixed = is_mixture() ? std::min<size_t>(n_models_, 32) : 0;
    for (size_t i = 0; i < n_mixed; ++i)
      x[i * n_models_ / n_mixed] = 1 / static_cast<double>(n_mixed);
    x.resize(n_models_ + (problem_.has_intercept ? truth_.n_columns : 0), first_intercept_);
    return x;
  }

  /// What the loss is divided by to make it a negative log-likelihood.
  double dispersion(double loss, double n_settled) const {
    // Weights count as rows, unless they are so light that the rows would seem fewer than they are.
    const double n_rows = std::max(weights_.sum, weights_.effective_rows);
    const double scale = static_cast<double>(rows_.size()) / n_rows;
    if (problem_.family != Family::squared && problem_.family != Family::pinball) return scale;
    const double n_free = std::max(n_rows * static_cast<double>(truth_.n_columns) - n_settled, 1.0);
    return (problem_.family == Family::squared ? 2 : 1) * loss / n_free;
  }

  void choose_ridge(Newton& newton) {
    if (n_models_ > kMostModelsForEvidence) {
      // A constraint picks few of so many models, where any ridge would spread over their twins.
      newton.ridge = problem_.constraint == Constraint::none ? ridge_from_fewer_models() : 0;
      return;
    }
    double precision = 1 / (guessed_weight_ * guessed_weight_);
    double n_settled = 0;
    newton.ridge = precision * dispersion(newton.loss(), n_settled);
    for (int round = 0; round < kMostRidgeRounds; ++round) {
      newton.minimize(kRoughly);
      const double divisor = dispersion(newton.loss(), n_settled);
      if (!(divisor > 1e-280)) break;
      const std::vector<size_t> variables = newton.free_variables();
      std::vector<size_t> groups;
      groups.reserve(variables.size());
      for (const size_t i : variables) groups.push_back(i < n_models_ ? 0 : Prior::kFlat);
      Prior prior(std::move(groups), {guessed_weight_});
      prior.precisions[0] = precision;
      Matrix hessian(variables.size());
      hessian.add(1 / divisor, newton.hessian(variables));
      // Under a constraint, the gradient that is left is the one that balances the ridge.
      const Vector at = only(newton.solution(), variables);
      Vector gradient = plus(Vector(at.size()), 1 / divisor, newton.gradient(variables));
      if (problem_.constraint == Constraint::simplex)
        gradient = plus(Vector(at.size()), -precision, at);
      n_settled = prior.tune(hessian, gradient, at, 10);
      precision = prior.precisions[0];
      const double before = std::exchange(newton.ridge, precision * divisor);
      if (std::abs(newton.ridge - before) <= 0.05 * before) break;
    }
  }

  /// Twice as many models of the same kinds give the same prior on the blend under twice the ridge.
  double ridge_from_fewer_models() const {
    std::vector<size_t> some(kMostModelsForEvidence);
    for (size_t i = 0; i < some.size(); ++i) some[i] = i * n_models_ / some.size();
    const Predictions fewer = problem_.predictions.subset(some);
    LinearFitter smaller({fewer, truth_, problem_.metric, problem_.family, problem_.space,
                          problem_.constraint, problem_.has_intercept},
                         team_);
    Newton newton(smaller.design_, smaller.objective_, problem_.constraint, smaller.held_share_,
                  smaller.start(), team_);
    if (problem_.family == Family::pinball) smaller.round_corner(newton);
    smaller.choose_ridge(newton);
    return newton.ridge * static_cast<double>(n_models_) / static_cast<double>(some.size());
  }

  double mean_error(const Newton& newton) const {
    return 2 * newton.loss() / static_cast<double>(design_.n_cells());
  }

  void round_corner(Newton& newton) {
    objective_.rounding = kFirstRounding * mean_error(newton);
    newton.restart();
  }

  // Rounding adds less than half its own size to a cell's loss, and far less where that is large.
  void sharpen_corner(Newton& newton) {
    const double least = 1e-12 * objective_.rounding;
    for (double before = INFINITY; objective_.rounding > least;) {
      newton.minimize(kExactly);
      if (before - newton.penalised_loss() <= 3e-7 * newton.penalised_loss()) return;
      before = newton.penalised_loss();
      objective_.rounding /= 4;
      newton.restart();
    }
  }

  void finish(const Vector& x) {
    Vector& weights = linear_.weights = {x.begin(), x.begin() + static_cast<ptrdiff_t>(n_models_)};
    if (problem_.constraint != Constraint::none) {
      for (double& weight : weights) weight = std::max(weight, 0.0);
    }
    const double total = std::accumulate(weights.begin(), weights.end(), -held_share_);
    const double shift = dot(weights, shifts_) + total * shifts_.back();
    linear_.intercepts.resize(truth_.n_columns);
    if (!problem_.has_intercept) return;
    const auto intercepts = std::span(x).subspan(n_models_);
    const double origin = problem_.family == Family::softmax ? mean_of(intercepts) : shift;
    for (size_t c = 0; c < intercepts.size(); ++c) linear_.intercepts[c] = intercepts[c] - origin;
  }

  const LinearProblem problem_;
  const CheckedTargets& truth_;
  ThreadTeam& team_;
  size_t n_models_;
  Rows rows_;
  WeightTotals weights_;
  Objective objective_;
  Design design_;
  Linear linear_;

  size_t reference_ = 0;
  double held_share_ = 0;  // 1 if the offsets hold the reference, which keeps its digits.
  double guessed_weight_ = 1;
  double first_intercept_ = 0;
  Vector shifts_;  // Of the features, toward a mean of 0.
};

}  // namespace

LinearFit fit_linear(const LinearProblem& problem, std::optional<double> penalty,
                     ThreadTeam& team) {
  return LinearFitter(problem, team).fit(penalty);
}

}  // namespace ensel::fitting
