// Everything that the library knows about each metric, one entry a metric.
#pragma once

#include <span>
#include <string_view>

#include "checking.hpp"
#include "metrics/options.hpp"
#include "metrics/scorer.hpp"
#include "metrics/tally.hpp"
#include "selection/screens/screen.hpp"

namespace ensel {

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
  bool needs_both_classes = false;
  /// Whether its scorer and screen take many outputs at once, and not one by one.
  bool joins_outputs = false;
  /// The metric that decides between tied candidates. Without one, the lower index does.
  std::string_view tie_breaker = "mse";
  MakeScorer* make_scorer;
  MakeScreen* make_screen = nullptr;       ///< Without a screen, every candidate is scored exactly.
  Frame frame = Frame::residuals;          ///< How the screen wants the working copy.
  TallyFormula::Score* formula = nullptr;  ///< For a metric that counts predicted classes.
};

std::span<const MetricEntry> built_in_metrics();
const MetricEntry& entry_of(const Metric& metric);

/// Checks that the metric fits the predictions and targets, and returns the checked targets.
Truth check_targets(const Predictions& predictions, const Targets& targets, const Metric& metric,
                    Team& team);

/// The values that the metric can score in this task.
const Domain& domain_of(const Metric& metric, const Truth& truth);

/// Checks the predictions against the metric's domain, in the rows that have weight.
Checked check_predictions(const Predictions& predictions, const Truth& truth, const Metric& metric,
                          OnInvalid on_invalid, Team& team, const CheckingPass& pass = {});

/// The metric's scorer and screen for any task.
MakeScorer make_scorer;
MakeScreen make_screen;

/// The columns that are scored: of two class columns, the positive one alone.
Predictions scored_columns(const Predictions& predictions, const Truth& truth);

/// The caller's own function is called from no other thread, unless it is safe there.
Execution execution_for(const Metric& metric, Execution execution);

}  // namespace ensel
