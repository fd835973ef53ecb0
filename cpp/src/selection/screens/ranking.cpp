// roc_auc and average_precision: bounds from the pairs that can still flip where those are few, and
// otherwise from histograms, coarse for every candidate and fine for those near the lead.
#include <bit>

#include "selection/screens/rank_buckets.hpp"
#include "selection/screens/rank_pairs.hpp"

namespace ensel {
namespace {

constexpr double kBucketCellNs = 1.3;

class RankingScreen : public Screen {
 public:
  RankingScreen(const Contest& contest, Curve curve, Team& team)
      : n_cells_(static_cast<double>(contest.truth.n_cells())),
        pairs_(contest, curve),
        buckets_(contest, curve, team) {
    // Coarse histograms stay in cache, and take less time to read than to fill.
    const int row_bits = static_cast<int>(std::bit_width(contest.truth.n_rows));
    const int most_bits = 19 - static_cast<int>(std::bit_width(contest.truth.n_columns));
    coarse_bits_ = std::max(std::min({row_bits + 1, std::max(row_bits - 6, 13), most_bits}), 4);
    fine_bits_ = std::max(std::min(coarse_bits_ + 3, most_bits), coarse_bits_);
  }

  std::vector<Bound> shortlist(const Blend& blend, std::span<const size_t> candidates,
                               const Margin& margin, Team& team) override {
    std::vector<Bound> bounds;
    bounds.reserve(candidates.size());
    for (const size_t model : candidates) bounds.push_back({model});
    const double buckets_ns = kBucketCellNs * n_cells_ * static_cast<double>(bounds.size());
    if (pairs_.bound(blend, bounds, buckets_ns, team)) return bounds;
    if (!buckets_.fit(blend, fine_bits_, team)) return bounds;
    buckets_.tighten(bounds, coarse_bits_, team);
    if (fine_bits_ > coarse_bits_ && margin.within < INFINITY) refine(bounds, margin, team);
    return bounds;
  }

 private:
  /// Tightens the bounds that are likely to fall short of ruling their candidates out. The leader
  /// shows how much a coarse bound hides. A wrong guess costs only exact scores.
  void refine(std::span<Bound> bounds, const Margin& margin, Team& team) const {
    std::swap(bounds.front(), *std::ranges::min_element(bounds, {}, &Bound::lower));
    const double coarse = bounds.front().lower;
    buckets_.tighten(bounds.first(1), fine_bits_, team);
    const double fine = bounds.front().lower;
    const double limit = margin.limit(fine + (fine - coarse) / 4);
    const auto close = std::ranges::partition(
        bounds.subspan(1), [&](const Bound& bound) { return bound.lower > limit; });
    buckets_.tighten(close, fine_bits_, team);
  }

  double n_cells_;
  RankPairs pairs_;
  RankBuckets buckets_;
  int coarse_bits_;
  int fine_bits_;
};

std::unique_ptr<Screen> make_ranking_screen(const Contest& contest, Curve curve, Team& team) {
  const Truth& truth = contest.truth;
  // Histograms count in 32 bits, and weights are divided into as many units.
  const bool fits = truth.n_cells() < size_t{1} << 30 && truth.n_columns < size_t{1} << 20 &&
                    truth.total_weight > 1e-200;
  return fits ? std::make_unique<RankingScreen>(contest, curve, team) : nullptr;
}

}  // namespace

std::unique_ptr<Screen> screen_roc_auc(const Contest& contest, Team& team) {
  return make_ranking_screen(contest, Curve::roc, team);
}

std::unique_ptr<Screen> screen_average_precision(const Contest& contest, Team& team) {
  return make_ranking_screen(contest, Curve::precision_recall, team);
}

}  // namespace ensel
