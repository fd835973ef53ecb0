// Checked targets and weights, with the totals that metrics share.
#pragma once

#include <span>
#include <vector>

#include "buffer.hpp"
#include "ensel/metric.hpp"
#include "team.hpp"

namespace ensel {

struct Truth {
  /// `columns` counts the columns that are scored: 1 for two classes.
  Truth(const Targets& targets, size_t rows, size_t columns, Team& team);

  bool has_labels() const { return !labels.empty(); }
  bool is_weighted() const { return !weights.empty(); }
  size_t n_cells() const { return n_rows * n_columns; }
  double weight(size_t row) const { return weights.empty() ? 1.0 : weights[row]; }
  /// The class whose score a column holds.
  int32_t class_of(size_t column) const {
    return n_columns == 1 ? 1 : static_cast<int32_t>(column);
  }
  /// What a perfect model predicts: the value, or 1 for the true class and 0 for the others.
  double target(size_t row, size_t column) const {
    return has_labels() ? static_cast<double>(labels[row] == class_of(column)) : values[row];
  }

  size_t n_rows;
  size_t n_columns;
  std::span<const int32_t> labels;
  std::span<const double> values;
  std::span<const double> weights;

  std::vector<double> class_weights;  ///< The total weight of each class.
  double total_weight = 0;
  double largest_weight = 0;
  double smallest_weight = 0;  ///< Of those above zero.
  bool whole_weights = true;
};

/// `value(row, column)` for each cell.
template <class T, class Value>
Buffer<T> tabulate(size_t n_rows, size_t n_columns, Team& team, const Value& value) {
  Buffer<T> cells(n_rows * n_columns);
  T* out = cells.data();
  team.split(n_rows, static_cast<double>(n_columns), [&](size_t begin, size_t end) {
    if (n_columns == 1) {
      for (size_t row = begin; row < end; ++row) out[row] = static_cast<T>(value(row, 0));
      return;
    }
    for (size_t row = begin; row < end; ++row) {
      for (size_t column = 0; column < n_columns; ++column) {
        out[row * n_columns + column] = static_cast<T>(value(row, column));
      }
    }
  });
  return cells;
}

}  // namespace ensel
