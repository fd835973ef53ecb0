#include "simd/pair_kernels.hpp"

#include "simd/vector.hpp"

namespace ensel::simd {
namespace {

using Heights = Vector<int16_t>;
using Counts = Vector<uint16_t>;

constexpr size_t kVectors = 2;
constexpr size_t kLevels = kBytes / sizeof(int16_t);
constexpr size_t kHalves = 2 * kVectors;  // The even models of each vector, then the odd ones.

Heights heights_of(const int16_t* block, const Cell& cell, size_t v) {
  return (Heights)((Counts)load(block + cell.offset + v * kLevels) + (Counts)broadcast(cell.base));
}

Vector<int32_t> half_of(const Counts* counts, size_t half) {
  const auto both = (Vector<uint32_t>)counts[half / 2];
  return (Vector<int32_t>)(half % 2 == 0 ? both & 0xffff : both >> 16);
}

size_t model_of(size_t half, size_t lane) {
  constexpr size_t kSwap = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
  return half / 2 * kLevels + 2 * lane + ((half % 2) ^ kSwap);
}

void read_ahead(const int16_t* block, const Pairs& pairs, size_t group, size_t& n_fetched) {
  const size_t wanted = pairs.groups[min(group + 3, pairs.n_groups - 1)].n_fetched;
  for (; n_fetched < wanted; ++n_fetched) {
    for (size_t i = 0; i < kVectors * kLevels; i += 64 / sizeof(int16_t))
      __builtin_prefetch(block + pairs.fetches[n_fetched] + i);
  }
}

void count_inversions(const int16_t* block, const Pairs& pairs, double* out) {
  // Nothing is above a spare anchor that has been raised to the top.
  static constexpr uint32_t kFloors[2 * kAnchors] = {0x80008000, 0x80008000, 0x80008000,
                                                     0x80008000, 0x7fff7fff, 0x7fff7fff,
                                                     0x7fff7fff, 0x7fff7fff};
  // An addition would otherwise wait for the last. Narrower vectors have fewer registers.
  constexpr size_t kChains = kBytes == 64 ? 4 : 2;
  Vector<int32_t> totals[kHalves] = {};
  const Rival* rival = pairs.rivals;
  for (size_t g = 0, n_fetched = 0; g < pairs.n_groups; ++g) {
    read_ahead(block, pairs, g, n_fetched);
    const Group& group = pairs.groups[g];
    Heights own[kAnchors][kVectors];
#pragma GCC unroll 4
    for (size_t a = 0; a < kAnchors; ++a) {
      const auto floor = (Heights)broadcast(kFloors[kAnchors - group.n_anchors + a]);
      for (size_t v = 0; v < kVectors; ++v)
        own[a][v] = max(heights_of(block, group.anchors[a], v), floor);
    }
    Counts counts[kChains][kVectors] = {};
    for (const Rival* const end = rival + group.negatives.n_rivals; rival < end; ++rival) {
#pragma GCC unroll 8
      for (size_t i = 0; i < kAnchors * kVectors; ++i) {
        const size_t v = i / kAnchors;
        const Heights is_above = heights_of(block, *rival, v) > own[i % kAnchors][v];
        Counts& count = counts[i % kChains][v];
#if defined(__AVX512F__)
        count = is_above ? count + 1 : count;
#else
        count -= (Counts)is_above;
#endif
      }
    }
#pragma GCC unroll 8
    for (size_t i = kVectors; i < kChains * kVectors; ++i)
      counts[0][i % kVectors] += counts[i / kVectors][i % kVectors];
    for (size_t half = 0; half < kHalves; ++half) totals[half] += half_of(counts[0], half);
  }
  for (size_t half = 0; half < kHalves; ++half) {
    for (size_t lane = 0; lane < kFloats; ++lane) out[model_of(half, lane)] = totals[half][lane];
  }
}

/// Calls `use(anchor, half, weights)` with the weight above each anchor.
template <class Use>
[[gnu::always_inline]] inline void weigh(const int16_t* block, const Group& group,
                                         const Tally& tally, const Rival*& rival, Use use) {
  Heights own[kAnchors][kVectors];
  Counts counts[kAnchors][kVectors] = {};
#pragma GCC unroll 8
  for (size_t i = 0; i < kAnchors * kVectors; ++i)
    own[i % kAnchors][i / kAnchors] = heights_of(block, group.anchors[i % kAnchors], i / kAnchors);
  for (const Rival* const end = rival + tally.n_rivals; rival < end; ++rival) {
    const auto weight = (Counts)broadcast(rival->weight);
#pragma GCC unroll 8
    for (size_t i = 0; i < kAnchors * kVectors; ++i) {
      const size_t a = i % kAnchors;
      const size_t v = i / kAnchors;
      const Heights is_above = heights_of(block, *rival, v) > own[a][v];
#if defined(__AVX512F__)
      counts[a][v] = is_above ? counts[a][v] + weight : counts[a][v];
#else
      counts[a][v] += (Counts)is_above & weight;
#endif
    }
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < kAnchors * kHalves; ++i) {
    const auto count = __builtin_convertvector(half_of(counts[i / kHalves], i % kHalves), Floats);
    const Floats above = multiply_add(count, broadcast(tally.unit), broadcast(tally.certain));
    use(i / kHalves, i % kHalves, max(above, Floats{}));
  }
}

template <bool Precision>
void sum_anchors(const int16_t* block, const Pairs& pairs, double* out) {
  constexpr size_t kRun = 16 / kAnchors;  // Groups summed in float32.
  double totals[kHalves * kFloats] = {};
  const Rival* rival = pairs.rivals;
  for (size_t begin = 0, n_fetched = 0; begin < pairs.n_groups; begin += kRun) {
    Floats sums[kHalves] = {};
    for (size_t g = begin; g < min(begin + kRun, pairs.n_groups); ++g) {
      read_ahead(block, pairs, g, n_fetched);
      const Group& group = pairs.groups[g];
      const auto add = [&](size_t a, size_t half, Floats term) {
        sums[half] = multiply_add(term, broadcast(group.weights[a]), sums[half]);
      };
      if constexpr (Precision) {
        Floats misses[kAnchors][kHalves];
        weigh(block, group, group.negatives, rival,
              [&](size_t a, size_t half, Floats negatives) { misses[a][half] = negatives; });
        weigh(block, group, group.positives, rival, [&](size_t a, size_t half, Floats hits) {
          add(a, half, misses[a][half] / (misses[a][half] + hits));
        });
      } else {
        weigh(block, group, group.negatives, rival, add);
      }
    }
    float lanes[kHalves * kFloats];
    __builtin_memcpy(lanes, sums, sizeof lanes);
    for (size_t i = 0; i < kHalves * kFloats; ++i) totals[i] += lanes[i];
  }
  for (size_t i = 0; i < kHalves * kFloats; ++i)
    out[model_of(i / kFloats, i % kFloats)] = totals[i];
}

}  // namespace

template <>
const PairKernels& compiled<PairKernels, Level::ENSEL_LEVEL>() {
  static constexpr PairKernels table = {kVectors * kLevels, sum_anchors<false>, count_inversions,
                                        sum_anchors<true>};
  return table;
}

}  // namespace ensel::simd
