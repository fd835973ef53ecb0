// Vectors of the width that this translation unit is compiled for. For *_kernels.cpp files only.
//
// Kernels call nothing from the standard library: the linker keeps one copy of each shared inline
// function, and could keep the one compiled for a wider instruction set than the CPU has.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __FMA__
#include <immintrin.h>
#endif

#include "simd/level.hpp"

namespace ensel::simd {
namespace {

#if defined(__AVX512F__)
constexpr size_t kBytes = 64;
#elif defined(__AVX2__)
constexpr size_t kBytes = 32;
#else
constexpr size_t kBytes = 16;
#endif

template <class T, size_t Bytes = kBytes>
struct VectorOf {
  typedef T type __attribute__((vector_size(Bytes)));
};
template <class T, size_t Bytes = kBytes>
using Vector = typename VectorOf<T, Bytes>::type;

using Floats = Vector<float>;
using Doubles = Vector<double>;
constexpr size_t kFloats = kBytes / sizeof(float);
constexpr size_t kDoubles = kBytes / sizeof(double);

template <class V, class T>
V load_as(const T* from) {
  V vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class T>
Vector<T> load(const T* from) {
  return load_as<Vector<T>>(from);
}

template <class T, class V>
void store(T* to, V vector) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

template <class T>
Vector<T> broadcast(T value) {
  return value - Vector<T>{};
}

template <class V>
V min(V a, V b) {
  return a < b ? a : b;
}

template <class V>
V max(V a, V b) {
  return a > b ? a : b;
}

#if defined(__AVX2__) && !defined(__AVX512F__)
// The same, NaN included. From the forms above, Clang makes a masked store of a value that goes
// back where it came from, and that is several times slower on AMD's cores.
inline Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
inline Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
inline Doubles min(Doubles a, Doubles b) { return _mm256_min_pd(a, b); }
inline Doubles max(Doubles a, Doubles b) { return _mm256_max_pd(a, b); }
#endif

inline Doubles square_root(Doubles x) {
#if defined(__AVX512F__)
  return _mm512_maskz_sqrt_pd(0xff, x);
#elif defined(__AVX2__)
  return _mm256_sqrt_pd(x);
#else
  return Doubles{__builtin_sqrt(x[0]), __builtin_sqrt(x[1])};
#endif
}

/// a * b + c, fused where the CPU can. For bounds only: its rounding depends on the level.
inline Floats multiply_add(Floats a, Floats b, Floats c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
  return _mm256_fmadd_ps(a, b, c);
#else
  return a * b + c;
#endif
}

/// A position in the arrays that a kernel walks: `at(array)` loads and `at.put(array, v)` stores.
struct Whole {
  size_t index;

  template <class T>
  Vector<T> operator()(const T* array) const {
    return load(array + index);
  }
  template <class T>
  void put(T* array, Vector<T> vector) const {
    store(array + index, vector);
  }
};

/// The same for the last, short vector. Lanes past the end load as zero and are not stored.
struct Partial {
  size_t index;
  size_t count;

  template <class T>
  Vector<T> operator()(const T* array) const {
#if defined(__AVX512F__)
    const uint64_t bytes = count * sizeof(T) < 64 ? (uint64_t{1} << count * sizeof(T)) - 1 : ~0ULL;
    return (Vector<T>)_mm512_maskz_loadu_epi8(bytes, array + index);
#else
#if defined(__AVX2__)
    if constexpr (sizeof(T) >= 4) {
      const auto words = static_cast<int32_t>(count * sizeof(T) / 4);
      const Vector<int32_t> wanted = Vector<int32_t>{0, 1, 2, 3, 4, 5, 6, 7} < words;
      return (Vector<T>)_mm256_maskload_ps(reinterpret_cast<const float*>(array + index),
                                           (__m256i)wanted);
    }
#endif
    Vector<T> vector = {};
    for (size_t lane = 0; lane < count; ++lane) vector[lane] = array[index + lane];
    return vector;
#endif
  }
  template <class T>
  void put(T* array, Vector<T> vector) const {
#if defined(__AVX512F__)
    const uint64_t bytes = count * sizeof(T) < 64 ? (uint64_t{1} << count * sizeof(T)) - 1 : ~0ULL;
    _mm512_mask_storeu_epi8(array + index, bytes, (__m512i)vector);
#else
    for (size_t lane = 0; lane < count; ++lane) array[index + lane] = vector[lane];
#endif
  }
};

/// Calls `body(at)` for each vector of n elements of type T.
template <class T, class Body>
[[gnu::always_inline]] inline void for_each_vector(size_t n, Body body) {
  constexpr size_t lanes = kBytes / sizeof(T);
  size_t i = 0;
  for (; i + lanes <= n; i += lanes) body(Whole{i});
  if (i < n) body(Partial{i, n - i});
}

/// The sum of `term(at)` over n doubles, the same to the bit at every level: element i always
/// joins running sum i mod 8, and the eight are added in order.
template <class Term>
[[gnu::always_inline]] inline double reproducible_sum(size_t n, Term term) {
  constexpr size_t kLanes = 8;
  Doubles sums[kLanes / kDoubles] = {};
  size_t i = 0;
  for (; i + kLanes <= n; i += kLanes) {
#pragma GCC unroll 4
    for (size_t v = 0; v < kLanes / kDoubles; ++v) sums[v] += term(Whole{i + v * kDoubles});
  }
  double lanes[kLanes];
  __builtin_memcpy(lanes, sums, sizeof lanes);
  for (; i < n; i += kDoubles) {
    const size_t count = min(kDoubles, n - i);
    const Doubles last = term(Partial{i, count});
    for (size_t lane = 0; lane < count; ++lane) lanes[(i + lane) % kLanes] += last[lane];
  }
  double total = 0;
  for (const double lane : lanes) total += lane;
  return total;
}

}  // namespace
}  // namespace ensel::simd
