// mse, brier, rmse and r2, without reading the models at most steps.
//
// With v(m) a model's residuals and R the sum of the picks', adding m to k picks gives a squared
// error of (R.R + 2 R.v(m) + v(m).v(m)) / (k + 1)^2. Each model's R.v(m) is kept, and a pick adds
// its row of the Gram matrix to them. Picks repeat, so rows are computed on first use and cached.
//
// The products are taken in float32. One of a and b is wrong by at most kGramRounding size(a)
// size(b), where a size is the residuals' norm, padded for what the working copy may have lost. The
// error in R.R is common to all candidates, and so does not hinder telling them apart.
#include "metrics/squared_error.hpp"

#include <unordered_map>

#include "selection/gram_matrix.hpp"
#include "selection/screens/screen.hpp"
#include "selection/screens/sweep.hpp"

namespace ensel {
namespace {

constexpr size_t kRowsAtOnce = simd::kGroup;
constexpr size_t kCacheEntries = size_t{4} << 20;

/// How a metric's loss follows from the mean squared error: root(mse) / divisor + shift.
struct Transform {
  bool root = false;
  double divisor = 1;
  double shift = 0;

  double loss(double mse) const { return (root ? std::sqrt(mse) : mse) / divisor + shift; }
  double mse(double loss) const {
    const double value = (loss - shift) * divisor;
    return root ? value * value : value;
  }
};

class GramScreen : public Screen {
 public:
  GramScreen(const ScreenInputs& inputs, Transform transform, ThreadTeam& team)
      : inputs_(inputs), transform_(transform) {
    tabulate_targets(team);
  }

  bool reads_sums() const override { return false; }

  bool widen(std::span<const size_t> models) noexcept override {
    inputs_.models = models;
    return true;
  }

  std::vector<Bound> shortlist(const RunningSum& running, std::span<const size_t> candidates,
                               const Margin& margin, ThreadTeam& team) override {
    // A few tied candidates are scored sooner than a row is computed.
    if (candidates.size() * 10 <= inputs_.models.size()) return unbounded(candidates);
    meet_new_models(running, team);
    catch_up(running, team);
    const double count = static_cast<double>(running.size() + 1);
    const double scale = 1 / (count * count);
    // The exact score's own float64 sums are off by up to `drift` in norm.
    const double drift_rate = (count + 4) * 0x1p-52;
    const auto error = [&](double size) {
      const double reach = blend_size_ + size;
      const double drift = drift_rate * (count * target_norm_ + reach) + 1e-13 * reach;
      return kGramRounding * size * (blend_size_ + reach) + drift * (2 * reach + drift);
    };
    const double common_error = kGramRounding * blend_size_ * blend_size_;
    const std::span<const double> rises = rises_of(candidates);
    const auto next_within = [&](size_t begin, double most) {
      return kernels_.next_within(rises.data(), begin, rises.size(), most);
    };
    const double lowest_rise = kernels_.lowest(rises.data(), rises.size());
    const size_t leader = candidates[next_within(0, lowest_rise)];
    const double best = rises_[leader] + error(sizes_[leader]);
    const double highest = (blend_square_ + common_error + best) * scale;
    const double slack = transform_.mse(margin.limit(transform_.loss(highest))) - highest +
                         4 * Margin::kTie * (highest - transform_.shift * transform_.divisor);
    const double limit = best + slack / scale;
    const double loose_limit = limit + error(largest_size_);
    std::vector<Bound> bounds;
    for (size_t i = 0; (i = next_within(i, loose_limit)) < rises.size(); ++i)
      bounds.push_back({candidates[i]});
    const auto least_rise = [&](size_t model) { return rises_[model] - error(sizes_[model]); };
    std::erase_if(bounds, [&](const Bound& bound) { return least_rise(bound.model) > limit; });
    for (Bound& bound : bounds) {
      const double lowest = (blend_square_ - common_error + least_rise(bound.model)) * scale;
      bound.lower = transform_.loss(std::max(lowest, 0.0));
    }
    return bounds;
  }

 private:
  /// The candidates' rises, side by side.
  std::span<const double> rises_of(std::span<const size_t> candidates) {
    if (candidates.size() == rises_.size()) return rises_;
    gathered_.resize(candidates.size());
    for (size_t i = 0; i < candidates.size(); ++i) gathered_[i] = rises_[candidates[i]];
    return gathered_;
  }

  /// Unless the working copy knows the products already, the targets are kept ready for them.
  void tabulate_targets(ThreadTeam& team) {
    const WorkingCopy& working_copy = inputs_.working_copy;
    const CheckedTargets& truth = inputs_.truth;
    const size_t block = block_rows(truth.n_columns);
    if (working_copy.gram().empty()) {
      targets_.emplace(truth, truth.n_cells());
      team.split(truth.n_rows, block, 1, [&](size_t begin, size_t end) {
        targets_->write(begin, end, begin * truth.n_columns,
                        [&](size_t row, size_t c) { return working_copy.origin(row, c); });
      });
    }
    const auto norm = [&](const auto& value) {
      const auto part = [&](size_t begin, size_t end) {
        std::array<double, 4> sums{};
        for (size_t row = begin; row < end; ++row) {
          for (size_t column = 0; column < truth.n_columns; ++column) {
            const double term = value(row, column);
            sums[row % 4] += truth.weight(row) * term * term;
          }
        }
        return (sums[0] + sums[1] + sums[2] + sums[3]) / truth.total_weight;
      };
      return std::sqrt(team.sum(truth.n_rows, block, 2, part));
    };
    target_norm_ = truth.task == kBinary || truth.task == kMulticlass
                       ? 1
                       : norm([&](size_t row, size_t column) { return truth.target(row, column); });
    const double lost = working_copy.is_lossless()
                            ? 0x1p-46 * target_norm_
                            : 0x1p-23 * norm([&](size_t row, size_t c) {
                                return truth.target(row, c) - working_copy.origin(row, c);
                              });
    // The second term covers products that underflow.
    padding_ = lost / kGramRounding +
               std::sqrt(static_cast<double>(truth.n_cells()) * 1e-38 / kGramRounding);
  }

  /// Each model's product with itself.
  std::vector<double> squares(std::span<const size_t> models, ThreadTeam& team) const {
    if (!targets_) {
      std::vector<double> found;
      for (const size_t model : models) found.push_back(inputs_.working_copy.gram()(model, model));
      return found;
    }
    return means(sweep(inputs_.working_copy, models, 1, 0.08, team, [&](size_t at, size_t size) {
      return [this, block = targets_->block(at, size)](simd::Stream stream, double* total) {
        *total += kernels_.square(stream, block);
      };
    }));
  }

  /// For each of the models, its product with each of a few others.
  std::vector<double> products(std::span<const size_t> models, std::span<const size_t> others,
                               ThreadTeam& team) const {
    const WorkingCopy& working_copy = inputs_.working_copy;
    if (!targets_) {
      std::vector<double> found;
      for (const size_t model : models) {
        for (const size_t other : others) found.push_back(working_copy.gram()(model, other));
      }
      return found;
    }
    const auto add = [&](size_t at, size_t size, std::span<const float*> blocks, double* totals) {
      add_products(working_copy, at, targets_->block(at, size), blocks, others, totals,
                   others.size(), [](size_t) {});
    };
    return means(sweep_together(working_copy, models, others.size(), 0.08, team, add));
  }

  std::vector<double> means(std::vector<double> totals) const {
    for (double& total : totals) total *= targets_->to_mean();
    return totals;
  }

  /// Reading the models costs more than multiplying them, so one pass also computes the rows that
  /// are likely to be wanted next: those of later picks, then of the front runners.
  void compute_rows(std::span<const size_t> picks, ThreadTeam& team) {
    if (rows_.size() * rises_.size() > kCacheEntries) rows_.clear();
    std::vector<size_t> wanted;
    const auto is_new = [&](size_t model) {
      return !rows_.contains(model) && std::ranges::count(wanted, model) == 0;
    };
    for (size_t i = 0; i < picks.size() && wanted.size() < kRowsAtOnce; ++i) {
      if (is_new(picks[i])) wanted.push_back(picks[i]);
    }
    const auto n_certain = std::ssize(wanted);
    const auto rise_of = [&](size_t model) { return rises_[model]; };
    double cut = INFINITY;
    for (const size_t model : inputs_.models) {
      if (!(rises_[model] < cut) || !is_new(model)) continue;
      const auto guesses = std::ranges::subrange(wanted.begin() + n_certain, wanted.end());
      wanted.insert(std::ranges::upper_bound(guesses, rises_[model], {}, rise_of), model);
      if (wanted.size() > kRowsAtOnce) {
        cut = rises_[wanted.back()];
        wanted.pop_back();
      }
    }
    fill_rows(wanted, inputs_.models, team);
  }

  /// Computes the entries of these models in each wanted row.
  void fill_rows(std::span<const size_t> wanted, std::span<const size_t> models, ThreadTeam& team) {
    const std::vector<double> found = products(models, wanted, team);
    for (size_t j = 0; j < wanted.size(); ++j) {
      std::vector<double>& row = rows_[wanted[j]];
      if (row.empty()) row.reserve(rises_.size() + 64);  // For models that join later.
      row.resize(rises_.size());
      for (size_t i = 0; i < models.size(); ++i) {
        row[models[i]] = 2 * found[i * wanted.size() + j];
      }
    }
  }

  /// Takes in the models that it has not met, which at first is all of them.
  void meet_new_models(const RunningSum& running, ThreadTeam& team) {
    const std::span<const size_t> models = inputs_.models.subspan(n_met_);
    if (models.empty()) return;
    n_met_ = inputs_.models.size();
    for (std::vector<double>* list : {&squares_, &sizes_, &rises_}) list->resize(models.back() + 1);
    const std::vector<double> found = squares(models, team);
    for (size_t i = 0; i < models.size(); ++i) {
      const size_t model = models[i];
      rises_[model] = squares_[model] = found[i];
      sizes_[model] = std::isnan(found[i]) ? INFINITY : std::sqrt(found[i]) + padding_;
      largest_size_ = std::max(largest_size_, sizes_[model]);
    }
    std::vector<size_t> cached;
    cached.reserve(rows_.size());
    for (const auto& [pick, row] : rows_) cached.push_back(pick);
    for (size_t first = 0; first < cached.size(); first += kRowsAtOnce) {
      const size_t n = std::min(kRowsAtOnce, cached.size() - first);
      fill_rows(std::span(cached).subspan(first, n), models, team);
    }
    for (size_t i = 0; i < n_seen_ && running.epoch() == epoch_; ++i) {
      const auto row = rows_.find(running.order()[i]);
      if (row == rows_.end()) return forget_picks();
      for (const size_t model : models) rises_[model] += row->second[model];
    }
  }

  void forget_picks() {
    rises_ = squares_;
    blend_square_ = blend_size_ = 0;
    n_seen_ = 0;
  }

  void catch_up(const RunningSum& running, ThreadTeam& team) {
    if (std::exchange(epoch_, running.epoch()) != running.epoch()) forget_picks();
    for (; n_seen_ < running.size(); ++n_seen_) {
      if (n_seen_ % 64 == 63) team.checkpoint();
      const size_t pick = running.order()[n_seen_];
      if (!rows_.contains(pick)) compute_rows(std::span(running.order()).subspan(n_seen_), team);
      blend_square_ += rises_[pick];
      blend_size_ += sizes_[pick];
      const std::vector<double>& row = rows_[pick];
      kernels_.add(row.data(), row.size(), rises_.data());
    }
  }

  const simd::GramKernels& kernels_ = simd::kernels<simd::GramKernels>();
  ScreenInputs inputs_;
  Transform transform_;
  std::optional<SplitTargets> targets_;
  double target_norm_ = 0;
  double padding_ = 0;

  // By model.
  std::vector<double> squares_;  // v.v
  std::vector<double> sizes_;
  std::vector<double> rises_;                             // 2 R.v + v.v
  std::unordered_map<size_t, std::vector<double>> rows_;  // Doubled.

  std::vector<double> gathered_;
  double largest_size_ = 0;
  double blend_square_ = 0;  // R.R
  double blend_size_ = 0;    // Summed over the picks.
  size_t n_met_ = 0;         // Of the inputs' models.
  size_t n_seen_ = 0;        // Of the picks.
  size_t epoch_ = 0;
};

std::unique_ptr<Screen> make_gram_screen(const ScreenInputs& inputs, Transform transform,
                                         ThreadTeam& team) {
  if (inputs.working_copy.n_columns() != inputs.truth.n_columns) return nullptr;
  return std::make_unique<GramScreen>(inputs, transform, team);
}

}  // namespace

std::unique_ptr<Screen> screen_mse(const ScreenInputs& inputs, ThreadTeam& team) {
  return make_gram_screen(inputs, {.divisor = inputs.truth.n_outputs()}, team);
}

std::unique_ptr<Screen> screen_rmse(const ScreenInputs& inputs, ThreadTeam& team) {
  return make_gram_screen(inputs, {.root = true}, team);
}

std::unique_ptr<Screen> screen_r2(const ScreenInputs& inputs, ThreadTeam& team) {
  const double variance = target_variance(inputs.truth, team);
  return variance > 0 ? make_gram_screen(inputs, {.divisor = variance, .shift = -1}, team)
                      : nullptr;
}

}  // namespace ensel
