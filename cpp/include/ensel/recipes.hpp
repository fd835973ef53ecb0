// The calls that return a whole Ensemble, ready to predict and to save.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ensel/ensemble.hpp"
#include "ensel/selection.hpp"

namespace ensel {

/// Runs the bags of one selection elsewhere: given the arguments for `select_bags` and the models
/// that the bags draw from, it returns them all in order. A recipe may select among calibrated
/// models or by another metric than the caller's, so these need not be the caller's own arguments.
using BagRunner = std::function<std::vector<Bag>(
    const Predictions& predictions, const Targets& targets, const Metric& metric,
    const SelectOptions& options, const std::vector<size_t>& models)>;

/// The calibrations around a selection. Values that are all 0 or 1 can serve as labels.
struct Calibrations {
  std::optional<calibration::Options> models = {};  ///< Of each model, first.
  std::optional<calibration::Options> output = {};  ///< Of their mean, last.
};

/// `select`, with calibration.
Ensemble select_ensemble(const Predictions& predictions, const Targets& targets,
                         const Metric& metric, const SelectOptions& options = {},
                         const Calibrations& calibrations = {}, const BagRunner& run_bags = {},
                         const Execution& execution = {});

/// The ensemble that a selection from these arguments describes.
Ensemble to_ensemble(const Selection& selection, const Predictions& predictions,
                     const Targets& targets, const Metric& metric);

/// The settings of a call that has nothing to tune. They mean what they do in SelectOptions.
struct RecipeOptions {
  std::optional<double> time_limit = {};
  std::optional<size_t> max_models = {};
  std::vector<double> costs = {};
  std::optional<double> budget = {};
  OnInvalid on_invalid = OnInvalid::raise;
  uint32_t seed = 0;
  /// The steps planned grow as each selection starts.
  std::function<void(size_t done, size_t planned)> progress = {};
  BagRunner run_bags = {};
  std::function<void(const std::string& decision)> log = {};
};

/// The best prediction that ensel can make: a guarded mean of few models, corrected by signed
/// weights as far as that holds up on unseen runs of consecutive rows.
Ensemble blend(const Predictions& predictions, const Targets& targets, const Metric& metric,
               const RecipeOptions& options = {}, const Execution& execution = {});

/// A guarded mean: the average of several pruned, bagged selections, whose settings follow from
/// the task, the metric and the numbers of rows and models. Unless it may `calibrate` a
/// classifier's models and their mean, it predicts exactly the mean under its weights.
Ensemble auto_select(const Predictions& predictions, const Targets& targets, const Metric& metric,
                     const RecipeOptions& options = {}, bool calibrate = true,
                     const Execution& execution = {});

/// The same ensemble, with its output calibrated on these rows in place of any earlier such
/// calibration, and scored on them by `metric`. Give every model, or only the members.
Ensemble recalibrate(const Ensemble& ensemble, const Predictions& predictions,
                     const Targets& targets, const Metric& metric,
                     const calibration::Options& options, const Execution& execution = {});

/// The same for quantiles, whose levels a pinball `metric` gives: each column is shifted by the
/// conformal quantile of its residuals on these rows, and then each row is sorted.
Ensemble recalibrate_quantiles(const Ensemble& ensemble, const Predictions& predictions,
                               const Targets& targets, const Metric& metric,
                               const Execution& execution = {});

}  // namespace ensel
