// Fits a Correction to a mean.
//
// A mean cannot subtract an error that its members share, or sharpen what they agree on. A ridge
// regression on how each model deviates from the mean can, and where the rows say nothing its prior
// leaves the mean as it is. ensemble/features.hpp has what it reads, and fitting/guarded_ridge.hpp
// how far it is believed.
#pragma once

#include "fitting/posterior.hpp"
#include "recipes/stages/bagged_mean.hpp"

namespace ensel {

/// Nothing, if the rows support no change to the plain mean.
std::optional<Correction> fit_correction(const Surrogate& surrogate, const Mean& mean,
                                         Context& context);

/// A blend of the candidates alone, which tells how much each would be missed.
struct LinearBlend {
  std::vector<size_t> models;
  fitting::Posterior weights;
};

LinearBlend fit_linear_blend(const Surrogate& surrogate, const Mean& mean, Context& context);

/// The models that serve best within the caps, rising.
std::vector<size_t> least_missed_go(LinearBlend blend, const SelectOptions& caps);

}  // namespace ensel
