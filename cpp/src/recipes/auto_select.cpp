// Selection with nothing to tune.
#include "recipes/brief.hpp"
#include "recipes/excerpt.hpp"
#include "recipes/guarded_mean.hpp"

namespace ensel {

Ensemble auto_select(const Predictions& predictions, const Targets& targets, const Metric& metric,
                     const RecipeOptions& options, bool calibrate, const Execution& execution) {
  // A mean has a few dozen weights at most, and these rows settle them.
  constexpr size_t kEnoughRows = 100'000;
  Brief brief(predictions, targets, metric, options, execution);
  Ensemble ensemble = brief.best_alone();
  {
    const Excerpt rows(brief.problem, kEnoughRows, execution);
    const auto select_among = [&](std::span<const size_t> models) {
      auto formula = guarded_mean(rows.problem(), models, calibrate, options.seed, brief.run);
      if (formula) adopt(ensemble, std::move(*formula), metric);
    };
    select_among(brief.models);
    if (!brief.fits_caps(ensemble)) {
      const std::vector<size_t> kept = brief.within_caps(heaviest_first(ensemble.weights()));
      ensemble = brief.best_alone();
      select_among(kept);
    }
  }
  brief.check(ensemble);
  return ensemble;
}

}  // namespace ensel
