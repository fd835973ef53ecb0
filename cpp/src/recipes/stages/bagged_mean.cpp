#include "recipes/stages/bagged_mean.hpp"

#include <cmath>
#include <numeric>
#include <random>

#include "calibration/rows.hpp"
#include "data/strided_read.hpp"
#include "fitting/design.hpp"
#include "fitting/sample.hpp"
#include "fitting/simplex.hpp"
#include "fitting/unit_fit.hpp"
#include "recipes/tuning.hpp"
#include "support/indices.hpp"

namespace ensel {
namespace {

using namespace tuning;
using namespace fitting;

/// Numbers whose weighted mean over the models has the objective's loss.
struct Mixable {
  std::span<double> of(size_t model) {
    return {&cells[model * objective.targets.size()], objective.targets.size()};
  }

  Objective objective;
  Buffer<double> cells;
  Vector losses;  ///< Of each model alone.
};

/// Log loss reads only the probability of what came true.
Mixable true_probabilities(const Surrogate& surrogate, const Rows& rows,
                           std::span<const size_t> models, ThreadTeam& team) {
  const CheckedTargets& truth = surrogate.problem.truth;
  const size_t n_given = surrogate.columns.n_columns;
  const size_t width = truth.has_labels() ? 1 : n_given;
  const size_t n = rows.size() * width;
  const auto weight = [&](size_t i, size_t c) {
    return truth.weight(rows[i]) / truth.largest_weight *
           (truth.task == kSoftLabels ? truth.target(rows[i], c) : 1);
  };
  Mixable mixable{{Family::mixture,
                   rows.size(),
                   width,
                   tabulate<double>(rows.size(), width, team, [](size_t, size_t) { return 1; }),
                   tabulate<double>(rows.size(), width, team, weight),
                   {}},
                  Buffer<double>(models.size() * n),
                  Vector(models.size())};
  const double least = kLeastMixedProbability / static_cast<double>(n_given);
  team.split(
      rows.size(), block_rows(n_given, 256), static_cast<double>(models.size() * n_given),
      [&](size_t begin, size_t end) {
        const size_t n_rows = end - begin;
        const Buffer<double> given = surrogate.read(std::span(rows).subspan(begin, n_rows), models);
        Vector targets(n_rows * width);
        for (size_t i = 0; truth.is_two_sided() && i < targets.size(); ++i)
          targets[i] = truth.target(rows[begin + i / width], i % width);
        for (size_t m = 0; m < models.size(); ++m) {
          const double* const own = &given[m * n_rows * n_given];
          double* const out = &mixable.of(m)[begin * width];
          if (truth.task == kMulticlass) {
            for (size_t i = 0; i < n_rows; ++i)
              out[i] = std::max(
                  own[i * n_given + static_cast<size_t>(truth.labels[rows[begin + i]])], least);
          } else if (truth.is_two_sided()) {
            for (size_t i = 0; i < targets.size(); ++i)
              out[i] = std::max(std::abs(1 - targets[i] - own[i]), least);
          } else {
            for (size_t i = 0; i < targets.size(); ++i) out[i] = std::max(own[i], least);
          }
        }
      });
  team.run(models.size(), static_cast<double>(n), [&](size_t m) {
    Buffer<double> logs(n);
    calibration::kernels().logarithm(mixable.of(m).data(), n, logs.data());
    mixable.losses[m] = -dot(logs, mixable.objective.weights);
  });
  return mixable;
}

/// Each model's deviation from the best models' median, in units.
Mixable deviations_in_units(const Surrogate& surrogate, const Rows& rows,
                            std::span<const size_t> models, ThreadTeam& team) {
  const auto& kernels = feature_kernels();
  Mixable mixable{surrogate.objective(rows, team), surrogate.read(rows, models, team),
                  Vector(models.size())};
  Objective& objective = mixable.objective;
  const size_t n = objective.targets.size();
  const size_t n_columns = objective.n_columns;
  to_space(surrogate.space, surrogate.columns, 0, {}, mixable.cells);
  team.run(models.size(), static_cast<double>(n), [&](size_t m) {
    mixable.losses[m] = kernels.root_error(mixable.of(m).data(), 1, 0, objective.targets.data(),
                                           objective.weights.data(), n);
  });
  std::vector<size_t> best = indices_below(models.size());
  std::ranges::stable_sort(best, {}, [&](size_t m) { return mixable.losses[m]; });
  best.resize(std::min(best.size(), kMostForCenter));
  Vector runs;
  for (const size_t m : best) runs.insert(runs.end(), mixable.of(m).begin(), mixable.of(m).end());
  const Consensus consensus =
      consensus_of(runs, n, surrogate.problem.task() == kQuantiles ? n_columns : 1);
  Buffer<double> units = relative_units(
      fit_row_unit(consensus, objective.targets, objective.weights, n_columns), consensus);
  const Vector column_units = typical_errors(objective, consensus.center, units);
  for (size_t c = 0; c < n_columns; ++c) {
    for (size_t i = c; i < n; i += n_columns) units[i] *= column_units[c];
  }
  Buffer<double> emphasis(n);
  surrogate.put_in_units(objective, 0, consensus.center, units, column_units, emphasis);
  weigh_by_size(objective, std::move(emphasis));
  for (double& unit : units) unit = 1 / unit;
  const double limit = models.size() < 3 ? 1e15 : kWidestHold;
  team.run(models.size(), 2 * static_cast<double>(n), [&](size_t m) {
    double* const own = mixable.of(m).data();
    kernels.deviate(own, consensus.center.data(), units.data(), limit, n, own);
    Buffer<double> slopes(n), curvatures(n);
    mixable.losses[m] =
        objective.differentiate(0, objective.n_rows, own, slopes.data(), curvatures.data());
  });
  return mixable;
}

/// For each row, how its targets lie to these models' mean. Of values only the side counts, so that
/// the rows' sizes do not.
Vector residuals_of(const Surrogate& surrogate, const Rows& rows, std::span<const size_t> models,
                    ThreadTeam& team) {
  const CheckedTargets& truth = surrogate.problem.truth;
  // Classes that share a row would cancel, so the commonest stands for them.
  const auto commonest = static_cast<size_t>(std::ranges::max_element(truth.class_weights) -
                                             truth.class_weights.begin());
  const bool is_one = surrogate.columns.is_softmax;
  const Buffer<double> cells = read_models(
      is_one ? surrogate.fitted.column(commonest) : surrogate.fitted, rows, models, team);
  const size_t n = cells.size() / models.size();
  const size_t width = n / rows.size();
  Vector mean(n);
  for (size_t first = 0; first < cells.size(); first += n)
    feature_kernels().add(1 / static_cast<double>(models.size()), &cells[first], n, mean.data());
  Vector residuals(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    for (size_t c = 0; c < width; ++c) {
      const double error = truth.target(rows[i], is_one ? commonest : c) - mean[i * width + c];
      residuals[i] += surrogate.space == Space::logit ? error : (error > 0) - (error < 0);
    }
  }
  return residuals;
}

/// The loss near the best mean of some models.
struct Expansion {
  double loss(const Vector& weights) const {
    return constant + dot(weights, linear) + dot(weights, hessian.times(weights)) / 2;
  }

  Matrix hessian;
  Vector linear;
  double constant = 0;
  std::vector<Vector> noise;  ///< For each run, its gradient less its share of the whole.
};

Expansion expand(Mixable& mixable, std::span<const size_t> pool, const RowRuns& runs,
                 ThreadTeam& team) {
  const Objective& objective = mixable.objective;
  const size_t n = objective.targets.size();
  Vector at(pool.size());
  const size_t n_first = std::min(pool.size(), kMostForCenter);
  Design design(runs.ends, objective.n_columns, pool.size());
  std::ranges::fill(design.offsets(), 0.0);
  for (size_t i = 0; i < n_first; ++i) {
    at[i] = 1 / static_cast<double>(n_first);
    feature_kernels().add(at[i], mixable.of(pool[i]).data(), n, design.offsets().data());
  }
  design.fill(team, [&](size_t tile) {
    const size_t first = design.rows_of(tile).begin * objective.n_columns;
    for (size_t i = 0; i < pool.size(); ++i)
      design.put(tile, i, &mixable.of(pool[i])[first], &design.offsets()[first]);
  });
  const std::vector<size_t> all = indices_below(pool.size());
  Expansion expansion;
  for (int round = 0;; ++round) {
    const std::vector<Gradient> gradients = design.differentiate_segments(objective, at, team);
    if (round == 0 || objective.family != Family::squared) {
      expansion.hessian = design.hessian(objective, all, false, design.tiles(), INT32_MAX, team);
    }
    Vector total(at.size());
    for (const Gradient& run : gradients) total = plus(std::move(total), 1, run.of_features);
    expansion.linear = plus(total, -1, expansion.hessian.times(at));
    if (round < (objective.family == Family::squared ? 1 : kMeanRounds)) {
      at = select_on_quadratic(expansion.hessian, expansion.linear, all, kPlainSteps);
      continue;
    }
    // With its corner rounded, even a perfect prediction has some pinball loss.
    Buffer<double> slopes(n), curvatures(n);
    const double least = objective.differentiate(0, objective.n_rows, objective.targets.data(),
                                                 slopes.data(), curvatures.data());
    expansion.constant = -expansion.loss(at) - least;
    for (size_t i = 0; i < gradients.size(); ++i) {
      expansion.constant += gradients[i].loss;
      const double share = static_cast<double>(runs.ends[i] - (i > 0 ? runs.ends[i - 1] : 0)) /
                           static_cast<double>(runs.rows.size());
      Vector& noise = expansion.noise.emplace_back(plus(gradients[i].of_features, -share, total));
      const double common = dot(noise, at);  // It moves every mean's loss alike.
      for (double& entry : noise) entry -= common;
    }
    return expansion;
  }
}

/// Each bag has this share of the models.
Vector average_bags(const Expansion& expansion, double strength, double share, uint32_t seed,
                    ThreadTeam& team) {
  const size_t n = expansion.linear.size();
  const auto bag_size = std::clamp<size_t>(
      static_cast<size_t>(std::ceil(static_cast<double>(n) * share)), std::min<size_t>(n, 2), n);
  const size_t steps = std::min(static_cast<size_t>(std::rint(kPlainSteps / strength)), kMostSteps);

  std::mt19937_64 random(seed);
  std::vector<size_t> among = indices_below(n);
  std::vector<std::pair<Vector, std::vector<size_t>>> bags;  // Each one's linear term, and models.
  for (size_t pair = 0; pair < kBagPairs; ++pair) {
    Vector noise(n);
    uint64_t signs = random();
    for (const Vector& run : expansion.noise)
      noise = plus(std::move(noise), ((signs >>= 1) & 1) != 0 ? 1 : -1, run);
    // Half the runs and then the other half: the pair's own noise cancels.
    for (const double sign : {1.0, -1.0}) {
      for (size_t i = 0; bag_size < n && i < bag_size; ++i)
        std::swap(among[i], among[i + random() % (n - i)]);
      bags.push_back({plus(expansion.linear, sign, noise),
                      {among.begin(), among.begin() + static_cast<ptrdiff_t>(bag_size)}});
    }
  }
  std::vector<Vector> means(bags.size());
  team.run(bags.size(), 2 * static_cast<double>(steps * bag_size), [&](size_t i) {
    means[i] = select_on_quadratic(expansion.hessian, bags[i].first, bags[i].second, steps);
  });
  Vector weights(n);
  for (const Vector& mean : means) weights = plus(std::move(weights), 0.5 / kBagPairs, mean);
  return weights;
}

/// Smaller bags spread the weight over more models. The fewer the rows and the less they last, the
/// smaller they are, but only as far as that costs little on these rows.
Vector insured_bags(const Expansion& expansion, double strength, double lasting, uint32_t seed,
                    ThreadTeam& team) {
  const size_t n = expansion.linear.size();
  const double least_share = std::min(std::cbrt(kBlendWholePool / static_cast<double>(n)), 1.0);
  double share = 1 - strength * (1 - least_share);
  Vector plain = average_bags(expansion, strength, share, seed, team);
  const Vector best = select_on_quadratic(expansion.hessian, expansion.linear, indices_below(n), 1);
  if (expansion.loss(plain) > kLackOfBest * expansion.loss(best))
    plain = average_bags(expansion, strength, share = 1, seed, team);
  if (lasting == 1) return plain;
  Vector spread = average_bags(expansion, strength, share * lasting, seed, team);
  const double premium = expansion.loss(spread) / std::max(expansion.loss(plain), 1e-300) - 1;
  if (!(premium > kMostPremium)) return spread;
  return plus(plain, std::sqrt(kMostPremium / premium), plus(spread, -1, plain));
}

}  // namespace

Mean bagged_mean(const Surrogate& surrogate, std::span<const size_t> models, uint32_t seed,
                 Context& context) {
  ThreadTeam& team = context.team();
  const Problem& problem = surrogate.problem;
  const size_t n_rows = effective_rows(problem);
  const size_t width = problem.has_labels() ? 1 : surrogate.columns.n_columns;
  const size_t wanted = std::max(kCellsForMean / width, kFewRows) * (problem.n_rows() / n_rows);
  const RowRuns runs = cut_into_runs(
      problem,
      std::min(wanted,
               std::max(kValuesForMean / models.size() / surrogate.columns.n_columns, kFewRows)),
      team);
  Mixable mixable = (surrogate.space == Space::logit ? true_probabilities : deviations_in_units)(
      surrogate, runs.rows, models, team);

  std::vector<size_t> ranked = indices_below(models.size());
  std::ranges::stable_sort(ranked, {}, [&](size_t i) { return mixable.losses[i]; });
  const double strength =
      std::sqrt(double{kFewRows} / static_cast<double>(std::max(n_rows, kFewRows)));
  const auto n_kept = static_cast<size_t>(static_cast<double>(ranked.size()) *
                                          (1 - kBlendPrunedShare * strength * strength));
  const auto pool = std::span(ranked).first(
      std::min({ranked.size(), std::max(n_kept, kSmallestPool), kLargestPool}));
  const Expansion expansion = expand(mixable, pool, runs, team);
  std::vector<size_t> best;
  for (const size_t i : pool.first(std::min<size_t>(pool.size(), 3))) best.push_back(models[i]);
  const double lasting = lasting_share(residuals_of(surrogate, runs.rows, best, team), runs,
                                       !problem.targets.groups.empty());
  const Vector bagged = insured_bags(expansion, strength, lasting, seed, team);
  // A mean of few models that predicts nearly the same. It does not see the targets, so it cannot
  // overfit.
  const Vector sparse = select_on_quadratic(
      expansion.hessian, plus(Vector(pool.size()), -1, expansion.hessian.times(bagged)),
      indices_below(pool.size()), kSparseSteps, kMostSparseMembers);

  Mean mean{Vector(problem.n_models()), {}, lasting};
  for (size_t i = 0; i < pool.size(); ++i) mean.weights[models[pool[i]]] = sparse[i];
  std::vector<size_t> places = indices_below(ranked.size());
  std::ranges::stable_sort(places, std::greater(),
                           [&](size_t i) { return i < pool.size() ? bagged[i] : 0; });
  for (const size_t i : places) {
    if (mean.weights[models[ranked[i]]] == 0) mean.others.push_back(models[ranked[i]]);
  }
  context.note("the mean of ", members_of(bagged).size(), " models on ", runs.rows.size(),
               " rows is thinned to ", members_of(sparse).size());
  return mean;
}

}  // namespace ensel
