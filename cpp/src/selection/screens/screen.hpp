// A screen is a metric's fast path: it bounds every candidate's loss cheaply, so that only those
// which might win are scored exactly. It may be loose, but it must never be wrong.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "selection/margin.hpp"
#include "selection/running_sum.hpp"
#include "selection/working_copy.hpp"

namespace ensel {

/// One selection problem. Everything it refers to outlives the screens made for it.
struct ScreenInputs {
  const WorkingCopy& working_copy;
  const CheckedTargets& truth;
  const Metric& metric;
  std::span<const size_t> models;  ///< Rising. Every pick and candidate is one of them.
};

/// What is known of the loss that adding one model would give.
struct Bound {
  size_t model;
  /// At most the loss that the metric's Scorer computes, rounding included. NaN means unknown.
  double lower = -INFINITY;
  /// Whether `lower` is that loss itself, give or take float64 rounding that depends on neither
  /// the threads, the instruction set nor the input's layout.
  bool exact = false;
};

/// Bounds that rule out none of the candidates.
inline std::vector<Bound> unbounded(std::span<const size_t> candidates) {
  std::vector<Bound> bounds(candidates.size());
  for (size_t i = 0; i < bounds.size(); ++i) bounds[i].model = candidates[i];
  return bounds;
}

class Screen {
 public:
  virtual ~Screen() = default;

  /// Bounds the candidates, which come in rising order. It may leave out those whose loss is
  /// provably above `margin.limit` of another candidate's. Between calls the blend may gain any
  /// number of picks or, if its epoch changes, lose some. A screen that throws is not used again.
  virtual std::vector<Bound> shortlist(const RunningSum& running,
                                       std::span<const size_t> candidates, const Margin& margin,
                                       ThreadTeam& team) = 0;

  /// Whether `shortlist` reads the blend's sums, and not only its picks.
  virtual bool reads_sums() const { return true; }

  /// Notes that the inputs' models are now these: the same, and perhaps more after them. Returns
  /// false if the screen cannot go on from what it knows, and must be made anew.
  virtual bool widen(std::span<const size_t> /*models*/) noexcept { return false; }
};

/// Returns null where the screen does not apply; every candidate is then scored exactly.
using MakeScreen = std::unique_ptr<Screen>(const ScreenInputs& inputs, ThreadTeam& team);

/// The screen that the registry names for the metric, if it suits these targets.
MakeScreen make_screen;

MakeScreen screen_mse, screen_rmse, screen_r2;        // squared_error.cpp
MakeScreen screen_log_loss;                           // log_loss.cpp
MakeScreen screen_confusion;                          // confusion.cpp
MakeScreen screen_roc_auc, screen_average_precision;  // ranking.cpp
MakeScreen screen_sar;                                // sar.cpp
MakeScreen screen_top_rows;                           // top_rows.cpp
MakeScreen screen_mae, screen_pinball;                // pinball.cpp
MakeScreen screen_kl_divergence, screen_mape;         // borrowed.cpp
MakeScreen screen_median_error;                       // median_error.cpp
MakeScreen screen_each_output;                        // outputs.cpp

}  // namespace ensel
