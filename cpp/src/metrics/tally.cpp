#include "metrics/tally.hpp"

#include <cmath>

#include "registry.hpp"

namespace ensel {
namespace {

/// A power of two that brings the total weight near 1 without rounding.
double unit_scale(const Truth& truth) {
  return std::ldexp(1.0, -std::max(std::ilogb(truth.total_weight), -1000));
}

}  // namespace

double tally_accuracy(const Tally& tally, const Truth&) {
  double correct = 0;
  double total = 0;
  for (const Tally::Class& c : tally.classes) {
    correct += c.correct;
    total += c.predicted;
  }
  return correct / total;
}

double tally_balanced_accuracy(const Tally& tally, const Truth& truth) {
  double recalls = 0;
  double n_present = 0;
  for (size_t c = 0; c < tally.classes.size(); ++c) {
    if (truth.class_weights[c] == 0) continue;
    recalls += tally.classes[c].correct / truth.class_weights[c];
    ++n_present;
  }
  return recalls / n_present;
}

double tally_f1(const Tally& tally, const Truth& truth) {
  double total = 0;
  double n_present = 0;
  for (size_t c = truth.n_columns == 1 ? 1 : 0; c < tally.classes.size(); ++c) {
    const double involved = tally.classes[c].predicted + truth.class_weights[c];
    if (involved == 0) continue;
    total += 2 * tally.classes[c].correct / involved;
    ++n_present;
  }
  return n_present > 0 ? total / n_present : 0;
}

double tally_mcc(const Tally& tally, const Truth& truth) {
  const double scale = unit_scale(truth);
  double correct = 0;
  double chance = 0;
  double predicted = 0;
  double actual = 0;
  // Products over pairs of different classes are exactly 0 when only one class occurs.
  double predicted_pairs = 0;
  double actual_pairs = 0;
  for (size_t c = 0; c < tally.classes.size(); ++c) {
    const double p = tally.classes[c].predicted * scale;
    const double a = truth.class_weights[c] * scale;
    correct += tally.classes[c].correct * scale;
    chance += p * a;
    predicted_pairs += p * predicted;
    actual_pairs += a * actual;
    predicted += p;
    actual += a;
  }
  const double spread = 2 * std::sqrt(predicted_pairs * actual_pairs);
  return spread > 0 ? (correct * actual - chance) / spread : 0;
}

double tally_quadratic_kappa(const Tally& tally, const Truth& truth) {
  const double scale = unit_scale(truth);
  double by_chance = 0;
  for (size_t p = 0; p < tally.classes.size(); ++p) {
    for (size_t a = 0; a < tally.classes.size(); ++a) {
      const double distance = static_cast<double>(p) - static_cast<double>(a);
      by_chance +=
          distance * distance * (tally.classes[p].predicted * scale) * truth.class_weights[a];
    }
  }
  const double observed = tally.squared_distance * (truth.total_weight * scale);
  return by_chance > 0 ? (by_chance - observed) / by_chance : 0;
}

void Tally::add_binary(double true_positives, double false_positives, double false_negatives,
                       double true_negatives) {
  add(1, 1, true_positives);
  add(0, 1, false_positives);
  add(1, 0, false_negatives);
  add(0, 0, true_negatives);
}

void Tally::add(const Tally& other) {
  for (size_t c = 0; c < classes.size(); ++c) {
    classes[c].predicted += other.classes[c].predicted;
    classes[c].correct += other.classes[c].correct;
  }
  squared_distance += other.squared_distance;
}

TallyFormula formula_of(const Metric& metric) { return entry_of(metric).formula; }

}  // namespace ensel
