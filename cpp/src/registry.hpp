// Everything that the library knows about each metric, one line a metric.
#pragma once

#include <span>
#include <string_view>

#include "checking.hpp"
#include "metrics/scorer.hpp"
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

struct MetricEntry {
  std::string_view name;
  std::string_view alias;
  bool greater_is_better;
  unsigned tasks;
  const Domain& domain;
  unsigned options;
  MakeScorer* make_scorer;
  MakeScreen* make_screen = nullptr;  ///< Without a screen, every candidate is scored exactly.
  Frame frame = Frame::residuals;     ///< How the screen wants the working copy.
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
