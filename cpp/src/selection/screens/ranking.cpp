// roc_auc and average_precision: a cheap bound for every candidate, then a finer one for those
// that might still beat the most promising.
#include <bit>

#include "registry.hpp"
#include "selection/screens/rank_buckets.hpp"
#include "selection/screens/rank_pairs.hpp"

namespace ensel {
namespace {

class RankingScreen : public Screen {
 public:
  RankingScreen(const Contest& contest, Curve curve, Team& team)
      : scorer_(entry_of(contest.metric).make_scorer(contest.truth, contest.metric, team)),
        n_cells_(static_cast<double>(contest.truth.n_cells())),
        pairs_(contest, curve),
        buckets_(contest, curve, team) {
    // Coarse histograms stay in cache. Fine ones take about as long to read as to fill.
    const int row_bits = static_cast<int>(std::bit_width(contest.truth.n_rows));
    const int most_bits = 19 - static_cast<int>(std::bit_width(contest.truth.n_columns));
    coarse_bits_ = std::max(std::min({row_bits + 1, std::max(row_bits - 5, 12), most_bits}), 4);
    fine_bits_ = std::max(std::min(row_bits + 2, most_bits), coarse_bits_);
  }

  std::vector<Bound> shortlist(const Blend& blend, std::span<const size_t> candidates,
                               const Margin& margin, Team& team) override {
    std::vector<Bound> bounds;
    for (const size_t model : candidates) bounds.push_back({model});
    const double buckets_ns = n_cells_ * static_cast<double>(bounds.size());
    if (pairs_.bound(blend, bounds, buckets_ns, team)) return bounds;
    if (!buckets_.fit(blend, fine_bits_, team)) return bounds;
    buckets_.tighten(bounds, coarse_bits_, team);
    if (margin.within == INFINITY) return bounds;

    std::swap(*std::ranges::min_element(bounds, {}, &Bound::lower), bounds.back());
    const size_t leader = bounds.back().model;
    bounds.pop_back();
    const double loss = -scorer_->score(blend.with(leader), team);
    std::erase_if(bounds, [&](const Bound& bound) { return bound.lower > margin.limit(loss); });
    if (fine_bits_ > coarse_bits_) buckets_.tighten(bounds, fine_bits_, team);
    bounds.push_back({leader, loss, true});
    return bounds;
  }

 private:
  std::unique_ptr<Scorer> scorer_;
  double n_cells_;
  RankPairs pairs_;
  RankBuckets buckets_;
  int coarse_bits_;
  int fine_bits_;
};

std::unique_ptr<Screen> make(const Contest& contest, Curve curve, Team& team) {
  const Truth& truth = contest.truth;
  // Histograms count in 32 bits, and weights are divided into as many units.
  const bool fits = truth.n_cells() < size_t{1} << 30 && truth.n_columns < size_t{1} << 20 &&
                    truth.total_weight > 1e-200;
  return fits ? std::make_unique<RankingScreen>(contest, curve, team) : nullptr;
}

}  // namespace

std::unique_ptr<Screen> screen_roc_auc(const Contest& contest, Team& team) {
  return make(contest, Curve::roc, team);
}

std::unique_ptr<Screen> screen_average_precision(const Contest& contest, Team& team) {
  return make(contest, Curve::precision_recall, team);
}

}  // namespace ensel
