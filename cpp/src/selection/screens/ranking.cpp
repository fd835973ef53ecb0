// roc_auc and average_precision: bounds from the pairs that can still flip where those are few, and
// otherwise from histograms, each just fine enough to rule its candidate out.
//
// A few rough models double the pairs that can flip. Until those are very few, such models are left
// to histograms, and only the calm ones are compared in pairs.
//
// A histogram's bound falls short of the loss by an amount that halves as its buckets double, and
// a candidate's distance from the lead shrinks only slowly from step to step. So the last step
// tells which histogram each candidate needs. A wrong guess costs another, or an exact score.
#include <bit>
#include <numeric>

#include "selection/screens/rank_buckets.hpp"
#include "selection/screens/rank_pairs.hpp"

namespace ensel {
namespace {

constexpr double kBucketCellNs = 0.9;
constexpr double kCalmShare = 0.85;
constexpr double kAllBudget = 0.45;  // Pairs for all the models must cost this share of histograms.

/// Whole blocks of the models that stray least from the mean of all, judged on a run of cells.
/// Empty if that would leave none out.
std::vector<size_t> calm_models(const Contest& contest) {
  const Library& library = contest.library;
  const size_t width = simd::kernels<simd::PairKernels>().width;
  const auto n_models = static_cast<double>(contest.models.size());
  const auto n_calm = width * static_cast<size_t>(std::lround(kCalmShare * n_models / width));
  if (n_calm == 0 || n_calm >= contest.models.size()) return {};
  std::vector<float> mean(std::min<size_t>(library.n_cells(), 512));
  for (const size_t model : contest.models) {
    const float* values = library.floats(model);
    for (size_t i = 0; i < mean.size(); ++i)
      mean[i] += values[i] * static_cast<float>(1 / n_models);
  }
  std::vector<std::pair<float, size_t>> strays;
  for (const size_t model : contest.models) {
    const float squares = std::transform_reduce(
        mean.begin(), mean.end(), library.floats(model), 0.0F, std::plus(),
        [](float a, float b) { return (a - b) * (a - b) * (a - b) * (a - b); });
    strays.emplace_back(std::isnan(squares) ? INFINITY : squares, model);
  }
  std::ranges::sort(strays);
  std::vector<size_t> calm(n_calm);
  for (size_t i = 0; i < n_calm; ++i) calm[i] = strays[i].second;
  std::ranges::sort(calm);
  return calm;
}

class RankingScreen : public Screen {
 public:
  RankingScreen(const Contest& contest, Curve curve, Team& team)
      : n_cells_(static_cast<double>(contest.truth.n_cells())),
        calm_(calm_models(contest)),
        all_pairs_(contest, curve),
        calm_pairs_({contest.library, contest.truth, contest.metric, calm_}, curve),
        buckets_(contest, curve, team),
        leads_(contest.library.n_models(), NAN) {
    // Coarse histograms stay in cache, and fine ones take about as long to read as to fill.
    const int row_bits = static_cast<int>(std::bit_width(contest.truth.n_rows));
    const int most_bits = 19 - static_cast<int>(std::bit_width(contest.truth.n_columns));
    finest_bits_ = std::max(std::min(row_bits + 2, most_bits), 4);
    usual_bits_ = std::max(std::min({row_bits + 1, 13, most_bits}), 4);
    coarsest_bits_ = std::max(usual_bits_ - 2, 4);
  }

  std::vector<Bound> shortlist(const Blend& blend, std::span<const size_t> candidates,
                               const Margin& margin, Team& team) override {
    std::vector<Bound> bounds;
    bounds.reserve(candidates.size());
    for (const size_t model : candidates) bounds.push_back({model});
    const auto buckets_ns = [&](size_t n) {
      return kBucketCellNs * n_cells_ * static_cast<double>(n);
    };
    const double share = calm_.empty() ? 1 : kAllBudget;
    if (all_pairs_.bound(blend, bounds, share * buckets_ns(bounds.size()), team)) return bounds;

    const auto rough = std::ranges::partition(
        bounds, [&](const Bound& bound) { return std::ranges::binary_search(calm_, bound.model); });
    const std::span calm(bounds.begin(), rough.begin());
    if (calm_pairs_.bound(blend, calm, buckets_ns(calm.size()), team)) {
      by_buckets(blend, rough, std::ranges::min(calm, {}, &Bound::lower).lower, margin, team);
    } else {
      by_buckets(blend, bounds, INFINITY, margin, team);
    }
    return bounds;
  }

 private:
  /// `lowest` is about the lowest loss among the other candidates.
  void by_buckets(const Blend& blend, std::span<Bound> bounds, double lowest, const Margin& margin,
                  Team& team) {
    if (bounds.empty() || !buckets_.fit(blend, finest_bits_, team)) return;
    const auto count = static_cast<double>(blend.size() + 1);
    std::vector<Trial> trials;
    trials.reserve(bounds.size());
    for (const Bound& bound : bounds) {
      const double gap = leads_[bound.model] / count - margin.within;
      trials.push_back(
          {bound.model, std::isfinite(gap) ? bits_for(0.7 * gap, shortfall_) : usual_bits_});
    }
    buckets_.tighten(trials, team);
    const Trial leader = std::ranges::min(trials, {}, &Trial::estimate);
    lowest = std::min(lowest, leader.estimate);
    shortfall_ = leader.shortfall();
    if (margin.within < INFINITY) refine(trials, margin.limit(lowest), team);
    for (size_t i = 0; i < trials.size(); ++i) {
      leads_[trials[i].model] = (trials[i].estimate - lowest) * count;
      bounds[i] = {trials[i].model, trials[i].lower};
    }
  }

  /// The coarsest histogram whose bound should fall short by less than `gap`, or else the finest.
  int bits_for(double gap, double shortfall) const {
    int bits = coarsest_bits_;
    while (bits < finest_bits_ && gap * (1 << bits) <= shortfall) ++bits;
    return bits;
  }

  /// Tries again those that seem to lose, but by too little for their histogram to show it.
  void refine(std::span<Trial> trials, double limit, Team& team) const {
    const auto close = std::ranges::partition(trials, [&](const Trial& trial) {
      return !(trial.lower <= limit && trial.bits < finest_bits_ &&
               (trial.estimate - limit) * (1 << finest_bits_) > trial.shortfall());
    });
    for (Trial& trial : close)
      trial.bits = bits_for(0.7 * (trial.estimate - limit), trial.shortfall());
    buckets_.tighten(close, team);
  }

  double n_cells_;
  std::vector<size_t> calm_;
  RankPairs all_pairs_;
  RankPairs calm_pairs_;
  RankBuckets buckets_;
  int coarsest_bits_;
  int usual_bits_;
  int finest_bits_;
  // From the last step with histograms.
  std::vector<double> leads_;  // The leader's lead over each model, times the picks.
  double shortfall_ = 0;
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
