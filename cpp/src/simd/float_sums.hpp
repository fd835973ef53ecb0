// Sums of float32 terms whose rounding error does not grow with their number. For bounds only:
// the result depends on the level.
#pragma once

#include "simd/vector.hpp"

namespace ensel::simd {
namespace {

using HalfFloats = Vector<float, kBytes / 2>;

/// GCC 12 turns the generic conversion into two, by way of memory.
inline Doubles widen(HalfFloats values) {
#if defined(__AVX512F__)
  return _mm512_maskz_cvtps_pd(0xff, values);
#elif defined(__AVX2__)
  return _mm256_cvtps_pd(values);
#else
  return __builtin_convertvector(values, Doubles);
#endif
}

/// Floats, loaded and stored by a kernel that walks doubles.
inline Doubles load_widened(const float* array, Whole at) {
  return widen(load_as<HalfFloats>(array + at.index));
}
inline Doubles load_widened(const float* array, Partial at) {
  Doubles values = {};
  for (size_t lane = 0; lane < at.count; ++lane) values[lane] = array[at.index + lane];
  return values;
}
inline void store_narrowed(float* array, Whole at, Doubles values) {
  store(array + at.index, __builtin_convertvector(values, HalfFloats));
}
inline void store_narrowed(float* array, Partial at, Doubles values) {
  for (size_t lane = 0; lane < at.count; ++lane) {
    array[at.index + lane] = static_cast<float>(values[lane]);
  }
}

/// The sum of a vector's two halves, in float64.
inline Doubles widen_halves(Floats values) {
  HalfFloats halves[2];
  __builtin_memcpy(halves, &values, sizeof values);
  return widen(halves[0]) + widen(halves[1]);
}

template <class T, size_t Bytes = kBytes>
T sum_lanes(Vector<T, Bytes> values) {
  if constexpr (Bytes == 2 * sizeof(T)) {
    return values[0] + values[1];
  } else {
    Vector<T, Bytes / 2> halves[2];
    __builtin_memcpy(halves, &values, sizeof values);
    return sum_lanes<T, Bytes / 2>(halves[0] + halves[1]);
  }
}

/// Adds N sums over n cells to `out`. `add(at, sums)` adds one vector of terms to each of N sums,
/// which move to float64 before any term has been through more than 18 additions.
/// Meanwhile n floats from `next` are fetched.
template <size_t N, class Add>
[[gnu::always_inline]] inline void add_float_sums(size_t n, const float* next, double* out,
                                                  Add add) {
  Doubles totals[N] = {};
  for (size_t i = 0; i < n;) {
    const size_t end = min(i + 32 * kFloats, n);
    Floats even[N] = {};
    Floats odd[N] = {};
    for (; i + 2 * kFloats <= end; i += 2 * kFloats) {
      __builtin_prefetch(next + i);
      if constexpr (kBytes == 64) __builtin_prefetch(next + i + kFloats);
      add(Whole{i}, even);
      add(Whole{i + kFloats}, odd);
    }
    if (i + kFloats <= end) {
      add(Whole{i}, even);
      i += kFloats;
    }
    if (i < end) add(Partial{i, end - i}, odd);
    i = end;
#pragma GCC unroll 8
    for (size_t j = 0; j < N; ++j) totals[j] += widen_halves(even[j] + odd[j]);
  }
#pragma GCC unroll 8
  for (size_t j = 0; j < N; ++j) out[j] += sum_lanes<double>(totals[j]);
}

}  // namespace
}  // namespace ensel::simd
