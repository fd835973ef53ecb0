// roc_auc and average_precision: bounds from the pairs that can still flip where those are few, and
// otherwise from histograms, each just fine enough to rule its candidate out.
//
// A histogram's bound falls short of the loss by an amount that halves as its buckets double, and
// a candidate's distance from the lead shrinks only slowly from step to step. So the last step
// tells which histogram each candidate needs. A wrong guess costs another, or an exact score.
#include <bit>

#include "selection/screens/rank_buckets.hpp"
#include "selection/screens/rank_pairs.hpp"

namespace ensel {
namespace {

constexpr double kBucketCellNs = 0.85;

class RankingScreen : public Screen {
 public:
  RankingScreen(const ScreenInputs& inputs, Curve curve, ThreadTeam& team)
      : n_cells_(static_cast<double>(inputs.truth.n_cells())),
        pairs_(inputs, curve),
        buckets_(inputs, curve, team),
        leads_(inputs.working_copy.n_models(), NAN) {
    // Coarse histograms stay in cache, and fine ones take about as long to read as to fill.
    const int row_bits = static_cast<int>(std::bit_width(inputs.truth.n_rows));
    const int most_bits = 19 - static_cast<int>(std::bit_width(inputs.truth.n_columns));
    finest_bits_ = std::max(std::min(row_bits + 2, most_bits), 4);
    usual_bits_ = std::max(std::min({row_bits + 1, 13, most_bits}), 4);
    coarsest_bits_ = std::max(usual_bits_ - 2, 4);
  }

  std::vector<Bound> shortlist(const RunningSum& running, std::span<const size_t> candidates,
                               const Margin& margin, ThreadTeam& team) override {
    std::vector<Bound> bounds = unbounded(candidates);
    const double buckets_ns = kBucketCellNs * n_cells_ * static_cast<double>(bounds.size());
    if (pairs_.bound(running, bounds, buckets_ns, team)) return bounds;
    if (!buckets_.fit(running, finest_bits_, team)) return bounds;

    const auto count = static_cast<double>(running.size() + 1);
    std::vector<Trial> trials;
    trials.reserve(candidates.size());
    for (const size_t model : candidates) {
      const double gap = leads_[model] / count - margin.within;
      trials.push_back({model, std::isfinite(gap) ? bits_for(0.7 * gap, shortfall_) : usual_bits_});
    }
    buckets_.tighten(trials, team);
    if (margin.within < INFINITY) refine(trials, margin, team);

    const Trial& leader = *std::ranges::min_element(trials, {}, &Trial::estimate);
    shortfall_ = leader.shortfall();
    for (size_t i = 0; i < trials.size(); ++i) {
      leads_[trials[i].model] = (trials[i].estimate - leader.estimate) * count;
      bounds[i] = {trials[i].model, trials[i].lower};
    }
    return bounds;
  }

 private:
  /// The coarsest histogram whose bound should fall short by less than `gap`, or else the finest.
  int bits_for(double gap, double shortfall) const {
    int bits = coarsest_bits_;
    while (bits < finest_bits_ && gap * (1 << bits) <= shortfall) ++bits;
    return bits;
  }

  /// Tries again those that seem to lose, but by too little for their histogram to show it.
  void refine(std::span<Trial> trials, const Margin& margin, ThreadTeam& team) const {
    const double limit = margin.limit(std::ranges::min(trials, {}, &Trial::estimate).estimate);
    const auto close = std::ranges::partition(trials, [&](const Trial& trial) {
      return !(trial.lower <= limit && trial.bits < finest_bits_ &&
               (trial.estimate - limit) * (1 << finest_bits_) > trial.shortfall());
    });
    for (Trial& trial : close)
      trial.bits = bits_for(0.7 * (trial.estimate - limit), trial.shortfall());
    buckets_.tighten(close, team);
  }

  double n_cells_;
  RankPairs pairs_;
  RankBuckets buckets_;
  int coarsest_bits_;
  int usual_bits_;
  int finest_bits_;
  // From the last step with histograms.
  std::vector<double> leads_;  // The leader's lead over each model, times the picks.
  double shortfall_ = 0;
};

std::unique_ptr<Screen> make_ranking_screen(const ScreenInputs& inputs, Curve curve,
                                            ThreadTeam& team) {
  const CheckedTargets& truth = inputs.truth;
  // Histograms count in 32 bits, and weights are divided into as many units.
  const bool fits = truth.n_cells() < size_t{1} << 30 && truth.n_columns < size_t{1} << 20 &&
                    truth.total_weight > 1e-200;
  return fits ? std::make_unique<RankingScreen>(inputs, curve, team) : nullptr;
}

}  // namespace

std::unique_ptr<Screen> screen_roc_auc(const ScreenInputs& inputs, ThreadTeam& team) {
  return make_ranking_screen(inputs, Curve::roc, team);
}

std::unique_ptr<Screen> screen_average_precision(const ScreenInputs& inputs, ThreadTeam& team) {
  return make_ranking_screen(inputs, Curve::precision_recall, team);
}

}  // namespace ensel
