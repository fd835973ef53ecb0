// Comparisons of listed pairs of cells, for a whole block of models at once, in 16 bits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/level.hpp"

namespace ensel::simd {

/// A rival counts where its level, less its anchor's, is above the threshold. Each 16-bit field is
/// stored twice, since 32 bits can be broadcast straight from memory.
struct Rival {
  uint32_t offset;  ///< Of the cell's levels in a block.
  uint32_t threshold;
  uint32_t weight;
};

/// The weight above an anchor: `certain`, plus `unit` times that of its rivals which count.
/// Their weights add up to at most 65535.
struct Tally {
  uint32_t n_rivals;
  float certain;
  float unit;
};

/// A positive cell.
struct Anchor {
  uint32_t offset;
  float weight;
  Tally negatives;
  Tally positives;         ///< Used only for precision.
  uint32_t n_fetched = 0;  ///< How many of `Pairs::fetches` it and the anchors before it need.
};

struct Pairs {
  const Anchor* anchors;
  size_t n_anchors;
  const Rival* rivals;      ///< Those of each tally in turn.
  const uint32_t* fetches;  ///< Cells' offsets in order of first use, for reading ahead.
};

/// A block holds `width` levels a cell, from 0 to 32767. Each kernel writes one sum a model, which
/// is wrong by under 2e-6 of its size.
struct PairKernels {
  size_t width;
  /// Sums weight times the negatives above.
  void (*inversions)(const int16_t* block, const Pairs& pairs, double* out);
  /// Sums weight times the negatives' share of all that is above.
  void (*imprecisions)(const int16_t* block, const Pairs& pairs, double* out);
};

}  // namespace ensel::simd
