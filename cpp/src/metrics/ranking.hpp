// The rows in order of falling score, as the groups of tied rows that every ranking metric reads.
//
// With two kinds of row no labels need to travel through the sort: each kind's scores are sorted
// on their own and the two runs are merged.
#pragma once

#include "metrics/scorer.hpp"
#include "sort.hpp"

namespace ensel {

/// The rows that share one score: that sum, and the weight of each kind among them.
struct Group {
  double sum;
  double positives;
  double negatives;
};

/// Throws unless at least two classes have weight.
void require_two_classes(const Truth& truth, const Metric& metric);

/// Ranks one column, with its class against the rest. Rows of weight 0 are left out.
class Ranking {
 public:
  Ranking(const Truth& truth, size_t column, Team& team);

  double positives() const { return positives_; }
  double negatives() const { return negatives_; }

  /// Calls `visit(group)` for each group, from the highest score down.
  template <class Visit>
  void for_each_group(const Blended& blended, Team& team, Visit visit) const {
    if (truth_.is_weighted()) {
      merge(sorted<Weighted>(blended, team), team, visit);
    } else {
      merge(sorted<double>(blended, team), team, visit);
    }
  }

 private:
  struct Slots {
    size_t positive;
    size_t negative;
  };

  static double weight_of(double) { return 1; }
  static double weight_of(const Weighted& item) { return item.weight; }

  /// A sentinel, the positives rising, a sentinel, the negatives rising.
  template <class Item>
  Buffer<Item> sorted(const Blended& blended, Team& team) const;

  template <class Item, class Visit>
  void merge(const Buffer<Item>& items, Team& team, Visit& visit) const {
    const Item* positive = items.data() + slots_.back().positive - 1;
    const Item* negative = items.data() + slots_.back().negative - 1;
    for (size_t n_groups = 0;; ++n_groups) {
      team.checkpoint_every(n_groups);
      Group group{std::max(value_of(*positive), value_of(*negative)), 0, 0};
      if (group.sum == -INFINITY) return;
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

  const Truth& truth_;
  size_t column_;
  size_t block_;
  std::vector<Slots> slots_;  // Where each block of rows starts writing; last, the two ends.
  double positives_ = 0;
  double negatives_ = 0;
};

}  // namespace ensel
