// Combining forecasts of many series, and learning as their outcomes arrive.
//
// A row is one forecast by several models, made at `issued` for an outcome that is known at `due`.
// Nothing that is due after a forecast's issue changes that forecast. The method is described in
// docs/reference/forecasts.md.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ensel/execution.hpp"
#include "ensel/metric.hpp"
#include "ensel/predictions.hpp"

namespace ensel {

/// What goes with the predictions, in which a NaN is a model that did not answer. A view, like
/// Predictions. The rows may come in any order.
struct ForecastRows {
  std::span<const double> issued = {};   ///< In any one unit of time. `predict` may leave it out.
  std::span<const double> due = {};      ///< Later than `issued`. `predict` may leave it out.
  std::span<const double> y = {};        ///< A value or a class index; NaN if not yet known.
  std::span<const int32_t> series = {};  ///< One number a row, or none.
  std::span<const double> weights = {};  ///< One count a row, or none.
  std::span<const double> scales = {};   ///< What each row's errors are divided by, or none.
  /// The names that `series` indexes. Without them, a series is named by its number.
  std::span<const std::string> series_names = {};
  /// One for each model. Without them the models go by position, and new ones come last.
  std::span<const std::string> model_names = {};
};

/// What would have been forecast at the time, for the rows of one call.
struct Backtest {
  /// Of shape (rows, columns). NaN in a row that no model answered, or that was closed.
  std::vector<double> predictions;
  std::vector<double> dates;    ///< The issue dates that the call went through, rising.
  std::vector<double> weights;  ///< `ForecastEnsemble::weights` then, of shape (dates, models).
  /// The rows that are copies of others. They have a forecast, and were not counted.
  std::vector<size_t> repeats = {};
  /// The outcomes that came for closed rows, if any row was closed without one.
  size_t n_too_late = 0;
};

/// The classes that forecasts of so many columns have under a metric, or 0 if they are of values.
/// Refuses what `blend_forecasts` would.
size_t count_forecast_classes(const Metric& metric, size_t n_columns);

struct ForecastFit;

struct ForecastOptions {
  std::function<void(size_t dates_done, size_t n_dates)> progress = {};
  bool backtest = true;  ///< Without it, the ensemble is the same, and may come sooner.
};

namespace forecasts {
struct State;
}

/// Never changes, so copies are cheap and any number of threads may use one.
class ForecastEnsemble {
 public:
  explicit ForecastEnsemble(std::shared_ptr<const forecasts::State> state)
      : state_(std::move(state)) {}

  /// Writes the forecasts to `out`, of shape (rows, columns). Each uses the outcomes that were due
  /// by its issue, or without `rows.issued`, all of them.
  void predict(const Predictions& predictions, const ForecastRows& rows, std::span<double> out,
               const Execution& execution = {}) const;

  /// An ensemble that has seen these rows too. A row that is still open takes the new values that
  /// are not NaN, as if they had been there from the start. A closed row is left as it was.
  ForecastFit update(const Predictions& predictions, const ForecastRows& rows,
                     const ForecastOptions& options = {}, const Execution& execution = {}) const;

  const Metric& metric() const;
  size_t n_columns() const;
  size_t n_classes() const { return count_forecast_classes(metric(), n_columns()); }
  /// In the order of their first appearance.
  const std::vector<std::string>& model_names() const;
  /// Each model's average part in the next forecast. They sum to 1, and may be negative.
  std::vector<double> weights() const;

  /// The earliest `issued` that `predict` takes. Rows before it are closed.
  double first_open_date() const;

  /// A JSON object for the caller's own use, which is saved and passed on by `update`.
  const std::string& description() const;
  ForecastEnsemble described_as(std::string description) const;

  /// For the library's own use.
  const forecasts::State& state() const { return *state_; }

  /// As for Ensemble.
  void save(const std::filesystem::path& path) const;
  static ForecastEnsemble load(const std::filesystem::path& path);
  std::string to_json() const;
  static ForecastEnsemble from_json(std::string_view text);

 private:
  std::shared_ptr<const forecasts::State> state_;
  std::string description_ = "{}";
};

struct ForecastFit {
  ForecastEnsemble ensemble;
  Backtest backtest;
};

/// Goes through the issue dates in order, and at each learns from the outcomes that have come due.
/// The metric must be a mean over rows, of values, quantiles or class probabilities.
ForecastFit blend_forecasts(const Predictions& predictions, const ForecastRows& rows,
                            const Metric& metric, const ForecastOptions& options = {},
                            const Execution& execution = {});

}  // namespace ensel
