#include "metrics/truth.hpp"

#include <cmath>
#include <utility>

#include "checking.hpp"
#include "require.hpp"

namespace ensel {
namespace {

void summarise_weights(Truth& truth, Team& team) {
  truth.smallest_weight = INFINITY;
  double recent = 0;  // Summing in blocks keeps the rounding error small on millions of rows.
  for (size_t row = 0; row < truth.n_rows; ++row) {
    team.checkpoint_every(row);
    const double weight = truth.weights[row];
    require(weight >= 0 && weight <= kValues.high, "sample_weight holds ", weight, " at row ", row,
            "; weights must be from 0 to 1e100");
    recent += weight;
    if (row % 1024 == 1023) truth.total_weight += std::exchange(recent, 0);
    truth.largest_weight = std::max(truth.largest_weight, weight);
    truth.smallest_weight = std::min(truth.smallest_weight, weight > 0 ? weight : INFINITY);
    truth.whole_weights = truth.whole_weights && weight == std::floor(weight);
  }
  truth.total_weight += recent;
  require(truth.total_weight > 0, "sample_weight is zero for every row");
}

void weigh_classes(Truth& truth, Team& team) {
  const size_t n_classes = std::max<size_t>(truth.n_columns, 2);
  // Neighbouring rows use separate totals, so that one addition need not wait for the last.
  constexpr size_t kLanes = 8;
  std::vector<double> totals(n_classes * kLanes);
  for (size_t row = 0; row < truth.n_rows; ++row) {
    team.checkpoint_every(row);
    const auto label = static_cast<size_t>(truth.labels[row]);
    require(label < n_classes, "y holds class ", truth.labels[row], " at row ", row,
            ", but the predictions are for classes 0 to ", n_classes - 1);
    totals[label * kLanes + row % kLanes] += truth.weight(row);
  }
  truth.class_weights.resize(n_classes);
  for (size_t i = 0; i < totals.size(); ++i) truth.class_weights[i / kLanes] += totals[i];
}

}  // namespace

Truth::Truth(const Targets& targets, size_t rows, size_t columns, Team& team)
    : n_rows(rows),
      n_columns(columns),
      labels(targets.labels),
      values(targets.values),
      weights(targets.weights) {
  require(labels.empty() != values.empty(), "y must be either labels or values, and not empty");
  require(labels.size() + values.size() == n_rows, "y has ", labels.size() + values.size(),
          " rows, but predictions has ", n_rows);
  require(weights.empty() || weights.size() == n_rows, "sample_weight has ", weights.size(),
          " rows, but predictions has ", n_rows);
  if (is_weighted()) {
    summarise_weights(*this, team);
  } else {
    total_weight = static_cast<double>(n_rows);
    largest_weight = smallest_weight = 1;
  }
  if (has_labels()) weigh_classes(*this, team);
}

}  // namespace ensel
