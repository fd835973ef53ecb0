// The rows in order of falling score, as the groups of tied rows that every ranking metric reads.
//
// With two kinds of row no labels need to travel through the sort: each kind's scores are sorted
// on their own and the two runs are merged.
#pragma once

#include <array>

#include "metrics/scorer.hpp"
#include "support/sort.hpp"

namespace ensel {

/// The rows that share one score: that sum, and the weight of each kind among them.
struct Group {
  double sum;
  double positives;
  double negatives;
};

/// Throws unless at least two classes have weight.
void require_two_classes(const CheckedTargets& truth, const Metric& metric);

/// Ranks one column, with its class against the rest. Rows of weight 0 are left out.
class Ranking {
 public:
  Ranking(const CheckedTargets& truth, size_t column, ThreadTeam& team);

  double positives() const { return positives_; }
  double negatives() const { return negatives_; }

  /// Calls `visit(group)` for each group, from the highest score down.
  template <class Visit>
  void for_each_group(const Blended& blended, ThreadTeam& team, Visit visit) const {
    with_sorted(blended, team,
                [&](const auto& items) { merge(items, INFINITY, -INFINITY, team, visit); });
  }

  /// The same in parallel: each stretch of groups, from the highest down, visits its own copy of
  /// `visit`. Returns the copies.
  template <class Visit>
  std::vector<Visit> visit_stretches(const Blended& blended, ThreadTeam& team,
                                     const Visit& visit) const {
    std::vector<Visit> visits;
    with_sorted(blended, team, [&](const auto& items) {
      std::vector<double> cuts = {INFINITY, -INFINITY};
      for (size_t i = kStretch; i < items.size(); i += kStretch) cuts.push_back(value_of(items[i]));
      std::ranges::sort(cuts, std::greater{});
      visits.assign(cuts.size() - 1, visit);
      team.run(visits.size(), 2.0 * kStretch, [&](size_t i) {
        Visit own = visit;
        merge(items, cuts[i], cuts[i + 1], team, own);
        visits[i] = own;
      });
    });
    return visits;
  }

  /// Whether `pairs_in_order` applies: to rows whose weights are 0 or 1, unless they are so many
  /// that its scattered reads would cost more than a sort.
  bool can_count_pairs() const {
    return truth_.smallest_weight == 1 && truth_.largest_weight == 1 && truth_.n_rows <= 1 << 21;
  }
  /// The pairs whose positive is above their negative, a tie counting a half.
  double pairs_in_order(const Blended& blended, ThreadTeam& team) const;

 private:
  static constexpr size_t kStretch = 4096;

  struct Slots {
    size_t positive;
    size_t negative;
  };

  static double weight_of(double) { return 1; }
  static double weight_of(const Weighted& item) { return item.weight; }

  /// A sentinel, the positives, a sentinel, the negatives.
  template <class Item>
  Buffer<Item> by_kind(const Blended& blended, ThreadTeam& team) const;
  /// The positives and the negatives among those.
  template <class Item>
  std::array<std::span<Item>, 2> runs_of(Buffer<Item>& items) const;
  /// The same, with each run rising.
  template <class Item>
  Buffer<Item> sorted(const Blended& blended, ThreadTeam& team) const;

  template <class Use>
  void with_sorted(const Blended& blended, ThreadTeam& team, const Use& use) const {
    truth_.is_weighted() ? use(sorted<Weighted>(blended, team))
                         : use(sorted<double>(blended, team));
  }

  /// Visits the groups whose sum is at most `top` and above `bottom`.
  template <class Item, class Visit>
  void merge(const Buffer<Item>& items, double top, double bottom, ThreadTeam& team,
             Visit& visit) const {
    const auto highest = [top](const Item* begin, const Item* end) {
      return std::partition_point(begin, end, [top](Item item) { return value_of(item) <= top; }) -
             1;
    };
    const Item* const middle = items.data() + slots_.back().positive;
    const Item* positive = highest(items.data(), middle);
    const Item* negative = highest(middle, items.end());
    for (size_t n_groups = 0;; ++n_groups) {
      team.checkpoint_every(n_groups);
      Group group{std::max(value_of(*positive), value_of(*negative)), 0, 0};
      if (group.sum <= bottom) return;
      // Which run comes next is unpredictable, so the first row is taken without a branch.
      const bool is_positive = value_of(*positive) >= value_of(*negative);
      group.positives = weight_of(*positive) * is_positive;
      group.negatives = weight_of(*negative) * !is_positive;
      positive -= is_positive;
      negative -= !is_positive;
      while (value_of(*positive) == group.sum) group.positives += weight_of(*positive--);
      while (value_of(*negative) == group.sum) group.negatives += weight_of(*negative--);
      visit(group);
    }
  }

  const CheckedTargets& truth_;
  size_t column_;
  size_t block_;
  std::vector<Slots> slots_;  // Where each block of rows starts writing; last, the two ends.
  double positives_ = 0;
  double negatives_ = 0;
};

}  // namespace ensel
