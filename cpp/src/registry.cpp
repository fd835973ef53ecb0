#include "registry.hpp"

#include "metrics/outputs.hpp"

namespace ensel {
namespace {

constexpr unsigned kTwoClasses = kBinary | kManyLabels;
constexpr unsigned kClasses = kTwoClasses | kMulticlass;
constexpr unsigned kNumbers = kRegression | kManyValues;
constexpr unsigned kAnyCut = kThreshold | kBestThreshold | kCuts;
constexpr bool kMost = true;
constexpr bool kLeast = false;

std::unique_ptr<Screen> screen_whole_curve(const Contest& contest, Team& team) {
  return contest.metric.options().max_fpr.value_or(1) == 1 ? screen_roc_auc(contest, team)
                                                           : nullptr;
}

// clang-format off
constexpr MetricEntry of_classes(std::string_view name, std::string_view alias, TallyFormula::Score* formula,
                                 unsigned options = 0, unsigned tasks = 0) {
  return {.name = name, .alias = alias, .greater_is_better = kMost, .tasks = kClasses | tasks,
          .domain = kProbabilities, .options = kAnyCut | options, .reads = Reads::classes, .stand_in = Loss::log,
          .make_scorer = make_confusion_metric, .make_screen = screen_confusion, .frame = Frame::scores,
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
   .options = kMaxFpr, .reads = Reads::order, .stand_in = Loss::log, .is_smooth = true, .needs_both_classes = true,
   .make_scorer = make_roc_auc, .make_screen = screen_whole_curve, .frame = Frame::scores},
  {.name = "average_precision", .alias = "apr", .greater_is_better = kMost, .tasks = kTwoClasses, .domain = kScores,
   .options = kTies, .reads = Reads::order, .stand_in = Loss::log, .is_smooth = true, .needs_both_classes = true,
   .make_scorer = make_average_precision, .make_screen = screen_average_precision, .frame = Frame::scores},
  {.name = "break_even", .alias = "bep", .greater_is_better = kMost, .tasks = kTwoClasses, .domain = kScores,
   .reads = Reads::order, .stand_in = Loss::log, .needs_both_classes = true,
   .make_scorer = make_top_rows_metric, .make_screen = screen_top_rows, .frame = Frame::scores},
  {.name = "lift", .alias = "lft", .greater_is_better = kMost, .tasks = kTwoClasses, .domain = kScores,
   .options = kFraction, .reads = Reads::order, .stand_in = Loss::log, .needs_both_classes = true,
   .make_scorer = make_top_rows_metric, .make_screen = screen_top_rows, .frame = Frame::scores},
  {.name = "sar", .greater_is_better = kMost, .tasks = kTwoClasses, .domain = kProbabilities,
   .options = kThreshold, .reads = Reads::probabilities, .stand_in = Loss::log, .needs_both_classes = true,
   .make_scorer = make_sar, .make_screen = screen_sar, .frame = Frame::scores, .formula = tally_accuracy},
  {.name = "log_loss", .alias = "mxe", .greater_is_better = kLeast, .tasks = kClasses, .domain = kProbabilities,
   .options = kEps, .reads = Reads::probabilities, .stand_in = Loss::log, .is_stand_in = true, .is_smooth = true,
   .joins_outputs = true, .make_scorer = make_log_loss, .make_screen = screen_log_loss, .frame = Frame::true_class},
  {.name = "calibration_error", .alias = "cal", .greater_is_better = kLeast, .tasks = kTwoClasses, .domain = kProbabilities,
   .options = kWindow, .reads = Reads::probabilities, .stand_in = Loss::log,
   .make_scorer = make_calibration_error},
  {.name = "brier", .greater_is_better = kLeast, .tasks = kClasses, .domain = kProbabilities,
   .reads = Reads::probabilities, .stand_in = Loss::log, .is_smooth = true,
   .joins_outputs = true, .make_scorer = make_mse, .make_screen = screen_mse},
  {.name = "mse", .greater_is_better = kLeast, .tasks = kClasses | kNumbers, .domain = kValues,
   .reads = Reads::values, .stand_in = Loss::squared, .is_stand_in = true, .is_smooth = true,
   .joins_outputs = true, .make_scorer = make_mse, .make_screen = screen_mse},
  {.name = "rmse", .alias = "rms", .greater_is_better = kLeast, .tasks = kClasses | kNumbers, .domain = kValues,
   .reads = Reads::values, .stand_in = Loss::squared, .is_stand_in = true, .is_smooth = true,
   .make_scorer = make_rmse, .make_screen = screen_rmse},
  {.name = "r2", .greater_is_better = kMost, .tasks = kNumbers, .domain = kValues,
   .reads = Reads::values, .stand_in = Loss::squared, .is_stand_in = true,
   .make_scorer = make_r2, .make_screen = screen_r2},
  {.name = "mae", .greater_is_better = kLeast, .tasks = kNumbers, .domain = kValues,
   .reads = Reads::values, .stand_in = Loss::absolute, .is_stand_in = true,
   .make_scorer = make_mae, .make_screen = screen_mae},
  {.name = "pinball", .greater_is_better = kLeast, .tasks = kNumbers | kQuantiles, .domain = kValues,
   .options = kLevels, .reads = Reads::values, .stand_in = Loss::pinball, .is_stand_in = true,
   .make_scorer = make_pinball, .make_screen = screen_pinball},
  {.name = "rmsle", .greater_is_better = kLeast, .tasks = kNumbers, .domain = kAboveMinusOne,
   .reads = Reads::values, .stand_in = Loss::squared_log, .is_stand_in = true,
   .make_scorer = make_rmsle},
  {.name = "mape", .greater_is_better = kLeast, .tasks = kNumbers, .domain = kValues,
   .reads = Reads::values, .stand_in = Loss::absolute,
   .make_scorer = make_mape, .make_screen = screen_mape},
  {.name = "smape", .greater_is_better = kLeast, .tasks = kNumbers, .domain = kValues,
   .reads = Reads::values, .stand_in = Loss::absolute,
   .joins_outputs = true, .make_scorer = make_smape},
  {.name = "median_absolute_error", .greater_is_better = kLeast, .tasks = kNumbers, .domain = kValues,
   .reads = Reads::values, .stand_in = Loss::absolute,
   .make_scorer = make_median_absolute_error, .make_screen = screen_median_error},
  {.name = "tweedie_deviance", .greater_is_better = kLeast, .tasks = kNumbers, .domain = kValues,
   .options = kPower, .reads = Reads::values, .stand_in = Loss::squared, .is_smooth = true,
   .joins_outputs = true, .make_scorer = make_tweedie_deviance},
  {.name = "pearson", .greater_is_better = kMost, .tasks = kNumbers, .domain = kValues,
   .reads = Reads::values, .stand_in = Loss::squared, .is_smooth = true,
   .make_scorer = make_pearson},
  {.name = "spearman", .greater_is_better = kMost, .tasks = kNumbers, .domain = kValues,
   .reads = Reads::order, .stand_in = Loss::squared, .is_smooth = true,
   .make_scorer = make_spearman},
  {.name = "top_k_accuracy", .greater_is_better = kMost, .tasks = kBinary | kMulticlass, .domain = kProbabilities,
   .options = kTopK, .reads = Reads::probabilities, .stand_in = Loss::log,
   .make_scorer = make_top_k_accuracy},
  {.name = "map_at_k", .greater_is_better = kMost, .tasks = kBinary | kMulticlass, .domain = kProbabilities,
   .options = kTopK, .reads = Reads::probabilities, .stand_in = Loss::log,
   .make_scorer = make_map_at_k},
  {.name = "kl_divergence", .greater_is_better = kLeast, .tasks = kSoftLabels, .domain = kProbabilities,
   .options = kEps, .reads = Reads::probabilities, .stand_in = Loss::log, .is_stand_in = true, .is_smooth = true,
   .make_scorer = make_kl_divergence, .make_screen = screen_kl_divergence, .frame = Frame::true_class},
  {.name = "ndcg", .greater_is_better = kMost, .tasks = kRanking, .domain = kScores,
   .options = kTopK, .reads = Reads::order, .stand_in = Loss::squared,
   .make_scorer = make_ndcg},
  {.name = "concordance", .greater_is_better = kMost, .tasks = kSurvival, .domain = kScores,
   .reads = Reads::order, .stand_in = Loss::squared, .is_smooth = true, .tie_breaker = "",
   .make_scorer = make_concordance},
  {.name = "log_score", .greater_is_better = kMost, .tasks = kDensities, .domain = kValues,
   .reads = Reads::values, .stand_in = Loss::log, .is_stand_in = true, .is_smooth = true, .tie_breaker = "",
   .make_scorer = make_log_score},
};

constexpr MetricEntry kCustom =
  {.name = "custom", .greater_is_better = kLeast, .tasks = kClasses | kNumbers | kQuantiles | kSurvival, .domain = kValues,
   .reads = Reads::values, .stand_in = Loss::squared,
   .joins_outputs = true, .make_scorer = make_custom};
// clang-format on

}  // namespace

std::span<const MetricEntry> built_in_metrics() { return kMetrics; }

const MetricEntry& entry_of(const Metric& metric) {
  return metric.function() ? kCustom
                           : *std::ranges::find(kMetrics, metric.name(), &MetricEntry::name);
}

const Domain& domain_of(const Metric& metric, const Truth& truth) {
  if (truth.task == kOrdered) return kValues;
  return power_of(metric) != 0 ? kPositive : entry_of(metric).domain;
}

Checked check_predictions(const Predictions& predictions, const Truth& truth, const Metric& metric,
                          OnInvalid on_invalid, Team& team, const CheckingPass& pass) {
  return check_predictions(predictions, domain_of(metric, truth), truth.weights, metric.name(),
                           on_invalid, team, pass);
}

std::unique_ptr<Scorer> make_scorer(const Truth& truth, const Metric& metric, Team& team) {
  const MetricEntry& entry = entry_of(metric);
  const bool apart = truth.has_outputs() && !entry.joins_outputs && !pools_outputs(metric);
  return (apart ? make_mean_over_outputs : entry.make_scorer)(truth, metric, team);
}

std::unique_ptr<Screen> make_screen(const Contest& contest, Team& team) {
  const MetricEntry& entry = entry_of(contest.metric);
  // Screens keep weights in float32, and their products must not underflow.
  const bool weights_fit = contest.truth.smallest_weight >= 1e-20 * contest.truth.total_weight;
  if (entry.make_screen == nullptr || !weights_fit || pools_outputs(contest.metric)) return nullptr;
  if (contest.truth.task == kOrdered && entry.reads == Reads::classes) return nullptr;
  return (contest.library.has_parts() ? screen_each_output : entry.make_screen)(contest, team);
}

Predictions scored_columns(const Predictions& predictions, const Truth& truth) {
  return predictions.n_columns() == truth.n_columns ? predictions : predictions.column(1);
}

Execution execution_for(const Metric& metric, Execution execution) {
  if (!metric.is_thread_safe()) execution.n_threads = 1;
  return execution;
}

}  // namespace ensel
