#include "simd/log_loss_kernels.hpp"

#include "simd/float_sums.hpp"
#include "simd/logarithm.hpp"

namespace ensel::simd {
namespace {

using Ints = Vector<int32_t>;

Floats magnitude(Floats x) { return (Floats)((Ints)x & 0x7fffffff); }

/// ln(1 + x) for x >= 0, by the method of `log`. A small x keeps its digits, as 1 + x only
/// chooses the power of two.
Floats log1p(Floats x) {
  constexpr int32_t kOne = 0x3f800000;
  constexpr int32_t kRootHalf = 0x3f3504f3;
  const Ints exponent = ((Ints)(1 + x) - kRootHalf) & 0x7f800000;
  const auto scale = (Floats)(kOne - exponent);
  const Floats f = multiply_add(x, scale, scale - 1);
  const Floats z = f / (2 + f);
  const Floats z2 = z * z;
  Floats series = multiply_add(z2, broadcast(2.0F / 7), broadcast(2.0F / 5));
  series = multiply_add(z2, series, broadcast(2.0F / 3));
  series = multiply_add(z2, series, broadcast(2.0F));
  return multiply_add(__builtin_convertvector(exponent, Floats), broadcast(0.69314718F * 0x1p-23F),
                      z * series);
}

BlendTotals prepare(const TotalCells& given, double count, double clip, float* slopes,
                    float* shifts, float* tangents) {
  const TotalCells cells = given;
  Doubles logs = {};
  Doubles clipped = {};
  Doubles fragile = {};
  Doubles anchored = {};
  Doubles product = broadcast(1.0);
  for_each_vector<double>(cells.size, [&](auto at) {
    const Doubles weight = at(cells.weights);
    const Doubles flip = load_widened(cells.flips, at);
    const Doubles total = flip != 0 ? count - at(cells.sums) : at(cells.sums);
    const Doubles z = max(total, broadcast(clip));
    const Doubles slope = weight > 0 ? 1 / z : 0;
    store_narrowed(slopes, at, slope);
    store_narrowed(shifts, at, (total - z) * slope);
    store_narrowed(tangents, at, weight * slope);
    if (cells.even_weight == 0) {
      logs += weight * log(z);
    } else {
      product *= weight > 0 ? z : 1;
      if (at.index / kDoubles % 8 == 7 || at.index + kDoubles >= cells.size) {
        logs += cells.even_weight * log(product);
        product = broadcast(1.0);
      }
    }
    clipped += total < clip ? weight : 0;
    fragile += weight * flip * slope;
    if (cells.anchor != nullptr) anchored += load_widened(cells.anchor, at) * z;
  });
  return {sum_lanes<double>(logs), sum_lanes<double>(clipped), sum_lanes<double>(fragile),
          sum_lanes<double>(anchored)};
}

/// The x by which a model multiplies a cell's total by 1 + x. It may be negative, which means 0.
template <class At>
Floats rise(const float* values, const GainCells& cells, At at) {
  return multiply_add(magnitude(at(values) - at(cells.pivots)), at(cells.slopes), at(cells.shifts));
}

/// A floor above zero keeps slow subnormal numbers out of the series.
Floats gain_of(Floats rise) { return log1p(max(rise, broadcast(1e-15F))); }

/// (1 + a) (1 + b) - 1, in which small rises keep their digits.
Floats compound(Floats a, Floats b) { return multiply_add(a, 1 + b, b); }

double gain(Stream stream, const GainCells& cells) {
  double total = 0;
  add_float_sums<1>(cells.size, stream.next, &total, [=](auto at, Floats* sums) {
    sums[0] = multiply_add(at(cells.weights), gain_of(rise(stream.values, cells, at)), sums[0]);
  });
  return total;
}

double even_gain(Stream stream, const GainCells& given, double weight) {
  constexpr size_t kChains = 4;
  const GainCells cells = given;
  Doubles total = {};
  Ints fits = Ints{} == 0;
  for (size_t i = 0; i < cells.size;) {
    const size_t end = min(i + 8 * kChains * kFloats, cells.size);
    Floats chains[kChains] = {};
    const auto extend = [&](Floats& chain, auto at) {
      chain = compound(chain, max(rise(stream.values, cells, at), Floats{}));
    };
    for (; i + kChains * kFloats <= end; i += kChains * kFloats) {
      for (size_t j = 0; j < kChains * kFloats; j += 16) __builtin_prefetch(stream.next + i + j);
#pragma GCC unroll 4
      for (size_t j = 0; j < kChains; ++j) extend(chains[j], Whole{i + j * kFloats});
    }
    for (; i < end; i += kFloats) extend(chains[0], Partial{i, min(end - i, kFloats)});
    const Floats all = compound(compound(chains[0], chains[1]), compound(chains[2], chains[3]));
    fits &= all < 1e37F;
    total += widen_halves(gain_of(all));
  }
  return sum_lanes<int32_t>(~fits) == 0 ? weight * sum_lanes<double>(total) : gain(stream, cells);
}

double project(Stream stream, const float* pivots, const float* tangents, size_t n) {
  double total = 0;
  add_float_sums<1>(n, stream.next, &total, [=](auto at, Floats* sums) {
    sums[0] = multiply_add(magnitude(at(stream.values) - at(pivots)), at(tangents), sums[0]);
  });
  return total;
}

}  // namespace

template <>
const LogLossKernels& compiled<LogLossKernels, Level::ENSEL_LEVEL>() {
  static constexpr LogLossKernels table = {prepare, gain, even_gain, project};
  return table;
}

}  // namespace ensel::simd
