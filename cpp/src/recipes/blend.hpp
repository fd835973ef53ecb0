// The recommended call: a bagged mean of few models, and a guarded correction to it.
//
// Its first stages read no cap, so cross-validation shares them among all the caps of a fold.
#pragma once

#include "recipes/stages/model_scales.hpp"
#include "recipes/stages/stack.hpp"

namespace ensel {

/// The checked rows, with each model on the target's scale.
struct Prepared {
  ScaledModels scaled;
  Problem problem;
  Surrogate surrogate;
  bool has_rival;  ///< Whether a plain selection is to be tried against the result.
};

Prepared prepare_blend(const Predictions& predictions, const Targets& targets, const Metric& metric,
                       OnInvalid on_invalid, Context& context);

/// Holds a stack of the baseline's usable models to its caps, and makes it an ensemble. One that is
/// `only_to_predict` predicts and decides as any other, but its score and weights may be missing.
Ensemble finish_blend(const Prepared& prepared, const Baseline& baseline, Stack& stack,
                      uint32_t seed, bool only_to_predict, Context& context);

}  // namespace ensel
