// The rule for ties. Selection works with losses: scores, negated if greater is better.
#pragma once

#include <algorithm>
#include <cmath>

namespace ensel {

struct Margin {
  static constexpr double kTie = 1e-12;

  double scale = 0;   ///< The best single model's loss.
  double within = 0;  ///< A further, absolute allowance. May be infinite.

  /// Whether a loss ties with the lowest, or comes within the allowance.
  bool admits(double lowest, double loss) const {
    if (loss == lowest || loss - lowest <= within) return true;
    const double size = std::max({std::abs(loss), std::abs(lowest), std::abs(scale)});
    return std::isfinite(loss) && loss - lowest <= kTie * size;
  }

  /// No loss above this is admitted, if the lowest is at most `lowest`.
  double limit(double lowest) const {
    return lowest + within * (1 + kTie) + 1.01 * kTie * std::max(std::abs(lowest), std::abs(scale));
  }
};

}  // namespace ensel
