// A read-only view of many models' predictions for the same rows.
//
// Each model has its own address, strides and element type, so a matrix in either order, a list of
// arrays and the columns of a table are all read where they lie. The view owns none of that
// memory, which must outlive it and must not change while a call or a Selector uses it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "ensel/execution.hpp"

namespace ensel {

enum class Element : uint8_t {
  float16,
  float32,
  float64,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64
};

/// Where one model's predictions lie. Strides are in bytes.
struct ModelView {
  const void* data;
  ptrdiff_t row_stride;
  ptrdiff_t column_stride;
  Element element;
  bool byte_swapped = false;
};

class Predictions {
 public:
  /// A row has one column (a value, or the positive class's score), or one a class or quantile.
  /// `names`, if given, appear in error messages.
  Predictions(std::vector<ModelView> models, size_t n_rows, size_t n_columns = 1,
              std::vector<std::string> names = {});

  /// A contiguous array of float or double, of shape (rows, models, columns).
  template <class T>
  static Predictions samples_first(const T* data, size_t n_rows, size_t n_models,
                                   size_t n_columns = 1) {
    return {regular(data, n_models, n_columns, n_models * n_columns), n_rows, n_columns};
  }

  /// A contiguous array of float or double, of shape (models, rows, columns).
  template <class T>
  static Predictions models_first(const T* data, size_t n_models, size_t n_rows,
                                  size_t n_columns = 1) {
    return {regular(data, n_models, n_rows * n_columns, n_columns), n_rows, n_columns};
  }

  size_t n_models() const { return models_.size(); }
  size_t n_rows() const { return n_rows_; }
  size_t n_columns() const { return n_columns_; }
  const ModelView& model(size_t index) const { return models_[index]; }
  const std::vector<ModelView>& views() const { return models_; }

  /// The model's name, or else its index.
  std::string name(size_t model) const;
  /// "model 3", or "model 'lgbm'" if it has a name.
  std::string describe(size_t model) const;

  /// Some of the models, under the names or indices that they had.
  Predictions subset(std::span<const size_t> models) const;
  /// These models, and then more for the same rows and columns.
  Predictions followed_by(const Predictions& more) const;
  /// The same models with only one of their columns.
  Predictions column(size_t index) const;
  /// The same shape and names, over other memory.
  Predictions moved_to(std::vector<ModelView> models) const {
    return {std::move(models), n_rows_, n_columns_, names_};
  }

 private:
  template <class T>
  static std::vector<ModelView> regular(const T* data, size_t n_models, size_t model_step,
                                        size_t row_step) {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>);
    const Element element = std::is_same_v<T, float> ? Element::float32 : Element::float64;
    std::vector<ModelView> models(n_models);
    for (size_t m = 0; m < n_models; ++m) {
      models[m] = {data != nullptr ? data + m * model_step : nullptr,
                   static_cast<ptrdiff_t>(row_step * sizeof(T)), sizeof(T), element};
    }
    return models;
  }

  std::vector<ModelView> models_;
  size_t n_rows_;
  size_t n_columns_;
  std::vector<std::string> names_;
};

/// Writes the weighted mean of the models to `out`, of shape (rows, columns). The weights need not
/// sum to 1. A model of weight 0 is not read; any other must be finite.
void weighted_mean(const Predictions& predictions, std::span<const double> weights,
                   std::span<double> out, const Execution& execution = {});

}  // namespace ensel
