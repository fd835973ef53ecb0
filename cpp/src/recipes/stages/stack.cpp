#include "recipes/stages/stack.hpp"

#include "metrics/registry.hpp"
#include "recipes/stages/guarded_mean.hpp"
#include "recipes/stages/skill.hpp"
#include "recipes/stages/sparsify.hpp"
#include "recipes/tuning.hpp"

namespace ensel {
namespace {

bool can_be_corrected(const Surrogate& surrogate) {
  const Problem& problem = surrogate.problem;
  const auto n_left_out = static_cast<size_t>(std::ranges::count(problem.targets.weights, 0.0));
  return surrogate.is_usable && problem.n_rows() - n_left_out >= tuning::kFewestRowsToCorrect;
}

/// Calls `fit`, and returns false if the deadline cut it short.
template <class Fit>
bool in_time(Context& context, const Fit& fit) {
  if (!context.has_time_for(0)) return false;
  context.team().set_deadline(context.deadline());
  try {
    fit();
  } catch (const OutOfTime&) {
    context.stopped_early = true;
  }
  context.team().clear_deadline();
  return !context.stopped_early;
}

/// For a metric that has no surrogate, or too few rows for one: selections by the metric itself.
std::optional<Mean> selected_mean(const Problem& problem, std::span<const size_t> models,
                                  uint32_t seed, Context& context) {
  const Problem rows = sample_rows(problem, tuning::kRowsForSelectedMean, context.execution());
  const std::optional<Formula> full = guarded_mean(rows, models, false, seed, context);
  if (!full) return {};
  const std::vector<double> weights = Ensemble(*full).weights();
  Mean mean{sparsify(weights, rows, context), heaviest_first(weights)};
  for (const size_t i : best_first(score_each(rows.with_models(models), context), rows.metric)) {
    if (weights[models[i]] == 0) mean.others.push_back(models[i]);
  }
  std::erase_if(mean.others, [&](size_t model) { return mean.weights[model] > 0; });
  return mean;
}

/// A correction by another loss than the metric's must at least help the metric on its own rows.
bool serves_metric(const Stack& stack, const Problem& problem, Context& context) {
  if (entry_of(problem.metric).is_own_surrogate) return true;
  const auto score_of = [&](const Stack& own) {
    return scored(make_ensemble(formula_of(own, problem), problem.metric), problem, context).score;
  };
  return is_better(score_of(stack), score_of({stack.mean}), problem.metric);
}

}  // namespace

std::vector<size_t> Stack::members() const {
  return correction ? correction->models : members_of(mean.weights);
}

Stack fit_stack(const Surrogate& surrogate, std::span<const size_t> models,
                const Baseline& baseline, uint32_t seed, Context& context) {
  const Problem& problem = surrogate.problem;
  Stack stack{{baseline.alone.weights(), {}}};
  const bool has_mean = in_time(context, [&] {
    const auto skilled =
        drop_unskilled(problem, models, baseline.caps.budget.has_value(), context.team());
    stack.mean = can_be_corrected(surrogate) && !problem.metric.function()
                     ? bagged_mean(surrogate, skilled, seed, context)
                     : selected_mean(problem, skilled, seed, context).value_or(stack.mean);
  });
  if (!has_mean || !can_be_corrected(surrogate)) return stack;
  in_time(context, [&] { stack.correction = fit_correction(surrogate, stack.mean, context); });
  if (stack.correction && !serves_metric(stack, problem, context)) stack.correction.reset();
  context.note(stack.correction ? "the corrected mean has " : "the mean stands alone, with ",
               stack.members().size(), " members");
  return stack;
}

std::vector<size_t> prune_to_caps(Stack& stack, const Surrogate& surrogate,
                                  const Baseline& baseline, Context& context) {
  std::vector<size_t> kept;
  if (!stack.linear && can_be_corrected(surrogate))
    in_time(context, [&] { stack.linear = fit_linear_blend(surrogate, stack.mean, context); });
  if (stack.linear) kept = least_missed_go(*stack.linear, baseline.caps);
  if (kept.size() <= 1) kept = baseline.within_caps(heaviest_first(stack.mean.weights));
  context.note("the caps leave ", kept.size(), " of ", stack.members().size(), " members");
  return kept;
}

Formula formula_of(const Stack& stack, const Problem& problem) {
  Formula formula = empty_formula(problem);
  formula.correction = stack.correction;
  if (!stack.correction) formula.parts = {{stack.mean.weights}};
  return formula;
}

bool needs_rival(const Surrogate& surrogate, const Metric& metric) {
  return !can_be_corrected(surrogate) || !entry_of(metric).is_own_surrogate ||
         surrogate.problem.metric.name() != metric.name();
}

}  // namespace ensel
