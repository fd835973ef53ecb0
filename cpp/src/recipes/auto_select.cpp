// Selection with nothing to tune.
#include <numeric>

#include "ensemble/describe.hpp"
#include "recipes/output_scaling.hpp"
#include "recipes/plan.hpp"

namespace ensel {
namespace {

constexpr int kStretchRounds = 2;

// Rough costs, for each value in the library, of the work that a time limit cannot cut short.
constexpr double kSecondsToStart = 2e-9;
constexpr double kSecondsToCalibrate = 25e-9;

/// Platt takes weights as counts, so light ones are scaled up to average 1.
std::vector<double> as_counts(std::span<const double> weights) {
  const auto n_counted = std::ranges::count_if(weights, [](double weight) { return weight > 0; });
  const double mean =
      std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(n_counted);
  std::vector<double> counts(weights.begin(), weights.end());
  for (double& count : counts) count /= std::min(mean, 1.0);
  return counts;
}

/// Follows a plan's recipes, for as long as there is time.
class Cook {
 public:
  Cook(const Problem& problem, bool calibrate, uint32_t seed, Run& run)
      : whole_(problem), calibrate_(calibrate), seed_(uint64_t{seed} << 32), run_(run) {}

  bool stopped_early() const { return stopped_early_; }

  /// Gives the ensemble a formula of these models, or leaves it as it is if there is no time.
  void improve(Ensemble& ensemble, std::span<const size_t> models) {
    Problem problem = whole_.of(whole_.predictions.subset(models));
    if (!has_time(problem)) return;
    const Plan plan = make_plan(problem, calibrate_, run_.execution());
    std::vector<int32_t> labels;
    if (plan.needs_labels) {
      problem.targets.labels = labels = as_labels(problem.targets.values);
      problem.targets.values = {};
    }

    Formula formula = ensemble.formula();
    formula.parts.clear();
    formula.output.reset();
    const auto add = [&](std::optional<Part> part) {
      if (!part) return;
      std::vector<double> counts(whole_.n_models());
      for (size_t i = 0; i < models.size(); ++i) counts[models[i]] = part->counts[i];
      part->counts = std::move(counts);
      formula.parts.push_back(std::move(*part));
    };
    if (!plan.raw.empty() && has_time(problem)) add(cook_part(plan, plan.raw, problem));
    if (!plan.calibrated.empty() && has_time(problem, kSecondsToCalibrate)) {
      add(cook_calibrated_part(plan, problem));
    }
    if (formula.parts.empty()) return;
    formula.of_probabilities = blends_probabilities(formula, problem.metric.name());
    ensemble.set_formula(formula);
    if (!plan.moves_cut) return;
    formula.output = cut_mover(run_.predict(ensemble, whole_.predictions), problem, run_);
    ensemble.set_formula(std::move(formula));
  }

 private:
  std::optional<Part> cook_calibrated_part(const Plan& plan, Problem problem) {
    const std::vector<double> counts = as_counts(problem.targets.weights);
    problem.targets.weights = counts;
    const CalibratedLibrary library = run_.calibrate(problem, {*plan.calibrator});
    std::optional<Part> part = cook_part(plan, plan.calibrated, problem.of(library.predictions));
    if (part) part->models = library.maps.subset(members_of(part->counts));
    return part;
  }

  /// The mean of the recipes, or nothing if there is no time.
  std::optional<Part> cook_part(const Plan& plan, std::span<const Recipe> recipes,
                                const Problem& problem) {
    const std::vector<size_t> pool = best_models(problem, plan.pruned_by);
    Part part{follow(recipes, problem, pool)};
    if (members_of(part.counts).empty()) return {};
    for (int round = 0; plan.scale_is_free && round < kStretchRounds; ++round) {
      const auto stretched =
          Stretched::of(run_.mean(problem, part.counts), problem, run_.execution());
      if (!stretched) break;
      const Problem regression = stretched->problem();
      std::vector<double> again = follow(direct_recipes(regression.metric), regression, pool);
      if (!stopped_early_) part.counts = std::move(again);
    }
    if (plan.calibrator) {
      part.output = shrunk_calibrator(run_.mean(problem, part.counts), problem, run_);
    }
    return part;
  }

  /// The sum of the weights of those recipes that there is time for.
  std::vector<double> follow(std::span<const Recipe> recipes, const Problem& problem,
                             const std::vector<size_t>& pool) {
    std::vector<double> counts(problem.n_models());
    for (const Recipe& recipe : recipes) {
      if (!has_time(problem)) break;
      SelectOptions options = options_for(recipe, problem, pool);
      options.seed = ++seed_;
      const Selection selection = run_.select(problem.by(recipe.metric), std::move(options));
      const std::vector<double> weights = selection.weights();
      for (size_t model = 0; model < counts.size(); ++model) counts[model] += weights[model];
      stopped_early_ |= selection.stopped_early;
    }
    return counts;
  }

  std::vector<size_t> best_models(const Problem& problem, const Metric& metric) {
    std::vector<size_t> models(problem.n_models());
    std::iota(models.begin(), models.end(), 0);
    const size_t size = pool_size(problem);
    if (size == models.size()) return models;
    const std::vector<double> scores =
        score_models(problem.predictions, problem.targets, metric, run_.execution());
    const double sign = metric.greater_is_better() ? -1 : 1;
    std::ranges::stable_sort(models, {}, [&](size_t model) { return sign * scores[model]; });
    models.resize(size);
    std::ranges::sort(models);
    return models;
  }

  bool has_time(const Problem& problem, double value_seconds = kSecondsToStart) {
    const auto n_values = static_cast<double>(problem.n_models() * problem.n_cells());
    stopped_early_ |= !run_.has_time_for(n_values * value_seconds);
    return !stopped_early_;
  }

  const Problem& whole_;
  bool calibrate_;
  uint64_t seed_;
  Run& run_;
  bool stopped_early_ = false;
};

/// Keeps the best single model and the heaviest members that fit beside it. A heavy member may be
/// good only in company, such as one of two with opposite errors.
void cut_down(Ensemble& ensemble, size_t best, const SelectOptions& caps) {
  std::vector<double> weights = ensemble.weights();
  weights[best] += 1;
  std::vector<size_t> heaviest = members_of(weights);
  std::ranges::stable_sort(heaviest, std::greater(), [&](size_t model) { return weights[model]; });
  Formula formula = ensemble.formula();
  formula.parts = {{std::vector<double>(weights.size())}};
  for (const size_t model : caps.admit_each(heaviest)) {
    formula.parts[0].counts[model] = weights[model];
  }
  formula.output.reset();
  ensemble.set_formula(std::move(formula));
}

}  // namespace

Ensemble auto_select(const Predictions& predictions, const Targets& targets, const Metric& metric,
                     const RecipeOptions& options, bool calibrate, const Execution& execution) {
  Problem problem{predictions, targets, metric};
  Run run(options.time_limit, options.progress, options.run_bags, execution);
  const SelectOptions caps{.steps = 1,
                           .max_models = options.max_models,
                           .costs = options.costs,
                           .budget = options.budget,
                           .on_invalid = options.on_invalid};
  // Finding the best model checks the input, and gives an answer however short the time.
  const Selection first = run.select(problem, caps);
  Ensemble ensemble = to_ensemble(first, predictions, targets, metric);
  std::vector<size_t> models;
  for (size_t model = 0; model < predictions.n_models(); ++model) {
    const bool fits = !options.budget || options.costs[model] <= *options.budget;
    if (fits && !std::ranges::binary_search(first.dropped, model)) models.push_back(model);
  }

  const Mended mended = mend(problem, options.on_invalid, execution);
  Cook cook(problem, calibrate, options.seed, run);
  cook.improve(ensemble, models);
  if (caps.admit_each(ensemble.members()).size() < ensemble.members().size()) {
    cut_down(ensemble, first.order[0], caps);
    cook.improve(ensemble, std::vector(ensemble.members()));
  }
  run.assess(ensemble, problem);
  ensemble.order.clear();
  ensemble.trajectory.clear();
  ensemble.stopped_early = cook.stopped_early();
  return ensemble;
}

}  // namespace ensel
