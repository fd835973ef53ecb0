// Bounds on each model's gain in log loss, from its sums at an earlier step.
//
// The anchor p is that step's blend, and a model's deviation from it is t = q / p - 1. Adding p as
// the last of K picks would give the mean (1 + u) p; let g = 1 / (1 + u). Adding the model instead
// gains mean ln(1 + t g / K) more than that.
//
// To first order, that is at most mean t / K + mean (u - ln(1 + u)), as ln(1 + x) <= x. This takes
// one number a model, and is the quicker way unless the rows are very many.
//
// To second order, ln(1 + x) <= x - x^2 / (2 + 4 max(x, 0) / 3). In the linear term, g is 1 - u and
// a small bend. K u is the sum of the later picks' deviations, so mean t u comes from the products
// of t with theirs, which are kept for the likely picks. The bend, and any other pick, is bounded
// by Cauchy and Schwarz. So is what the quadratic term loses where g < 1. That leaves the bound
// loose only by terms of third order.
#pragma once

#include "selection/screens/log_cells.hpp"
#include "simd/log_loss_kernels.hpp"

namespace ensel {

class LogAnchor {
 public:
  /// Where the blend stands at one step.
  struct Step {
    double count;  ///< The picks, with the one to come.
    double gain;   ///< Of adding the anchor itself.
    simd::Drift drift;
  };

  LogAnchor(const WorkingCopy& working_copy, const LogCells& cells)
      : working_copy_(working_copy), cells_(cells) {}

  /// Moves to the mean of `n_picks`, whose true classes have these `totals`. Then one of the next
  /// two must read the models that it is to bound.
  void set(std::span<const double> totals, size_t n_picks, ThreadTeam& team);
  void project(std::span<const size_t> models, ThreadTeam& team);
  /// For the bound of second order, which is tightest while the later picks are among the `likely`.
  void study(std::span<const size_t> models, std::vector<size_t> likely, ThreadTeam& team);
  void clear() { n_picks_ = 0; }
  bool is_set() const { return n_picks_ > 0; }
  const float* values(size_t at) const { return &values_[at]; }

  /// Notes a later pick.
  void add(size_t pick);
  /// Notes models that have joined the working copy.
  void widen();

  /// Up to `n` candidates that seem to gain most as the last of `count` picks, best first.
  std::vector<size_t> leaders(std::span<const size_t> candidates, double count, size_t n);
  /// The candidates whose gain may reach `least`.
  std::vector<size_t> rivals(std::span<const size_t> candidates, const Step& step, double least);

 private:
  /// After a study: how far each model's gain falls short of the anchor's at least, times the
  /// count.
  void set_lags(double count, double bend, double growth);

  const WorkingCopy& working_copy_;
  const LogCells& cells_;
  Buffer<float> values_;
  size_t n_picks_ = 0;
  bool is_studied_ = false;
  std::vector<size_t> likely_;
  double likely_norm_ = 0;    // Summed over the later picks that are among them,
  double unlikely_norm_ = 0;  // and over the rest of K u.

  // By model. One that was not read has NaN as its mean.
  std::vector<double> means_;
  std::vector<double> norms_;
  std::vector<double> curvatures_;
  std::vector<double> curvature_norms_;
  std::vector<double> overlaps_;               // The mean of t times the likely picks' summed t.
  std::vector<std::vector<double>> products_;  // A row for each likely pick.
  std::vector<double> lags_;
};

}  // namespace ensel
