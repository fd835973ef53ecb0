// Comparisons of listed cells, for a whole block of models at once, in 16 bits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/level.hpp"

namespace ensel::simd {

/// A cell's height under a model is its level plus its base, and must fit int16. Each 16-bit field
/// is stored twice, since 32 bits can be broadcast straight from memory.
struct Cell {
  uint32_t offset;  ///< Of its levels in a block.
  uint32_t base;
};

/// It counts against each anchor whose height is below its own.
struct Rival : Cell {
  uint32_t weight;
};

/// The weight above an anchor: `certain`, plus `unit` times that of the rivals which count.
/// Their weights add up to at most 65535.
struct Tally {
  uint32_t n_rivals;
  float certain;
  float unit;
};

inline constexpr size_t kAnchors = 4;
inline constexpr size_t kMostRivals = 65535 / kAnchors;

/// Neighbouring positives, which are held in registers while their rivals stream by.
struct Group {
  Cell anchors[kAnchors];  ///< Spare places repeat an anchor, with no weight.
  float weights[kAnchors];
  uint32_t n_anchors;
  Tally negatives;
  Tally positives;     ///< Used only for precision.
  uint32_t n_fetched;  ///< How many of `Pairs::fetches` it and the groups before it need.
};

struct Pairs {
  const Group* groups;
  size_t n_groups;
  const Rival* rivals;      ///< Those of each tally in turn.
  const uint32_t* fetches;  ///< Cells' offsets in order of first use, for reading ahead.
};

/// A block holds `width` levels a cell. Each kernel writes one sum a model, which is wrong by under
/// 2e-6 of its size.
struct PairKernels {
  size_t width;
  /// Sums weight times the negatives above.
  void (*inversions)(const int16_t* block, const Pairs& pairs, double* out);
  /// Counts the negative rivals above each anchor, whatever the weights and whatever is certain.
  void (*count_inversions)(const int16_t* block, const Pairs& pairs, double* out);
  /// Sums weight times the negatives' share of all that is above.
  void (*imprecisions)(const int16_t* block, const Pairs& pairs, double* out);
};

}  // namespace ensel::simd
