#include "simd/bucket_kernels.hpp"

#include "simd/vector.hpp"

namespace ensel::simd {
namespace {

using Ints = Vector<int32_t>;

constexpr size_t kLine = 2 * kStretches;
constexpr size_t kStretchVectors = kStretches / kDoubles;

void deal(const float* values, const BucketCells& cells, const BucketMap& given, int32_t* counts) {
  constexpr size_t kBatch = 128;
  constexpr size_t kAhead = 512;
  const BucketMap map = given;
  const Floats knee = broadcast(map.knee);
  alignas(64) uint32_t slots[kBatch];
  for (size_t begin = 0; begin < cells.size; begin += kBatch) {
    const size_t n = min(kBatch, cells.size - begin);
    const float* bases = cells.bases + begin;
    const int32_t* offsets = cells.offsets + begin;
    for_each_vector<float>(n, [&](auto at) {
      // The hardware stops reading ahead while a batch is being counted.
      __builtin_prefetch(values + begin + at.index + kAhead);
      __builtin_prefetch(bases + at.index + kAhead);
      __builtin_prefetch(offsets + at.index + kAhead);
      const Floats sum =
          max(min(at(bases) + at(values + begin), broadcast(map.high)), broadcast(map.low));
      const Ints distance = (Ints)((Floats)((Ints)sum & INT32_MAX) + knee) - (Ints)knee;
      const Ints offset = at(offsets);
      const Ints depth = map.top - (offset & kStretches) - ((Ints)sum < 0 ? -distance : distance);
      const Ints bucket = __builtin_convertvector(
          __builtin_convertvector(depth, Floats) * map.buckets_per_position, Ints);
      const Ints line = bucket & ((1 << map.line_bits) - 1);
      store(slots + at.index, offset + line * map.line_size + (bucket >> map.line_bits));
    });
    if (cells.weights == nullptr) {
#pragma GCC unroll 8
      for (size_t i = 0; i < n; ++i) ++counts[slots[i]];
    } else {
      const int32_t* weights = cells.weights + begin;
#pragma GCC unroll 8
      for (size_t i = 0; i < n; ++i)
        reinterpret_cast<uint32_t&>(counts[slots[i]]) += static_cast<uint32_t>(weights[i]);
    }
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
double sum_inversions(int32_t* counts, size_t n_lines, size_t line_size, Read read) {
  using Sums = decltype(read(counts));
  constexpr size_t kLanes = kBytes / sizeof(Sums{}[0]);
  Sums negatives[kStretches / kLanes] = {};
  Sums positives[kStretches / kLanes] = {};
  Sums inverted[kStretches / kLanes] = {};
  for (size_t i = 0; i < n_lines; ++i) {
    int32_t* line = counts + i * line_size;
#pragma GCC unroll 8
    for (size_t part = 0; part < kStretches / kLanes; ++part) {
      const Sums here = read(line + kStretches + part * kLanes);
      inverted[part] += here * negatives[part];
      positives[part] += here;
      negatives[part] += read(line + part * kLanes);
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
  return total;
}

double inversions(int32_t* counts, size_t n_lines, size_t line_size, double n_pairs) {
  const auto as_integers = [](const int32_t* from) { return load_as<Vector<uint32_t>>(from); };
  const auto as_doubles = [](const int32_t* from) { return widened(from); };
  return n_pairs <= UINT32_MAX ? sum_inversions(counts, n_lines, line_size, as_integers)
                               : sum_inversions(counts, n_lines, line_size, as_doubles);
}

double precisions(int32_t* counts, size_t n_lines, double negative_unit, double n_positives) {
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
  for (int32_t* line = counts; line < end; line += kLine) {
    const int32_t* next = line + kLine < end ? line + kLine : after_end;
#pragma GCC unroll 8
    for (size_t part = 0; part < kStretchVectors; ++part) {
      const Doubles here = widened(line + kStretches + part * kDoubles);
      positives[part] += here;
      const Doubles hits = positives[part] + widened(next + kStretches + part * kDoubles);
      sums += here * hits / max(hits + negatives[part] * negative_unit, broadcast(1.0));
      negatives[part] += widened(line + part * kDoubles);
    }
    clear(line);
  }
  double total = 0;
  for (size_t lane = 0; lane < kDoubles; ++lane) total += sums[lane];
  return n_counted > n_positives - 0x1p31 ? total : __builtin_inf();
}

}  // namespace

template <>
const BucketKernels& compiled<BucketKernels, Level::ENSEL_LEVEL>() {
  static constexpr BucketKernels table = {deal, inversions, precisions};
  return table;
}

}  // namespace ensel::simd
