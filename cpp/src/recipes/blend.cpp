#include "recipes/blend.hpp"

#include "recipes/stages/fallback.hpp"
#include "recipes/stages/finish.hpp"

namespace ensel {

Ensemble blend(const Predictions& predictions, const Targets& targets, const Metric& metric,
               const RecipeOptions& options, const Execution& execution) {
  Context context(execution, options);
  const Prepared rows = prepare_blend(predictions, targets, metric, options.on_invalid, context);
  const Baseline baseline = best_model_if_needed(rows.problem, options, rows.has_rival, context);
  Stack stack = fit_stack(rows.surrogate, baseline.usable, baseline, options.seed, context);
  return finish_blend(rows, baseline, stack, options.seed, false, context);
}

Prepared prepare_blend(const Predictions& predictions, const Targets& targets, const Metric& metric,
                       OnInvalid on_invalid, Context& context) {
  const Execution& execution = context.execution();
  const Problem given(predictions, targets, metric, execution);

  const Evidence evidence = weigh_evidence(given, context.team());
  const ScaledModels scaled =
      put_on_target_scale(with_evidence(given, evidence, execution), context);
  const Problem problem =
      with_evidence(check_and_clean(scaled.predictions, targets, metric, on_invalid, execution),
                    evidence, execution);
  const Surrogate surrogate = choose_surrogate(problem, scaled.are_probabilities, execution);
  return {scaled, problem, surrogate, needs_rival(surrogate, metric)};
}

Ensemble finish_blend(const Prepared& prepared, const Baseline& baseline, Stack& stack,
                      uint32_t seed, bool only_to_predict, Context& context) {
  const auto& [scaled, problem, surrogate, has_rival] = prepared;
  const Formula formula =
      formula_of(baseline.admits(stack.members())
                     ? stack
                     : fit_stack(surrogate, prune_to_caps(stack, surrogate, baseline, context),
                                 baseline, seed, context),
                 problem);
  Ensemble ensemble = baseline.with(formula, problem.metric);
  // Without a rival the metric is a loss, and has no classes to decide between.
  ensemble = only_to_predict && !has_rival ? with_rising_quantiles(std::move(ensemble), problem)
                                           : finish(std::move(ensemble), problem, context);
  if (has_rival) {
    if (auto plain = fall_back_if_worse(ensemble, baseline, problem, context))
      ensemble = finish_fallback(*plain, problem, context);
  }
  if (only_to_predict && !ensemble.fills_gaps)
    return with_scales(std::move(ensemble), scaled.scales, context);
  return with_records(std::move(ensemble), scaled.scales, problem, context);
}

}  // namespace ensel
