// A metric that follows from one total over blocks of rows.
//
// It can score every step of a selection, or every model, in one pass, while each block's sums stay
// in cache.
#pragma once

#include "metrics/scorer.hpp"

namespace ensel {

class SummedScorer : public Scorer {
 public:
  double score(const Blended& blended, ThreadTeam& team) const final;
  /// The scores of the first `sizes[i]` picks, each to the bit as `score` gives it. Sizes rise.
  std::vector<double> score_prefixes(const Predictions& source, std::span<const size_t> picks,
                                     std::span<const size_t> sizes, ThreadTeam& team) const;
  /// Each model's own score, likewise.
  std::vector<double> score_each(const Predictions& source, ThreadTeam& team) const;

 private:
  /// The total of the rows from `begin` to `end`, whose predictions are `sums` over `count`.
  virtual double total(const double* sums, double count, size_t begin, size_t end) const = 0;
  virtual double from_total(double total) const = 0;
};

}  // namespace ensel
