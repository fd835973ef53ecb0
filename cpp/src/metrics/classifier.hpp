// Predicts classes from sums of `count` models: by threshold for two, by first argmax for more.
#pragma once

#include "metrics/tally.hpp"

namespace ensel {

class Classifier {
 public:
  Classifier(size_t n_columns, double threshold, double count);

  /// The least sum that is classed as positive.
  double cut() const { return cut_; }
  int32_t classify(const double* sums) const;
  /// Adds rows, whose labels and weights are given in step with the sums. Null weights are 1.
  void add_rows(const double* sums, const int32_t* labels, const double* weights, size_t n_rows,
                Tally& tally) const;

 private:
  size_t n_columns_;
  double count_;
  double cut_;
};

}  // namespace ensel
