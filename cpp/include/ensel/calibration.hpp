// Maps from one model's scores to calibrated values.
//
// A fit returns plain data, and `predict` applies it. Scores, targets and weights must be finite.
// Weights are counts from 0 to 1e100: 2 repeats a row, 0 leaves it out, and an empty span gives
// every row 1. A broken precondition throws std::invalid_argument.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ensel/execution.hpp"

namespace ensel::calibration {

/// Writes the monotone sequence nearest to `y` in weighted squared error. A row of weight 0 takes
/// the value of the last weighted row before it, or else of the first one after it.
void pav(std::span<const double> y, std::span<const double> weights, bool increasing,
         std::span<double> out, const Execution& execution = {});

/// How an isotonic fit joins its blocks, the runs of scores that share one value.
enum class Interpolation {
  linear,    ///< Flat within a block, and a straight line from one to the next.
  step,      ///< A block's value holds until the next block's lowest score.
  centered,  ///< Straight lines between the blocks' weighted mean scores.
};

struct IsotonicOptions {
  bool increasing = true;
  Interpolation interpolation = Interpolation::linear;
};

/// A function through the points (knots[i], values[i]), constant beyond the first and the last.
struct Curve {
  std::vector<double> knots;  ///< Strictly rising.
  std::vector<double> values;
  bool step = false;  ///< Whether a value holds until the next knot; if not, lines join them.
};

/// The monotone function of the scores that is nearest to `y` in weighted squared error.
Curve fit_isotonic(std::span<const double> scores, std::span<const double> y,
                   std::span<const double> weights = {}, const IsotonicOptions& options = {},
                   const Execution& execution = {});

void predict(const Curve& curve, std::span<const double> scores, std::span<double> out,
             const Execution& execution = {});

/// 1 / (1 + exp(slope * (f * scale - center) + intercept)), where f is the score or its logit.
/// Multiplied out to Platt's A f + B, it would lose the digits of scores with a large offset.
struct Sigmoid {
  bool logit = false;  ///< Scores are probabilities p; p and 1 - p count as at least 1e-15.
  double scale = 1;
  double center = 0;
  double slope = 0;
  double intercept = 0;
};

/// The sigmoid of least cross-entropy to Platt's targets: (P + 1) / (P + 2) where the label is 1,
/// and 1 / (N + 2) where it is 0, P and N being the weights of the two classes.
Sigmoid fit_platt(std::span<const double> scores, std::span<const int32_t> labels,
                  std::span<const double> weights = {}, bool logit = false,
                  const Execution& execution = {});

void predict(const Sigmoid& sigmoid, std::span<const double> scores, std::span<double> out,
             const Execution& execution = {});

}  // namespace ensel::calibration
