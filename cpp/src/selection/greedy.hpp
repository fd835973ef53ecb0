// The greedy loop.
#pragma once

#include "selection/search.hpp"

namespace ensel {

/// The picks of one run, and the loss after each.
struct Path {
  std::vector<size_t> order;
  std::vector<double> losses;
  size_t n_kept = 0;  ///< The shortest prefix that ties with the best.
  bool stopped_early = false;
  bool out_of_time = false;
};

/// Adds the best candidate, step by step, to an empty search. The deadline applies from the second
/// pick on. `n_done` counts the steps as they are made.
Path climb(Search& search, std::vector<size_t> candidates, const SelectOptions& options,
           Team::Clock::time_point deadline, std::atomic<size_t>& n_done, Team& team);

}  // namespace ensel
