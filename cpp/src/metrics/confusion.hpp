// The metrics of predicted classes: accuracy, balanced_accuracy, f1, mcc and quadratic_kappa.
#pragma once

#include <vector>

#include "metrics/truth.hpp"

namespace ensel {

/// What these metrics need of a confusion matrix, in space linear in the classes.
struct Tally {
  struct Class {
    double predicted = 0;
    double correct = 0;
  };

  explicit Tally(const Truth& truth) : classes(truth.class_weights.size()) {}

  void add(int32_t label, int32_t predicted, double weight) {
    Class& tally = classes[static_cast<size_t>(predicted)];
    const double distance = label - predicted;
    tally.predicted += weight;
    tally.correct += weight * (label == predicted);
    squared_distance += weight * distance * distance;
  }
  void add_binary(double true_positives, double false_positives, double false_negatives,
                  double true_negatives);
  void add(const Tally& other);

  std::vector<Class> classes;
  double squared_distance = 0;
};

using TallyFormula = double (*)(const Tally& tally, const Truth& truth);

TallyFormula formula_of(const Metric& metric);

/// Predicts classes from sums of `count` models: by threshold for two, by first argmax for more.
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
