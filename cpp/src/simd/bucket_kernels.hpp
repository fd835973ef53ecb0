// Histograms of a candidate's sums, one for each kind of row, and the rankings that they allow.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/level.hpp"

namespace ensel::simd {

/// A histogram is cut into this many stretches of buckets, which lie side by side so that one pass
/// of plain vector additions accumulates them all. Each of its lines holds one bucket of every
/// stretch for the negatives, then the same for the positives.
inline constexpr int32_t kStretchBits = 4;
inline constexpr int32_t kStretches = 1 << kStretchBits;

/// A falling map from a sum to a bucket: even within `knee` of 0, and logarithmic beyond, since a
/// sum's position is the number of floats between `knee` and `knee + |sum|`, with the sum's sign.
struct BucketMap {
  float low;  ///< Sums are clamped to this range.
  float high;
  float knee;
  int32_t top;        ///< The position of `high`, plus kStretches.
  uint32_t scale;     ///< Spreads the distances from `top` over 32 bits.
  int32_t line_bits;  ///< A histogram has 2^line_bits lines,
  int32_t gap_bits;   ///< 2^gap_bits counts apart: several histograms may take turns.
};

struct BucketCells {
  const float* bases;
  /// Where the cell's histogram starts, plus kStretches for a positive, which also gains that many
  /// positions.
  const int32_t* offsets;
  const int32_t* weights;  ///< Null if all are 1.
  size_t size;
};

/// A total that favours the candidate, and by about how much.
struct Reading {
  double bound;
  double doubt;
};

/// The last two read one histogram and clear it. A count that overflows wraps to one of no
/// greater size, which can only hide mistakes.
struct BucketKernels {
  /// Adds each cell's weight to the bucket of its base plus its value. NaN joins the top bucket.
  void (*deal)(const float* values, const BucketCells& cells, const BucketMap& map,
               int32_t* counts);
  /// The summed weight of the pairs whose negative is in a higher bucket than their positive.
  /// `n_pairs` is at least that of all pairs.
  Reading (*inversions)(int32_t* counts, size_t n_lines, size_t line_size, double n_pairs);
  /// The weighted sum of the positives' precisions, counting the negatives in higher buckets, each
  /// `negative_unit` times, and the positives down to the next lower bucket. It is infinite if
  /// overflow has lost some of the `n_positives`.
  Reading (*precisions)(int32_t* counts, size_t n_lines, double negative_unit, double n_positives);
};

}  // namespace ensel::simd
