#include "fitting/unit_fit.hpp"

#include <cmath>
#include <numeric>

#include "calibration/rows.hpp"
#include "numerics/dense.hpp"
#include "simd/sort_kernels.hpp"

namespace ensel::fitting {
namespace {

constexpr size_t kValuesForQuantile = 256;  // They place it within a few percent of the values.
constexpr int kUnitSteps = 4;               // Each step of Fisher scoring gains about a digit.
constexpr double kWildestError = 8;         // In units. No one row may move the powers much.
constexpr double kPowerPrecision = 4;       // A power is about 0.5 from 0, before any row is seen.
constexpr double kLeastPower = 0.05;        // A smaller one is not worth its logarithms.
// Below its floor a size stops mattering. The level's lies under nearly all the rows, as a level
// can fall further. The others' are higher, since models can agree by chance.
constexpr std::array kFloorShares = {0.05, 0.25, 0.05};
constexpr std::array kFloorFactors = {0.25, 1.0, 0.5};

/// Replaces each cell by `change(cell, its column's number)`. One column is a loop of its own,
/// which vectorises.
template <class Change>
void for_each_cell(std::span<double> cells, const Vector& of_columns, const Change& change) {
  if (const double only = of_columns[0]; of_columns.size() == 1) {
    for (double& cell : cells) cell = change(cell, only);
    return;
  }
  for (double* cell = cells.data(); cell != cells.data() + cells.size();) {
    for (const double own : of_columns) *cell = change(*cell, own), ++cell;
  }
}

/// Each column's weighted mean.
Vector column_means(std::span<const double> cells, std::span<const double> weights,
                    size_t n_columns) {
  if (n_columns == 1)
    return {dot(weights, cells) / (feature_kernels().sum(weights.data(), weights.size()) + 1e-300)};
  Vector sums(n_columns);
  for (size_t c = 0; c < n_columns; ++c) {
    double sum = 0;
    double total = 1e-300;
    for (size_t i = c; i < cells.size(); i += n_columns) {
      sum += weights[i] * cells[i];
      total += weights[i];
    }
    sums[c] = sum / total;
  }
  return sums;
}

}  // namespace

std::vector<double> center_columns(std::span<double> cells, std::span<const double> weights,
                                   size_t n_columns) {
  Vector means = column_means(cells, weights, n_columns);
  for_each_cell(cells, means, [](double cell, double mean) { return cell - mean; });
  return means;
}

double positive_quantile(std::span<const double> values, double share) {
  std::array<double, 2 * kValuesForQuantile> some;
  size_t n = 0;
  // An odd step falls in with fewer cycles in the rows.
  for (size_t i = 0; i < values.size(); i += values.size() / kValuesForQuantile | 1) {
    some[n] = values[i];
    n += values[i] > 0;
  }
  if (n == 0) return 0;
  simd::kernels<simd::SortKernels>().sort(some.data(), n, some.data());
  return some[static_cast<size_t>(share * static_cast<double>(n - 1))];
}

std::vector<double> typical_errors(const Objective& objective, std::span<const double> base,
                                   std::span<const double> units) {
  const bool is_squared = objective.family == Family::squared;
  Vector errors(base.size());
  Vector sizes(base.size());
  for (size_t i = 0; i < errors.size(); ++i) {
    const double error = std::abs(objective.targets[i] - base[i]) / units[i];
    errors[i] = is_squared ? error * error : error;
    sizes[i] = std::abs(objective.targets[i]) / units[i];
  }
  Vector typical = column_means(errors, objective.weights, objective.n_columns);
  sizes = column_means(sizes, objective.weights, objective.n_columns);
  for (size_t c = 0; c < typical.size(); ++c) {
    // A perfect model still errs by rounding.
    typical[c] =
        std::max({is_squared ? std::sqrt(typical[c]) : typical[c], 1e-13 * sizes[c], 1e-150});
  }
  return typical;
}

RowUnit fit_row_unit(const Consensus& consensus, std::span<const double> targets,
                     std::span<const double> weights, size_t n_columns) {
  const size_t n = targets.size();
  const auto& kernels = feature_kernels();
  RowUnit unit;
  std::array<Vector, 3> logs = consensus.sizes;
  std::array<Vector, 3> weighted;
  for (size_t k = 0; k < 3; ++k) {
    const double floor = kFloorFactors[k] * positive_quantile(logs[k], kFloorShares[k]);
    unit.floors[k] = floor > 1e-150 ? floor : 1;
    to_log_sizes(unit.floors[k], logs[k]);
    center_columns(logs[k], weights, n_columns);
    weighted[k].resize(n);
    kernels.multiply(logs[k].data(), weights.data(), n, weighted[k].data());
  }
  double information[3][3];
  for (size_t k = 0; k < 9; ++k) {
    information[k / 3][k % 3] = kernels.dot(weighted[k / 3].data(), logs[k % 3].data(), n);
  }

  Vector ratios(n);
  for (int step = 0; step < kUnitSteps; ++step) {
    std::ranges::fill(ratios, 0.0);
    for (size_t k = 0; k < 3; ++k) kernels.add(unit.powers[k], logs[k].data(), n, ratios.data());
    // The kernel takes no positive exponent.
    const double least = calibration::kernels().extent(ratios.data(), n).low;
    for (double& ratio : ratios) ratio -= least;
    calibration::kernels().exponential(ratios.data(), n, -1, ratios.data());
    for (size_t i = 0; i < n; ++i) ratios[i] *= std::abs(targets[i] - consensus.center[i]);
    // One wild error would be most of the first mean.
    for (int pass = 0; pass < 2; ++pass) {
      Vector factors = column_means(ratios, weights, n_columns);
      for (double& factor : factors) factor = 1 / (factor + 1e-300);
      for_each_cell(ratios, factors, [](double ratio, double factor) {
        return std::min(ratio * factor, kWildestError);
      });
    }
    std::array<double, 3> pulls{};
    for (size_t k = 0; k < 3; ++k) {
      pulls[k] = kernels.dot(weighted[k].data(), ratios.data(), n);
      for (size_t j = 0; j < 3; ++j) pulls[k] += information[k][j] * unit.powers[j];
    }
    for (size_t turn = 0; turn < 60; ++turn) {  // Coordinate descent, which keeps the bounds.
      const size_t k = turn % 3;
      double pull = pulls[k];
      for (size_t j = 0; j < 3; ++j) pull -= j == k ? 0 : information[k][j] * unit.powers[j];
      unit.powers[k] = std::clamp(pull / (information[k][k] + kPowerPrecision), 0.0, 1.0);
    }
    const double total = std::accumulate(unit.powers.begin(), unit.powers.end(), 0.0);
    for (double& power : unit.powers) power /= std::max(total, 1.0);
  }
  for (double& power : unit.powers) power = power >= kLeastPower ? power : 0;
  return unit;
}

}  // namespace ensel::fitting
