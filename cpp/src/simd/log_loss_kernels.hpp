// The parts of the log loss screen. A model gives the true class the probability
// q = |value - pivot|, and the picks give it Q in all.
#pragma once

#include <cstddef>

#include "simd/level.hpp"
#include "simd/stream.hpp"

namespace ensel::simd {

/// Adding a model multiplies a cell's clipped total by 1 + max(0, slope q + shift).
struct GainCells {
  const float* pivots;
  const float* slopes;
  const float* shifts;
  const float* weights;
  size_t size;
};

struct TotalCells {
  const double* sums;
  const float* flips;  ///< 1 where the sums are for the other class, so that Q = count - sum.
  const double* weights;
  double even_weight;   ///< The weight that all cells with any have, or 0 if they differ.
  const float* anchor;  ///< An earlier step's tangents, or null.
  size_t size;
};

/// Weighted sums over cells, with z = max(Q, clip).
struct BlendTotals {
  double logs = 0;      ///< Of ln z.
  double clipped = 0;   ///< Of 1, where Q is below the clip.
  double fragile = 0;   ///< Of 1 / z, where flipped.
  double anchored = 0;  ///< Of z over the anchor's z.
};

/// The float sums are within 4e-6 of their size.
struct LogLossKernels {
  /// Writes the slopes 1 / z, the shifts Q / z - 1 and the tangents, weight / z. All are 0 for a
  /// cell without weight.
  BlendTotals (*prepare)(const TotalCells& cells, double count, double clip, float* slopes,
                         float* shifts, float* tangents);
  /// The weighted sum of ln(1 + max(0, slope q + shift)).
  double (*gain)(Stream stream, const GainCells& cells);
  /// The same where every cell with a slope has the given weight, so that 32 share a logarithm.
  double (*even_gain)(Stream stream, const GainCells& cells, double weight);
  /// The sum of q times the tangent.
  double (*project)(Stream stream, const float* pivots, const float* tangents, size_t n);
};

}  // namespace ensel::simd
