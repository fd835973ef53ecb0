// Log loss, reading only the models that could still win.
//
// Let the k picks give the true class Q in all, and let z = max(Q, eps (k + 1)). Adding a model
// gives a loss of ln(k + 1) - mean ln z - gain, where the gain is a mean of terms ln(1 + x) that
// are never negative. Float32 therefore gets it right to a few parts in a million, and the rest is
// common to all candidates. Most of them need no gain, as an anchor's bound rules them out unread.
#include "metrics/options.hpp"
#include "selection/screens/log_anchor.hpp"

namespace ensel {
namespace {

constexpr double kLogRounding = 5e-6;
constexpr size_t kFewestToAnchor = 12;  // Candidates.
constexpr size_t kFewestLikely = 8;
constexpr size_t kMostLikely = 16;

/// How an anchor is used.
struct Tactics {
  bool studies;
  size_t first_step;  ///< Before it, the blend moves too fast for any anchor.
  size_t n_leaders;   ///< Read first, to set the mark for the rest.
  double patience;    ///< The rivals that an anchor may leave before it moves, for each candidate.
  double cost;        ///< Of a new anchor, in gains for each candidate.
};
constexpr Tactics kFirstOrder{false, 3, 4, 1, 1};
constexpr Tactics kSecondOrder{true, 2, 2, 2, 3};

/// A study pays where reading a model costs about as much as anything that is done with it. Among
/// many models, too many of the later picks are ones that it did not foresee.
const Tactics& tactics_for(size_t n_cells, size_t n_candidates) {
  constexpr size_t kValuesInCache = 4'000'000;
  constexpr size_t kCellsACandidate = 500;
  return n_cells * n_candidates > kValuesInCache && n_cells > kCellsACandidate * n_candidates
             ? kSecondOrder
             : kFirstOrder;
}

class LogLossScreen : public Screen {
 public:
  LogLossScreen(const ScreenInputs& inputs, ThreadTeam& team)
      : working_copy_(inputs.working_copy),
        eps_(eps_of(inputs.metric)),
        cells_(inputs, team),
        totals_(working_copy_.n_cells()),
        anchor_(working_copy_, cells_) {}

  bool reads_sums() const override { return false; }
  bool widen(std::span<const size_t>) noexcept override { return true; }

  std::vector<Bound> shortlist(const RunningSum& running, std::span<const size_t> candidates,
                               const Margin& margin, ThreadTeam& team) override {
    if (std::exchange(epoch_, running.epoch()) != running.epoch()) {
      n_seen_ = resume_at_ = rest_ = 0;
      anchor_.clear();
    }
    const auto picks = std::span(running.order()).subspan(n_seen_);
    anchor_.widen();
    for (size_t i = 0; anchor_.is_set() && i < picks.size(); ++i) anchor_.add(picks[i]);
    // No loss is above this, which stands in for the losses' size.
    allowance_ = margin.limit(-std::log(eps_)) + std::log(eps_);
    last_gains_ = std::exchange(gains_, {});

    const Tactics& tactics = tactics_for(totals_.size(), candidates.size());
    if (running.size() < std::max(tactics.first_step, resume_at_) ||
        candidates.size() < kFewestToAnchor) {
      anchor_.clear();
      survey(picks, {}, team);
      read(candidates, team);
    } else {
      survey(picks, leaders(candidates, running.size(), tactics.n_leaders), team);
      read(rivals(running, candidates, tactics, team), team);
    }

    // A loss is not negative, so minus the gain is a bound, and one that puts them in order.
    std::vector<Bound> bounds;
    const double least = least_gain();
    for (const auto& [model, gain] : gains_) {
      if (!(gain * (1 + kLogRounding) < least)) bounds.push_back({model, -gain});
    }
    return bounds;
  }

 private:
  struct Gain {
    size_t model;
    double gain;
  };

  /// No candidate with a smaller gain is admitted.
  double least_gain() const {
    double best = -INFINITY;
    for (const Gain& found : gains_) best = std::max(best, found.gain);
    return best * (1 - kLogRounding) - 2 * error_ - allowance_;
  }

  bool is_read(size_t model) const { return std::ranges::count(gains_, model, &Gain::model) > 0; }

  /// Up to `n` unread candidates that are likely to gain most, by the anchor or else the last step.
  std::vector<size_t> leaders(std::span<const size_t> candidates, size_t n_picks, size_t n) {
    std::vector<size_t> found = anchor_.leaders(candidates, static_cast<double>(n_picks + 1), n);
    const size_t n_last = found.size() < n ? std::min(n, last_gains_.size()) : 0;
    std::ranges::partial_sort(last_gains_, last_gains_.begin() + static_cast<ptrdiff_t>(n_last),
                              std::greater(), &Gain::gain);
    for (const Gain& last : std::span(last_gains_).first(n_last)) {
      if (std::ranges::count(found, last.model) == 0 &&
          std::ranges::binary_search(candidates, last.model))
        found.push_back(last.model);
    }
    std::erase_if(found, [&](size_t model) { return is_read(model); });
    return found;
  }

  /// The unread candidates that the anchor does not rule out. It moves once its age is about to
  /// have cost as much as a new one.
  std::vector<size_t> rivals(const RunningSum& running, std::span<const size_t> candidates,
                             const Tactics& tactics, ThreadTeam& team) {
    const auto unread_rivals = [&] {
      std::vector<size_t> left = anchor_.rivals(candidates, step_, least_gain());
      std::erase_if(left, [&](size_t model) { return is_read(model); });
      return left;
    };
    if (anchor_.is_set()) {
      std::vector<size_t> left = unread_rivals();
      const auto n_candidates = static_cast<double>(candidates.size());
      if (static_cast<double>(n_spared_ + 2 * left.size()) <= tactics.patience * n_candidates) {
        n_spared_ += left.size();
        n_saved_ += candidates.size() - left.size();
        return left;
      }
      // Where anchors save less than they cost, they rest for longer and longer.
      rest_ = static_cast<double>(n_saved_) < tactics.cost * n_candidates ? 2 * rest_ + 1 : 0;
      resume_at_ = n_seen_ + rest_ / 2;
      if (resume_at_ > n_seen_) return left;
    }
    std::vector<size_t> likely;
    if (tactics.studies) likely = likely_picks(running, candidates);
    anchor_.set(totals_, n_seen_, team);
    tactics.studies ? anchor_.study(candidates, std::move(likely), team)
                    : anchor_.project(candidates, team);
    survey({}, leaders(candidates, n_seen_, tactics.n_leaders), team);
    std::vector<size_t> left = unread_rivals();
    n_spared_ = 0;
    n_saved_ = candidates.size() - left.size();

    return left;
  }

  /// This step's leaders, the latest distinct picks, and more leaders to make whole groups.
  std::vector<size_t> likely_picks(const RunningSum& running, std::span<const size_t> candidates) {
    std::vector<size_t> likely;
    const auto offer = [&](size_t model, size_t most) {
      if (likely.size() < most && std::ranges::count(likely, model) == 0 &&
          std::ranges::binary_search(candidates, model))
        likely.push_back(model);
    };
    for (const Gain& found : gains_) offer(found.model, kMostLikely);
    for (size_t i = n_seen_; i-- > n_seen_ - std::min(n_seen_, 4 * kMostLikely);)
      offer(running.order()[i], kMostLikely);
    const size_t n_groups =
        ThreadTeam::count_chunks(std::max(likely.size() + 1, kFewestLikely), simd::kGroup);
    const size_t most = std::min(n_groups * simd::kGroup, kMostLikely);
    for (const size_t model : leaders(candidates, n_seen_, kMostLikely)) offer(model, most);
    return likely;
  }

  /// One block of the blend, ready for gains.
  struct Block {
    Block(const LogLossScreen& screen, size_t at, size_t size)
        : cells{screen.cells_.pivots(at), slopes, shifts, screen.cells_.weights(at), size},
          hazards(screen.kernels_.prepare(&screen.totals_[at], cells.weights,
                                          screen.cells_.flips(at), size, screen.clip_, slopes,
                                          shifts)),
          even_weight(screen.cells_.even_weight()) {
      if (hazards.clipped == 0) cells.shifts = nullptr;
      // Clipped cells rise so far that their products overflow.
      if (hazards.clipped > 0.01 * even_weight * static_cast<double>(size)) even_weight = 0;
    }
    Block(const Block&) = delete;

    alignas(64) float slopes[kSweepBlock];
    alignas(64) float shifts[kSweepBlock];
    simd::GainCells cells;
    simd::Hazards hazards;
    double even_weight;
  };

  void add_gains(std::span<const float*> blocks, const simd::GainCells& cells, double even_weight,
                 double* gains) const {
    if (even_weight > 0)
      return kernels_.even_gains(blocks.data(), blocks.size(), cells, even_weight, gains);
    for (size_t i = 0; i < blocks.size(); ++i)
      gains[i] += kernels_.gain(stream_of(blocks, i), cells);
  }

  /// Finds the models' gains.
  void read(std::span<const size_t> models, ThreadTeam& team) {
    if (models.empty()) return;
    const auto add = [&](size_t at, size_t size, std::span<const float*> blocks, double* gains) {
      const Block block(*this, at, size);
      add_gains(blocks, block.cells, block.even_weight, gains);
    };
    const std::vector<double> found = sweep_together(working_copy_, models, 1, 0.06, team, add);
    for (size_t i = 0; i < models.size(); ++i) gains_.push_back({models[i], found[i]});
  }

  /// Adds the picks to the totals, sets `step_` and `error_`, and finds a few models' gains.
  void survey(std::span<const size_t> picks, std::span<const size_t> models, ThreadTeam& team) {
    const bool is_first = n_seen_ == 0;
    n_seen_ += picks.size();
    clip_ = static_cast<float>(eps_ * static_cast<double>(n_seen_ + 1));
    enum Sum : size_t { kClipped, kFragile, kAnchorGain, kSpread, kBend, kGrowth, kGains };
    const auto count = static_cast<double>(n_seen_ + 1);
    const size_t width = kGains + models.size();
    const size_t stretch = sweep_stretch(totals_.size());
    std::vector<double> sums(ThreadTeam::count_chunks(totals_.size(), stretch) * width);
    const double cell_ns = 0.3 + 0.1 * static_cast<double>(picks.size() + models.size());
    team.split(totals_.size(), stretch, cell_ns, [&](size_t first, size_t last) {
      double* own = &sums[first / stretch * width];
      std::vector<const float*> blocks(models.size());
      for (size_t at = first; at < last; at += kSweepBlock) {
        const size_t size = std::min(kSweepBlock, last - at);
        if (is_first) std::fill_n(&totals_[at], size, 0.0);
        for (size_t i = 0; i < picks.size(); ++i) {
          if (i % 256 == 255) team.checkpoint();
          kernels_.add(working_copy_.floats(picks[i]) + at, cells_.pivots(at), size, &totals_[at]);
        }
        const Block block(*this, at, size);
        own[kClipped] += block.hazards.clipped;
        own[kFragile] += block.hazards.fragile;
        for (size_t i = 0; i < models.size(); ++i) blocks[i] = working_copy_.floats(models[i]) + at;
        add_gains(blocks, block.cells, block.even_weight, own + kGains);
        if (!anchor_.is_set()) continue;
        const simd::GainCells bare{LogCells::zeros(), block.slopes, nullptr, block.cells.weights,
                                   size};
        const float* anchor = anchor_.values(at);
        add_gains({&anchor, 1}, bare, block.even_weight, own + kAnchorGain);
        const simd::Drift drift = kernels_.drift(anchor, block.cells, static_cast<float>(count));
        own[kSpread] += drift.spread;
        own[kBend] += drift.bend;
        own[kGrowth] += drift.growth;
      }
    });
    for (size_t i = width; i < sums.size(); ++i) sums[i % width] += sums[i];
    step_ = {count, sums[kAnchorGain], {sums[kSpread], sums[kBend], sums[kGrowth]}};
    // The exact score rounds a mean p by up to this before it takes 1 - p. Its sums are exact where
    // they are of floats near 1, and otherwise the last term covers them.
    const double doubt = n_seen_ == 0                  ? 0
                         : working_copy_.is_lossless() ? 0x1p-51
                                                       : (count + 4) * 0x1p-53;
    error_ = 1.01 * doubt * count * sums[kFragile] * (1 + doubt / eps_) + 1e-6 * sums[kClipped] +
             1e-12 * (1 - std::log(eps_)) + 0x1p-51 * count * count;
    for (size_t i = 0; i < models.size(); ++i) gains_.push_back({models[i], sums[kGains + i]});
  }

  const simd::LogLossKernels& kernels_ = simd::kernels<simd::LogLossKernels>();
  const WorkingCopy& working_copy_;
  double eps_;
  LogCells cells_;
  Buffer<double> totals_;  // Q
  size_t n_seen_ = 0;      // Of the picks.
  size_t epoch_ = 0;

  // This step.
  float clip_ = 0;
  double error_ = 0;      // Of a gain, beside its own rounding.
  double allowance_ = 0;  // The margin's.
  LogAnchor::Step step_{};
  std::vector<Gain> gains_;

  // From earlier steps.
  LogAnchor anchor_;
  std::vector<Gain> last_gains_;
  size_t n_spared_ = 0;  // The candidates that it has failed to rule out,
  size_t n_saved_ = 0;   // and those that it has ruled out.
  size_t rest_ = 0;
  size_t resume_at_ = 0;
};

}  // namespace

std::unique_ptr<Screen> screen_log_loss(const ScreenInputs& inputs, ThreadTeam& team) {
  if (eps_of(inputs.metric) < 1e-30) return nullptr;  // Its inverse must fit float32.
  return std::make_unique<LogLossScreen>(inputs, team);
}

}  // namespace ensel
