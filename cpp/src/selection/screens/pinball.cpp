// mae and pinball, without reading most of the models at most steps.
//
// With R the sum of the picks' residuals and v(m) a model's, a cell costs a hinge of R + v(m). A
// hinge is nowhere below either of its two lines, so any choice of one slope a cell gives a lower
// bound, slopes.R + slopes.v(m). The slopes follow the signs of R, few of which change in a step,
// so each model's slopes.v(m) is kept and mended. The models that this tangent leaves in the
// running are then summed in full, the most promising first.
//
// The sums are taken in float32. Each is wrong by at most kHingeRounding times the weighted
// absolute sum of what it reads: the model's `size`, and for a full sum the blend's too.
#include <utility>

#include "metrics/options.hpp"
#include "selection/screens/screen.hpp"
#include "selection/screens/sweep.hpp"
#include "simd/hinge_kernels.hpp"

namespace ensel {
namespace {

constexpr double kHingeRounding = 2e-6;
constexpr size_t kHingeBlock = 4096;
/// Mending a cell costs about as much as reading this many in order.
constexpr size_t kMendingCost = 24;

/// An overflow in float32 leaves a bound unknown.
double finite_or(double value, double unknown) { return std::isfinite(value) ? value : unknown; }

class HingeScreen : public Screen {
 public:
  HingeScreen(const ScreenInputs& inputs, std::vector<double> quantiles, double factor,
              ThreadTeam& team)
      : inputs_(inputs),
        truth_(inputs.truth),
        working_copy_(inputs.working_copy),
        factor_(factor),
        entries_(inputs.working_copy.n_models()) {
    const auto table = [&](const auto& value) {
      return tabulate<float>(truth_.n_rows, truth_.n_columns, team, value);
    };
    const auto share = [&](size_t row) { return truth_.weight(row) / truth_.total_weight; };
    const auto mean = [&](const auto& value) {
      return team.sum(truth_.n_rows, kHingeBlock, 2, [&](size_t begin, size_t end) {
        double sum = 0;
        for (size_t row = begin; row < end; ++row) sum += share(row) * value(truth_.values[row]);
        return sum;
      });
    };
    const double mean_target = mean([](double y) { return y; });
    target_size_ =
        mean([](double y) { return std::abs(y); }) * static_cast<double>(truth_.n_columns);

    targets_ = table(
        [&](size_t row, size_t c) { return truth_.values[row] - working_copy_.origin(row, c); });
    const auto exact_table = [&](const auto& value) {
      return tabulate<double>(truth_.n_rows, truth_.n_columns, team, value);
    };
    if (truth_.n_columns > 1)
      exact_targets_ = exact_table([&](size_t row, size_t) { return truth_.values[row]; });
    roundings_ = exact_table([&](size_t row, size_t c) {
      return targets_[row * truth_.n_columns + c] -
             (truth_.values[row] - working_copy_.origin(row, c));
    });
    bends_ = table([&](size_t row, size_t) { return share(row) / 2; });
    tilts_ = table([&](size_t row, size_t c) { return share(row) * (0.5 - quantiles[c]); });
    // Until the picks say otherwise, models are taken to err toward the mean.
    slopes_ = table([&](size_t row, size_t c) {
      return slope(row * truth_.n_columns + c, mean_target - truth_.values[row]);
    });
    bases_ = Buffer<float>(truth_.n_cells());

    const std::vector<double> halves = sums(inputs.models, {.bends = bends_.data()}, team);
    for (size_t i = 0; i < halves.size(); ++i) entries_[inputs.models[i]].size = 2 * halves[i];
    compute_tangents(team);
  }

  std::vector<Bound> shortlist(const RunningSum& running, std::span<const size_t> candidates,
                               const Margin& margin, ThreadTeam& team) override {
    const Position position = follow(running, team);
    const double count = static_cast<double>(running.size() + 1);
    const double scale = factor_ / count;
    // The exact score's own float64 rounding, and terms that underflow.
    const double drift =
        0x1p-49 * (count + 2) * target_size_ + 1e-37 * static_cast<double>(truth_.n_cells());

    std::vector<Bound> waiting;
    waiting.reserve(candidates.size());
    // The slopes were rounded to float32, and so were the bases of those that turned.
    const double common = position.tangent - 0x1p-22 * position.size - drift;
    for (const size_t model : candidates) {
      const Entry& entry = entries_[model];
      const double lower = (common + entry.tangent - kHingeRounding * entry.size) * scale;
      waiting.push_back({model, finite_or(lower, -INFINITY)});
    }

    std::vector<Bound> bounds;
    double best = INFINITY;
    for (size_t batch = 4; !waiting.empty(); batch *= 2) {
      const size_t n = std::min(batch, waiting.size());
      const auto rest = waiting.begin() + static_cast<ptrdiff_t>(n);
      std::ranges::partial_sort(waiting, rest, {}, &Bound::lower);
      std::vector<size_t> models(n);
      for (size_t i = 0; i < n; ++i) models[i] = waiting[i].model;
      const std::vector<double> full = sums(
          models, {.bases = bases_.data(), .bends = bends_.data(), .tilts = tilts_.data()}, team);
      for (size_t i = 0; i < n; ++i) {
        const double error = kHingeRounding * (entries_[models[i]].size + position.size) + drift;
        best = std::min(best, finite_or((full[i] + error) * scale, INFINITY));
        const double lower = finite_or((full[i] - error) * scale, -INFINITY);
        bounds.push_back({models[i], std::max(lower, waiting[i].lower)});
      }
      waiting.erase(waiting.begin(), rest);
      std::erase_if(waiting,
                    [limit = margin.limit(best)](const Bound& b) { return b.lower > limit; });
    }
    return bounds;
  }

 private:
  struct Entry {
    double size = 0;
    double tangent = 0;  // slopes.v
  };

  /// The same two sums for the bases.
  using Position = Entry;

  struct Change {
    size_t cell;
    double rise;  // In the slope.
  };

  float slope(size_t cell, double residual) const {
    return tilts_[cell] + std::copysign(bends_[cell], static_cast<float>(residual));
  }

  /// Sets the bases, which make a value's distance from its rounded target into R + v(m), and
  /// turns the slopes to the signs of R.
  Position follow(const RunningSum& running, ThreadTeam& team) {
    std::vector<Position> parts(ThreadTeam::count_chunks(truth_.n_cells(), kHingeBlock));
    std::vector<std::vector<Change>> changes(parts.size());
    const simd::Following cells{
        running.sums().data(),
        static_cast<double>(running.size()),
        exact_targets_.empty() ? truth_.values.data() : exact_targets_.data(),
        roundings_.data(),
        bends_.data(),
        tilts_.data(),
        slopes_.data()};
    team.split(truth_.n_cells(), kHingeBlock, 0.7, [&](size_t begin, size_t end) {
      uint32_t turned[kHingeBlock + 1];
      auto [size, tangent, n_turned] =
          simd::kernels<simd::HingeKernels>().follow(cells, begin, end, bases_.data(), turned);
      std::vector<Change> changed(n_turned);
      for (size_t i = 0; i < n_turned; ++i) {
        const size_t cell = turned[i];
        const double old = std::exchange(slopes_[cell], slope(cell, bases_[cell]));
        changed[i] = {cell, slopes_[cell] - old};
        tangent += changed[i].rise * bases_[cell];
      }
      parts[begin / kHingeBlock] = {size, tangent};
      changes[begin / kHingeBlock] = std::move(changed);
    });
    Position position;
    size_t n_changes = 0;
    for (size_t i = 0; i < parts.size(); ++i) {
      position.size += parts[i].size;
      position.tangent += parts[i].tangent;
      n_changes += changes[i].size();
    }
    if (n_changes * kMendingCost > truth_.n_cells()) {
      compute_tangents(team);
    } else if (n_changes > 0) {
      mend_tangents(changes, n_changes, team);
    }
    return position;
  }

  void compute_tangents(ThreadTeam& team) {
    const std::vector<double> found = sums(inputs_.models, {.tilts = slopes_.data()}, team);
    for (size_t i = 0; i < found.size(); ++i) entries_[inputs_.models[i]].tangent = found[i];
  }

  void mend_tangents(std::span<const std::vector<Change>> changes, size_t n_changes,
                     ThreadTeam& team) {
    const double model_ns = 5 + 2 * static_cast<double>(n_changes);
    team.split(inputs_.models.size(), model_ns, [&](size_t begin, size_t end) {
      for (const size_t model : inputs_.models.subspan(begin, end - begin)) {
        const float* values = working_copy_.floats(model);
        double rise = 0;
        for (const std::vector<Change>& list : changes) {
          for (const Change& c : list) rise += c.rise * (values[c.cell] - targets_[c.cell]);
        }
        entries_[model].tangent += rise;
      }
    });
  }

  /// Each model's sum over all cells.
  std::vector<double> sums(std::span<const size_t> models, simd::Hinges hinges,
                           ThreadTeam& team) const {
    const auto sum = simd::kernels<simd::HingeKernels>().sum;
    hinges.targets = targets_.data();
    return sweep(working_copy_, models, 1, 0.08, team, [&](size_t at, size_t size) {
      return [&, at, size](simd::Stream stream, double* total) {
        *total += sum(stream, hinges, at, at + size);
      };
    });
  }

  ScreenInputs inputs_;
  const CheckedTargets& truth_;
  const WorkingCopy& working_copy_;
  double factor_;
  double target_size_ = 0;
  Buffer<float> targets_;         // Less their origins.
  Buffer<double> roundings_;      // What that rounding has added to them.
  Buffer<double> exact_targets_;  // Of each cell, where a row has several.
  Buffer<float> bends_;
  Buffer<float> tilts_;
  Buffer<float> slopes_;
  Buffer<float> bases_;
  std::vector<Entry> entries_;
};

}  // namespace

std::unique_ptr<Screen> screen_mae(const ScreenInputs& inputs, ThreadTeam& team) {
  return std::make_unique<HingeScreen>(inputs, std::vector{0.5}, 2, team);
}

std::unique_ptr<Screen> screen_pinball(const ScreenInputs& inputs, ThreadTeam& team) {
  const std::vector<double> quantiles = quantiles_of(inputs.metric);
  return std::make_unique<HingeScreen>(inputs, quantiles, 1 / static_cast<double>(quantiles.size()),
                                       team);
}

}  // namespace ensel
