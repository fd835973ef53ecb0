#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ensel/execution.hpp"
#include "ensel/predictions.hpp"

namespace ensel {

/// What the models try to predict: give either `labels` or `values`. A view, like Predictions.
struct Targets {
  std::span<const int32_t> labels = {};  ///< Class indices. Of two classes, 1 is the positive one.
  std::span<const double> values = {};
  std::span<const double> weights = {};  ///< One count a row, or none.
};

/// A metric refuses the options that it does not use.
struct MetricOptions {
  std::optional<double> threshold = {};    ///< Positive where p >= threshold; 0.5 if unset.
  bool best_threshold = false;             ///< Score at the best cut instead.
  std::optional<double> fraction = {};     ///< The top share of rows for lift; 0.25 if unset.
  std::optional<size_t> window = {};       ///< Rows in a window of calibration_error; 100 if unset.
  std::optional<bool> expected_ties = {};  ///< Average precision over every order of tied rows.
  std::optional<double> eps = {};          ///< The clip of log_loss; 1e-15 if unset.
  std::vector<double> quantiles = {};      ///< The levels of pinball, one a column; 0.5 if unset.
};

class Metric {
 public:
  /// Scores blended predictions of shape (rows, columns), given the rows' weights or none.
  /// It is called on the caller's thread only.
  using Function =
      std::function<double(std::span<const double> blended, std::span<const double> weights)>;

  /// A built-in metric, by its name or alias in any letter case.
  explicit Metric(std::string_view name, MetricOptions options = {});
  Metric(Function function, bool greater_is_better);

  /// Every name and alias that the constructor accepts.
  static std::vector<std::string> names();

  const std::string& name() const { return name_; }
  bool greater_is_better() const { return greater_is_better_; }
  bool takes_labels() const;
  bool takes_values() const;
  /// Whether only the order of the predictions matters.
  bool reads_order() const;
  const MetricOptions& options() const { return options_; }
  const Function& function() const { return function_; }

 private:
  std::string name_;
  bool greater_is_better_;
  MetricOptions options_;
  Function function_;
};

/// Each model's own score.
std::vector<double> score_models(const Predictions& predictions, const Targets& targets,
                                 const Metric& metric, const Execution& execution = {});

}  // namespace ensel
