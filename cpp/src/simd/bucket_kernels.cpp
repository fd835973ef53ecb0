#include "simd/bucket_kernels.hpp"

#include "simd/vector.hpp"

namespace ensel::simd {
namespace {

using Ints = Vector<int32_t>;

constexpr size_t kLine = 2 * kStretches;
constexpr size_t kStretchVectors = kStretches / kDoubles;

/// `size` must be 0 where `sign` is.
Ints with_sign_of(Ints sign, Ints size) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  return (Ints)_mm256_sign_epi32((__m256i)size, (__m256i)sign);
#else
  return sign < 0 ? -size : size;
#endif
}

/// Finds the slots of a batch of cells while it counts an earlier batch, since the one keeps the
/// vector units busy and the other the scalar ones. `weight(i)` is that of cell i.
template <class Weight>
[[gnu::always_inline]] inline void deal_weighted(const float* values, const BucketCells cells,
                                                 const BucketMap map, uint32_t* counts,
                                                 Weight weight) {
  constexpr size_t kBatch = 16;
  constexpr size_t kLag = 4 * kBatch;
  constexpr size_t kAhead = 512;
  const Floats knee = broadcast(map.knee);
  const int32_t line_shift = 32 - kStretchBits - map.line_bits - map.gap_bits;
  const uint32_t line_mask = ((1U << map.line_bits) - 1) << map.gap_bits;
  const auto slots_of = [&](auto at) {
    const Floats sum =
        max(min(at(cells.bases) + at(values), broadcast(map.high)), broadcast(map.low));
    const Ints distance = (Ints)((Floats)((Ints)sum & INT32_MAX) + knee) - (Ints)knee;
    const Ints offset = at(cells.offsets);
    const Ints depth = map.top - (offset & kStretches) - with_sign_of((Ints)sum, distance);
    const auto place = (Vector<uint32_t>)depth * map.scale;  // The stretch, then the line.
    return (Ints)((place >> (32 - kStretchBits)) + (place >> line_shift & line_mask)) + offset;
  };
  alignas(64) uint32_t slots[kLag];
  size_t i = 0;
  for (; i + kBatch <= cells.size; i += kBatch) {
    // The hardware does not read ahead among so many scattered writes.
    __builtin_prefetch(values + i + kAhead);
    __builtin_prefetch(cells.bases + i + kAhead);
    __builtin_prefetch(cells.offsets + i + kAhead);
    uint32_t* batch = slots + i % kLag;
    if (i >= kLag) [[likely]] {
#pragma GCC unroll 8
      for (size_t j = 0; j < kBatch; j += 2) {
        constexpr int kFirst = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 32 : 0;
        const auto two = load_as<uint64_t>(batch + j);  // Loads are scarcer than shifts.
        counts[static_cast<uint32_t>(two >> kFirst)] += weight(i - kLag + j);
        counts[static_cast<uint32_t>(two >> (32 - kFirst))] += weight(i - kLag + j + 1);
      }
    }
#pragma GCC unroll 4
    for (size_t j = 0; j < kBatch; j += kFloats) store(batch + j, slots_of(Whole{i + j}));
  }
  for (size_t j = i - min(i, kLag); j < i; ++j) counts[slots[j % kLag]] += weight(j);
  for (; i < cells.size; i += kFloats) {
    const size_t n = min(kFloats, cells.size - i);
    store(slots, slots_of(Partial{i, n}));
    for (size_t j = 0; j < n; ++j) counts[slots[j]] += weight(i + j);
  }
}

void deal(const float* values, const BucketCells& cells, const BucketMap& map, int32_t* counts) {
  auto* wrapping = reinterpret_cast<uint32_t*>(counts);
  if (const int32_t* weights = cells.weights) {
    deal_weighted(values, cells, map, wrapping,
                  [weights](size_t i) { return static_cast<uint32_t>(weights[i]); });
  } else {
    deal_weighted(values, cells, map, wrapping, [](size_t) { return 1U; });
  }
}

Doubles widened(const int32_t* counts) {
#if defined(__AVX512F__)
  return _mm512_maskz_cvtepi32_pd(0xff, load_as<__m256i>(counts));
#elif defined(__AVX2__)
  return _mm256_cvtepi32_pd(load_as<__m128i>(counts));
#else
  return __builtin_convertvector(load_as<Vector<int32_t, kBytes / 2>>(counts), Doubles);
#endif
}

void clear(int32_t* line) {
  for (size_t i = 0; i < kLine; i += kFloats) store(line + i, Ints{});
}

/// `read` loads counts as a vector of some type that holds their products.
template <class Read>
Reading sum_inversions(int32_t* counts, size_t n_lines, size_t line_size, Read read) {
  using Sums = decltype(read(counts));
  constexpr size_t kLanes = kBytes / sizeof(Sums{}[0]);
  Sums negatives[kStretches / kLanes] = {};
  Sums positives[kStretches / kLanes] = {};
  Sums inverted[kStretches / kLanes] = {};
  Sums together = {};
  for (size_t i = 0; i < n_lines; ++i) {
    int32_t* line = counts + i * line_size;
#pragma GCC unroll 8
    for (size_t part = 0; part < kStretches / kLanes; ++part) {
      const Sums here = read(line + kStretches + part * kLanes);
      const Sums rivals = read(line + part * kLanes);
      together += here * rivals;
      inverted[part] += here * negatives[part];
      positives[part] += here;
      negatives[part] += rivals;
    }
    clear(line);
  }
  double total = 0;
  double above = 0;
  for (size_t part = 0; part < kStretches / kLanes; ++part) {
    for (size_t lane = 0; lane < kLanes; ++lane) {
      total += inverted[part][lane] + positives[part][lane] * above;
      above += negatives[part][lane];
    }
  }
  double doubt = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) doubt += together[lane] / 2.0;
  return {total, doubt};
}

Reading inversions(int32_t* counts, size_t n_lines, size_t line_size, double n_pairs) {
  const auto as_integers = [](const int32_t* from) { return load_as<Vector<uint32_t>>(from); };
  const auto as_doubles = [](const int32_t* from) { return widened(from); };
  return n_pairs <= UINT32_MAX ? sum_inversions(counts, n_lines, line_size, as_integers)
                               : sum_inversions(counts, n_lines, line_size, as_doubles);
}

Reading precisions(int32_t* counts, size_t n_lines, double negative_unit, double n_positives) {
  int32_t* const end = counts + n_lines * kLine;
  Doubles totals[2 * kStretchVectors] = {};
  for (const int32_t* line = counts; line < end; line += kLine) {
#pragma GCC unroll 16
    for (size_t i = 0; i < 2 * kStretchVectors; ++i) totals[i] += widened(line + i * kDoubles);
  }
  double above[kLine] = {};
  int32_t after_end[kLine] = {};  // The line that continues each stretch.
  for (size_t i = 1; i < kLine; ++i) {
    if (i == kStretches) continue;
    above[i] = above[i - 1] + totals[(i - 1) / kDoubles][(i - 1) % kDoubles];
    after_end[i - 1] = counts[i];
  }
  const double n_counted = above[kLine - 1] + totals[2 * kStretchVectors - 1][kDoubles - 1];
  Doubles negatives[kStretchVectors];
  Doubles positives[kStretchVectors];
  for (size_t part = 0; part < kStretchVectors; ++part) {
    negatives[part] = load(above + part * kDoubles);
    positives[part] = load(above + kStretches + part * kDoubles);
  }
  Doubles sums = {};
  Doubles doubts = {};
  for (int32_t* line = counts; line < end; line += kLine) {
    const int32_t* next = line + kLine < end ? line + kLine : after_end;
#pragma GCC unroll 8
    for (size_t part = 0; part < kStretchVectors; ++part) {
      const Doubles here = widened(line + kStretches + part * kDoubles);
      const Doubles below = widened(next + kStretches + part * kDoubles);
      const Doubles rivals = widened(line + part * kDoubles);
      positives[part] += here;
      const Doubles hits = positives[part] + below;
      const Doubles share = 1 / max(hits + negatives[part] * negative_unit, broadcast(1.0));
      const Doubles precision = hits * share;
      sums += here * precision;
      // Half of a bucket's negatives go uncounted, and about 1.5 buckets of positives are gained.
      doubts +=
          here * share * (precision * rivals * (negative_unit / 2) + (1 - precision) * below * 1.5);
      negatives[part] += rivals;
    }
    clear(line);
  }
  Reading total = {0, 0};
  for (size_t lane = 0; lane < kDoubles; ++lane) {
    total = {total.bound + sums[lane], total.doubt + doubts[lane]};
  }
  return n_counted > n_positives - 0x1p31 ? total : Reading{__builtin_inf(), 0};
}

}  // namespace

template <>
const BucketKernels& compiled<BucketKernels, Level::ENSEL_LEVEL>() {
  static constexpr BucketKernels table = {deal, inversions, precisions};
  return table;
}

}  // namespace ensel::simd
