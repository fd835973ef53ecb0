// Seeded selection problems of every kind, in several layouts.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "ensel/ensel.hpp"

enum class Kind { binary, multiclass, regression, quantiles };
enum class Layout { samples_first, models_first, float64, strided };

/// Noisy probabilities of varied quality. The last model repeats the first, and the one before it
/// is rounded, so that both models and rows tie. No array has spare room for an overrun to hide in.
class Problem {
 public:
  Problem(size_t rows, size_t models, Kind kind = Kind::binary, bool weighted = false)
      : n_rows(rows),
        n_models(models),
        n_columns(kind == Kind::multiclass || kind == Kind::quantiles ? 3 : 1),
        cells(n_rows * n_models * n_columns),
        labels(kind == Kind::binary || kind == Kind::multiclass ? n_rows : 0),
        values(labels.empty() ? n_rows : 0),
        weights(weighted ? n_rows : 0) {
    for (size_t row = 0; row < n_rows; ++row) draw_row(row, kind);
    copy_to_other_layouts();
  }

  /// The same numbers in any layout.
  ensel::Predictions predictions(Layout layout = Layout::samples_first) const {
    using ensel::Predictions;
    if (layout == Layout::samples_first) {
      return Predictions::samples_first(cells.data(), n_rows, n_models, n_columns);
    }
    if (layout == Layout::models_first) {
      return Predictions::models_first(floats_.data(), n_models, n_rows, n_columns);
    }
    if (layout == Layout::float64) {
      return Predictions::models_first(doubles_.data(), n_models, n_rows, n_columns);
    }
    std::vector<ensel::ModelView> views;
    for (size_t model = 0; model < n_models; ++model) {
      views.push_back({&backwards_[backwards_.size() - (model * n_columns + 1) * kOddStride],
                       -static_cast<ptrdiff_t>(n_models * n_columns * kOddStride),
                       -static_cast<ptrdiff_t>(kOddStride), ensel::Element::float64});
    }
    return {views, n_rows, n_columns};
  }

  ensel::Targets targets() const { return {labels, values, weights}; }

  size_t n_rows;
  size_t n_models;
  size_t n_columns;
  std::vector<float> cells;  ///< Samples first.
  std::vector<int32_t> labels;
  std::vector<double> values;
  std::vector<double> weights;

 private:
  static constexpr size_t kOddStride = sizeof(double) + 1;  // Misaligns the cells.

  double noise() { return normal_(random_); }

  void draw_row(size_t row, Kind kind) {
    const size_t label = row % 3 == 0 ? 1 : kind == Kind::multiclass ? row % 2 * 2 : 0;
    const double shared = noise();
    if (!labels.empty()) labels[row] = static_cast<int32_t>(label);
    if (!values.empty()) values[row] = 1 / (1 + std::exp(-shared - noise() / 2));
    if (!weights.empty()) weights[row] = row % 7 == 6 ? 0 : std::exp(noise());
    for (size_t model = 0; model + 1 < n_models; ++model) {
      float* out = &cells[(row * n_models + model) * n_columns];
      const double spread = 0.3 + 0.02 * static_cast<double>(model);
      float total = 0;
      for (size_t column = 0; column < n_columns; ++column) {
        const bool is_true = !labels.empty() && label == (n_columns == 1 ? 1 : column);
        const double p = 1 / (1 + std::exp((is_true ? -1 : 0.5) - shared - spread * noise()));
        out[column] = static_cast<float>(model + 2 == n_models ? std::ceil(4 * p) / 4 : p);
        total += out[column];
      }
      if (kind == Kind::multiclass) std::for_each_n(out, n_columns, [&](float& p) { p /= total; });
    }
    float* first = &cells[row * n_models * n_columns];
    std::copy_n(first, n_columns, first + (n_models - 1) * n_columns);
  }

  void copy_to_other_layouts() {
    floats_.resize(cells.size());
    doubles_.resize(cells.size());
    backwards_.resize(cells.size() * kOddStride);
    for (size_t i = 0; i < cells.size(); ++i) {
      const size_t row = i / n_columns / n_models, model = i / n_columns % n_models;
      const size_t at = (model * n_rows + row) * n_columns + i % n_columns;
      doubles_[at] = floats_[at] = cells[i];
      std::copy_n(reinterpret_cast<const char*>(&doubles_[at]), sizeof(double),
                  &backwards_[backwards_.size() - (i + 1) * kOddStride]);
    }
  }

  std::mt19937 random_{7};
  std::normal_distribution<double> normal_;
  std::vector<float> floats_;
  std::vector<double> doubles_;
  std::vector<char> backwards_;
};
