// The spaces in which models are weighed, and the way back. Fitting and prediction share these.
#pragma once

#include <span>

#include "ensel/ensemble.hpp"
#include "metrics/truth.hpp"

namespace ensel {

/// A linear fit takes a smaller probability as this one.
inline constexpr double kLeastLinearChance = 1e-6;

/// The columns that are weighed: of two classes, the positive one alone.
struct Weighed {
  size_t n_columns;
  bool share_a_row;  ///< Whether they are the classes of one choice, whose chances sum to 1.
};

Weighed weighed_columns(const Formula& formula);

/// Whether the columns hold classes' chances or scores.
inline bool is_of_classes(Task task) {
  return (task & (kBinary | kMulticlass | kManyLabels | kSoftLabels)) != 0;
}

/// Copies the last columns of each row, as many as `weighed` has room for.
void last_columns(std::span<const double> cells, size_t n_columns, std::span<double> weighed);
/// The inverse: a column that was left out is the other class's, and has the rest.
void all_columns(std::span<const double> weighed, size_t n_columns, std::span<double> cells);

/// Changes whole rows of cells in place. `ranks` starts with the curve of each column.
void to_space(Space space, Weighed columns, double least_chance,
              std::span<const calibration::Curve> ranks, std::span<double> cells);

/// The inverse, for any space but rank.
void from_space(Space space, Weighed columns, std::span<double> cells);

}  // namespace ensel
