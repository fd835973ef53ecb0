#include "ensemble/row_unit.hpp"

#include <cmath>
#include <numeric>

#include "calibration/rows.hpp"

namespace ensel {

Consensus consensus_of(std::span<const double> runs, size_t n_cells, size_t n_quantiles) {
  const size_t n_models = runs.size() / n_cells;
  Buffer<double> sorted(runs);
  const auto run = [&](size_t i) { return &sorted[i * n_cells]; };
  for (size_t last = 1; last < n_models; ++last) {
    for (size_t i = last; i > 0; --i) feature_kernels().order(run(i - 1), run(i), n_cells);
  }
  Consensus consensus{std::vector<double>(n_cells), {}};
  auto& [level, spread, width] = consensus.sizes;
  level = spread = width = consensus.center;
  const double* const low = run((n_models - 1) / 2);
  const double* const high = run(n_models / 2);
  const double* const lowest = run(0);
  const double* const highest = run(n_models - 1);
  // The spread is the sum of the distances from the centre, less the farthest of three or more.
  for (size_t i = 0; i < n_cells; ++i) {
    const double center = consensus.center[i] = low[i] / 2 + high[i] / 2;
    level[i] = std::abs(center);
    spread[i] = std::min(center - lowest[i], highest[i] - center);
  }
  for (size_t i = 1; i < n_models / 2; ++i) {
    const double* const below = run(i);
    const double* const above = run(n_models - 1 - i);
    for (size_t cell = 0; cell < n_cells; ++cell) spread[cell] += above[cell] - below[cell];
  }
  for (size_t first = 0; n_quantiles > 1 && first < n_cells; first += n_quantiles) {
    const auto [least, most] =
        std::ranges::minmax(std::span(&consensus.center[first], n_quantiles));
    std::fill_n(&width[first], n_quantiles, most - least);
    for (double* row : {&level[first], &spread[first]}) {
      std::fill_n(row, n_quantiles,
                  std::accumulate(row, row + n_quantiles, 0.0) / static_cast<double>(n_quantiles));
    }
  }
  return consensus;
}

void to_log_sizes(double floor, std::span<double> values) {
  const double factor = 1 / floor;
  for (double& value : values) value = 1 + std::min(std::abs(value) * factor, 1e100);
  calibration::kernels().logarithm(values.data(), values.size(), values.data());
}

Buffer<double> relative_units(const RowUnit& unit, const Consensus& consensus) {
  Buffer<double> units(consensus.center.size(), 0);
  if (std::ranges::max(unit.powers) == 0) return {units.size(), 1};
  for (size_t k = 0; k < unit.powers.size(); ++k) {
    if (unit.powers[k] == 0) continue;
    Buffer<double> logs(consensus.sizes[k]);
    to_log_sizes(unit.floors[k], logs);
    feature_kernels().add(unit.powers[k], logs.data(), logs.size(), units.data());
  }
  calibration::kernels().exponential(units.data(), units.size(), -1, units.data());
  for (double& inverse : units) inverse = 1 / inverse;
  return units;
}

}  // namespace ensel
