#include <numeric>

#include "registry.hpp"
#include "require.hpp"
#include "selection/greedy.hpp"

namespace ensel {
namespace {

void check_options(const SelectOptions& options) {
  require(options.steps >= 1 && options.steps <= kMaxSteps, "steps must be from 1 to ", kMaxSteps,
          "; got ", options.steps);
  require(options.patience != 0U, "patience must be at least 1");
  require(!options.time_limit || *options.time_limit > 0,
          "time_limit must be a positive number of seconds");
}

Team::Clock::time_point deadline_of(const SelectOptions& options) {
  if (options.time_limit.value_or(INFINITY) > 1e9) return Team::Clock::time_point::max();
  const std::chrono::duration<double> limit(*options.time_limit);
  return Team::Clock::now() + std::chrono::duration_cast<Team::Clock::duration>(limit);
}

}  // namespace

std::vector<double> Selection::weights() const {
  std::vector<double> scaled = counts;
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  for (double& weight : scaled) weight /= total;
  return scaled;
}

Selection select(const Predictions& predictions, const Targets& targets, const Metric& metric,
                 const SelectOptions& options, const Execution& execution) {
  check_options(options);
  const auto deadline = deadline_of(options);
  const size_t n_planned =
      std::min(options.steps, options.replace ? kMaxSteps : predictions.n_models());
  std::atomic<size_t> n_done = 0;
  const auto poll = [&] {
    if (execution.poll) execution.poll();
    if (options.progress) options.progress(n_done, n_planned);
  };
  Team team(execution_for(metric, {execution.n_threads, poll}));
  const Truth truth = check_targets(predictions, targets, metric, team);
  const Library library(predictions, truth, metric, options.on_invalid, team);
  Search search({library, truth, metric, library.usable()}, team);
  const Path path = climb(search, library.usable(), options, deadline, n_done, team);

  Selection selection;
  selection.counts.resize(library.n_models());
  for (size_t i = 0; i < path.n_kept; ++i) ++selection.counts[path.order[i]];
  selection.order = path.order;
  for (const double loss : path.losses) selection.trajectory.push_back(search.judge().flip(loss));
  selection.stopped_early = path.stopped_early;
  selection.dropped = library.dropped();
  search.assess(selection, team);
  if (options.progress) options.progress(n_done, n_planned);
  return selection;
}

}  // namespace ensel
