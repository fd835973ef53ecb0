#include "data/gaps.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

#include "data/domain.hpp"
#include "data/row_block.hpp"
#include "data/strided_read.hpp"
#include "simd/sort_kernels.hpp"
#include "support/require.hpp"

namespace ensel {
namespace {

constexpr size_t kFilledCells = 32768;  // Of all the models, in one task.

double median_of_present(std::vector<double>& values) {
  const auto middle = values.begin() + static_cast<ptrdiff_t>(values.size() / 2);
  if (values.size() <= simd::kLargestNetwork) {
    simd::kernels<simd::SortKernels>().sort(values.data(), values.size(), values.data());
  } else {
    std::ranges::sort(values);
  }
  return values.size() % 2 == 1 ? *middle : std::midpoint(middle[-1], *middle);
}

template <class T>
void store_cells(std::span<const double> cells, size_t first, Buffer<std::byte>& bytes) {
  for (const double cell : cells) {
    const auto value = static_cast<T>(cell);
    std::memcpy(&bytes[first++ * sizeof(T)], &value, sizeof(T));
  }
}

}  // namespace

std::vector<size_t> fill_cells(std::span<double> cells, size_t n_models) {
  const size_t n_cells = cells.size() / n_models;
  std::vector<size_t> empty;
  std::vector<double> present;
  std::vector<double> n_gaps(n_cells), medians(n_cells);
  for (size_t first = 0; first < cells.size(); first += n_cells) {
    for (size_t i = 0; i < n_cells; ++i) n_gaps[i] += std::isnan(cells[first + i]) ? 1.0 : 0.0;
  }
  for (size_t cell = 0; cell < n_cells; ++cell) {
    if (n_gaps[cell] == 0) continue;
    if (n_gaps[cell] == static_cast<double>(n_models)) empty.push_back(cell);
    present.resize(n_models);
    size_t n_present = 0;
    for (size_t i = cell; i < cells.size(); i += n_cells) {
      present[n_present] = cells[i];
      n_present += std::isfinite(cells[i]);
    }
    present.resize(n_present);
    // An infinity stays where it is, so that the model that holds it is the one refused.
    medians[cell] = present.empty() ? kAnyValue : median_of_present(present);
  }
  for (size_t first = 0; first < cells.size(); first += n_cells) {
    for (size_t i = 0; i < n_cells; ++i) {
      const double given = cells[first + i], median = medians[i];
      cells[first + i] = std::isnan(given) ? median : given;
    }
  }
  return empty;
}

Filled fill_gaps(const Predictions& predictions, const Targets& targets, OnInvalid on_invalid,
                 ThreadTeam& team) {
  Filled filled{predictions, targets};
  const size_t n_rows = predictions.n_rows();
  if (on_invalid != OnInvalid::fill) return filled;
  require(targets.weights.empty() || targets.weights.size() == n_rows, "sample_weight has ",
          targets.weights.size(), " rows, but predictions has ", n_rows);
  Checker checker(predictions, kFinite);
  checker.check_all(predictions, team);
  if (!checker.has_suspects()) return filled;

  const size_t n_models = predictions.n_models();
  const size_t n_columns = predictions.n_columns();
  const bool as_floats = fits_float32(predictions);
  const size_t size = as_floats ? sizeof(float) : sizeof(double);
  std::vector<ModelView> views;
  filled.copies.resize(n_models);
  for (size_t model = 0; model < n_models; ++model) {
    views.push_back(predictions.model(model));
    if (!checker.is_suspect(model)) continue;
    filled.copies[model] = Buffer<std::byte>(n_rows * n_columns * size);
    views.back() = {filled.copies[model].data(), static_cast<ptrdiff_t>(n_columns * size),
                    static_cast<ptrdiff_t>(size), as_floats ? Element::float32 : Element::float64};
  }
  filled.predictions = predictions.moved_to(std::move(views));

  filled.weights = Buffer<double>(n_rows);
  std::atomic<bool> leaves_rows_out = false;
  const auto fill_rows = [&](size_t begin, size_t end) {
    const size_t n_cells = (end - begin) * n_columns;
    Buffer<double> cells(n_models * n_cells);
    const RowBlock rows(predictions, begin, end);
    for (size_t model = 0; model < n_models; ++model) rows.read(model, &cells[model * n_cells]);
    for (size_t row = begin; row < end; ++row) {
      filled.weights[row] = targets.weights.empty() ? 1 : targets.weights[row];
    }
    for (const size_t cell : fill_cells(cells, n_models)) {
      filled.weights[begin + cell / n_columns] = 0;
      leaves_rows_out = true;
    }
    for (size_t model = 0; model < n_models; ++model) {
      if (filled.copies[model].empty()) continue;
      (as_floats ? store_cells<float> : store_cells<double>)({&cells[model * n_cells], n_cells},
                                                             begin * n_columns,
                                                             filled.copies[model]);
    }
  };
  team.split(n_rows, block_rows(n_columns, std::max<size_t>(kFilledCells / n_models, 16)),
             10 * static_cast<double>(n_models * n_columns), fill_rows);
  if (!leaves_rows_out) return filled;
  require(std::ranges::any_of(filled.weights, [](double weight) { return weight != 0; }),
          "predictions: no model has any row that counts, so there is nothing to fill gaps from");
  filled.targets.weights = filled.weights;
  return filled;
}

}  // namespace ensel
