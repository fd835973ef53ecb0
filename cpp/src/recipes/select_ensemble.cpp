// One selection, with calibration before and after it.
#include "recipes/stages/members.hpp"
#include "recipes/stages/output_scaling.hpp"
#include "recipes/tuning.hpp"

namespace ensel {
namespace {

bool are_quantiles(const Predictions& predictions, const Targets& targets, const Metric& metric) {
  return !metric.function() &&
         task_of(targets, predictions.n_rows(), predictions.n_columns(), 0) == kQuantiles;
}

}  // namespace

Ensemble to_ensemble(const Selection& selection, const Predictions& predictions,
                     const Targets& targets, const Metric& metric) {
  const bool sorts = are_quantiles(predictions, targets, metric);
  const OnInvalid policy = selection.fills_gaps ? OnInvalid::fill : OnInvalid::drop;
  const Problem problem = sorts || selection.fills_gaps
                              ? check_and_clean(predictions, targets, metric, policy, {})
                              : Problem(predictions, targets, metric, {});
  Context context({});
  Ensemble ensemble = make_ensemble(selection, problem);
  if (sorts)
    ensemble = scored(with_rising_quantiles(std::move(ensemble), problem), problem, context);
  return describe_members(std::move(ensemble), problem, tuning::kCellsForSelectedMembers, context);
}

Ensemble select_ensemble(const Predictions& predictions, const Targets& targets,
                         const Metric& metric, const SelectOptions& options,
                         const Calibrations& calibrations, const BagRunner& run_bags,
                         const Execution& execution) {
  Context context(
      execution,
      {.time_limit = options.time_limit, .progress = options.progress, .run_bags = run_bags});
  // A plain selection checks the predictions itself, as it copies them.
  const bool sorts = are_quantiles(predictions, targets, metric);
  const bool is_plain = !sorts && !calibrations.models && !calibrations.output &&
                        options.on_invalid != OnInvalid::fill;
  const Problem problem =
      is_plain ? Problem(predictions, targets, metric, context.execution())
               : check_and_clean(predictions, targets, metric, options.on_invalid,
                                 context.execution(), calibrations.models ? &kFinite : nullptr);
  if (calibrations.output) check_calibration(problem, *calibrations.output);

  std::optional<calibration::ModelMaps> maps;
  if (calibrations.models) maps = fit_maps(problem, *calibrations.models, context, problem.dropped);
  const Selection selection =
      select(maps ? calibrated(problem, *maps, context) : problem, options, context);
  Ensemble ensemble = make_ensemble(selection, problem);
  if (maps) {
    Formula formula = ensemble.formula();
    formula.parts[0].models = maps->subset(members_of(selection.counts));
    formula.parts[0].in_float64 = maps->exceeds_probabilities();
    set_formula_for(ensemble, std::move(formula), metric);
  }
  if (sorts)
    ensemble = scored(with_rising_quantiles(std::move(ensemble), problem), problem, context);
  if (calibrations.output)
    ensemble = calibrate_output(std::move(ensemble), problem, *calibrations.output, context);
  return describe_members(std::move(ensemble), problem, tuning::kCellsForSelectedMembers, context);
}

}  // namespace ensel
