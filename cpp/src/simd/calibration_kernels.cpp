// Both tails of a sigmoid come from one exponential: with e = exp(-|z|), the likelier class has
// probability 1 / (1 + e) and the other e / (1 + e). Nothing overflows, and neither is found by
// subtraction from 1, so each keeps its digits however small it is.
#include "simd/calibration_kernels.hpp"

#include "simd/exponential.hpp"
#include "simd/logarithm.hpp"

namespace ensel::simd {
namespace {

constexpr size_t kTile = 256;  // Rows whose intermediate values stay in the nearest cache.

Doubles negative_abs(Doubles x) { return (Doubles)((Vector<uint64_t>)x | uint64_t{1} << 63); }

Extent extent(const double* values, size_t n) {
  Doubles low = broadcast(values[0]);
  Doubles high = low;
  Doubles poison = {};  // Zero times NaN or infinity is NaN.
  size_t i = 0;
  for (; i + 2 * kDoubles <= n; i += 2 * kDoubles) {
    const Doubles a = load(values + i);
    const Doubles b = load(values + i + kDoubles);
    low = min(low, min(a, b));
    high = max(high, max(a, b));
    poison += a * 0 + b * 0;
  }
  Extent all{values[0], values[0]};
  double any_poison = 0;
  for (size_t lane = 0; lane < kDoubles; ++lane) {
    all = {min(all.low, low[lane]), max(all.high, high[lane])};
    any_poison += poison[lane];
  }
  for (; i < n; ++i) {
    all = {min(all.low, values[i]), max(all.high, values[i])};
    any_poison += values[i] * 0;
  }
  // The sums also turn -0, which only some orders of comparison would find, into +0.
  return {all.low + any_poison, all.high + any_poison};
}

void widen(const int32_t* labels, size_t n, double* out) {
  for (size_t i = 0; i < n; ++i) out[i] = labels[i];
}

double class_weight(int32_t label, const int32_t* labels, const double* weights, size_t n) {
  double total = 0;
  for (size_t first = 0; first < n; first += kTile) {
    const size_t count = min(kTile, n - first);
    double wide[kTile];
    widen(labels + first, count, wide);
    total += reproducible_sum(count, [&](auto at) {
      return at(wide) == static_cast<double>(label) ? at(weights + first) : Doubles{};
    });
  }
  return total;
}

[[gnu::flatten]] void logit(const double* probabilities, size_t n, double* out) {
  const Doubles least = broadcast(1e-15);
  for_each_vector<double>(n, [&](auto at) {
    const Doubles p = at(probabilities);
    at.put(out, log(max(p, least) / max(1 - p, least)));
  });
}

[[gnu::flatten]] void logarithm(const double* probabilities, size_t n, double* out) {
  const Doubles least = broadcast(1e-15);
  for_each_vector<double>(n, [&](auto at) { at.put(out, log(max(at(probabilities), least))); });
}

[[gnu::flatten]] void exponential(const double* values, size_t n, double factor, double* out) {
  const Doubles least = broadcast(-600.0);  // Products with the result stay far above underflow.
  for_each_vector<double>(n, [&](auto at) {
    const Doubles x = at(values) * factor;
    at.put(out, x > least ? exp(max(x, least)) : Doubles{});
  });
}

[[gnu::flatten]] void sigmoid(const double* scores, size_t n, Line line, double* out) {
  const Doubles far = broadcast(__DBL_MAX__);  // Unlike infinity, it can meet a slope of zero.
  for_each_vector<double>(n, [&](auto at) {
    const Doubles f = min(max(at(scores) * line.scale - line.center, -far), far);
    const Doubles z = line.slope * f + line.intercept;
    const Doubles e = exp(max(negative_abs(z), broadcast(-708.0)));
    at.put(out, (z > 0 ? e : broadcast(1.0)) / (1 + e));
  });
}

void count_if_reached(Doubles scores, double limit, Vector<int64_t>& counts) {
  if constexpr (kDoubles == 8) {  // AVX-512 adds under a mask; elsewhere, true is -1.
    counts = scores >= limit ? counts + 1 : counts;
  } else {
    counts -= (Vector<int64_t>)(scores >= limit);
  }
}

[[gnu::flatten]] void count_reached(const double* limits, size_t n_limits, const double* scores,
                                    size_t n, int64_t* counts) {
  constexpr size_t kTogether = 4;  // Vectors that share each load of a limit.
  size_t i = 0;
  for (; i + kTogether * kDoubles <= n; i += kTogether * kDoubles) {
    Vector<int64_t> reached[kTogether] = {};
    for (size_t j = 0; j < n_limits; ++j) {
#pragma GCC unroll 4
      for (size_t v = 0; v < kTogether; ++v) {
        count_if_reached(load(scores + i + v * kDoubles), limits[j], reached[v]);
      }
    }
#pragma GCC unroll 4
    for (size_t v = 0; v < kTogether; ++v) store(counts + i + v * kDoubles, reached[v]);
  }
  for_each_vector<double>(n - i, [&](auto at) {
    const Doubles score = at(scores + i);
    Vector<int64_t> reached = {};
    for (size_t j = 0; j < n_limits; ++j) count_if_reached(score, limits[j], reached);
    at.put(counts + i, reached);
  });
}

// Short loops over a tile let the CPU overlap many rows; one long loop waits on its own latency.
[[gnu::flatten]] Derivatives differentiate(const PlattRows& rows, size_t begin, size_t end,
                                           Line line) {
  const Doubles least = broadcast(-400.0);  // Below any target, and far above underflow.
  const Doubles positive_doubt = broadcast(rows.positive_doubt);
  const Doubles negative_doubt = broadcast(rows.negative_doubt);
  Derivatives sums{};
  for (size_t first = begin; first < end; first += kTile) {
    const size_t n = min(kTile, end - first);
    alignas(kBytes) double label[kTile], f[kTile], z[kTile], e[kTile];
    alignas(kBytes) double residual[kTile], curvature[kTile];
    widen(rows.labels + first, n, label);
    for_each_vector<double>(n, [&](auto at) {
      const Doubles centered = at(rows.scores + first) * line.scale - line.center;
      const Doubles log_odds = line.slope * centered + line.intercept;
      at.put(f, centered);
      at.put(z, log_odds);
      at.put(e, max(negative_abs(log_odds), least));
    });
    for_each_vector<double>(n, [&](auto at) { at.put(e, exp(at(e))); });
    for_each_vector<double>(n, [&](auto at) {
      const Doubles likelier = 1 / (1 + at(e));
      const Doubles other = at(e) * likelier;
      const auto against = at(z) > 0;
      const Doubles if_positive = (against ? likelier : other) - positive_doubt;
      const Doubles if_negative = negative_doubt - (against ? other : likelier);
      at.put(residual, at(label) > 0 ? if_positive : if_negative);
      at.put(curvature, likelier * other);
    });
    if (rows.weights != nullptr) {
      for_each_vector<double>(n, [&](auto at) {
        const Doubles weight = at(rows.weights + first) * rows.weight_scale;
        at.put(residual, at(residual) * weight);
        at.put(curvature, at(curvature) * weight);
      });
    }
    sums.slope += reproducible_sum(n, [&](auto at) { return at(residual) * at(f); });
    sums.intercept += reproducible_sum(n, [&](auto at) { return at(residual); });
    sums.slope_slope += reproducible_sum(n, [&](auto at) { return at(curvature) * at(f) * at(f); });
    sums.slope_intercept += reproducible_sum(n, [&](auto at) { return at(curvature) * at(f); });
    sums.intercept_intercept += reproducible_sum(n, [&](auto at) { return at(curvature); });
  }
  return sums;
}

constexpr CalibrationKernels kKernels{extent,        class_weight,  logit,
                                      logarithm,     exponential,   sigmoid,
                                      count_reached, 12 * kDoubles, differentiate};

}  // namespace

template <>
const CalibrationKernels& compiled<CalibrationKernels, Level::ENSEL_LEVEL>() {
  return kKernels;
}

}  // namespace ensel::simd
