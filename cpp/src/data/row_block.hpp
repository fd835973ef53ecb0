// A few rows of many models, read in the order that suits their layout.
//
// In a samples-first matrix, one model's values lie a row apart, and reading them one model at a
// time waits on memory at every value. A block of such values is transposed once instead.
#pragma once

#include "ensel/predictions.hpp"
#include "support/buffer.hpp"

namespace ensel {

class RowBlock {
 public:
  /// Only these models may be read; by default, all.
  RowBlock(const Predictions& predictions, size_t begin, size_t end,
           std::span<const size_t> models = {});
  /// Keeps viewing the list of rows.
  RowBlock(const Predictions& predictions, std::span<const uint32_t> rows,
           std::span<const size_t> models = {});

  /// The model's cells, if they now lie one after another as floats; otherwise null.
  const float* floats(size_t model) const;
  void read(size_t model, double* out) const;

 private:
  void transpose(std::span<const size_t> models);
  size_t run_of(size_t model) const;

  const Predictions& predictions_;
  size_t begin_;
  size_t n_rows_;
  std::span<const uint32_t> scattered_;  // Empty if the rows are consecutive.
  uintptr_t first_ = 0;                  // The lowest of the models' addresses.
  size_t stride_ = 0;
  Buffer<float> floats_;
  Buffer<double> doubles_;  // In their place, for a matrix of those.
};

}  // namespace ensel
