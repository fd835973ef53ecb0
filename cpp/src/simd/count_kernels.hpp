// Counting, for each of many values, the anchors below it. The anchors lie bucket by bucket.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/level.hpp"

namespace ensel::simd {

/// A rising map from a value to a position: even within a unit of `centre`, and logarithmic beyond.
struct Positions {
  double centre;
  double units_per_value;
  double low;  ///< In units from the centre, like `high`. Values are clamped to this range.
  double high;
};

inline constexpr size_t kAnchorsAtOnce = 4;
inline constexpr size_t kMostUnsorted = 64;

struct Anchors {
  /// A bucket of more than kMostUnsorted is sorted. kAnchorsAtOnce infinities follow the last.
  const double* values;
  const uint32_t* starts;  ///< Of each bucket, and the end of the last.
};

struct CountKernels {
  /// Writes each value's distance from the lowest position, shifted right.
  void (*find_buckets)(const double* values, size_t n, const Positions& map, int shift,
                       uint32_t* buckets);
  /// Counts 2 for each anchor below each value, and 1 for each that equals it.
  uint64_t (*halves_below)(const double* values, const uint32_t* buckets, size_t n,
                           const Anchors& anchors);
};

}  // namespace ensel::simd
