// Whether targets fit their metric, and the errors that say what would.
#include <cmath>

#include "data/densities.hpp"
#include "metrics/registry.hpp"
#include "simd/library_kernels.hpp"
#include "support/require.hpp"

namespace ensel {
namespace {

struct TaskWords {
  Task task;
  const char* y;
};

constexpr TaskWords kTaskWords[] = {
    {kBinary, "class labels in y"},
    {kRegression, "values in y"},
    {kSoftLabels, "class probabilities in y, of shape (samples, classes) like each model's"},
    {kRanking, "relevances in y, one prediction a row, and groups"},
    {kSurvival, "a structured array of (event, time) in y"},
    {kDensities, "y=None, and one log density a row"}};

std::string shape_of(size_t n_rows, size_t n_columns) {
  return n_columns == 1 ? join("(", n_rows, ",)") : join("(", n_rows, ", ", n_columns, ")");
}

/// What y is, and the metrics that take it.
std::pair<std::string, const char*> describe_targets(const CheckedTargets& truth) {
  const std::string shape =
      shape_of(truth.n_rows, truth.values.size() > truth.n_rows ? truth.n_columns : 1);
  if (truth.task == kDensities) return {"None", "log_score"};
  if (truth.task == kSurvival) return {"events and times of shape " + shape, "concordance"};
  if (truth.task == kOrdered) return {"ordered classes of shape " + shape, "quadratic_kappa"};
  if (truth.has_labels())
    return {"class labels of shape " + shape, "log_loss, accuracy or roc_auc"};
  if (truth.task == kQuantiles)
    return {"values of shape " + shape,
            "pinball for quantiles, or log_loss for class probabilities"};
  if (truth.task == kRegression)
    return {"values of shape " + shape, "rmse or mae, or log_loss for classes"};
  return {"values of shape " + shape,
          "rmse for many values, log_loss or roc_auc for many labels, or kl_divergence for soft "
          "labels"};
}

void require_task(const Metric& metric, const CheckedTargets& truth, size_t n_columns) {
  const MetricEntry& entry = entry_of(metric);
  if ((entry.tasks & truth.task) != 0 && (truth.task != kDensities || n_columns == 1)) return;
  require(truth.task != kMulticlass || !metric.takes_labels(), Fault::wrong_task, entry.name,
          " is for two classes (binary), but predictions has ", n_columns,
          "; use a multiclass metric such as log_loss, accuracy or roc_auc");
  require(truth.task != kQuantiles || (entry.tasks & kRegression) == 0, Fault::wrong_task,
          entry.name, " needs one prediction a row, but predictions has ", n_columns,
          " columns a model; use pinball for quantiles, log_loss for class probabilities, or a y "
          "of shape ",
          shape_of(truth.n_rows, n_columns), " for many values");
  const auto* needs = std::ranges::find_if(
      kTaskWords, [&](const TaskWords& words) { return (entry.tasks & words.task) != 0; });
  const auto [y, metrics] = describe_targets(truth);
  refuse(Fault::wrong_task, entry.name, " needs ", needs->y, ", but y is ", y,
         " and each model has shape ", shape_of(truth.n_rows, n_columns),
         truth.task == kRegression && entry.tasks == kRanking
             ? Message("; pass ", part::Remedy{"groups"})
             : Message("; for such a y, use ", metrics));
}

/// A value that the metric cannot take is refused, or replaced if its row is left out.
void check_values(const Metric& metric, CheckedTargets& truth, ThreadTeam& team) {
  const Domain& domain =
      entry_of(metric).domain.high > kValues.high ? kValues : entry_of(metric).domain;
  const size_t width = truth.values.size() / truth.n_rows;
  const auto is_valid = [&](double value) {
    return truth.task == kManyLabels ? value == 0 || value == 1 : domain.holds(value);
  };
  if (truth.task != kManyLabels &&
      simd::kernels<simd::LibraryKernels>().doubles_within(truth.values.data(), truth.values.size(),
                                                           domain.low, domain.high))
    return;
  bool needs_mending = false;
  for (size_t cell = 0; cell < truth.values.size(); ++cell) {
    team.checkpoint_every(cell);
    const double value = truth.values[cell];
    if (is_valid(value)) continue;
    needs_mending = true;
    const bool is_near = truth.task == kSoftLabels && domain.holds(domain.snapped(value));
    require(is_near || truth.weight(cell / width) == 0, Fault::out_of_domain, part::kY, " holds ",
            value, " at ", part::Row{cell / width},
            width > 1 ? join(", column ", cell % width) : "", ", but ", metric.name(), " needs ",
            truth.task == kManyLabels
                ? join("labels of 0 and 1 in a y of shape ", shape_of(truth.n_rows, width),
                       "; use kl_divergence for soft labels, or rmse for values")
                : domain.rule);
  }
  if (!needs_mending) return;
  truth.values =
      truth.keep(tabulate<double>(truth.n_rows, width, team, [&](size_t row, size_t column) {
        return truth.weight(row) == 0
                   ? kAnyValue
                   : std::clamp(truth.values[row * width + column], domain.low, domain.high);
      }));
}

void check_soft_labels(const CheckedTargets& truth, ThreadTeam& team) {
  for (size_t row = 0; row < truth.n_rows; ++row) {
    team.checkpoint_every(row);
    double sum = 0;
    for (size_t column = 0; column < truth.n_columns; ++column) sum += truth.target(row, column);
    require(
        std::abs(sum - 1) <= 0.05 || truth.weight(row) == 0, Fault::out_of_domain, part::kY,
        " sums to ", sum, " at ", part::Row{row},
        ", but soft labels sum to 1; divide each row by its sum, or use log_loss for many labels");
  }
}

}  // namespace

CheckedTargets check_targets(const Predictions& predictions, const Targets& targets,
                             const Metric& metric, ThreadTeam& team) {
  const size_t n_columns = predictions.n_columns();
  const bool two_classes = !targets.labels.empty() && targets.levels.empty() && n_columns == 2;
  CheckedTargets truth(targets, predictions.n_rows(), two_classes ? 1 : n_columns, team,
                       entry_of(metric).tasks);
  require_task(metric, truth, n_columns);
  check_values(metric, truth, team);
  if (truth.task == kSoftLabels) check_soft_labels(truth, team);
  if (truth.task == kDensities) truth.log_scales = truth.keep(highest_by_row(predictions, team));
  return truth;
}

}  // namespace ensel
