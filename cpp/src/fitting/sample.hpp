// The rows that a fit reads, and their targets.
#pragma once

#include "data/row_block.hpp"
#include "ensel/predictions.hpp"
#include "numerics/objective.hpp"
#include "problem/row_sample.hpp"

namespace ensel::fitting {

/// These rows of each of these models in turn.
Buffer<double> read_models(const Predictions& predictions, std::span<const uint32_t> rows,
                           std::span<const size_t> models, ThreadTeam& team);

struct WeightTotals {
  double sum;
  double effective_rows;  ///< As many equal rows would tell as much.
};

WeightTotals total_weights(const CheckedTargets& truth, std::span<const uint32_t> rows);

/// The loss over these rows, whose weights are scaled to sum to `total_weight`.
Objective make_objective(Family family, const CheckedTargets& truth, const Metric& metric,
                         std::span<const uint32_t> rows, double total_weight, ThreadTeam& team);

}  // namespace ensel::fitting
