#pragma once

#include "recipes/run.hpp"

namespace ensel {

/// The mean of a plan's recipes among some of the models, or nothing if there is no time for any.
std::optional<Formula> guarded_mean(const Problem& whole, std::span<const size_t> models,
                                    bool calibrate, uint32_t seed, Run& run);

/// Every model, from the best alone to the worst.
std::vector<size_t> best_first(const Problem& problem, Run& run);

/// The models that have weight, heaviest first.
std::vector<size_t> heaviest_first(std::span<const double> weights);

}  // namespace ensel
