// How `auto_select` and `blend` begin and end.
#pragma once

#include "recipes/run.hpp"

namespace ensel {

/// A recipe's checked arguments. Finding the best single model checks them, and gives an answer
/// however short the time.
class Brief {
 public:
  Brief(const Predictions& predictions, const Targets& targets, const Metric& metric,
        const RecipeOptions& options, const Execution& execution);

  Ensemble best_alone() const;
  bool fits_caps(const Ensemble& ensemble) const;
  /// The best single model, and those of the others that fit beside it, in their order.
  std::vector<size_t> within_caps(std::vector<size_t> others) const;

  /// Scores the ensemble. Returns true if it did harm, and a plain selection took its place.
  bool check(Ensemble& ensemble);

  Problem problem;
  Run run;
  const SelectOptions caps;
  const Selection best;
  std::vector<size_t> models;  ///< Those that are usable, and fit the budget alone.

 private:
  Mended mended_;
};

}  // namespace ensel
