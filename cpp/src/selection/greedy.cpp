#include "selection/greedy.hpp"

namespace ensel {

Path climb(Search& search, std::vector<size_t> candidates, const SelectOptions& options,
           Team::Clock::time_point deadline, std::atomic<size_t>& n_done, Team& team) {
  Path path;
  Margin ties;
  double lowest = INFINITY;
  size_t n_idle = 0;
  try {
    while (path.order.size() < options.steps && !candidates.empty()) {
      path.stopped_early = n_idle == options.patience;
      if (path.stopped_early) break;
      team.checkpoint();

      const Finalist pick = search.pick(candidates, team);
      search.blend().add(pick.model);
      path.order.push_back(pick.model);
      path.losses.push_back(pick.loss);
      if (!options.replace) std::erase(candidates, pick.model);

      ties = search.judge().ties(team);
      n_idle = pick.loss < lowest && !ties.admits(pick.loss, lowest) ? 0 : n_idle + 1;
      lowest = std::min(lowest, pick.loss);
      team.set_deadline(deadline);
      ++n_done;
    }
  } catch (const OutOfTime&) {
    path.stopped_early = path.out_of_time = true;
  }
  team.clear_deadline();
  while (!ties.admits(lowest, path.losses[path.n_kept++])) continue;
  return path;
}

}  // namespace ensel
