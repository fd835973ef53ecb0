// Keys that carry a row's 0 or 1 label through a sort of plain doubles.
//
// A key is a sum's bits, moved up one place to make room for the label. That doubles the exponent,
// so it is a finite double, in the same order as the sum, for sums from 2^-980 to 2^40. Adding the
// former lifts zero into that range, and changes no sum above 2^-900.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/level.hpp"

namespace ensel::simd {

struct KeyKernels {
  /// Returns whether every sum fits a key. None may be negative. `keys` may be `sums`.
  bool (*encode)(const double* sums, const int32_t* labels, size_t n, double* keys);
  /// Writes label - sum / count for each key.
  void (*gaps)(const double* keys, size_t n, double count, double* out);
  /// The first i from `begin` to `end` at which sorted keys pass from the negatives of a sum to
  /// the positives of the same sum; otherwise `end`. Reads the key before `begin`.
  size_t (*find_mixed_tie)(const double* keys, size_t begin, size_t end);
};

}  // namespace ensel::simd
