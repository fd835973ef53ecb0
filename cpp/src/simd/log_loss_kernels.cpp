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

BlendTotals prepare(const TotalCells& cells, double count, double clip, float* slopes,
                    float* shifts, float* tangents) {
  Doubles logs = {};
  Doubles clipped = {};
  Doubles fragile = {};
  Doubles anchored = {};
  for_each_vector<double>(cells.size, [&](auto at) {
    const Doubles weight = at(cells.weights);
    const Doubles flip = load_widened(cells.flips, at);
    const Doubles total = flip != 0 ? count - at(cells.sums) : at(cells.sums);
    const Doubles z = max(total, broadcast(clip));
    const Doubles slope = 1 / z;
    store_narrowed(slopes, at, slope);
    store_narrowed(shifts, at, (total - z) * slope);
    store_narrowed(tangents, at, weight * slope);
    logs += weight * log(z);
    clipped += total < clip ? weight : 0;
    fragile += weight * flip * slope;
    if (cells.anchor != nullptr) anchored += load_widened(cells.anchor, at) * z;
  });
  return {sum_lanes<double>(logs), sum_lanes<double>(clipped), sum_lanes<double>(fragile),
          sum_lanes<double>(anchored)};
}

double gain(Stream stream, const GainCells& cells) {
  double total = 0;
  add_float_sums<1>(cells.size, stream.next, &total, [=](auto at, Floats* sums) {
    const Floats q = magnitude(at(stream.values) - at(cells.pivots));
    // A floor above zero keeps slow subnormal numbers out of the series.
    const Floats x = max(multiply_add(q, at(cells.slopes), at(cells.shifts)), broadcast(1e-15F));
    sums[0] = multiply_add(at(cells.weights), log1p(x), sums[0]);
  });
  return total;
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
  static constexpr LogLossKernels table = {prepare, gain, project};
  return table;
}

}  // namespace ensel::simd
