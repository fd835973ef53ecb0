#include "simd/threshold_kernels.hpp"

#include "simd/float_sums.hpp"

namespace ensel::simd {
namespace {

void weigh_sides(const CutRow* rows, size_t n_rows, double cut, size_t n_models, double* above,
                 double* below) {
  for_each_vector<double>(n_models, [=](auto at) {
    Doubles reached = {};
    Doubles missed = {};
    for (size_t i = 0; i < n_rows; ++i) {
      const Doubles weight = broadcast(rows[i].weight);
      const Doubles taken = rows[i].sum + at(rows[i].values) >= cut ? weight : 0;
      reached += taken;
      missed += weight - taken;
    }
    at.put(above, reached);
    at.put(below, missed);
  });
}

// Row i always joins running sum i mod 8, and the eight are added pairwise.
void weigh_around(const SignedRows& rows, double pivot, Share& above, Share& tied) {
  constexpr size_t kLanes = 8;
  constexpr size_t kParts = kLanes / kDoubles;
  Doubles sums[4][kParts] = {};
  const auto add = [&](auto at, size_t part) {
    const Doubles sum = at(rows.sums);
    const Doubles weight = max(at(rows.weights), -at(rows.weights));
    const Doubles positive = max(at(rows.weights), Doubles{});
    sums[0][part] += sum > pivot ? weight : 0;
    sums[1][part] += sum > pivot ? positive : 0;
    sums[2][part] += sum == pivot ? weight : 0;
    sums[3][part] += sum == pivot ? positive : 0;
  };
  size_t i = 0;
  for (; i + kLanes <= rows.size; i += kLanes) {
#pragma GCC unroll 4
    for (size_t part = 0; part < kParts; ++part) add(Whole{i + part * kDoubles}, part);
  }
#pragma GCC unroll 4
  for (size_t part = 0; part < kParts; ++part, i += kDoubles) {
    if (i < rows.size) add(Partial{i, min(kDoubles, rows.size - i)}, part);
  }
  const auto total = [](Doubles* parts) {
    for (size_t half = kParts / 2; half > 0; half /= 2) {
      for (size_t part = 0; part < half; ++part) parts[part] += parts[part + half];
    }
    return sum_lanes<double>(parts[0]);
  };
  above.rows += total(sums[0]);
  above.positives += total(sums[1]);
  tied.rows += total(sums[2]);
  tied.positives += total(sums[3]);
}

/// For each mask of four doubles, the 32-bit lanes that bring the chosen ones to the front.
[[maybe_unused]] constexpr auto kPacking = [] {
  struct {
    int32_t lanes[16][8];
  } table{};
  for (int mask = 0; mask < 16; ++mask) {
    for (int lane = 0, n = 0; lane < 8; ++lane) {
      if ((mask >> lane / 2 & 1) != 0) table.lanes[mask][n++] = lane;
    }
  }
  return table;
}();

void keep_side(const SignedRows& rows, double pivot, bool above, SignedRows& kept) {
  const SignedRows from = rows;
  SignedRows to = kept;
  const double side = above ? 1 : -1;
  size_t i = 0;
#ifdef __AVX512F__
  for (; i + kDoubles <= from.size; i += kDoubles) {
    const Doubles sums = load(from.sums + i);
    const __mmask8 keep = _mm512_cmp_pd_mask(side * sums, broadcast(side * pivot), _CMP_GT_OQ);
    store(to.sums + to.size, _mm512_mask_compress_pd(sums, keep, sums));
    store(to.weights + to.size, _mm512_mask_compress_pd(sums, keep, load(from.weights + i)));
    to.size += static_cast<size_t>(__builtin_popcount(keep));
  }
#elif defined(__AVX2__)
  for (; i + kDoubles <= from.size; i += kDoubles) {
    const Doubles sums = load(from.sums + i);
    const int keep = _mm256_movemask_pd((Doubles)(side * sums > side * pivot));
    const auto lanes = load_as<__m256i>(kPacking.lanes[keep]);
    store(to.sums + to.size, _mm256_permutevar8x32_ps((Floats)sums, lanes));
    store(to.weights + to.size, _mm256_permutevar8x32_ps((Floats)load(from.weights + i), lanes));
    to.size += static_cast<size_t>(__builtin_popcount(keep));
  }
#endif
  for (; i < from.size; ++i) {
    const double sum = from.sums[i];
    to.sums[to.size] = sum;
    to.weights[to.size] = from.weights[i];
    to.size += side * sum > side * pivot;
  }
  kept.size = to.size;
}

}  // namespace

template <>
const ThresholdKernels& compiled<ThresholdKernels, Level::ENSEL_LEVEL>() {
  static constexpr ThresholdKernels table = {weigh_sides, weigh_around, keep_side};
  return table;
}

}  // namespace ensel::simd
