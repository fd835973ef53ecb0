// The calibrators' passes over rows. Each gives the same bits at every level.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/level.hpp"

namespace ensel::simd {

struct Extent {
  double low;
  double high;
};

/// The log-odds against the positive class: slope * (score * scale - center) + intercept.
struct Line {
  double scale;
  double center;
  double slope;
  double intercept;
};

struct PlattRows {
  const double* scores;
  const int32_t* labels;
  const double* weights;  ///< Null if all are 1.
  double weight_scale;
  /// The probability that each class's target gives to the other class.
  double positive_doubt;
  double negative_doubt;
};

/// The first and second derivatives of the cross-entropy.
struct Derivatives {
  double slope;
  double intercept;
  double slope_slope;
  double slope_intercept;
  double intercept_intercept;
};

struct CalibrationKernels {
  /// Of at least one value. `low` is NaN if any is not finite.
  Extent (*extent)(const double* values, size_t n);
  double (*class_weight)(int32_t label, const int32_t* labels, const double* weights, size_t n);
  /// ln(p / (1 - p)), with both parts raised to at least 1e-15.
  void (*logit)(const double* probabilities, size_t n, double* out);
  /// ln(p), with p raised to at least 1e-15; `out` may be `probabilities`.
  void (*logarithm)(const double* probabilities, size_t n, double* out);
  /// exp(factor * value), for products of at most 0; `out` may be `values`.
  void (*exponential)(const double* values, size_t n, double factor, double* out);
  /// 1 / (1 + exp(line)); `out` may be `scores`.
  void (*sigmoid)(const double* scores, size_t n, Line line, double* out);
  /// For each score, how many of the limits it reaches.
  void (*count_reached)(const double* limits, size_t n_limits, const double* scores, size_t n,
                        int64_t* counts);
  size_t few_limits;  ///< Up to this many, `count_reached` beats a binary search.
  Derivatives (*differentiate)(const PlattRows& rows, size_t begin, size_t end, Line line);
};

}  // namespace ensel::simd
