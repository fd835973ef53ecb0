#include "recipes/stages/finish.hpp"

#include <cmath>

#include "calibration/calibrators.hpp"
#include "metrics/registry.hpp"
#include "recipes/stages/decision.hpp"
#include "recipes/stages/members.hpp"
#include "recipes/stages/model_scales.hpp"
#include "recipes/tuning.hpp"

namespace ensel {

Ensemble finish(Ensemble ensemble, const Problem& problem, Context& context) {
  return with_decisions(with_rising_quantiles(std::move(ensemble), problem), problem, context);
}

Ensemble with_class_rates(Ensemble ensemble, const Problem& problem, Context& context) {
  const size_t n_classes = problem.n_columns();
  if (problem.task() != kMulticlass || !can_have_rule(problem) ||
      n_classes > calibration::kMaxMatrixClasses)
    return ensemble;
  ModelScale scale =
      scale_of_blend(problem.with_blend(predict(ensemble, problem.predictions, context)), context);
  if (scale.reading != Reading::probabilities || !(scale.slope > 0)) return ensemble;
  scale.intercepts.resize(n_classes, scale.intercepts[0]);
  calibration::MatrixMap map{{}, std::vector<double>(n_classes * n_classes), scale.intercepts};
  for (size_t c = 0; c < n_classes; ++c) {
    map.weights[c * n_classes + c] = scale.slope;
    ensemble.class_weights.push_back(std::exp(-scale.intercepts[c]));
  }
  Formula formula = ensemble.formula();
  formula.output = calibration::ModelMaps(n_classes, {{map}});
  ensemble.set_formula(std::move(formula));
  return ensemble;
}

Ensemble finish_fallback(Ensemble ensemble, const Problem& problem, Context& context) {
  Ensemble plain = scored(with_rising_quantiles(std::move(ensemble), problem), problem, context);
  const Reads reads = entry_of(problem.metric).reads;
  Ensemble mapped = with_class_rates(plain, problem, context);
  if (problem.task() == kBinary && (reads == Reads::order || reads == Reads::classes)) {
    Formula formula = plain.formula();
    formula.output = fit_maps(problem.with_blend(predict(plain, problem.predictions, context)),
                              {calibration::Method::platt}, context);
    const auto sigmoid = std::get<calibration::Sigmoid>(formula.output->models()[0][0]);
    if (sigmoid.slope >= 0) return plain;
    mapped.set_formula(std::move(formula));
    if (plain.threshold) calibration::evaluate(sigmoid, &*plain.threshold, 1, &*mapped.threshold);
  }
  if (!mapped.formula().output) return plain;
  // The sigmoid's far ends may tie scores.
  mapped.score = score(as_judged(mapped, problem, context), problem, context);
  return mapped.score >= plain.score - 1e-9 ? mapped : plain;
}

Ensemble with_records(Ensemble ensemble, std::vector<ModelScale> scales, const Problem& problem,
                      Context& context) {
  return with_scales(
      describe_members(std::move(ensemble), problem, tuning::kCellsForMembers, context),
      std::move(scales), context);
}

Ensemble with_scales(Ensemble ensemble, std::vector<ModelScale> scales, const Context& context) {
  if (!scales.empty()) {
    Formula formula = ensemble.formula();
    formula.scales = std::move(scales);
    ensemble.set_formula(std::move(formula));
  }
  ensemble.stopped_early = context.stopped_early;
  return ensemble;
}

}  // namespace ensel
