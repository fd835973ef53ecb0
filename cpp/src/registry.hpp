// Everything that the library knows about each metric, one entry a metric.
#pragma once

#include <span>
#include <string_view>

#include "checking.hpp"
#include "metrics/scorer.hpp"
#include "metrics/tally.hpp"
#include "selection/screens/screen.hpp"

namespace ensel {

enum Task : unsigned { kBinary = 1, kMulticlass = 2, kRegression = 4, kQuantiles = 8 };

enum Option : unsigned {
  kThreshold = 1,
  kBestThreshold = 2,
  kFraction = 4,
  kWindow = 8,
  kTies = 16,
  kEps = 32,
  kLevels = 64
};

/// What a metric takes from the predictions.
enum class Reads { order, classes, probabilities, values };

/// The convex losses that weights can be fitted by.
enum class Loss { squared, log, absolute, pinball, squared_log };

struct MetricEntry {
  std::string_view name;
  std::string_view alias = {};
  bool greater_is_better;
  unsigned tasks;
  const Domain& domain;
  unsigned options = 0;
  Reads reads;
  Loss stand_in;             ///< The loss that is fitted in the metric's place.
  bool is_stand_in = false;  ///< Whether the metric is that loss, or a monotone function of it.
  bool is_smooth = false;    ///< Whether, given many rows, it is its own best guide in selection.
  MakeScorer* make_scorer;
  MakeScreen* make_screen = nullptr;  ///< Without a screen, every candidate is scored exactly.
  Frame frame = Frame::residuals;     ///< How the screen wants the working copy.
  TallyFormula formula = nullptr;     ///< For a metric that counts predicted classes.
};

std::span<const MetricEntry> built_in_metrics();
const MetricEntry& entry_of(const Metric& metric);

/// Checks that the metric fits the predictions and targets, and returns the checked targets.
Truth check_targets(const Predictions& predictions, const Targets& targets, const Metric& metric,
                    Team& team);

/// The columns that are scored: of two class columns, the positive one alone.
Predictions scored_columns(const Predictions& predictions, const Truth& truth);

/// The caller's own function is never called from another thread.
Execution execution_for(const Metric& metric, Execution execution);

}  // namespace ensel
