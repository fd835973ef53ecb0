// The last check of a recipe: that it has done no harm.
#pragma once

#include "recipes/run.hpp"

namespace ensel {

/// By how many standard errors the second blend scores better than the first. The error is the
/// jackknife's, over the same rows.
double lead_of(std::span<const double> second, std::span<const double> first,
               const Problem& problem, Run& run);

/// A plain selection under these caps, or its best single model, if the ensemble is clearly worse.
/// `best_score` is the best single model's, and the ensemble must be assessed.
///
/// A selection's score on its own rows flatters it, the more so the more models there are. So one
/// that seems clearly better is also cross-validated, and must still be better.
std::optional<Selection> clearly_better_selection(const Ensemble& ensemble, const Problem& problem,
                                                  SelectOptions caps, double best_score, Run& run);

}  // namespace ensel
