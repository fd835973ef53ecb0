#include "simd/pair_kernels.hpp"

#include "simd/vector.hpp"

namespace ensel::simd {
namespace {

using Levels = Vector<int16_t>;
using Counts = Vector<uint16_t>;

constexpr size_t kVectors = 4;
constexpr size_t kLevels = kBytes / sizeof(int16_t);

/// Calls `use(i, weights)` for the even models of each vector of levels, then for the odd ones.
template <class Use>
[[gnu::always_inline]] inline void weigh(const int16_t* block, uint32_t anchor, const Tally& tally,
                                         const Rival*& rival, Use use) {
  Levels own[kVectors];
  Counts counts[kVectors] = {};
#pragma GCC unroll 4
  for (size_t v = 0; v < kVectors; ++v) own[v] = load(block + anchor + v * kLevels);
  for (const Rival* const end = rival + tally.n_rivals; rival < end; ++rival) {
    const int16_t* levels = block + rival->offset;
    const auto threshold = (Levels)broadcast(rival->threshold);
    const auto weight = (Counts)broadcast(rival->weight);
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) {
      const Levels lead = load(levels + v * kLevels) - own[v];
#if defined(__AVX512F__)
      counts[v] = lead > threshold ? counts[v] + weight : counts[v];
#else
      counts[v] += (Counts)(lead > threshold) & weight;
#endif
    }
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < 2 * kVectors; ++i) {
    const auto both = (Vector<uint32_t>)counts[i / 2];
    const auto count = (Vector<int32_t>)(i % 2 == 0 ? both & 0xffff : both >> 16);
    const Floats above = multiply_add(__builtin_convertvector(count, Floats), broadcast(tally.unit),
                                      broadcast(tally.certain));
    use(i, max(above, Floats{}));
  }
}

template <bool Precision>
void sum_anchors(const int16_t* block, const Pairs& pairs, double* out) {
  constexpr size_t kRun = 16;  // Anchors summed in float32.
  double totals[2 * kVectors * kFloats] = {};
  constexpr size_t kAhead = 6;
  const Rival* rival = pairs.rivals;
  size_t fetched = 0;
  for (size_t begin = 0; begin < pairs.n_anchors; begin += kRun) {
    Floats sums[2 * kVectors] = {};
    for (size_t a = begin; a < min(begin + kRun, pairs.n_anchors); ++a) {
      const size_t wanted = pairs.anchors[min(a + kAhead, pairs.n_anchors - 1)].n_fetched;
      for (; fetched < wanted; ++fetched) {
        for (size_t i = 0; i < kVectors * kLevels; i += 64 / sizeof(int16_t))
          __builtin_prefetch(block + pairs.fetches[fetched] + i);
      }
      const Anchor& anchor = pairs.anchors[a];
      const Floats weight = broadcast(anchor.weight);
      if constexpr (Precision) {
        Floats misses[2 * kVectors];
        weigh(block, anchor.offset, anchor.negatives, rival,
              [&](size_t i, Floats negatives) { misses[i] = negatives; });
        weigh(block, anchor.offset, anchor.positives, rival, [&](size_t i, Floats hits) {
          sums[i] = multiply_add(misses[i] / (misses[i] + hits), weight, sums[i]);
        });
      } else {
        weigh(block, anchor.offset, anchor.negatives, rival, [&](size_t i, Floats negatives) {
          sums[i] = multiply_add(negatives, weight, sums[i]);
        });
      }
    }
    float lanes[2 * kVectors * kFloats];
    __builtin_memcpy(lanes, sums, sizeof lanes);
    for (size_t i = 0; i < 2 * kVectors * kFloats; ++i) totals[i] += lanes[i];
  }
  constexpr size_t kSwap = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
  for (size_t i = 0; i < 2 * kVectors; ++i) {
    for (size_t lane = 0; lane < kFloats; ++lane) {
      out[i / 2 * kLevels + 2 * lane + ((i % 2) ^ kSwap)] = totals[i * kFloats + lane];
    }
  }
}

}  // namespace

template <>
const PairKernels& compiled<PairKernels, Level::ENSEL_LEVEL>() {
  static constexpr PairKernels table = {kVectors * kLevels, sum_anchors<false>, sum_anchors<true>};
  return table;
}

}  // namespace ensel::simd
