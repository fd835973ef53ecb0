// Log loss, reading only the models that could still win.
//
// Let the k picks give the true class Q in all, and let z = max(Q, eps (k + 1)). Adding a model
// gives a loss of ln(k + 1) - mean ln z - gain, where the gain is a mean of terms ln(1 + x) that
// are never negative. Float32 therefore gets it right to a few parts in a million.
//
// Most models need no gain. The logarithm lies under its tangent, ln p <= ln a + p / a - 1, and so
// does the clipped one if a >= 3 eps. With an earlier blend as the anchor a, that bounds each
// candidate by one number, its mean of q / a. The bound is tight while the blend stays near the
// anchor, which is moved once its staleness has cost as much as a new one.
#include "metrics/options.hpp"
#include "selection/screens/screen.hpp"
#include "selection/screens/sweep.hpp"
#include "simd/log_loss_kernels.hpp"

namespace ensel {
namespace {

constexpr double kRounding = 4e-6;
constexpr size_t kLeaders = 3;
constexpr size_t kGainCost = 3;  // In projections.

class LogLossScreen : public Screen {
 public:
  LogLossScreen(const Contest& contest, Team& team)
      : contest_(contest),
        eps_(eps_of(contest.metric)),
        n_cells_(contest.library.n_cells()),
        slopes_(n_cells_),
        shifts_(n_cells_),
        projections_(contest.library.n_models()) {
    const Truth& truth = contest.truth;
    const Library& library = contest.library;
    const size_t n_columns = library.n_columns();
    const double scale = 1 / truth.total_weight;
    const auto flip = [&](size_t row, size_t) {
      return truth.n_columns == 1 ? 1 - truth.labels[row] : 0;
    };
    // A library read in place has every class's column; only the true one's has weight.
    const auto weight = [&](size_t row, size_t column) {
      return truth.weight(row) * scale * (n_columns == 1 ? 1 : truth.target(row, column));
    };
    flips_ = tabulate<float>(truth.n_rows, n_columns, team, flip);
    pivots_ = tabulate<float>(truth.n_rows, n_columns, team, [&](size_t row, size_t column) {
      return flip(row, column) - library.origin(row, column);
    });
    weights_ = tabulate<double>(truth.n_rows, n_columns, team, weight);
    float_weights_ = tabulate<float>(truth.n_rows, n_columns, team, weight);
  }

  std::vector<Bound> shortlist(const Blend& blend, std::span<const size_t> candidates,
                               const Margin& margin, Team& team) override {
    const bool use_tangent = blend.size() > 0 && candidates.size() > 4 * kLeaders;
    const bool is_fresh =
        use_tangent && (tangents_.empty() || n_wasted_ * kGainCost > contest_.models.size());
    if (is_fresh) move_anchor(blend, team);
    prepare(blend, team);

    std::vector<Estimate> estimates;
    if (use_tangent) {
      std::erase_if(leaders_, [&](size_t m) { return !std::ranges::binary_search(candidates, m); });
      estimate(leaders_, estimates, team);
      const std::vector<size_t> rivals = under_tangent(candidates, limit_of(estimates, margin));
      if (is_fresh) n_unavoidable_ = rivals.size();
      n_unavoidable_ = std::min(n_unavoidable_, rivals.size());
      n_wasted_ += rivals.size() - n_unavoidable_ / 2;
      estimate(rivals, estimates, team);
    } else {
      estimate(candidates, estimates, team);
    }

    const size_t n_leaders = std::min(kLeaders, estimates.size());
    std::ranges::partial_sort(estimates, estimates.begin() + static_cast<ptrdiff_t>(n_leaders), {},
                              &Estimate::upper);
    leaders_.clear();
    for (size_t i = 0; i < n_leaders; ++i) leaders_.push_back(estimates[i].model);
    std::vector<Bound> bounds;
    const double limit = limit_of(estimates, margin);
    for (const Estimate& e : estimates) {
      if (e.lower <= limit) bounds.push_back({e.model, e.lower});
    }
    return bounds;
  }

 private:
  struct Estimate {
    size_t model;
    double lower;
    double upper;
  };

  static double limit_of(const std::vector<Estimate>& estimates, const Margin& margin) {
    if (estimates.empty()) return INFINITY;
    return margin.limit(std::ranges::min(estimates, {}, &Estimate::upper).upper);
  }

  /// Fills the slopes and shifts for the given clip, and returns the blend's totals.
  simd::BlendTotals total(const Blend& blend, double clip, Team& team) {
    const Truth& truth = contest_.truth;
    std::vector<simd::BlendTotals> parts(Team::count_chunks(n_cells_, kSweepBlock));
    team.split(n_cells_, kSweepBlock, 1, [&](size_t begin, size_t end) {
      const double* sums = blend.sums().data() + begin;
      double gathered[kSweepBlock];
      if (n_cells_ < truth.n_cells()) {
        for (size_t row = begin; row < end; ++row) {
          gathered[row - begin] =
              blend.sums()[row * truth.n_columns + static_cast<size_t>(truth.labels[row])];
        }
        sums = gathered;
      }
      const double* tangents = tangents_.empty() ? nullptr : &tangents_[begin];
      parts[begin / kSweepBlock] = kernels_.prepare(
          {sums, &flips_[begin], &weights_[begin], tangents, end - begin},
          static_cast<double>(blend.size()), clip, &slopes_[begin], &shifts_[begin]);
    });
    simd::BlendTotals sum;
    for (const simd::BlendTotals& part : parts) {
      sum = {sum.logs + part.logs, sum.clipped + part.clipped, sum.fragile + part.fragile,
             sum.tangents + part.tangents};
    }
    return sum;
  }

  void prepare(const Blend& blend, Team& team) {
    count_ = static_cast<double>(blend.size() + 1);
    const simd::BlendTotals totals = total(blend, eps_ * count_, team);
    base_ = std::log(count_) - totals.logs;
    blend_projection_ = totals.tangents;
    // The exact score rounds the mean before it takes 1 - p, which matters where that is tiny.
    // The first pick needs no rounding.
    const double doubt = blend.size() > 0 ? count_ * 0x1p-51 : 0;
    const double smallest_ratio = 1 / (1 + doubt / (eps_ * count_));
    base_error_ = doubt * totals.fragile / smallest_ratio + 1e-6 * totals.clipped +
                  float64_error() * (1 + std::abs(totals.logs) + std::log(count_));
  }

  double float64_error() const { return 2e-13 + 2e-19 * static_cast<double>(n_cells_); }

  // The anchor is whatever makes the float32 slope exact. That moves its logarithm by under 2^-24.
  void move_anchor(const Blend& blend, Team& team) {
    const auto n_picks = static_cast<double>(blend.size());
    const simd::BlendTotals totals = total(blend, 3 * eps_ * n_picks, team);
    if (tangents_.empty()) tangents_ = Buffer<double>(n_cells_);
    float* rounded = shifts_.data();  // Free until the next `prepare`.
    team.split(n_cells_, kSweepBlock, 0.5, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        tangents_[i] = weights_[i] * slopes_[i] * n_picks;
        rounded[i] = static_cast<float>(tangents_[i]);
      }
    });
    anchor_loss_ =
        std::log(n_picks) - totals.logs + 1 - 0x1p-24 - 0x1p-50 * n_picks * totals.fragile;
    const auto models = contest_.models;
    const std::vector<double> found =
        sweep(models.size(), n_cells_, 1, 0.06, team,
              [&](size_t first, size_t last, size_t at, size_t size, double* out) {
                for (size_t i = first; i < last; ++i) {
                  *out++ += kernels_.project(contest_.library.floats(models[i]) + at, &pivots_[at],
                                             rounded + at, size);
                }
              });
    for (size_t i = 0; i < models.size(); ++i) projections_[models[i]] = found[i] * (1 + kRounding);
    n_wasted_ = 0;
  }

  /// The candidates, leaders aside, whose loss the tangent does not put above the limit.
  std::vector<size_t> under_tangent(std::span<const size_t> candidates, double limit) const {
    const double error = float64_error() * (std::abs(anchor_loss_) + blend_projection_ + 1);
    const double needed = (anchor_loss_ - error - limit) * count_ - blend_projection_;
    std::vector<size_t> rivals;
    for (const size_t model : candidates) {
      if (projections_[model] >= needed && std::ranges::count(leaders_, model) == 0) {
        rivals.push_back(model);
      }
    }
    return rivals;
  }

  void estimate(std::span<const size_t> models, std::vector<Estimate>& estimates,
                Team& team) const {
    const std::vector<double> gains =
        sweep(models.size(), n_cells_, 1, 0.15, team,
              [&](size_t first, size_t last, size_t at, size_t size, double* out) {
                const simd::GainCells cells{&pivots_[at], &slopes_[at], &shifts_[at],
                                            &float_weights_[at], size};
                for (size_t i = first; i < last; ++i) {
                  *out++ += kernels_.gain(contest_.library.floats(models[i]) + at, cells);
                }
              });
    for (size_t i = 0; i < models.size(); ++i) {
      const double error = base_error_ + kRounding * gains[i];
      estimates.push_back({models[i], base_ - gains[i] - error, base_ - gains[i] + error});
    }
  }

  const simd::LogLossKernels& kernels_ = simd::kernels<simd::LogLossKernels>();
  Contest contest_;
  double eps_;
  size_t n_cells_;
  Buffer<float> flips_;
  Buffer<float> pivots_;
  Buffer<double> weights_;  // They sum to 1.
  Buffer<float> float_weights_;

  // This step.
  double count_ = 1;
  double base_ = 0;  // The loss before any gain.
  double base_error_ = 0;
  double blend_projection_ = 0;
  Buffer<float> slopes_;
  Buffer<float> shifts_;
  std::vector<size_t> leaders_;  // The best of the step before.

  // The anchor.
  Buffer<double> tangents_;  // Weight over anchor.
  std::vector<double> projections_;
  double anchor_loss_ = 0;  // 1 - mean ln a, rounded down.
  size_t n_unavoidable_ = 0;
  size_t n_wasted_ = 0;
};

}  // namespace

std::unique_ptr<Screen> screen_log_loss(const Contest& contest, Team& team) {
  if (eps_of(contest.metric) < 1e-30) return nullptr;  // Its inverse must fit float32.
  return std::make_unique<LogLossScreen>(contest, team);
}

}  // namespace ensel
