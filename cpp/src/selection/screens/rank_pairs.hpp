// Bounds on a ranking metric from the pairs of rows whose order some candidate could change.
//
// Once the blend has a few picks, one more moves each row only a little, and most pairs keep their
// order whichever model it is. The rest are listed once a step and compared for many models at
// once, with the values cut into 2^15 levels. A negative counts as above a positive only if it
// leads by more than the levels can be wrong, and another positive unless it trails by as much.
// Pairs grow with the square of the rows, so the list is given up once it passes a budget.
#pragma once

#include <optional>

#include "selection/screens/envelope.hpp"
#include "selection/screens/ranked_columns.hpp"
#include "simd/pair_kernels.hpp"

namespace ensel {

class RankPairs {
 public:
  RankPairs(const Contest& contest, Curve curve) : contest_(contest), curve_(curve) {}

  /// Sets every bound, unless that would take longer than about `budget_ns`.
  bool bound(const Blend& blend, std::span<Bound> bounds, double budget_ns, Team& team);

 private:
  /// A cell's sum, and the lowest and highest that one more pick can make it, all in levels.
  struct Reach {
    double value;  ///< The lowest.
    double highest;
    double sum;
    double weight;
    uint32_t cell;
  };

  /// The positives or the negatives of one column, by rising lowest sum.
  struct Side {
    std::vector<Reach> cells;
    std::vector<double> highest_so_far;
    std::vector<double> weight_from;  ///< Of each cell and all after it.
  };

  void measure(Team& team);
  void quantise(Team& team);
  void arrange(Side& side, const Blend& blend, Team& team) const;
  bool list_pairs(const Blend& blend, double most_pairs, Team& team);
  simd::Tally list_rivals(const Reach& anchor, const Side& side, size_t begin, size_t end,
                          double lead, double scale);

  Contest contest_;
  Curve curve_;
  size_t width_ = simd::kernels<simd::PairKernels>().width;
  size_t n_blocks_ = Team::count_chunks(contest_.models.size(), width_);
  size_t next_try_ = 1;  // The fewest picks with which the pairs may fit the budget.

  std::optional<Envelope> envelope_;
  std::vector<RankedColumn> columns_;
  std::vector<Side> sides_;  // Each column's negatives, then its positives.
  double floor_ = 0;         // The value of level 0.
  double levels_per_unit_ = 0;
  double largest_value_ = 0;
  Buffer<int16_t> levels_;
  std::vector<size_t> places_;  // Each model's place among the contest's.

  std::vector<simd::Anchor> anchors_;
  std::vector<simd::Rival> rivals_;
  std::vector<uint32_t> in_reach_;
};

}  // namespace ensel
