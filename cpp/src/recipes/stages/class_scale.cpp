// The scale of a model of classes: a logistic regression on its scores, on the log-odds of the
// classes' rates, which undoes training with class weights, and on a constant.
#include <cmath>

#include "ensemble/model_scale.hpp"
#include "ensemble/row_unit.hpp"
#include "numerics/dense.hpp"
#include "recipes/stages/class_intercepts.hpp"
#include "recipes/stages/model_scales.hpp"
#include "recipes/tuning.hpp"

namespace ensel {
namespace {

using namespace tuning;
using fitting::Vector;

struct ScaleFit {
  ModelScale scale;
  double loss;
  double first_loss;
  Vector first_slopes;  ///< Of the loss, for each cell.
};

/// Each column's rate in log-odds, or its centred log, without the sample's rows of any `parity`.
Vector rates_without(const ModelSample& sample, std::optional<size_t> parity) {
  const fitting::Objective& objective = sample.objective;
  const CheckedTargets& truth = sample.surrogate.problem.truth;
  Vector counts(objective.n_columns);
  double total = 0;
  if (truth.task == kMulticlass) {  // Many classes need all the rows, whose counts are at hand.
    counts = truth.class_weights;
    for (size_t i = parity.value_or(objective.n_rows); i < objective.n_rows; i += 2) {
      const uint32_t row = sample.runs.rows[i];
      counts[static_cast<size_t>(truth.labels[row])] -= truth.weight(row);
    }
    const double rows_a_weight = static_cast<double>(truth.n_rows) / truth.total_weight;
    for (double& count : counts) total += count = std::max(count, 0.0) * rows_a_weight;
  }
  for (size_t i = 0; truth.task != kMulticlass && i < objective.n_rows; ++i) {
    const double weight = i % 2 == parity ? 0 : objective.weights[i * counts.size()];
    total += weight;
    feature_kernels().add(weight, &objective.targets[i * counts.size()], counts.size(),
                          counts.data());
  }
  // Among many classes a count's noise can be most of its spread, so they are drawn together.
  if (sample.surrogate.columns.is_softmax) {
    const double mean = total / static_cast<double>(counts.size());
    double variance = 1e-300;
    for (const double count : counts)
      variance += (count - mean) * (count - mean) / static_cast<double>(counts.size());
    const double share = std::max(1 - kRateNoise * mean / variance, 0.0);
    for (double& count : counts) count = mean + share * (count - mean);
  }
  for (double& count : counts) count = (count + 0.5) / (total + 1);
  to_space(Space::logit, sample.surrogate.columns, 1e-15, {}, counts);
  return counts;
}

/// Even and odd rows each get the rates without them, as a rare class's would give its rows away.
Vector rates_of_cells(const ModelSample& sample) {
  const std::array rates = {rates_without(sample, 0), rates_without(sample, 1)};
  Vector cells;
  for (size_t i = 0; i < sample.objective.n_rows; ++i)
    cells.insert(cells.end(), rates[i % 2].begin(), rates[i % 2].end());
  return cells;
}

/// Newton's method, from the model as it is if it gives probabilities. It stops at once if its
/// first step would gain less than `least_share` of the loss.
ScaleFit fit_line(ModelScale scale, const ModelSample& sample, double least_share = 0) {
  const auto& kernels = feature_kernels();
  const fitting::Objective& objective = sample.objective;
  const FittedColumns columns = sample.surrogate.columns;
  const size_t n = objective.targets.size();
  const bool has_rates = columns.n_columns > 1;

  std::vector<Vector> features(1, Vector(n));
  scale_inputs(scale, columns, sample.given.size() / objective.n_rows, sample.given, features[0]);
  const double center = row_sum(features[0]) / static_cast<double>(n);
  for (double& input : features[0]) input -= center;
  const double spread =
      std::max(std::sqrt(fitting::dot(features[0], features[0]) / static_cast<double>(n)),
               1e-9 * std::abs(center) + 1e-150);
  for (double& input : features[0]) input *= 1 / spread;
  const bool is_probability = scale.reading == Reading::probabilities;
  Vector start = {is_probability ? spread : 0};
  if (has_rates) {
    features.push_back(rates_of_cells(sample));
    start.push_back(is_probability ? 0 : 1);
  }
  if (!columns.is_softmax) {
    features.emplace_back(n, 1.0);
    start.push_back(is_probability ? center : 0);
  }

  Vector precisions(start.size(), kScalePrecision);
  if (has_rates) precisions[1] = kRatePrecision;

  Vector sums(n), slopes(n), curvatures(n), weighted(n);
  const auto evaluate = [&](const Vector& at) {
    std::ranges::fill(sums, 0.0);
    for (size_t f = 0; f < at.size(); ++f) kernels.add(at[f], features[f].data(), n, sums.data());
    double loss =
        objective.differentiate(0, objective.n_rows, sums.data(), slopes.data(), curvatures.data());
    for (size_t f = 0; f < at.size(); ++f)
      loss += precisions[f] * std::pow(at[f] - start[f], 2) / 2;
    return loss;
  };
  Vector at = start;
  double loss = evaluate(at);
  ScaleFit fit{{}, loss, loss, slopes};
  fitting::Matrix hessian(at.size());
  for (int step = 0; step < kMostScaleSteps; ++step) {
    Vector gradient(at.size());
    std::vector<Vector> row_sums(at.size());
    for (size_t f = 0; f < at.size(); ++f) {
      gradient[f] = fitting::dot(slopes, features[f]) + precisions[f] * (at[f] - start[f]);
      kernels.multiply(curvatures.data(), features[f].data(), n, weighted.data());
      for (size_t first = 0; columns.is_softmax && first < n; first += columns.n_columns) {
        const double sum = row_sum({&weighted[first], columns.n_columns});
        row_sums[f].push_back(sum / std::sqrt(objective.weights[first] + 1e-300));
      }
      for (size_t g = 0; g <= f; ++g) {
        hessian(f, g) = hessian(g, f) =
            fitting::dot(weighted, features[g]) - fitting::dot(row_sums[f], row_sums[g]);
      }
      hessian(f, f) = std::max(hessian(f, f), 0.0) + precisions[f];
    }
    const Vector move = fitting::Cholesky(hessian).solve(gradient);
    if (fitting::dot(move, gradient) / 2 <
        std::max(kLeastScaleStep, step == 0 ? least_share * loss : 0))
      break;
    const Vector from = at;
    const double before = loss;
    double share = 1;
    do {
      loss = evaluate(at = fitting::plus(from, -share, move));
      share /= 3;
    } while (!(loss <= before) && share > 1e-6);
    if (!(loss <= before)) {
      at = from, loss = before;
      break;
    }
  }
  if (has_rates) {  // Unless they clearly help, the rates bring only their noise.
    Vector along(at.size());
    along[1] = 1;
    along = fitting::Cholesky(hessian).solve(along);
    const double gain = at[1] * at[1] / along[1] / 2;
    const double share = has_too_many_classes(sample.surrogate.problem) ? kMiscalibratedShare : 0;
    if (gain < std::max(kLeadOfCurve, share * loss)) {
      at = fitting::plus(at, -at[1] / along[1], along);
      at[1] = 0;
      loss += gain;
    }
  }
  scale.slope = at[0] / spread;
  scale.intercepts.assign(columns.n_columns,
                          columns.is_softmax ? 0 : at.back() - scale.slope * center);
  if (has_rates)
    scale.intercepts = fitting::plus(scale.intercepts, at[1], rates_without(sample, {}));
  if (std::ranges::min(scale.intercepts) == std::ranges::max(scale.intercepts))
    scale.intercepts.resize(1);
  fit.scale = std::move(scale);
  fit.loss = loss;
  return fit;
}

/// A model that gives exact zeros, such as a forest, means by them about half its least step.
double least_probability_of(std::span<const double> given, bool is_softmax) {
  double least = 1;
  bool has_zeros = false;
  for (const double p : given) {
    const double doubt = is_softmax ? p : std::min(p, 1 - p);
    has_zeros |= doubt <= 0;
    least = std::min(least, doubt > 0 ? doubt : 1);
  }
  const double floor = is_softmax ? 1e-15 : kLeastOfFloat32;
  return has_zeros ? std::clamp(least / 2, floor, kMostLeastProbability) : floor;
}

/// Scores as they are, or by their ranks.
ScaleFit fit_scores(const ModelSample& sample) {
  const FittedColumns columns = sample.surrogate.columns;
  ScaleFit plain = fit_line({Reading::scores}, sample);
  const auto n_outside =
      std::ranges::count_if(sample.given, [](double score) { return score < 0 || score > 1; });
  if (plain.scale.slope > 1 / kLogitSlope && plain.scale.slope < kLogitSlope &&
      static_cast<double>(n_outside) >= kLogitsOutside * static_cast<double>(sample.given.size()))
    plain.scale.reading = Reading::logits;
  if (columns.is_softmax) return plain;
  Vector inputs(sample.objective.targets.size());
  scale_inputs(plain.scale, columns, sample.given.size() / sample.objective.n_rows, sample.given,
               inputs);
  const auto curve =
      quantile_curve(std::move(inputs), [](double share) { return std::log(share / (1 - share)); });
  if (!curve) return plain;
  ScaleFit ranked = fit_line({Reading::scores, curve}, sample);
  ranked.scale.curve = extended(*curve);
  return ranked.loss < plain.loss - kLeadOfCurve ? ranked : plain;
}

}  // namespace

ModelScale fit_class_scale(const ModelSample& sample, bool is_within_0_and_1) {
  const FittedColumns columns = sample.surrogate.columns;
  if (!is_within_0_and_1) return fit_scores(sample).scale;
  if (sample.objective.n_rows < kFewestRowsToCorrect) return {};
  if (std::ranges::all_of(sample.given, [](double p) { return p == 0 || p == 1; }))
    return fit_line({Reading::votes}, sample).scale;

  const double share = kMiscalibratedShare;
  ScaleFit fit = fit_line({.reading = Reading::probabilities,
                           .least = least_probability_of(sample.given, columns.is_softmax)},
                          sample, share / 2);
  const double gain = fit.first_loss - fit.loss;
  if (gain < share * fit.first_loss ||
      gain < kClearScaleGain * design_effect(fit.first_slopes, sample.runs))
    return {};
  if (fit.scale.slope > 1 / kLogitSlope && fit.scale.slope < kLogitSlope) return fit.scale;
  const ScaleFit as_scores = fit_scores(sample);
  return as_scores.loss < fit.loss - kLeadOfCurve ? as_scores.scale : fit.scale;
}

}  // namespace ensel
