// What a Correction reads: how each model deviates from the mean, and in what circumstances.
//
// Every feature is of one cell, and is in that cell's unit. `level` is how high the mean is, and
// `disagreement` how far the first few models, the top members, differ; both are squashed to
// between -1 and 1. A model's weight can then vary with each, and with the size of its own
// deviation.
#pragma once

#include <functional>

#include "ensemble/row_unit.hpp"
#include "ensemble/spaces.hpp"
#include "support/buffer.hpp"

namespace ensel {

/// The correction's mean of some cells, before any shift.
struct HeldMean {
  Buffer<double> mean;   ///< Of probabilities, or else in the correction's space.
  Buffer<double> units;  ///< Relative to the column's; none if they are all 1.
};

/// `runs` has `n_cells` of each of the correction's models in turn, in its space if they are
/// values.
HeldMean held_mean(const Correction& correction, std::span<const double> runs, size_t n_cells);
/// That mean, given the top members' median and each cell's whole unit, which only a hold reads.
Buffer<double> held_mean(const Correction& correction, std::span<const double> runs,
                         std::span<const double> center, std::span<const double> units);

/// Relative units, times their columns'.
Buffer<double> whole_units(const Correction& correction, std::span<const double> relative);

class Features {
 public:
  /// The features that come before the models' own, and the number that each model has. A model's
  /// first is its plain deviation.
  static constexpr size_t kCommon = 14;
  static constexpr size_t kOfLevel =
      3;  ///< The first common ones: 1, the level, the top members' mean.
  static constexpr size_t kNet = 2;  ///< Of those, the ones that only recalibrate the mean.
  static constexpr size_t kPerModel = 4;

  static size_t count(size_t n_models) { return kCommon + kPerModel * n_models; }
  static size_t first_of(size_t model) { return count(model); }

  /// `runs` has the fitted columns of some rows, of each of the correction's models in turn. `mean`
  /// has the same of the mean, if the correction has no shares to make it from.
  Features(const Correction& correction, FittedColumns columns, Buffer<double> runs,
           std::span<const double> mean = {});

  /// The mean in the correction's space.
  std::span<const double> base() const { return base_; }
  std::span<const double> units() const { return units_; }
  /// The variance of the top members' deviations.
  std::span<const double> variance() const { return variance_; }

  /// Calls `use(i, values)` with the values of each `features[i]`. They must be rising.
  void for_each(std::span<const size_t> features,
                const std::function<void(size_t, const double*)>& use);

 private:
  void deviate(size_t model, double* deviations) const;
  const double* common(size_t feature);
  const double* median_of_first(size_t wanted);

  const Correction& correction_;
  FittedColumns columns_;
  Buffer<double> runs_;
  size_t n_;
  Buffer<double> mean_, base_, held_base_, units_, inverse_units_, height_, level_;
  Buffer<double> disagreement_, top_mean_, variance_, out_;
  Buffer<double> sorted_;  // The first `n_sorted_` top members' deviations, rising in each cell.
  size_t n_sorted_ = 0;
  Buffer<double> top_;  // The top members' deviations.
};

/// What a column's `center` and `spread` are of: the mean in the correction's space, or its log
/// size.
Buffer<double> levels_of(const Correction& correction, std::span<const double> base);

}  // namespace ensel
