#include "metrics/classifier.hpp"

#include <cmath>

#include "simd/score_kernels.hpp"

namespace ensel {

Classifier::Classifier(size_t n_columns, double threshold, double count)
    : n_columns_(n_columns), count_(count), cut_(threshold * count) {
  // Moves the cut by a few units in the last place, until it agrees with dividing by the count.
  while (cut_ > 0 && cut_ / count >= threshold) cut_ = std::nextafter(cut_, 0.0);
  while (cut_ / count < threshold) cut_ = std::nextafter(cut_, INFINITY);
}

int32_t Classifier::classify(const double* sums) const {
  if (n_columns_ == 1) return *sums >= cut_;
  double largest = sums[0];
  for (size_t c = 1; c < n_columns_; ++c) largest = std::max(largest, sums[c]);
  // Division by the count can make a slightly smaller sum equal to the largest.
  const double near = largest * (1 - 1e-15) - 1e-300;
  size_t first = 0;
  for (size_t c = n_columns_; c-- > 0;) first = sums[c] >= near ? c : first;
  while (sums[first] != largest && sums[first] / count_ != largest / count_) ++first;
  return static_cast<int32_t>(first);
}

void Classifier::add_rows(const double* sums, const int32_t* labels, const double* weights,
                          size_t n_rows, Tally& tally) const {
  if (n_columns_ > 1) {
    for (size_t i = 0; i < n_rows; ++i) {
      tally.add(labels[i], classify(sums + i * n_columns_), weights != nullptr ? weights[i] : 1);
    }
    return;
  }
  const auto& kernels = simd::kernels<simd::ScoreKernels>();
  const simd::Outcomes outcomes = kernels.outcomes(sums, cut_, labels, weights, n_rows);
  tally.add_binary(outcomes.true_positives, outcomes.false_positives, outcomes.false_negatives,
                   outcomes.true_negatives);
}

}  // namespace ensel
