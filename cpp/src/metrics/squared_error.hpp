#pragma once

#include "metrics/truth.hpp"

namespace ensel {

/// The weighted variance of the target values, exactly 0 if they are constant.
double target_variance(const Truth& truth, Team& team);

}  // namespace ensel
