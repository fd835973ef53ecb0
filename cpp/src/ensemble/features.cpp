#include "ensemble/features.hpp"

#include <cmath>

namespace ensel {
namespace {

// These are part of the saved format.
constexpr double kLeastBaseProbability = 1e-15;
constexpr double kFarthestValue = 3;  // In units. A wild value counts as this far off.
constexpr double kHighest = 8;

}  // namespace

Buffer<double> held_mean(const Correction& correction, std::span<const double> runs,
                         std::span<const double> center, std::span<const double> units) {
  const auto& kernels = feature_kernels();
  const size_t n_cells = runs.size() / correction.models.size();
  Buffer<double> mean(n_cells, 0);
  Buffer<double> inverses(correction.hold ? n_cells : 0), deviations(inverses.size());
  for (size_t i = 0; i < inverses.size(); ++i) inverses[i] = 1 / units[i];
  for (size_t model = 0; model < correction.shares.size(); ++model) {
    if (correction.shares[model] == 0) continue;
    const double* values = &runs[model * n_cells];
    if (correction.hold) {
      kernels.deviate(values, center.data(), inverses.data(), *correction.hold, n_cells,
                      deviations.data());
      values = deviations.data();
    }
    kernels.add(correction.shares[model], values, n_cells, mean.data());
  }
  for (size_t i = 0; i < inverses.size(); ++i) mean[i] = center[i] + units[i] * mean[i];
  return mean;
}

HeldMean held_mean(const Correction& correction, std::span<const double> runs, size_t n_cells) {
  HeldMean held;
  Consensus consensus;
  if (std::ranges::max(correction.unit.powers) > 0 || correction.hold) {
    consensus =
        consensus_of(runs.first(std::min(correction.n_top, kMostForCenter) * n_cells), n_cells,
                     correction.unit.is_of_quantiles ? correction.scales.size() : 1);
    held.units = relative_units(correction.unit, consensus);
  }
  held.mean = held_mean(correction, runs, consensus.center, whole_units(correction, held.units));
  return held;
}

Buffer<double> whole_units(const Correction& correction, std::span<const double> relative) {
  Buffer<double> units(relative);
  const size_t n_columns = correction.scales.size();
  for (size_t c = 0; c < n_columns; ++c) {
    const double own = correction.scales[c].unit;
    for (size_t i = c; i < units.size(); i += n_columns) units[i] *= own;
  }
  return units;
}

Buffer<double> levels_of(const Correction& correction, std::span<const double> base) {
  Buffer<double> levels(base);
  if (correction.has_log_level) to_log_sizes(correction.unit.floors[0], levels);
  return levels;
}

Features::Features(const Correction& correction, FittedColumns columns, Buffer<double> runs,
                   std::span<const double> mean)
    : correction_(correction),
      columns_(columns),
      runs_(std::move(runs)),
      n_(runs_.size() / correction.models.size()),
      mean_(mean),
      sorted_(correction.n_top * n_),
      top_(correction.n_top * n_) {
  const auto& kernels = feature_kernels();
  const Space space = correction.space;
  if (space == Space::log) {
    to_space(space, columns, 0, {}, runs_);
    to_space(space, columns, 0, {}, mean_);
  }
  if (mean.empty()) {
    HeldMean held = held_mean(correction, runs_, n_);
    mean_ = std::move(held.mean);
    units_ = std::move(held.units);
  }
  if (units_.empty()) units_ = Buffer<double>(n_, 1);
  for (auto* run : {&base_, &held_base_}) *run = Buffer<double>(std::span(mean_));
  if (space == Space::logit) {
    to_space(space, columns, kLeastBaseProbability, {}, base_);
    to_space(space, columns, correction.least_probability, {}, held_base_);
  }
  height_ = levels_of(correction, held_base_);
  for (auto* run : {&inverse_units_, &level_, &disagreement_, &top_mean_, &variance_, &out_})
    *run = Buffer<double>(n_, 0);
  const auto scale_cell = [&](size_t i, const ColumnScale& scale) {
    inverse_units_[i] = 1 / (units_[i] *= scale.unit);
    height_[i] =
        std::min(std::max((height_[i] - scale.center) / scale.spread, -kHighest), kHighest);
    disagreement_[i] = scale.variance;
  };
  if (columns.n_columns == 1) {
    const ColumnScale scale = correction.scales[0];
    for (size_t i = 0; i < n_; ++i) scale_cell(i, scale);
  } else {
    for (size_t first = 0; first < n_; first += columns.n_columns) {
      for (size_t c = 0; c < columns.n_columns; ++c) scale_cell(first + c, correction.scales[c]);
    }
  }
  const double share = 1 / static_cast<double>(correction.n_top);
  for (size_t model = 0; model < correction.n_top; ++model) {
    deviate(model, &top_[model * n_]);
    kernels.add(share, &top_[model * n_], n_, top_mean_.data());
    kernels.add_squares(share, &top_[model * n_], n_, variance_.data());
  }
  for (size_t i = 0; i < n_; ++i) {
    variance_[i] = std::max(variance_[i] - top_mean_[i] * top_mean_[i], 0.0);
    disagreement_[i] = (variance_[i] - disagreement_[i]) / (variance_[i] + disagreement_[i]);
  }
  kernels.squash(height_.data(), 0, 1, n_, level_.data());
}

void Features::deviate(size_t model, double* deviations) const {
  const double* values = &runs_[model * n_];
  double limit = kFarthestValue;
  if (correction_.space == Space::logit) {
    std::copy_n(values, n_, deviations);
    to_space(Space::logit, columns_, correction_.least_probability, {}, {deviations, n_});
    values = deviations;
    limit = INFINITY;
  }
  feature_kernels().deviate(values, held_base_.data(), inverse_units_.data(), limit, n_,
                            deviations);
}

// An insertion sort of whole runs, which goes on from the last call's.
const double* Features::median_of_first(size_t wanted) {
  size_t& count = n_sorted_;
  for (; count < std::min(wanted, correction_.n_top); ++count) {
    std::copy_n(&top_[count * n_], n_, &sorted_[count * n_]);
    for (size_t i = count; i > 0; --i)
      feature_kernels().order(&sorted_[(i - 1) * n_], &sorted_[i * n_], n_);
  }
  const double* const low = &sorted_[(count - 1) / 2 * n_];
  const double* const high = &sorted_[count / 2 * n_];
  if (low == high) return low;
  for (size_t i = 0; i < n_; ++i) out_[i] = (low[i] + high[i]) / 2;
  return out_.data();
}

const double* Features::common(size_t feature) {
  const auto each = [&](const auto& value) {
    for (size_t i = 0; i < n_; ++i) out_[i] = value(i);
    return out_.data();
  };
  switch (feature) {
    case 0:
      return each([](size_t) { return 1.0; });
    case 1:
      return height_.data();
    case 2:
      return top_mean_.data();
    case 8:
      return disagreement_.data();
    case 9:
      return each([&](size_t i) { return 2 * disagreement_[i] * level_[i]; });
    case 10:
      return each([&](size_t i) { return std::sqrt(variance_[i]) * level_[i]; });
    default:
      if (feature > 10) return median_of_first(2 * (feature - 10) + 1);
      feature_kernels().squash(height_.data(), 0.75 * (static_cast<double>(feature) - 5), 2, n_,
                               out_.data());
      return out_.data();
  }
}

void Features::for_each(std::span<const size_t> features,
                        const std::function<void(size_t, const double*)>& use) {
  const auto& kernels = feature_kernels();
  Buffer<double> own(n_);
  for (size_t i = 0, deviated = SIZE_MAX; i < features.size(); ++i) {
    if (features[i] < kCommon) {
      use(i, common(features[i]));
      continue;
    }
    const size_t model = (features[i] - kCommon) / kPerModel;
    const size_t kind = (features[i] - kCommon) % kPerModel;
    const bool is_top = model < correction_.n_top;
    if (!is_top && std::exchange(deviated, model) != model) deviate(model, own.data());
    const double* const deviations = is_top ? &top_[model * n_] : own.data();
    if (kind == 1 || kind == 2) {
      kernels.multiply(deviations, (kind == 1 ? level_ : disagreement_).data(), n_, out_.data());
    } else if (kind == 3 && correction_.space == Space::logit) {  // A deviation that saturates.
      for (size_t cell = 0; cell < n_; ++cell)
        out_[cell] = 4 * (runs_[model * n_ + cell] - mean_[cell]);
    } else if (kind == 3) {
      kernels.squash(deviations, 0, 1, n_, out_.data());
    }
    use(i, kind == 0 ? deviations : out_.data());
  }
}

}  // namespace ensel
