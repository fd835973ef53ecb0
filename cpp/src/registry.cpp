#include "registry.hpp"

#include "require.hpp"

namespace ensel {
namespace {

constexpr unsigned kClasses = kBinary | kMulticlass;
constexpr unsigned kAnyCut = kThreshold | kBestThreshold;
constexpr bool kMost = true;
constexpr bool kLeast = false;

// clang-format off
constexpr MetricEntry of_classes(std::string_view name, std::string_view alias, TallyFormula formula) {
  return {.name = name, .alias = alias, .greater_is_better = kMost, .tasks = kClasses,
          .domain = kProbabilities, .options = kAnyCut, .reads = Reads::classes, .stand_in = Loss::log,
          .make_scorer = make_confusion_metric, .make_screen = screen_confusion, .frame = Frame::scores,
          .formula = formula};
}

constexpr MetricEntry kMetrics[] = {
  of_classes("accuracy", "acc", tally_accuracy),
  of_classes("balanced_accuracy", "", tally_balanced_accuracy),
  of_classes("f1", "fsc", tally_f1),
  of_classes("mcc", "", tally_mcc),
  of_classes("quadratic_kappa", "qwk", tally_quadratic_kappa),
  {.name = "roc_auc", .alias = "auc", .greater_is_better = kMost, .tasks = kClasses, .domain = kScores,
   .reads = Reads::order, .stand_in = Loss::log, .is_smooth = true,
   .make_scorer = make_roc_auc, .make_screen = screen_roc_auc, .frame = Frame::scores},
  {.name = "average_precision", .alias = "apr", .greater_is_better = kMost, .tasks = kBinary, .domain = kScores,
   .options = kTies, .reads = Reads::order, .stand_in = Loss::log, .is_smooth = true,
   .make_scorer = make_average_precision, .make_screen = screen_average_precision, .frame = Frame::scores},
  {.name = "break_even", .alias = "bep", .greater_is_better = kMost, .tasks = kBinary, .domain = kScores,
   .reads = Reads::order, .stand_in = Loss::log,
   .make_scorer = make_top_rows_metric, .make_screen = screen_top_rows, .frame = Frame::scores},
  {.name = "lift", .alias = "lft", .greater_is_better = kMost, .tasks = kBinary, .domain = kScores,
   .options = kFraction, .reads = Reads::order, .stand_in = Loss::log,
   .make_scorer = make_top_rows_metric, .make_screen = screen_top_rows, .frame = Frame::scores},
  {.name = "sar", .greater_is_better = kMost, .tasks = kBinary, .domain = kProbabilities,
   .options = kThreshold, .reads = Reads::probabilities, .stand_in = Loss::log,
   .make_scorer = make_sar, .make_screen = screen_sar, .frame = Frame::scores, .formula = tally_accuracy},
  {.name = "log_loss", .alias = "mxe", .greater_is_better = kLeast, .tasks = kClasses, .domain = kProbabilities,
   .options = kEps, .reads = Reads::probabilities, .stand_in = Loss::log, .is_stand_in = true, .is_smooth = true,
   .make_scorer = make_log_loss, .make_screen = screen_log_loss, .frame = Frame::true_class},
  {.name = "calibration_error", .alias = "cal", .greater_is_better = kLeast, .tasks = kBinary, .domain = kProbabilities,
   .options = kWindow, .reads = Reads::probabilities, .stand_in = Loss::log,
   .make_scorer = make_calibration_error},
  {.name = "brier", .greater_is_better = kLeast, .tasks = kClasses, .domain = kProbabilities,
   .reads = Reads::probabilities, .stand_in = Loss::log, .is_smooth = true,
   .make_scorer = make_mse, .make_screen = screen_mse},
  {.name = "mse", .greater_is_better = kLeast, .tasks = kClasses | kRegression, .domain = kValues,
   .reads = Reads::values, .stand_in = Loss::squared, .is_stand_in = true, .is_smooth = true,
   .make_scorer = make_mse, .make_screen = screen_mse},
  {.name = "rmse", .alias = "rms", .greater_is_better = kLeast, .tasks = kClasses | kRegression, .domain = kValues,
   .reads = Reads::values, .stand_in = Loss::squared, .is_stand_in = true, .is_smooth = true,
   .make_scorer = make_rmse, .make_screen = screen_rmse},
  {.name = "r2", .greater_is_better = kMost, .tasks = kRegression, .domain = kValues,
   .reads = Reads::values, .stand_in = Loss::squared, .is_stand_in = true,
   .make_scorer = make_r2, .make_screen = screen_r2},
  {.name = "mae", .greater_is_better = kLeast, .tasks = kRegression, .domain = kValues,
   .reads = Reads::values, .stand_in = Loss::absolute, .is_stand_in = true,
   .make_scorer = make_mae, .make_screen = screen_mae},
  {.name = "pinball", .greater_is_better = kLeast, .tasks = kRegression | kQuantiles, .domain = kValues,
   .options = kLevels, .reads = Reads::values, .stand_in = Loss::pinball, .is_stand_in = true,
   .make_scorer = make_pinball, .make_screen = screen_pinball},
  {.name = "rmsle", .greater_is_better = kLeast, .tasks = kRegression, .domain = kAboveMinusOne,
   .reads = Reads::values, .stand_in = Loss::squared_log, .is_stand_in = true,
   .make_scorer = make_rmsle},
};

constexpr MetricEntry kCustom =
  {.name = "custom", .greater_is_better = kLeast, .tasks = kClasses | kRegression | kQuantiles, .domain = kValues,
   .reads = Reads::values, .stand_in = Loss::squared,
   .make_scorer = make_custom};
// clang-format on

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
