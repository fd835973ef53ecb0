// Reading a curve at many scores.
//
// A binary search waits on each of its loads and mispredicts half of its branches. Here several
// searches advance together without branching, so that their loads overlap.
#include <cmath>
#include <functional>

#include "calibration/calibrators.hpp"
#include "calibration/rows.hpp"
#include "require.hpp"

namespace ensel::calibration {
namespace {

constexpr size_t kBatch = 8;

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

void check(const Curve& curve) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  require(!curve.knots.empty(), "knots is empty");
  check_length("values", curve.values.size(), curve.knots.size());
  require(
      std::ranges::all_of(curve.knots, is_finite) && std::ranges::all_of(curve.values, is_finite),
      "knots and values must be finite");
  require(std::ranges::adjacent_find(curve.knots, std::greater_equal{}) == curve.knots.end(),
          "knots must rise strictly");
}

void evaluate(const Curve& curve, const double* scores, size_t n, double* out) {
  size_t i = 0;
  for (; i + kBatch <= n; i += kBatch) read<kBatch>(curve, scores + i, out + i);
  for (; i < n; ++i) read<1>(curve, scores + i, out + i);
}

void predict(const Curve& curve, std::span<const double> scores, std::span<double> out,
             const Execution& execution) {
  Team team(execution);
  check(curve);
  check_finite("scores", scores, team);
  check_length("out", out.size(), scores.size());
  team.split(scores.size(), kChunk, 5, [&](size_t begin, size_t end) {
    evaluate(curve, &scores[begin], end - begin, &out[begin]);
  });
}

}  // namespace ensel::calibration
