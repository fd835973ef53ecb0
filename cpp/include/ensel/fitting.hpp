// Continuous weights: the linear combination of the models, in some space, that has the least loss.
#pragma once

#include <optional>

#include "ensel/ensemble.hpp"
#include "ensel/selection.hpp"

namespace ensel {

enum class Constraint {
  none,
  positive,  ///< No weight is negative.
  simplex    ///< Nor that, they sum to 1, and there is no intercept.
};

struct FitOptions {
  Constraint constraint = Constraint::none;
  std::optional<Space> space = {};  ///< If unset, it follows the metric.
  /// The fit minimises the summed loss plus penalty / 2 times the squared weights. Squared loss is
  /// half the squared error. If unset, it is chosen by its evidence.
  std::optional<double> penalty = {};
  bool intercept = true;
  OnInvalid on_invalid = OnInvalid::raise;
};

/// Fits squared, log, absolute or pinball loss: the metric if it is one of them, and otherwise the
/// task's own. The description's settings give the "loss", the "penalty", and whether the fit
/// "is_of_metric".
Ensemble fit_weights(const Predictions& predictions, const Targets& targets, const Metric& metric,
                     const FitOptions& options = {}, const Execution& execution = {});

}  // namespace ensel
