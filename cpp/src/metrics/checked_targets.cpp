#include "metrics/checked_targets.hpp"

#include <cmath>
#include <utility>

#include "data/domain.hpp"
#include "support/require.hpp"

namespace ensel {
namespace {

void summarise_weights(CheckedTargets& truth, ThreadTeam& team) {
  constexpr double kIfZero[] = {0,
                                INFINITY};  // A branch would be mispredicted on the rows of a fold.
  double smallest = INFINITY;
  double largest = 0;
  double fractions = 0;
  double recent = 0;  // Summing in blocks keeps the rounding error small on millions of rows.
  for (size_t row = 0; row < truth.n_rows; ++row) {
    team.checkpoint_every(row);
    const double weight = truth.weights[row];
    require(weight >= 0 && weight <= kValues.high, Fault::out_of_domain, part::kSampleWeight,
            " holds ", weight, " at ", part::Row{row}, "; weights must be from 0 to 1e100");
    recent += weight;
    if (row % 1024 == 1023) truth.total_weight += std::exchange(recent, 0);
    largest = std::max(largest, weight);
    smallest = std::min(smallest, weight + kIfZero[weight == 0]);
    const double bounded = std::min(weight, 0x1p53);  // From there on, every double is whole.
    fractions += bounded - static_cast<double>(static_cast<int64_t>(bounded));
  }
  truth.smallest_weight = smallest;
  truth.largest_weight = largest;
  truth.whole_weights = fractions == 0;
  truth.total_weight += recent;
  require(truth.total_weight > 0, Fault::undefined_metric, part::kSampleWeight,
          " is zero for every row");
}

void weigh_classes(CheckedTargets& truth, ThreadTeam& team) {
  const size_t n_classes = std::max({truth.n_columns, truth.levels.size(), size_t{2}});
  // Neighbouring rows use separate totals, so that one addition need not wait for the last.
  constexpr size_t kLanes = 8;
  std::vector<double> totals(n_classes * kLanes);
  for (size_t row = 0; row < truth.n_rows; ++row) {
    team.checkpoint_every(row);
    const auto label = static_cast<size_t>(truth.labels[row]);
    require(label < n_classes, Fault::out_of_domain, part::kY, " holds class ", truth.labels[row],
            " at ", part::Row{row}, ", but the predictions are for classes 0 to ", n_classes - 1);
    totals[label * kLanes + row % kLanes] += truth.weight(row);
  }
  truth.class_weights.resize(n_classes);
  for (size_t i = 0; i < totals.size(); ++i) truth.class_weights[i / kLanes] += totals[i];
}

void check_lengths(const Targets& targets, size_t n_rows, size_t n_columns) {
  const size_t n_targets = targets.labels.size() + targets.values.size();
  require(targets.labels.empty() || targets.values.empty(),
          "y must be either labels or values, not both");
  require(n_targets == 0 || n_targets == n_rows || targets.values.size() == n_rows * n_columns,
          "y has ", n_targets, " rows, but predictions has ", n_rows);
  const auto check = [&](const char* name, size_t size) {
    require(size == 0 || size == n_rows, name, " has ", size, " rows, but predictions has ",
            n_rows);
  };
  check("sample_weight", targets.weights.size());
  check("groups", targets.groups.size());
  check("events", targets.events.size());
  require(targets.events.empty() || (targets.values.size() == n_rows && n_columns == 1),
          "events need one time a row in y, and one risk a row in predictions");
  if (targets.levels.empty()) return;
  require(!targets.labels.empty() && n_columns == 1 && targets.levels.size() > 1,
          "levels need two or more classes in y, and one prediction a row");
  double below = -kValues.high;
  for (const double level : targets.levels) {
    require(level > below && level < kValues.high, "levels must be finite and rising");
    below = level;
  }
}

}  // namespace

Task task_of(const Targets& targets, size_t n_rows, size_t n_columns, unsigned wanted) {
  const auto first_wanted = [&](std::initializer_list<Task> fitting) {
    const auto* found =
        std::ranges::find_if(fitting, [&](Task task) { return (wanted & task) != 0; });
    return found != fitting.end() ? *found : *fitting.begin();
  };
  if (!targets.levels.empty()) return kOrdered;
  if (!targets.labels.empty()) return n_columns == 1 ? kBinary : kMulticlass;
  if (!targets.events.empty()) return kSurvival;
  if (targets.values.empty()) return kDensities;
  if (targets.values.size() > n_rows) return first_wanted({kManyValues, kManyLabels, kSoftLabels});
  if (n_columns > 1) return kQuantiles;
  return targets.groups.empty() ? kRegression : first_wanted({kRegression, kRanking});
}

CheckedTargets::CheckedTargets(const Targets& targets, size_t rows, size_t columns,
                               ThreadTeam& team, unsigned wanted)
    : task(task_of(targets, rows, columns, wanted)),
      n_rows(rows),
      n_columns(columns),
      labels(targets.labels),
      values(targets.values),
      weights(targets.weights),
      groups(targets.groups),
      events(targets.events),
      levels(targets.levels) {
  check_lengths(targets, rows, columns);
  weigh(team);
}

CheckedTargets CheckedTargets::reweighted(std::span<const double> new_weights,
                                          ThreadTeam& team) const {
  CheckedTargets truth = *this;
  truth.weights = new_weights;
  truth.weigh(team);
  return truth;
}

CheckedTargets CheckedTargets::output(size_t column, ThreadTeam& team) const {
  const auto value = [&](size_t row, size_t) { return values[row * n_columns + column]; };
  CheckedTargets truth = *this;
  truth.n_columns = 1;
  truth.values = {};
  if (task == kManyLabels) {
    truth.task = kBinary;
    truth.labels = truth.keep(tabulate<int32_t>(n_rows, 1, team, value));
    weigh_classes(truth, team);
  } else {
    truth.task = kRegression;
    truth.values = truth.keep(tabulate<double>(n_rows, 1, team, value));
  }
  return truth;
}

// Adding up the others for every class would take time quadratic in the classes, and subtracting a
// class that has most of the weight would lose their digits.
double weight_of_others(const CheckedTargets& truth, size_t label) {
  const std::vector<double>& weights = truth.class_weights;
  if (weights[label] < truth.total_weight / 4) return truth.total_weight - weights[label];
  double total = 0;
  for (size_t c = 0; c < weights.size(); ++c) total += c != label ? weights[c] : 0;
  return total;
}

Message among_counted_rows(const CheckedTargets& truth) {
  return truth.is_weighted() ? Message(" with a ", part::kSampleWeight, " above 0") : Message();
}

double unit_scale(const CheckedTargets& truth) {
  return std::ldexp(1.0, -std::max(std::ilogb(truth.total_weight), -1000));
}

void CheckedTargets::weigh(ThreadTeam& team) {
  total_weight = largest_weight = 0;
  whole_weights = true;
  class_weights.clear();
  if (is_weighted()) {
    summarise_weights(*this, team);
  } else {
    total_weight = static_cast<double>(n_rows);
    largest_weight = smallest_weight = 1;
  }
  if (has_labels()) weigh_classes(*this, team);
}

}  // namespace ensel
