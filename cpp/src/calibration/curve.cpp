// Reading a curve at many scores.
//
// A binary search waits on each of its loads and mispredicts half of its branches. Here several
// searches advance together without branching, so that their loads overlap.
#include <cmath>

#include "calibration/calibrators.hpp"
#include "calibration/rows.hpp"
#include "require.hpp"

namespace ensel::calibration {
namespace {

constexpr size_t kBatch = 8;

void check_curve(const Curve& curve, Team& team) {
  check_finite("knots", curve.knots, team);
  check_length("values", curve.values.size(), curve.knots.size());
  check_finite("values", curve.values, team);
  team.split(curve.knots.size() - 1, kChunk, 0.5, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      require(curve.knots[i] < curve.knots[i + 1], "knots must rise strictly");
    }
  });
}

/// The line from (x[0], y[0]) to (x[1], y[1]) at a score from x[0] to x[1]. It is monotone and
/// exact at both ends. No slope is formed: that overflows where knots are very close.
double interpolate(const double* x, const double* y, double score) {
  const double run = x[1] - x[0];
  const double rise = y[1] - y[0];
  const double share =
      std::isinf(run) ? (score / 2 - x[0] / 2) / (x[1] / 2 - x[0] / 2) : (score - x[0]) / run;
  if (share == 1 || std::isinf(rise)) return (1 - share) * y[0] + share * y[1];
  return y[0] + share * rise;
}

template <size_t Count>
void read(const Curve& curve, const double* scores, double* out) {
  const double* knots = curve.knots.data();
  const size_t n_knots = curve.knots.size();
  const bool step = curve.step || n_knots == 1;
  size_t found[Count] = {};
  for (size_t n_left = step ? n_knots : n_knots - 1; n_left > 1; n_left -= n_left / 2) {
#pragma GCC unroll 8
    for (size_t i = 0; i < Count; ++i) {
      const size_t middle = found[i] + n_left / 2;
      found[i] = scores[i] >= knots[middle] ? middle : found[i];
    }
  }
  for (size_t i = 0; i < Count; ++i) {
    const double* values = &curve.values[found[i]];
    const double score = std::clamp(scores[i], knots[0], knots[n_knots - 1]);
    out[i] = step ? *values : interpolate(knots + found[i], values, score);
  }
}

}  // namespace

void predict(const Curve& curve, std::span<const double> scores, std::span<double> out,
             Team& team) {
  check_curve(curve, team);
  check_finite("scores", scores, team);
  check_length("out", out.size(), scores.size());
  team.split(scores.size(), kChunk, 5, [&](size_t i, size_t end) {
    for (; i + kBatch <= end; i += kBatch) read<kBatch>(curve, &scores[i], &out[i]);
    for (; i < end; ++i) read<1>(curve, &scores[i], &out[i]);
  });
}

void predict(const Curve& curve, std::span<const double> scores, std::span<double> out,
             const Execution& execution) {
  Team team(execution);
  predict(curve, scores, out, team);
}

}  // namespace ensel::calibration
