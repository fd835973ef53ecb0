#include "recipes/stages/model_scales.hpp"

#include <cmath>

#include "calibration/rows.hpp"
#include "data/row_block.hpp"
#include "data/strided_read.hpp"
#include "ensemble/model_scale.hpp"
#include "fitting/sample.hpp"
#include "metrics/registry.hpp"
#include "recipes/operations.hpp"
#include "recipes/tuning.hpp"

namespace ensel {
namespace {

using namespace tuning;

/// For each model, whether every finite value that counts lies from 0 to 1.
std::vector<char> within_0_and_1(const Problem& problem, ThreadTeam& team) {
  Checker checker(problem.predictions, kNearProbabilities);
  checker.check_all(problem.predictions, team);
  std::vector<char> is_within(problem.n_models(), true);
  const size_t n_columns = problem.n_columns();
  for (size_t model = 0; model < is_within.size(); ++model) {
    if (!checker.is_suspect(model)) continue;
    Buffer<double> cells(block_rows(n_columns) * n_columns);
    for (size_t begin = 0; is_within[model] && begin < problem.n_rows();
         begin += block_rows(n_columns)) {
      team.checkpoint();
      const size_t end = std::min(begin + block_rows(n_columns), problem.n_rows());
      read_rows(problem.predictions, model, begin, end, cells.data());
      for (size_t i = 0; i < (end - begin) * n_columns; ++i) {
        if (std::isfinite(cells[i]) && !kNearProbabilities.holds(cells[i]) &&
            problem.weight(begin + i / n_columns) > 0)
          is_within[model] = false;
      }
    }
  }
  return is_within;
}

/// The least that a scaled value may be.
double least_value(const Problem& problem) {
  const Domain& domain = domain_of(problem.metric, problem.truth);
  const std::span<const double> y = problem.targets.values;
  if (y.empty() || std::ranges::min(y) < 0) return domain.low;
  if (domain.low <= 0) return 0;
  const double least =
      std::ranges::min(y, {}, [](double value) { return value > 0 ? value : INFINITY; });
  return std::max(least / 2, domain.low);
}

/// The objective without the rows in which the model is not finite, which are set to a value that
/// is.
fitting::Objective without_gaps(const fitting::Objective& all, std::span<double> given) {
  fitting::Objective some{all.family,
                          all.n_rows,
                          all.n_columns,
                          Buffer<double>(all.targets.size()),
                          Buffer<double>(all.weights.size()),
                          all.levels,
                          all.rounding};
  std::ranges::copy(all.targets, some.targets.begin());
  std::ranges::copy(all.weights, some.weights.begin());
  const size_t width = given.size() / all.n_rows;
  const auto is_sound = [&](size_t row) {
    return std::ranges::all_of(given.subspan(row * width, width),
                               [](double v) { return kValues.holds(v); });
  };
  size_t sound = 0;
  while (sound + 1 < all.n_rows && !is_sound(sound)) ++sound;
  if (!is_sound(sound)) std::ranges::fill(given, 0.0), std::ranges::fill(some.weights, 0.0);
  for (size_t row = 0; row < all.n_rows; ++row) {
    if (is_sound(row)) {
      sound = row;
      continue;
    }
    std::copy_n(&given[sound * width], width, &given[row * width]);
    std::fill_n(&some.weights[row * all.n_columns], all.n_columns, 0.0);
  }
  return some;
}

template <class T>
ScaledModels with_scaled_copies(const Problem& problem, const std::vector<ModelScale>& scales,
                                FittedColumns columns, ThreadTeam& team) {
  std::vector<size_t> changed = indices_below(scales.size());
  std::erase_if(changed, [&](size_t model) { return scales[model].reading == Reading::as_given; });
  const size_t n_columns = problem.n_columns();
  Buffer<T> copies(changed.size() * problem.n_cells());
  team.split(problem.n_rows(), block_rows(n_columns, 512),
             4 * static_cast<double>(changed.size() * n_columns), [&](size_t begin, size_t end) {
               const RowBlock rows(problem.predictions, begin, end, changed);
               Buffer<double> cells((end - begin) * n_columns);
               for (size_t i = 0; i < changed.size(); ++i) {
                 rows.read(changed[i], cells.data());
                 apply_scale(scales[changed[i]], columns, n_columns, cells);
                 std::ranges::copy(cells, &copies[i * problem.n_cells() + begin * n_columns]);
               }
             });
  const auto kept =
      Predictions::models_first(copies.data(), changed.size(), problem.n_rows(), n_columns);
  std::vector<ModelView> views = problem.predictions.views();
  for (size_t i = 0; i < changed.size(); ++i) views[changed[i]] = kept.model(i);
  return {problem.predictions.moved_to(std::move(views)), scales, std::is_same_v<T, float>,
          std::make_shared<Buffer<T>>(std::move(copies))};
}

}  // namespace

std::optional<calibration::Curve> quantile_curve(std::vector<double> values,
                                                 const std::function<double(double)>& quantile_of) {
  std::ranges::sort(values);
  const auto n = static_cast<double>(values.size());
  calibration::Curve curve;
  // The knots are even in the log-odds of their shares, which keeps the tails apart.
  for (int k = -kKnotsASide; k <= kKnotsASide; ++k) {
    const double share = 1 / (1 + std::pow(n, -static_cast<double>(k) / kKnotsASide));
    const double knot = values[static_cast<size_t>(std::lround(share * (n - 1)))];
    if (!curve.knots.empty() && knot == curve.knots.back()) continue;
    const auto ties = std::ranges::equal_range(values, knot);
    curve.knots.push_back(knot);
    curve.values.push_back(quantile_of((static_cast<double>(ties.begin() - values.begin()) +
                                        static_cast<double>(ties.size()) / 2) /
                                       n));
  }
  if (curve.knots.size() < 2) return {};
  return curve;
}

calibration::Curve extended(calibration::Curve curve) {
  const double run = kCurveReach * (curve.knots.back() - curve.knots.front());
  const double rise = kCurveReach * (curve.values.back() - curve.values.front());
  curve.knots.insert(curve.knots.begin(), curve.knots.front() - run);
  curve.values.insert(curve.values.begin(), curve.values.front() - rise);
  curve.knots.push_back(curve.knots.back() + run);
  curve.values.push_back(curve.values.back() + rise);
  return curve;
}

ScaledModels put_on_target_scale(const Problem& problem, Context& context) {
  ThreadTeam& team = context.team();
  const bool may_be_classes =
      is_of_classes(problem.task()) || as_classification(problem, context.execution());
  const std::vector<char> is_within =
      may_be_classes ? within_0_and_1(problem, team) : std::vector<char>(problem.n_models());
  const bool are_all_within = std::ranges::count(is_within, false) == 0;
  // A user's function may want the scores as they are.
  if (problem.metric.function()) return {problem.predictions, {}, are_all_within};
  const bool are_probabilities = is_of_classes(problem.task()) || are_all_within;
  const Surrogate surrogate = choose_surrogate(problem, are_probabilities, context.execution());
  if (!surrogate.is_usable) return {problem.predictions, {}, false};

  const size_t most_rows =
      std::clamp(kCellsForScale / problem.n_columns(), kFewestRowsForScale, kRowsForScale);
  const RowRuns runs = cut_into_runs(problem, most_rows, team);
  fitting::Objective objective = surrogate.objective(runs.rows, team);
  if (surrogate.space == Space::log) from_space(Space::log, surrogate.columns, objective.targets);
  const double least = least_value(problem);
  const size_t n_cells = runs.rows.size() * problem.n_columns();
  std::vector<ModelScale> scales(problem.n_models());
  const std::vector<size_t> all = indices_below(scales.size());
  for (size_t first = 0; first < all.size(); first += kModelsReadTogether) {
    const auto some =
        std::span(all).subspan(first, std::min(kModelsReadTogether, all.size() - first));
    Buffer<double> cells = fitting::read_models(problem.predictions, runs.rows, some, team);
    team.run(some.size(), (surrogate.space == Space::logit ? 10 : 2) * static_cast<double>(n_cells),
             [&](size_t i) {
               const std::span<double> given(&cells[i * n_cells], n_cells);
               const auto extent = calibration::kernels().extent(given.data(), n_cells);
               std::optional<fitting::Objective> own;
               if (!kValues.holds(extent.low) || !kValues.holds(extent.high))
                 own = without_gaps(objective, given);
               const ModelSample sample{surrogate, runs, own ? *own : objective, given};
               scales[some[i]] = surrogate.space == Space::logit
                                     ? fit_class_scale(sample, is_within[some[i]])
                                     : fit_value_scale(sample, least);
             });
  }
  const auto n_changed =
      std::ranges::count_if(scales, [](auto& s) { return s.reading != Reading::as_given; });
  if (n_changed == 0) return {problem.predictions, {}, are_probabilities};
  context.note(n_changed, " of ", scales.size(), " models are put on the target's scale");
  const auto copy =
      surrogate.space == Space::logit ? with_scaled_copies<float> : with_scaled_copies<double>;
  return copy(problem, scales, surrogate.columns, team);
}

ModelScale scale_of_blend(const Problem& problem, Context& context) {
  const std::vector<ModelScale> scales = put_on_target_scale(problem, context).scales;
  return scales.empty() ? ModelScale() : scales[0];
}

}  // namespace ensel
