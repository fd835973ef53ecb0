// The one place that reads the caller's arrays, whatever their type, strides and byte order.
// A cell is one value of one model; cells are numbered row by row.
#pragma once

#include <algorithm>
#include <span>

#include "ensel/predictions.hpp"

namespace ensel {

/// Writes a model's rows from `begin` to `end` to `out`, each cell added to `base`'s if given.
/// `base` may be `out`.
void read_rows(const Predictions& predictions, size_t model, size_t begin, size_t end, double* out,
               const double* base = nullptr);

/// Adds one column of a model's rows from `begin` to `end` to `out`.
void add_column(const Predictions& predictions, size_t model, size_t column, size_t begin,
                size_t end, double* out);

/// Writes the given rows of a model to `out`, each cell added to `base`'s.
void gather_rows(const Predictions& predictions, size_t model, std::span<const uint32_t> rows,
                 double* out, const double* base);

/// The model's cells, if they lie one after another as native floats, or doubles; otherwise null.
const float* contiguous_floats(const Predictions& predictions, size_t model);
const double* contiguous_doubles(const Predictions& predictions, size_t model);

/// The size of a native, aligned float or double, and otherwise 0.
size_t native_size(const ModelView& view);
/// Whether each row of all the models is one run of values that have this `native_size`.
bool is_matrix_of(size_t size, const Predictions& predictions);

/// Whether float32 holds every value of these element types exactly.
bool fits_float32(const Predictions& predictions);

/// The rows in a block of about `n_cells` cells.
inline size_t block_rows(size_t n_columns, size_t n_cells = 2048) {
  return std::max<size_t>(n_cells / n_columns, 1);
}

}  // namespace ensel
