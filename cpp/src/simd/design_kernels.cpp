// Sums run in a fixed number of lanes whatever the width of a register, and nothing is fused, so
// that no rounding depends on the level.
#include "simd/design_kernels.hpp"

#include "simd/exponential.hpp"
#include "simd/float_sums.hpp"
#include "simd/logarithm.hpp"

namespace ensel::simd {
namespace {

double narrow_scaled(const double* values, const double* origins, double shift, size_t n,
                     float* out) {
  const auto gap = [=](auto at) {
    return (origins ? at(values) - at(origins) : at(values)) - shift;
  };
  Doubles largest = {};
  size_t i = 0;
  for (; i + kDoubles <= n; i += kDoubles)
    largest = max(largest, max(gap(Whole{i}), -gap(Whole{i})));
  double size = 0x1p-900;
  for (size_t lane = 0; lane < kDoubles; ++lane) size = max(size, largest[lane]);
  for (; i < n; ++i) size = max(size, __builtin_fabs(gap(Partial{i, 1})[0]));

  const auto scale =
      __builtin_bit_cast(double, __builtin_bit_cast(uint64_t, size) & uint64_t{0x7ff} << 52);
  for_each_vector<double>(n, [=](auto at) { store_narrowed(out, at, gap(at) * (1 / scale)); });
  return scale;
}

/// While a vector of cells from i of four runs are read, fetches as much of the four that follow
/// them.
void fetch_next_four(const float* run, size_t stride, size_t i) {
  __builtin_prefetch(run + 4 * (stride + i));
  if constexpr (kDoubles == 8) __builtin_prefetch(run + 4 * (stride + i) + 16);
}

void combine_features(FeatureRuns runs, const double* weights, double* sums) {
  size_t f = 0;
  for (; f + 4 <= runs.n_features; f += 4) {
    const float* run = runs.first + f * runs.stride;
    const double w[4] = {weights[f], weights[f + 1], weights[f + 2], weights[f + 3]};
    for (size_t i = 0; i < runs.n; i += kDoubles) {
      fetch_next_four(run, runs.stride, i);
      const auto term = [&](size_t k) {
        return w[k] * load_widened(run + k * runs.stride, Whole{i});
      };
      store(sums + i, load(sums + i) + ((term(0) + term(1)) + (term(2) + term(3))));
    }
  }
  for (; f < runs.n_features; ++f) {
    const float* run = runs.first + f * runs.stride;
    for (size_t i = 0; i < runs.n; i += kDoubles) {
      store(sums + i, load(sums + i) + weights[f] * load_widened(run, Whole{i}));
    }
  }
}

template <size_t N>
void project_some(const float* run, size_t stride, const double* slopes, size_t n, double* out) {
  constexpr size_t kLanes = 8;
  constexpr size_t kVectors = kLanes / kDoubles;
  Doubles sums[N][kVectors] = {};
  for (size_t i = 0; i < n; i += kLanes) {
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) {
      const Whole at{i + v * kDoubles};
      if constexpr (N == 4) fetch_next_four(run, stride, at.index);
#pragma GCC unroll 4
      for (size_t k = 0; k < N; ++k) sums[k][v] += at(slopes) * load_widened(run + k * stride, at);
    }
  }
  for (size_t k = 0; k < N; ++k) {
    out[k] = 0;
    for (size_t lane = 0; lane < kLanes; ++lane) {
      out[k] += sums[k][lane / kDoubles][lane % kDoubles];
    }
  }
}

void project_features(FeatureRuns runs, const double* slopes, double* products) {
  size_t f = 0;
  for (; f + 4 <= runs.n_features; f += 4) {
    project_some<4>(runs.first + f * runs.stride, runs.stride, slopes, runs.n, products + f);
  }
  for (; f < runs.n_features; ++f) {
    project_some<1>(runs.first + f * runs.stride, 0, slopes, runs.n, products + f);
  }
}

void fold_products(const float* values, const double* factors, size_t n, size_t period,
                   double* sums) {
  for_each_vector<double>(period, [=](auto lanes) {
    const size_t width = min(kDoubles, period - lanes.index);
    Doubles sum = {};
    size_t i = lanes.index;
    for (; i + kDoubles <= n; i += period)
      sum += load_widened(values, Whole{i}) * load(factors + i);
    for (; i < n; i += period) {
      const Partial last{i, min(width, n - i)};
      sum += load_widened(values, last) * last(factors);
    }
    lanes.put(sums, sum);
  });
}

void multiply_floats(float scale, const float* values, const float* factors, size_t n, float* out) {
  for_each_vector<float>(n, [=](auto at) { at.put(out, scale * at(values) * at(factors)); });
}

/// Adds the upper half of the lanes to the lower, until there are four.
inline Vector<float, 16> fold_lanes(const Floats (&parts)[kDesignLanes / kFloats]) {
  Vector<float, 16> quarters[4];
  __builtin_memcpy(quarters, parts, sizeof quarters);
  return (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
}

void gram_of_features(FeatureRuns runs, double scale, double* products) {
  constexpr size_t kParts = kDesignLanes / kFloats;
  constexpr size_t kAcross = kBytes == 64 ? 4 : 2;  // As many sums as the registers hold.
  for (size_t top = 0; top < runs.n_features; top += 4) {
    for (size_t left = 0; left < top + 4; left += kAcross) {
      const float* rows = runs.first + top * runs.stride;
      const float* columns = runs.first + left * runs.stride;
      Floats sums[4 * kAcross][kParts];
      for (size_t part = 0; part < kParts; ++part) {
        Floats own[4 * kAcross] = {};
        for (size_t i = part * kFloats; i < runs.n; i += kDesignLanes) {
#pragma GCC unroll 16
          for (size_t k = 0; k < 4 * kAcross; ++k) {
            own[k] += load(rows + k / kAcross * runs.stride + i) *
                      load(columns + k % kAcross * runs.stride + i);
          }
        }
#pragma GCC unroll 16
        for (size_t k = 0; k < 4 * kAcross; ++k) sums[k][part] = own[k];
      }
#pragma GCC unroll 16
      for (size_t k = 0; k < 4 * kAcross; ++k) {
        products[(top + k / kAcross) * runs.n_features + left + k % kAcross] +=
            scale * sum_lanes<float, 16>(fold_lanes(sums[k]));
      }
    }
  }
}

double squared_loss(const double* sums, const double* targets, const double* weights, size_t n,
                    double* slopes, double* curvatures) {
  return reproducible_sum(n, [=](auto at) {
    const Doubles error = at(sums) - at(targets);
    at.put(slopes, at(weights) * error);
    at.put(curvatures, at(weights));
    return at(weights) * error * error * 0.5;
  });
}

double pinball_loss(const double* sums, const double* targets, const double* weights,
                    const double* tilts, double rounding, size_t n, double* slopes,
                    double* curvatures) {
  return reproducible_sum(n, [=](auto at) {
    const Doubles error = at(sums) - at(targets);
    // A far quantile's gentle side would be swamped by the tail of a wide corner.
    const Doubles corner =
        rounding * rounding * max(1 - 4 * at(tilts) * at(tilts), broadcast(0.01));
    const Doubles size = square_root(error * error + corner) + 1e-300;
    const Doubles half_inverse = 0.5 / size;
    at.put(slopes, at(weights) * (error * half_inverse + at(tilts)));
    at.put(curvatures, at(weights) * (4 * corner * half_inverse * half_inverse) * half_inverse);
    return at(weights) * (0.5 * size + at(tilts) * error);
  });
}

double logistic_loss(const double* sums, const double* targets, const double* weights, size_t n,
                     double* slopes, double* curvatures) {
  return reproducible_sum(n, [=](auto at) {
    const Doubles x = at(sums);
    const Doubles odds = exp(max(min(x, -x), broadcast(-700.0)));  // Of the less likely class.
    const Doubles likelier = 1 / (1 + odds);
    const Doubles rest = x < 0 ? at(targets) : 1 - at(targets);  // That class's target.
    const Doubles miss = at(weights) * (odds * likelier - rest);
    at.put(slopes, x < 0 ? miss : -miss);
    at.put(curvatures, at(weights) * odds * likelier * likelier);
    return at(weights) * (log(1 + odds) + rest * max(x, -x));
  });
}

}  // namespace

template <>
const DesignKernels& compiled<DesignKernels, Level::ENSEL_LEVEL>() {
  static constexpr DesignKernels table = {narrow_scaled, combine_features, project_features,
                                          fold_products, multiply_floats,  gram_of_features,
                                          logistic_loss, squared_loss,     pinball_loss};
  return table;
}

}  // namespace ensel::simd
