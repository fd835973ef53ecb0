#pragma once

#include "ensemble/row_unit.hpp"
#include "numerics/objective.hpp"

namespace ensel::fitting {

/// Takes each column's weighted mean from its cells, and returns the means.
std::vector<double> center_columns(std::span<double> cells, std::span<const double> weights,
                                   size_t n_columns);

/// The gamma regression of the centre's absolute errors on the logs of the sizes, each column
/// having an intercept of its own. No power is negative, and they sum to at most 1.
RowUnit fit_row_unit(const Consensus& consensus, std::span<const double> targets,
                     std::span<const double> weights, size_t n_columns);

/// For each column, the typical error of `base` in these relative units: its root mean square under
/// squared loss, and otherwise its mean.
std::vector<double> typical_errors(const Objective& objective, std::span<const double> base,
                                   std::span<const double> units);

/// The value that this share of the positive ones lie below, or 0 if there is none. Of many, it
/// reads an even sample.
double positive_quantile(std::span<const double> values, double share);

}  // namespace ensel::fitting
