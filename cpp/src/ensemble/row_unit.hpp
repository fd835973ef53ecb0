// A row's own unit: the size of error to expect there, relative to the other rows.
//
// Errors grow with a row's level, with how far the models disagree and, for quantiles, with their
// width. What is measured in units is alike in large and small rows, so they can share one fit.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "ensel/formula.hpp"
#include "simd/feature_kernels.hpp"
#include "support/buffer.hpp"

namespace ensel {

inline const simd::FeatureKernels& feature_kernels() {
  return simd::kernels<simd::FeatureKernels>();
}

/// The most models whose median is a row's centre.
inline constexpr size_t kMostForCenter = 7;

/// What a few models say together of each cell. One wild value among three or more moves none of
/// it.
struct Consensus {
  std::vector<double> center;                ///< Their median.
  std::array<std::vector<double>, 3> sizes;  ///< The level, the spread and the width.
};

/// `runs` holds `n_cells` cells of each model in turn. A row of quantiles has one set of sizes.
Consensus consensus_of(std::span<const double> runs, size_t n_cells, size_t n_quantiles);

/// ln(1 + |value| / floor), in place.
void to_log_sizes(double floor, std::span<double> values);

/// The product of (1 + size / floor)^power over the three sizes, for each cell.
Buffer<double> relative_units(const RowUnit& unit, const Consensus& consensus);

}  // namespace ensel
