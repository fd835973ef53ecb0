#pragma once

#include "recipes/run.hpp"

namespace ensel {

/// Replaces each part that has light members by a mean of few of them that predicts nearly the
/// same. It aims at the part's predictions and not at the targets, so it cannot overfit.
void thin(Formula& formula, const Problem& problem, Run& run);

}  // namespace ensel
