// Sums run in eight lanes whatever the width of a register, and nothing is fused, so that no
// rounding depends on the level.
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

void combine_features(FeatureRuns runs, const double* weights, double* sums) {
  size_t f = 0;
  for (; f + 4 <= runs.n_features; f += 4) {
    const float* run = runs.first + f * runs.stride;
    const double w[4] = {weights[f], weights[f + 1], weights[f + 2], weights[f + 3]};
    for (size_t i = 0; i < runs.n; i += kDoubles) {
      __builtin_prefetch(run + 4 * (runs.stride + i));  // The next four runs, which follow these.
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
  constexpr size_t kVectors = kDesignLanes / kDoubles;
  Doubles sums[N][kVectors] = {};
  for (size_t i = 0; i < n; i += kDesignLanes) {
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) {
      const Whole at{i + v * kDoubles};
#pragma GCC unroll 4
      for (size_t k = 0; k < N; ++k) sums[k][v] += at(slopes) * load_widened(run + k * stride, at);
    }
  }
  for (size_t k = 0; k < N; ++k) {
    out[k] = 0;
    for (size_t lane = 0; lane < kDesignLanes; ++lane) {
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

void multiply_floats(const float* values, const float* factors, size_t n, float* out) {
  for_each_vector<float>(n, [=](auto at) { at.put(out, at(values) * at(factors)); });
}

void gram_of_features(FeatureRuns runs, double* products) {
  constexpr size_t kWidth = kBytes < 32 ? 4 : 8;
  constexpr size_t kParts = kDesignLanes / kWidth;
  using Lanes = Vector<float, kWidth * sizeof(float)>;
  for (size_t top = 0; top < runs.n_features; top += 4) {
    for (size_t left = 0; left < top + 4; left += 2) {
      const float* rows = runs.first + top * runs.stride;
      const float* columns = runs.first + left * runs.stride;
      Lanes sums[8][kParts] = {};
      for (size_t part = 0; part < kParts; ++part) {
        Lanes own[8] = {};
        for (size_t i = part * kWidth; i < runs.n; i += kDesignLanes) {
#pragma GCC unroll 8
          for (size_t k = 0; k < 8; ++k) {
            own[k] += load_as<Lanes>(rows + k / 2 * runs.stride + i) *
                      load_as<Lanes>(columns + k % 2 * runs.stride + i);
          }
        }
#pragma GCC unroll 8
        for (size_t k = 0; k < 8; ++k) sums[k][part] = own[k];
      }
#pragma GCC unroll 8
      for (size_t k = 0; k < 8; ++k) {
        Vector<float, 16> halves[2];
        __builtin_memcpy(halves, sums[k], sizeof halves);
        products[(top + k / 2) * runs.n_features + left + k % 2] +=
            sum_lanes<float, 16>(halves[0] + halves[1]);
      }
    }
  }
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
  static constexpr DesignKernels table = {narrow_scaled,   combine_features, project_features,
                                          multiply_floats, gram_of_features, logistic_loss};
  return table;
}

}  // namespace ensel::simd
