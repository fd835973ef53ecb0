#include "registry.hpp"

#include "require.hpp"

namespace ensel {
namespace {

constexpr unsigned kClasses = kBinary | kMulticlass;
constexpr unsigned kAnyCut = kThreshold | kBestThreshold;
constexpr bool kMost = true;
constexpr bool kLeast = false;

// clang-format off
constexpr MetricEntry kMetrics[] = {
  {"accuracy",          "acc", kMost,  kClasses,                 kProbabilities, kAnyCut,    make_confusion_metric,  screen_confusion,         Frame::scores},
  {"balanced_accuracy", "",    kMost,  kClasses,                 kProbabilities, kAnyCut,    make_confusion_metric,  screen_confusion,         Frame::scores},
  {"f1",                "fsc", kMost,  kClasses,                 kProbabilities, kAnyCut,    make_confusion_metric,  screen_confusion,         Frame::scores},
  {"mcc",               "",    kMost,  kClasses,                 kProbabilities, kAnyCut,    make_confusion_metric,  screen_confusion,         Frame::scores},
  {"quadratic_kappa",   "qwk", kMost,  kClasses,                 kProbabilities, kAnyCut,    make_confusion_metric,  screen_confusion,         Frame::scores},
  {"roc_auc",           "auc", kMost,  kClasses,                 kScores,        0,          make_roc_auc,           screen_roc_auc,           Frame::scores},
  {"average_precision", "apr", kMost,  kBinary,                  kScores,        kTies,      make_average_precision, screen_average_precision, Frame::scores},
  {"break_even",        "bep", kMost,  kBinary,                  kScores,        0,          make_top_rows_metric,   screen_top_rows,          Frame::scores},
  {"lift",              "lft", kMost,  kBinary,                  kScores,        kFraction,  make_top_rows_metric,   screen_top_rows,          Frame::scores},
  {"sar",               "",    kMost,  kBinary,                  kProbabilities, kThreshold, make_sar,               screen_sar,               Frame::scores},
  {"log_loss",          "mxe", kLeast, kClasses,                 kProbabilities, kEps,       make_log_loss,          screen_log_loss,          Frame::true_class},
  {"calibration_error", "cal", kLeast, kBinary,                  kProbabilities, kWindow,    make_calibration_error},
  {"brier",             "",    kLeast, kClasses,                 kProbabilities, 0,          make_mse,               screen_mse},
  {"mse",               "",    kLeast, kClasses | kRegression,   kValues,        0,          make_mse,               screen_mse},
  {"rmse",              "rms", kLeast, kClasses | kRegression,   kValues,        0,          make_rmse,              screen_rmse},
  {"r2",                "",    kMost,  kRegression,              kValues,        0,          make_r2,                screen_r2},
  {"mae",               "",    kLeast, kRegression,              kValues,        0,          make_mae,               screen_mae},
  {"pinball",           "",    kLeast, kRegression | kQuantiles, kValues,        kLevels,    make_pinball,           screen_pinball},
  {"rmsle",             "",    kLeast, kRegression,              kAboveMinusOne, 0,          make_rmsle},
};
// clang-format on

constexpr MetricEntry kCustom = {"custom", "", kLeast,     kClasses | kRegression | kQuantiles,
                                 kValues,  0,  make_custom};

void require_task(const Metric& metric, bool has_labels, size_t n_columns) {
  const MetricEntry& entry = entry_of(metric);
  const Task task = has_labels ? (n_columns <= 2 ? kBinary : kMulticlass)
                               : (n_columns == 1 ? kRegression : kQuantiles);
  if ((entry.tasks & task) != 0) return;
  require(has_labels ? metric.takes_labels() : metric.takes_values(), entry.name, " needs ",
          has_labels ? "values in y, not class labels" : "class labels in y, not values");
  require(!has_labels, entry.name, " is for two classes (binary), but predictions has ", n_columns,
          "; use a multiclass metric such as log_loss, accuracy or roc_auc");
  refuse(entry.name, " needs one prediction a row, but predictions has ", n_columns,
         " columns a model; use pinball for quantiles, or log_loss for class probabilities");
}

}  // namespace

std::span<const MetricEntry> built_in_metrics() { return kMetrics; }

const MetricEntry& entry_of(const Metric& metric) {
  return metric.function() ? kCustom
                           : *std::ranges::find(kMetrics, metric.name(), &MetricEntry::name);
}

Truth check_targets(const Predictions& predictions, const Targets& targets, const Metric& metric,
                    Team& team) {
  const size_t n_columns = predictions.n_columns();
  const bool two_classes = !targets.labels.empty() && n_columns == 2;
  Truth truth(targets, predictions.n_rows(), two_classes ? 1 : n_columns, team);
  require_task(metric, truth.has_labels(), n_columns);
  const Domain& domain = entry_of(metric).domain;
  for (size_t row = 0; row < truth.values.size(); ++row) {
    team.checkpoint_every(row);
    require(domain.holds(truth.values[row]), "y holds ", truth.values[row], " at row ", row,
            ", but ", metric.name(), " needs ", domain.rule);
  }
  return truth;
}

Predictions scored_columns(const Predictions& predictions, const Truth& truth) {
  return predictions.n_columns() == truth.n_columns ? predictions : predictions.column(1);
}

Execution execution_for(const Metric& metric, Execution execution) {
  if (metric.function()) execution.n_threads = 1;
  return execution;
}

}  // namespace ensel
