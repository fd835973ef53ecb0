// A bitonic network, which has no branch on the data. Each merge first compares its two runs in
// mirror image, so every comparison sends the lower value to the lower place. The places from n to
// the next power of two can then stand for infinity, and be skipped.
#include "simd/sort_kernels.hpp"

#include <utility>

#include "simd/vector.hpp"

namespace ensel::simd {
namespace {

constexpr double kInfinity = __builtin_inf();
constexpr std::make_index_sequence<kDoubles> kEachLane;

/// Gives each lane the value of lane ^ kFlip.
template <size_t kFlip, size_t... kLane>
Doubles flipped(Doubles v, std::index_sequence<kLane...>) {
  return __builtin_shufflevector(v, v, (kLane ^ kFlip)...);
}

/// Puts each lane in order with lane ^ kFlip.
template <size_t kFlip, size_t... kLane>
Doubles exchanged(Doubles v, std::index_sequence<kLane...>) {
  const Doubles other = flipped<kFlip>(v, kEachLane);
  return __builtin_shufflevector(min(v, other), max(v, other),
                                 (kLane < (kLane ^ kFlip) ? kLane : kLane + kDoubles)...);
}

/// Sorts each bitonic run of kRun lanes.
template <size_t kRun = kDoubles>
[[gnu::always_inline]] inline Doubles merged(Doubles v) {
  if constexpr (kRun > 1) return merged<kRun / 2>(exchanged<kRun / 2>(v, kEachLane));
  return v;
}

/// Sorts each run of kRun lanes.
template <size_t kRun = kDoubles>
[[gnu::always_inline]] inline Doubles sorted(Doubles v) {
  if constexpr (kRun > 1)
    return merged<kRun / 2>(exchanged<kRun - 1>(sorted<kRun / 2>(v), kEachLane));
  return v;
}

void order(Doubles& low, Doubles& high) {
  const Doubles lower = min(low, high);
  high = max(low, high);
  low = lower;
}

/// Sorts a bitonic run of kRun vectors that are held in registers.
template <size_t kRun>
[[gnu::always_inline]] inline void merge_held(Doubles* v) {
  if constexpr (kRun == 1) {
    *v = merged(*v);
  } else {
#pragma GCC unroll 8
    for (size_t i = 0; i < kRun / 2; ++i) order(v[i], v[i + kRun / 2]);
    merge_held<kRun / 2>(v);
    merge_held<kRun / 2>(v + kRun / 2);
  }
}

/// Compares two neighbouring runs in mirror image, as far as the first `n` vectors go. The upper
/// run's lanes stay reversed: it is still bitonic in every lane, and across them.
[[gnu::always_inline]] inline void mirror(Doubles* v, size_t run, size_t n) {
#pragma GCC unroll 4
  for (size_t i = run; i < n; ++i) {
    v[i] = flipped<kDoubles - 1>(v[i], kEachLane);
    order(v[2 * run - 1 - i], v[i]);
  }
}

template <size_t kRun>
[[gnu::always_inline]] inline void sort_held(Doubles* v) {
  if constexpr (kRun == 1) {
    *v = sorted(*v);
  } else {
    sort_held<kRun / 2>(v);
    sort_held<kRun / 2>(v + kRun / 2);
    mirror(v, kRun / 2, kRun);
    merge_held<kRun / 2>(v);
    merge_held<kRun / 2>(v + kRun / 2);
  }
}

void sort(const double* from, size_t n, double* to) {
  constexpr size_t kHeld = 8;
  Doubles v[kLargestNetwork / kDoubles];
  const size_t size = (n + kHeld * kDoubles - 1) / (kHeld * kDoubles) * kHeld;
  for (size_t i = n / kDoubles; i < size; ++i) v[i] = broadcast(kInfinity);
  __builtin_memcpy(v, from, n * sizeof(double));

  for (size_t at = 0; at < size; at += kHeld) sort_held<kHeld>(v + at);
  for (size_t run = kHeld; run < size; run *= 2) {
    for (size_t at = 0; at < size; at += 2 * run) mirror(v + at, run, min(2 * run, size - at));
    for (size_t gap = run / 2; gap >= kHeld; gap /= 2) {
      for (size_t at = 0; at < size; at += 2 * gap) {
        for (size_t i = at + gap; i < min(at + 2 * gap, size); ++i) order(v[i - gap], v[i]);
      }
    }
    for (size_t at = 0; at < size; at += kHeld) merge_held<kHeld>(v + at);
  }
  __builtin_memcpy(to, v, n * sizeof(double));
}

void include(const double* values, size_t n, double* low, double* high) {
  Doubles lows = broadcast(*low);
  Doubles highs = broadcast(*high);
  size_t i = 0;
  for (; i + kDoubles <= n; i += kDoubles) {
    lows = min(lows, load(values + i));
    highs = max(highs, load(values + i));
  }
  for (; i < n; ++i) {
    lows = min(lows, broadcast(values[i]));
    highs = max(highs, broadcast(values[i]));
  }
  *low = sorted(lows)[0];
  *high = sorted(highs)[kDoubles - 1];
}

}  // namespace

template <>
const SortKernels& compiled<SortKernels, Level::ENSEL_LEVEL>() {
  static constexpr SortKernels table = {sort, include};
  return table;
}

}  // namespace ensel::simd
