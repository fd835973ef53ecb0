#include "metrics/registry.hpp"

#include "metrics/outputs.hpp"

namespace ensel {
namespace {

constexpr unsigned kTwoClasses = kBinary | kManyLabels;
constexpr unsigned kClasses = kTwoClasses | kMulticlass;
constexpr unsigned kNumbers = kRegression | kManyValues;
constexpr unsigned kAnyCut = kThreshold | kBestThreshold | kCuts;
constexpr bool kMost = true;
constexpr bool kLeast = false;

// clang-format off
constexpr MetricEntry of_classes(std::string_view name, std::string_view alias, TallyFormula::Score* formula,
                                 unsigned options = 0, unsigned tasks = 0) {
  return {.name = name, .alias = alias, .greater_is_better = kMost, .tasks = kClasses | tasks,
          .domain = kProbabilities, .options = kAnyCut | options, .reads = Reads::classes, .surrogate_loss = Loss::log,
          .is_row_mean = name == "accuracy", .make_scorer = make_confusion_metric, .screen = ScreenKind::confusion, .origin = Origin::scores,
          .formula = formula};
}

constexpr MetricEntry kMetrics[] = {
  of_classes("accuracy", "acc", tally_accuracy),
  of_classes("balanced_accuracy", "", tally_balanced_accuracy),
  of_classes("f1", "fsc", tally_f1, kAverage | kBeta),
  of_classes("precision", "", tally_precision, kAverage),
  of_classes("recall", "", tally_recall, kAverage),
  of_classes("mcc", "", tally_mcc),
  of_classes("quadratic_kappa", "qwk", tally_quadratic_kappa, 0, kOrdered),
  {.name = "roc_auc", .alias = "auc", .greater_is_better = kMost, .tasks = kClasses, .domain = kScores,
   .options = kMaxFpr, .reads = Reads::order, .surrogate_loss = Loss::log, .is_smooth = true, .needs_both_classes = true,
   .make_scorer = make_roc_auc, .screen = ScreenKind::roc_auc, .origin = Origin::scores},
  {.name = "average_precision", .alias = "apr", .greater_is_better = kMost, .tasks = kTwoClasses, .domain = kScores,
   .options = kTies, .reads = Reads::order, .surrogate_loss = Loss::log, .is_smooth = true, .needs_both_classes = true,
   .make_scorer = make_average_precision, .screen = ScreenKind::average_precision, .origin = Origin::scores},
  {.name = "break_even", .alias = "bep", .greater_is_better = kMost, .tasks = kTwoClasses, .domain = kScores,
   .reads = Reads::order, .surrogate_loss = Loss::log, .needs_both_classes = true,
   .make_scorer = make_top_rows_metric, .screen = ScreenKind::top_rows, .origin = Origin::scores},
  {.name = "lift", .alias = "lft", .greater_is_better = kMost, .tasks = kTwoClasses, .domain = kScores,
   .options = kFraction, .reads = Reads::order, .surrogate_loss = Loss::log, .needs_both_classes = true,
   .make_scorer = make_top_rows_metric, .screen = ScreenKind::top_rows, .origin = Origin::scores},
  {.name = "sar", .greater_is_better = kMost, .tasks = kTwoClasses, .domain = kProbabilities,
   .options = kThreshold, .reads = Reads::probabilities, .surrogate_loss = Loss::log, .needs_both_classes = true,
   .make_scorer = make_sar, .screen = ScreenKind::sar, .origin = Origin::scores, .formula = tally_accuracy},
  {.name = "log_loss", .alias = "mxe", .greater_is_better = kLeast, .tasks = kClasses, .domain = kProbabilities,
   .options = kEps, .reads = Reads::probabilities, .surrogate_loss = Loss::log, .is_own_surrogate = true, .is_smooth = true,
   .is_row_mean = true, .joins_outputs = true, .make_scorer = make_log_loss, .screen = ScreenKind::log_loss, .origin = Origin::true_class},
  {.name = "calibration_error", .alias = "cal", .greater_is_better = kLeast, .tasks = kTwoClasses, .domain = kProbabilities,
   .options = kWindow, .reads = Reads::probabilities, .surrogate_loss = Loss::log,
   .make_scorer = make_calibration_error},
  {.name = "brier", .greater_is_better = kLeast, .tasks = kClasses, .domain = kProbabilities,
   .reads = Reads::probabilities, .surrogate_loss = Loss::log, .is_smooth = true,
   .is_row_mean = true, .joins_outputs = true, .make_scorer = make_mse, .screen = ScreenKind::mse},
  {.name = "mse", .greater_is_better = kLeast, .tasks = kClasses | kNumbers, .domain = kValues,
   .reads = Reads::values, .surrogate_loss = Loss::squared, .is_own_surrogate = true, .is_smooth = true,
   .is_row_mean = true, .joins_outputs = true, .make_scorer = make_mse, .screen = ScreenKind::mse},
  {.name = "rmse", .alias = "rms", .greater_is_better = kLeast, .tasks = kClasses | kNumbers, .domain = kValues,
   .reads = Reads::values, .surrogate_loss = Loss::squared, .is_own_surrogate = true, .is_smooth = true,
   .is_row_mean = true, .make_scorer = make_rmse, .screen = ScreenKind::rmse},
  {.name = "r2", .greater_is_better = kMost, .tasks = kNumbers, .domain = kValues,
   .reads = Reads::values, .surrogate_loss = Loss::squared, .is_own_surrogate = true,
   .make_scorer = make_r2, .screen = ScreenKind::r2},
  {.name = "mae", .greater_is_better = kLeast, .tasks = kNumbers, .domain = kValues,
   .reads = Reads::values, .surrogate_loss = Loss::absolute, .is_own_surrogate = true,
   .is_row_mean = true, .make_scorer = make_mae, .screen = ScreenKind::mae},
  {.name = "pinball", .greater_is_better = kLeast, .tasks = kNumbers | kQuantiles, .domain = kValues,
   .options = kLevels, .reads = Reads::values, .surrogate_loss = Loss::pinball, .is_own_surrogate = true,
   .is_row_mean = true, .make_scorer = make_pinball, .screen = ScreenKind::pinball},
  {.name = "rmsle", .greater_is_better = kLeast, .tasks = kNumbers, .domain = kAboveMinusOne,
   .reads = Reads::values, .surrogate_loss = Loss::squared_log, .is_own_surrogate = true,
   .is_row_mean = true, .make_scorer = make_rmsle},
  {.name = "mape", .greater_is_better = kLeast, .tasks = kNumbers, .domain = kValues,
   .reads = Reads::values, .surrogate_loss = Loss::absolute, .is_relative = true,
   .is_row_mean = true, .make_scorer = make_mape, .screen = ScreenKind::mape},
  {.name = "smape", .greater_is_better = kLeast, .tasks = kNumbers, .domain = kValues,
   .reads = Reads::values, .surrogate_loss = Loss::absolute, .is_relative = true,
   .is_row_mean = true, .joins_outputs = true, .make_scorer = make_smape},
  {.name = "median_absolute_error", .greater_is_better = kLeast, .tasks = kNumbers, .domain = kValues,
   .reads = Reads::values, .surrogate_loss = Loss::absolute,
   .make_scorer = make_median_absolute_error, .screen = ScreenKind::median_error},
  {.name = "tweedie_deviance", .greater_is_better = kLeast, .tasks = kNumbers, .domain = kValues,
   .options = kPower, .reads = Reads::values, .surrogate_loss = Loss::squared, .is_smooth = true,
   .is_row_mean = true, .joins_outputs = true, .make_scorer = make_tweedie_deviance},
  {.name = "pearson", .greater_is_better = kMost, .tasks = kNumbers, .domain = kValues,
   .reads = Reads::values, .surrogate_loss = Loss::squared, .is_smooth = true,
   .make_scorer = make_pearson},
  {.name = "spearman", .greater_is_better = kMost, .tasks = kNumbers, .domain = kValues,
   .reads = Reads::order, .surrogate_loss = Loss::squared, .is_smooth = true,
   .make_scorer = make_spearman},
  {.name = "top_k_accuracy", .greater_is_better = kMost, .tasks = kBinary | kMulticlass, .domain = kProbabilities,
   .options = kTopK, .reads = Reads::probabilities, .surrogate_loss = Loss::log,
   .is_row_mean = true, .make_scorer = make_top_k_accuracy},
  {.name = "map_at_k", .greater_is_better = kMost, .tasks = kBinary | kMulticlass, .domain = kProbabilities,
   .options = kTopK, .reads = Reads::probabilities, .surrogate_loss = Loss::log,
   .is_row_mean = true, .make_scorer = make_map_at_k},
  {.name = "kl_divergence", .greater_is_better = kLeast, .tasks = kSoftLabels, .domain = kProbabilities,
   .options = kEps, .reads = Reads::probabilities, .surrogate_loss = Loss::log, .is_own_surrogate = true, .is_smooth = true,
   .make_scorer = make_kl_divergence, .screen = ScreenKind::kl_divergence, .origin = Origin::true_class},
  {.name = "ndcg", .greater_is_better = kMost, .tasks = kRanking, .domain = kScores,
   .options = kTopK, .reads = Reads::order, .surrogate_loss = Loss::squared,
   .make_scorer = make_ndcg},
  {.name = "concordance", .greater_is_better = kMost, .tasks = kSurvival, .domain = kScores,
   .reads = Reads::order, .surrogate_loss = Loss::squared, .is_smooth = true, .tie_breaker = "",
   .make_scorer = make_concordance},
  {.name = "log_score", .greater_is_better = kMost, .tasks = kDensities, .domain = kValues,
   .reads = Reads::values, .surrogate_loss = Loss::log, .is_own_surrogate = true, .is_smooth = true, .tie_breaker = "",
   .make_scorer = make_log_score},
};

constexpr MetricEntry kCustom =
  {.name = "custom", .greater_is_better = kLeast, .tasks = kClasses | kNumbers | kQuantiles | kSurvival, .domain = kValues,
   .reads = Reads::values, .surrogate_loss = Loss::squared,
   .joins_outputs = true, .make_scorer = make_custom};
// clang-format on

}  // namespace

std::span<const MetricEntry> built_in_metrics() { return kMetrics; }

const MetricEntry& entry_of(const Metric& metric) {
  return metric.function() ? kCustom
                           : *std::ranges::find(kMetrics, metric.name(), &MetricEntry::name);
}

const Domain& domain_of(const Metric& metric, const CheckedTargets& truth) {
  if (truth.task == kOrdered) return kValues;
  const bool classes_share_a_row = truth.has_labels() || truth.task == kSoftLabels;
  if (classes_share_a_row && metric.needs_probabilities()) return kClassProbabilities;
  return power_of(metric) != 0 ? kPositive : entry_of(metric).domain;
}

Checked check_predictions(const Predictions& predictions, const CheckedTargets& truth,
                          const Metric& metric, OnInvalid on_invalid, ThreadTeam& team,
                          const CheckingPass& pass) {
  return check_predictions(predictions, domain_of(metric, truth), truth.weights, metric.name(),
                           on_invalid, team, pass);
}

std::unique_ptr<Scorer> make_scorer(const CheckedTargets& truth, const Metric& metric,
                                    ThreadTeam& team) {
  const MetricEntry& entry = entry_of(metric);
  const bool apart = truth.has_outputs() && !entry.joins_outputs && !pools_outputs(metric);
  return (apart ? make_mean_over_outputs : entry.make_scorer)(truth, metric, team);
}

Predictions scored_columns(const Predictions& predictions, const CheckedTargets& truth) {
  return predictions.n_columns() == truth.n_columns ? predictions : predictions.column(1);
}

Execution execution_for(const Metric& metric, Execution execution) {
  return metric.is_thread_safe() ? std::move(execution) : Execution{1, std::move(execution.poll)};
}

}  // namespace ensel
