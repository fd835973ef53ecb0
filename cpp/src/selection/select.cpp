#include <numeric>
#include <set>

#include "data/gaps.hpp"
#include "metrics/registry.hpp"
#include "selection/bagging.hpp"
#include "selection/caps.hpp"
#include "support/require.hpp"

namespace ensel {
namespace {

void check_loop(const SelectOptions& options, size_t n_models) {
  const bool has_init = options.init > 0 || options.init_auto || !options.start.empty();
  require(options.steps <= kMaxSteps && (options.steps > 0 || has_init), "steps must be from 1 to ",
          kMaxSteps, ", or 0 with init or start; got ", options.steps);
  const size_t n_initial =
      options.start.size() + (options.init_auto ? 1 : std::min(options.init, n_models));
  const bool may_stop = options.patience || options.time_limit || !options.replace;
  const size_t n_picks = n_initial + (may_stop ? 0 : options.steps);
  require(n_picks <= kMaxSteps, options.start.empty() ? "init" : "start", " and steps would make ",
          n_picks, " picks, but an ensemble holds at most ", kMaxSteps, "; take fewer steps");
  require(options.patience != 0U && options.patience <= kMaxSteps, "patience must be from 1 to ",
          kMaxSteps);
  require(!options.time_limit || *options.time_limit > 0, part::Argument{"time_limit"},
          " must be a positive number of seconds");
}

void check_guards(const SelectOptions& options) {
  const auto is_share = [](double share) { return share > 0 && share <= 1; };
  require(options.keep_count != 0U && is_share(options.keep_share.value_or(1)) &&
              !(options.keep_count && options.keep_share),
          "keep must be either a count of at least 1, or a share above 0 and at most 1");
  require(options.init == 0 || !options.init_auto, "init must be either a count or automatic");
  require(options.bags >= 1 && options.bags <= kMaxBags, "bags must be from 1 to ", kMaxBags,
          "; got ", options.bags);
  require(is_share(options.bag_fraction), "bag_fraction must be above 0 and at most 1; got ",
          options.bag_fraction);
  require(options.bags > 1 || !options.bootstrap, "bootstrap needs more than one bag; set bags");
  require(options.bags > 1 || options.bag_fraction == SelectOptions().bag_fraction,
          "bag_fraction needs more than one bag; set bags");
}

void check_caps(const SelectOptions& options, const Predictions& predictions) {
  require(options.max_models != 0U, part::Argument{"max_models"}, " must be at least 1");
  require(options.budget.has_value() != options.costs.empty(),
          "costs and budget go together; give both");
  if (!options.budget) return;
  require(*options.budget >= 0, "budget must not be negative or NaN; got ", *options.budget);
  require(options.costs.size() == predictions.n_models(), "costs has ", options.costs.size(),
          " entries, but predictions has ", predictions.n_models(), " models");
  for (size_t model = 0; model < options.costs.size(); ++model) {
    const double cost = options.costs[model];
    if (cost >= 0 && std::isfinite(cost)) continue;
    refuse("costs holds ", cost, " for ", predictions.describe(model),
           "; a cost must be finite and not negative");
  }
}

void check_start(const SelectOptions& options, const Predictions& predictions) {
  if (options.start.empty()) return;
  require(options.init == 0 && !options.init_auto,
          "start and init both give the first picks; leave one out");
  require(options.bags == 1, "start goes on with one selection, so it does not go with bags; ",
          "leave one out");
  const size_t last = std::ranges::max(options.start);
  require(last < predictions.n_models(), "start holds model ", last, ", but there are only ",
          predictions.n_models());
  require(options.admit_each(options.start) == options.start,
          "start already exceeds max_models or budget; raise that, or start from fewer models");
}

void check_options(const SelectOptions& options, const Predictions& predictions) {
  check_loop(options, predictions.n_models());
  check_guards(options);
  check_caps(options, predictions);
  check_start(options, predictions);
}

ThreadTeam::Clock::time_point deadline_of(const SelectOptions& options) {
  if (options.time_limit.value_or(INFINITY) > 1e9) return ThreadTeam::Clock::time_point::max();
  const std::chrono::duration<double> limit(*options.time_limit);
  return ThreadTeam::Clock::now() + std::chrono::duration_cast<ThreadTeam::Clock::duration>(limit);
}

/// The steps, if they alone decide the picks.
std::optional<size_t> plain_steps(const SelectOptions& options) {
  const bool is_plain = options.replace && options.bags == 1 && options.init == 0 &&
                        !options.init_auto && options.start.empty() && options.among.empty() &&
                        !options.keep_count && !options.keep_share && !options.max_models &&
                        !options.budget;
  return is_plain ? std::optional(options.steps) : std::nullopt;
}

/// The models in the running: those that the budget allows, pruned to the best.
std::vector<size_t> admitted(const WorkingCopy& working_copy, const CheckedTargets& truth,
                             const Metric& metric, const SelectOptions& options, ThreadTeam& team) {
  std::vector<size_t> models = working_copy.usable();
  if (!options.among.empty()) {
    const std::set among(options.among.begin(), options.among.end());
    require(*among.rbegin() < working_copy.n_models(), "among holds model ", *among.rbegin(),
            ", but there are only ", working_copy.n_models());
    std::erase_if(models, [&](size_t model) { return !among.contains(model); });
    require(!models.empty(), "among holds no usable model");
  }
  const std::vector<size_t> offered = models;
  std::erase_if(models, [caps = Caps(options)](size_t model) { return !caps.fits(model); });
  if (models.empty()) {
    const size_t cheapest =
        std::ranges::min(offered, {}, [&](size_t m) { return options.costs[m]; });
    refuse("no model fits the budget of ", *options.budget, "; the cheapest, ",
           working_copy.exact().describe(cheapest), ", costs ", options.costs[cheapest]);
  }
  const size_t n_kept =
      options.keep_count.value_or(share_of(models.size(), options.keep_share.value_or(1)));
  if (n_kept >= models.size()) return models;
  std::vector<size_t> best = Search({working_copy, truth, metric, models}, team).ranking(team);
  best.resize(n_kept);
  std::ranges::sort(best);
  return best;
}

/// The same, with the models of `start`.
std::vector<size_t> with_start(std::vector<size_t> models, const WorkingCopy& working_copy,
                               const SelectOptions& options) {
  for (const size_t model : std::set(options.start.begin(), options.start.end())) {
    require(!std::ranges::binary_search(working_copy.dropped(), model), "start holds ",
            working_copy.exact().describe(model),
            ", which holds NaN or inf; leave it out of start");
    const auto place = std::ranges::lower_bound(models, model);
    if (place == models.end() || *place != model) models.insert(place, model);
  }
  return models;
}

}  // namespace

std::vector<size_t> SelectOptions::admit_each(std::span<const size_t> models) const {
  Caps caps(*this);
  std::vector<size_t> fitting;
  for (const size_t model : models) {
    require(!budget || model < costs.size(), "costs lacks model ", model);
    if (!caps.fits(model)) continue;
    caps.admit(model);
    fitting.push_back(model);
  }
  return fitting;
}

std::vector<double> Selection::weights() const {
  std::vector<double> scaled = counts;
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  for (double& weight : scaled) weight /= total;
  return scaled;
}

Selection select(const Predictions& predictions, const Targets& targets, const Metric& metric,
                 const SelectOptions& options, const Execution& execution) {
  check_options(options, predictions);
  Pace pace{deadline_of(options)};
  const size_t n_planned =
      options.bags * std::min(options.steps, options.replace ? kMaxSteps : predictions.n_models());
  const auto report = [&] {
    if (options.progress) options.progress(std::min<size_t>(pace.n_steps, n_planned), n_planned);
  };
  const auto poll = [&] {
    if (execution.poll) execution.poll();
    report();
  };
  ThreadTeam team(execution_for(metric, {execution.n_threads, poll, execution.lender}));
  const Filled filled = fill_gaps(predictions, targets, options.on_invalid, team);
  const CheckedTargets truth = check_targets(filled.predictions, filled.targets, metric, team);
  const WorkingCopy working_copy(filled.predictions, truth, metric, options.on_invalid, team,
                                 plain_steps(options));
  const std::vector<size_t> models =
      with_start(admitted(working_copy, truth, metric, options, team), working_copy, options);
  Search search({working_copy, truth, metric, models}, team);

  Selection selection;
  selection.counts.resize(working_copy.n_models());
  selection.dropped = working_copy.dropped();
  selection.fills_gaps = options.on_invalid == OnInvalid::fill;
  if (options.bags > 1) {
    select_in_bags(search.inputs(), options, pace, team, selection);
  } else {
    const Path path = greedy_select(search, options, pace, team);
    for (const size_t model : path.kept()) ++selection.counts[model];
    selection.order = path.order;
    for (const double loss : path.losses)
      selection.trajectory.push_back(search.ranker().flip(loss));
    selection.stopped_early = path.stopped_early;
    selection.score = selection.trajectory[path.n_kept - 1];
  }
  const bool is_late = options.bags == 1 && ThreadTeam::Clock::now() >= pace.deadline;
  if (options.bags > 1 || !search.losses_are_final()) search.assess(selection, is_late, team);
  report();
  return selection;
}

std::vector<Bag> select_bags(const Predictions& predictions, const Targets& targets,
                             const Metric& metric, const SelectOptions& options, size_t first,
                             size_t last, const Execution& execution) {
  check_options(options, predictions);
  require(first < last && last <= options.bags, "the bags to run must be some of the ",
          options.bags);
  Pace pace{deadline_of(options)};
  ThreadTeam team(execution_for(metric, execution));
  const Filled filled = fill_gaps(predictions, targets, options.on_invalid, team);
  const CheckedTargets truth = check_targets(filled.predictions, filled.targets, metric, team);
  const WorkingCopy working_copy(filled.predictions, truth, metric, options.on_invalid, team);
  const std::vector<size_t> models = admitted(working_copy, truth, metric, options, team);
  return run_bags({working_copy, truth, metric, models}, options, first, last, pace, team);
}

}  // namespace ensel
