#include "recipes/operations.hpp"

#include "metrics/options.hpp"
#include "metrics/registry.hpp"
#include "storage/describe.hpp"

namespace ensel {

Selection select(const Problem& problem, SelectOptions options, Context& context) {
  options.time_limit = context.time_left();
  options.progress = context.next_progress();
  if (context.run_bags() && options.bags > 1 && !problem.is_sample) {
    options.delegate_bags = [&, own = options](const std::vector<size_t>& models) mutable {
      own.time_limit = context.time_left();
      return context.run_bags()(problem.predictions, problem.targets, problem.metric, own, models);
    };
  }
  return select(problem.predictions, problem.targets, problem.metric, options, context.execution());
}

bool has_time_to_read(const Problem& problem, double value_seconds, Context& context) {
  return context.has_time_for(static_cast<double>(problem.n_models() * problem.n_cells()) *
                              value_seconds);
}

void check_calibration(const Problem& problem, const calibration::Options& options) {
  require((problem.task() & (kOrdered | kManyLabels | kSoftLabels | kSurvival | kDensities)) == 0,
          "ordered classes, many labels, soft labels, risks and densities cannot be calibrated; "
          "turn it off");
  if (problem.has_labels()) return;
  require(problem.n_columns() == 1,
          "quantiles, or other columns of values, cannot be calibrated so; turn it off. To shift "
          "quantiles to their levels, use recalibrate(predictions, y, \"conformal\")");
  constexpr const char* kNames[] = {"Platt",       "Isotonic",  "Beta",
                                    "Temperature", "VennAbers", "MatrixScaling"};
  require(options.method == calibration::Method::isotonic || with_labels(problem, {1}),
          kNames[static_cast<size_t>(options.method)],
          " calibrates class probabilities, but y is taken as numbers other than 0 and 1; use "
          "\"isotonic\", or give ",
          part::Remedy{"classes"}, " if they are labels");
}

calibration::ModelMaps fit_maps(const Problem& problem, const calibration::Options& options,
                                Context& context, std::span<const size_t> skip) {
  check_calibration(problem, options);
  const Problem fitted = options.method == calibration::Method::isotonic
                             ? problem
                             : *with_labels(problem, context.execution());
  return calibration::fit_models(fitted.predictions, fitted.targets.labels, fitted.targets.values,
                                 fitted.targets.weights, options, skip, context.execution());
}

Problem calibrated(const Problem& problem, const calibration::ModelMaps& maps, Context& context) {
  Problem mapped = problem;
  const auto copy_in = [&]<class T>(T) {
    Buffer<T> cells(problem.n_models() * problem.n_cells());
    calibration::predict(maps, problem.predictions, std::span(cells), context.execution());
    return Predictions::models_first(mapped.keep(std::move(cells)).data(), problem.n_models(),
                                     problem.n_rows(), problem.n_columns());
  };
  const Predictions copy = maps.exceeds_probabilities() ? copy_in(0.0) : copy_in(0.0F);
  mapped.predictions = problem.predictions.moved_to(copy.views());
  return mapped;
}

Buffer<double> mean_of(const Problem& problem, std::span<const double> counts, Context& context) {
  Buffer<double> blend(problem.n_cells());
  weighted_mean(problem.predictions, counts, blend, context.execution());
  return blend;
}

Buffer<double> predict(const Ensemble& ensemble, const Predictions& predictions, Context& context) {
  Buffer<double> blend(predictions.n_rows() * predictions.n_columns());
  ensemble.predict(predictions, blend, context.execution(), {}, true);
  return blend;
}

std::vector<double> score_each(const Problem& problem, Context& context) {
  return score_models(problem.predictions, problem.targets, problem.metric, context.execution());
}

double score(std::span<const double> blend, const Problem& problem, Context& context) {
  return score_each(problem.with_blend(blend), context)[0];
}

bool is_better(double score, double other, const Metric& metric) {
  return metric.greater_is_better() ? score > other : score < other;
}

std::vector<size_t> best_first(std::span<const double> scores, const Metric& metric) {
  std::vector<size_t> models = indices_below(scores.size());
  std::ranges::stable_sort(
      models, [&](size_t a, size_t b) { return is_better(scores[a], scores[b], metric); });
  return models;
}

Selection score_and_threshold(const Problem& problem, Context& context) {
  return select(problem.predictions, problem.targets, problem.metric, {.steps = 1},
                context.execution());
}

Ensemble scored(Ensemble ensemble, const Problem& problem, Context& context) {
  const Buffer<double> blend = predict(ensemble, problem.predictions, context);
  Selection alone;
  // A loss of values has no cuts to find, which takes a selection.
  if (entry_of(problem.metric).reads == Reads::values && !problem.metric.function()) {
    alone.score = score(blend, problem, context);
  } else {
    alone = score_and_threshold(problem.with_blend(blend), context);
  }
  ensemble.score = alone.score;
  ensemble.threshold = alone.threshold;
  ensemble.cuts = alone.cuts;
  ensemble.class_weights.clear();
  return ensemble;
}

Ensemble with_rising_quantiles(Ensemble ensemble, const Problem& problem) {
  Formula formula = ensemble.formula();
  formula.rising = rising_columns(problem);
  ensemble.set_formula(std::move(formula));
  return ensemble;
}

Formula empty_formula(const Problem& problem) {
  const Task task = problem.task();
  return {.n_models = problem.n_models(),
          .n_columns = problem.n_columns(),
          .n_classes = problem.n_classes(),
          .columns = task == kManyLabels   ? Columns::many_labels
                     : task == kSoftLabels ? Columns::soft_labels
                     : task == kDensities  ? Columns::log_densities
                                           : Columns::plain};
}

void set_formula_for(Ensemble& ensemble, Formula formula, const Metric& metric) {
  set_domain(formula, metric.name(), power_of(metric));
  ensemble.set_formula(std::move(formula));
}

Ensemble make_ensemble(Formula formula, const Metric& metric) {
  set_domain(formula, metric.name(), power_of(metric));
  Ensemble ensemble(std::move(formula));
  ensemble.description.metric = describe(metric);
  return ensemble;
}

Ensemble make_ensemble(const Selection& selection, const Problem& problem) {
  Formula formula = empty_formula(problem);
  formula.parts = {{selection.counts}};
  Ensemble ensemble = make_ensemble(std::move(formula), problem.metric);
  ensemble.score = selection.score;
  ensemble.threshold = selection.threshold;
  ensemble.cuts = selection.cuts;
  ensemble.stopped_early = selection.stopped_early;
  ensemble.order = selection.order;
  ensemble.trajectory = selection.trajectory;
  ensemble.dropped = selection.dropped;
  ensemble.fills_gaps = selection.fills_gaps;
  return ensemble;
}

}  // namespace ensel
