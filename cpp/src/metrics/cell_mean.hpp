// The common part of the metrics that add up a loss over cells and average it over rows.
#pragma once

#include "metrics/scorer.hpp"
#include "simd/score_kernels.hpp"

namespace ensel {

class CellMean {
 public:
  CellMean(const Truth& truth, Team& team)
      : truth_(truth),
        targets_(tabulate<double>(
            truth.n_rows, truth.n_columns, team,
            [&](size_t row, size_t column) { return truth.target(row, column); })) {
    if (!truth.is_weighted()) return;
    weights_ = tabulate<double>(truth.n_rows, truth.n_columns, team,
                                [&](size_t row, size_t) { return truth.weights[row]; });
  }

  std::span<double> targets() { return targets_; }

  /// The mean of what `total(cells)` adds up. Each block of cells starts at the start of a row.
  template <class Total>
  double of(const Blended& blended, double cell_ns, Team& team, const Total& total) const {
    const size_t n_columns = truth_.n_columns;
    const auto part = [&](size_t begin, size_t end) {
      const Buffer<double> sums = blended.sums(begin, end);
      const size_t first = begin * n_columns;
      return total(simd::ScoredCells{sums.data(), blended.count, targets_.data() + first,
                                     weights_.empty() ? nullptr : weights_.data() + first,
                                     sums.size()});
    };
    const double row_ns = cell_ns * static_cast<double>(n_columns);
    return team.sum(truth_.n_rows, block_rows(n_columns), row_ns, part) / truth_.total_weight;
  }

 private:
  const Truth& truth_;
  Buffer<double> targets_;
  Buffer<double> weights_;
};

}  // namespace ensel
