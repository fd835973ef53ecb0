#include "metrics/confusion.hpp"

#include <cmath>

#include "metrics/options.hpp"
#include "metrics/ranking.hpp"
#include "require.hpp"
#include "simd/score_kernels.hpp"

namespace ensel {
namespace {

double accuracy(const Tally& tally, const Truth&) {
  double correct = 0;
  double total = 0;
  for (const Tally::Class& c : tally.classes) {
    correct += c.correct;
    total += c.predicted;
  }
  return correct / total;
}

double balanced_accuracy(const Tally& tally, const Truth& truth) {
  double recalls = 0;
  double n_present = 0;
  for (size_t c = 0; c < tally.classes.size(); ++c) {
    if (truth.class_weights[c] == 0) continue;
    recalls += tally.classes[c].correct / truth.class_weights[c];
    ++n_present;
  }
  return recalls / n_present;
}

double f1(const Tally& tally, const Truth& truth) {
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

/// A power of two that brings the total weight near 1 without rounding.
double unit_scale(const Truth& truth) {
  return std::ldexp(1.0, -std::max(std::ilogb(truth.total_weight), -1000));
}

double mcc(const Tally& tally, const Truth& truth) {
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

double quadratic_kappa(const Tally& tally, const Truth& truth) {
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

class AtThreshold : public Scorer {
 public:
  AtThreshold(const Truth& truth, const Metric& metric)
      : truth_(truth), formula_(formula_of(metric)), threshold_(threshold_of(metric)) {}

  double cell_ns() const override { return 1; }

  double score(const Blended& blended, Team& team) const override {
    const Classifier classifier(truth_.n_columns, threshold_, blended.count);
    const size_t block = std::max<size_t>(block_rows(truth_.n_columns, 4096), 64);
    std::vector parts(Team::count_chunks(truth_.n_rows, block), Tally(truth_));
    team.split(truth_.n_rows, block, cell_ns() * static_cast<double>(truth_.n_columns),
               [&](size_t begin, size_t end) {
                 classifier.add_rows(blended.sums(begin, end).data(), &truth_.labels[begin],
                                     truth_.is_weighted() ? &truth_.weights[begin] : nullptr,
                                     end - begin, parts[begin / block]);
               });
    for (size_t i = 1; i < parts.size(); ++i) parts[0].add(parts[i]);
    return formula_(parts[0], truth_);
  }

  std::optional<double> threshold(const Blended&, Team&) const override {
    return truth_.n_columns == 1 ? std::optional(threshold_) : std::nullopt;
  }

 private:
  const Truth& truth_;
  TallyFormula formula_;
  double threshold_;
};

class AtBestThreshold : public Scorer {
 public:
  AtBestThreshold(const Truth& truth, const Metric& metric, Team& team)
      : truth_(truth), ranking_(truth, 0, team), formula_(formula_of(metric)) {}

  double score(const Blended& blended, Team& team) const override {
    return best_cut(blended, team).score;
  }

  /// Midway between the rows on either side of the cut, which suits new rows best.
  std::optional<double> threshold(const Blended& blended, Team& team) const override {
    const Cut cut = best_cut(blended, team);
    if (cut.below < 0) return 0.0;
    const double below = cut.below / blended.count;
    const double above = std::min(cut.above / blended.count, 1.0);
    return std::max((below + above) / 2, std::nextafter(below, 2.0));
  }

 private:
  struct Cut {
    double score;
    double above;
    double below;
  };

  Cut best_cut(const Blended& blended, Team& team) const {
    Tally tally(truth_);
    Group taken{INFINITY, 0, 0};
    Cut best{-INFINITY, 0, 0};
    const auto consider = [&](double below, double positives_left, double negatives_left) {
      tally.classes[0] = tally.classes[1] = {};
      tally.squared_distance = 0;
      tally.add_binary(taken.positives, taken.negatives, positives_left, negatives_left);
      const double score = formula_(tally, truth_);
      if (score > best.score) best = {score, taken.sum, below};
    };
    // Lowering the cut past a group of negatives never helps, so only some cuts need scoring.
    bool promising = true;
    ranking_.for_each_group(blended, team, [&](const Group& group) {
      if (promising) {
        consider(group.sum, std::max(ranking_.positives() - taken.positives, 0.0),
                 std::max(ranking_.negatives() - taken.negatives, 0.0));
      }
      promising = group.positives > 0;
      taken = {group.sum, taken.positives + group.positives, taken.negatives + group.negatives};
    });
    consider(-1, 0, 0);
    return best;
  }

  const Truth& truth_;
  Ranking ranking_;
  TallyFormula formula_;
};

}  // namespace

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

TallyFormula formula_of(const Metric& metric) {
  if (metric.name() == "balanced_accuracy") return balanced_accuracy;
  if (metric.name() == "f1") return f1;
  if (metric.name() == "mcc") return mcc;
  if (metric.name() == "quadratic_kappa") return quadratic_kappa;
  return accuracy;
}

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

std::unique_ptr<Scorer> make_confusion_metric(const Truth& truth, const Metric& metric,
                                              Team& team) {
  const MetricOptions& options = metric.options();
  require(truth.n_columns == 1 || !(options.threshold || options.best_threshold), metric.name(),
          " takes a threshold only with two classes; predictions has ", truth.n_columns);
  if (options.best_threshold) return std::make_unique<AtBestThreshold>(truth, metric, team);
  return std::make_unique<AtThreshold>(truth, metric);
}

}  // namespace ensel
