// What `blend` fits among some of the models: a mean, and a correction to it.
#pragma once

#include "recipes/stages/baseline.hpp"
#include "recipes/stages/correction.hpp"

namespace ensel {

struct Stack {
  std::vector<size_t> members() const;

  Mean mean;
  std::optional<Correction> correction = {};
  std::optional<LinearBlend> linear = {};  ///< Fitted for the first cap that needs it.
};

/// As much as there is time for, which may be only the best single model.
Stack fit_stack(const Surrogate& surrogate, std::span<const size_t> models,
                const Baseline& baseline, uint32_t seed, Context& context);

/// The models that serve best within the caps, rising.
std::vector<size_t> prune_to_caps(Stack& stack, const Surrogate& surrogate,
                                  const Baseline& baseline, Context& context);

Formula formula_of(const Stack& stack, const Problem& problem);

/// Whether selection by the metric itself might do better, since the stack was fitted by another
/// loss.
bool needs_rival(const Surrogate& surrogate, const Metric& metric);

}  // namespace ensel
