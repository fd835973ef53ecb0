#include "selection/screens/log_anchor.hpp"

#include <functional>

namespace ensel {
namespace {

constexpr size_t kMoments = 4;
/// Covers the float32 sums, and the rounding of each deviation.
constexpr double kRounding = 6e-6;
/// The anchor's floor, times the picks. A few rows near 0 would give many models vast deviations.
constexpr double kFloor = 3e-3;

const simd::LogLossKernels& kernels() { return simd::kernels<simd::LogLossKernels>(); }
const simd::GramKernels& scans() { return simd::kernels<simd::GramKernels>(); }

/// One block of 1 / p, and of the weights over a power of p.
template <int kPower>
struct Inverses {
  Inverses(const float* values, const float* weights, size_t size) {
    for (size_t i = 0; i < size; ++i) {
      plain[i] = 1 / values[i];
      weighed[i] = weights[i] * plain[i] * (kPower == 2 ? plain[i] : 1);
    }
  }

  alignas(64) float plain[kSweepBlock];
  alignas(64) float weighed[kSweepBlock];
};

}  // namespace

void LogAnchor::set(std::span<const double> totals, size_t n_picks, ThreadTeam& team) {
  n_picks_ = n_picks;
  const auto count = static_cast<double>(n_picks);
  if (values_.empty()) values_ = Buffer<float>(totals.size());
  const double floored = team.sum(totals.size(), kSweepBlock, 0.3, [&](size_t at, size_t end) {
    return kernels().anchor(&totals[at], cells_.weights(at), cells_.flips(at), end - at, count,
                            static_cast<float>(kFloor / count), &values_[at]);
  });
  unlikely_norm_ = count * std::sqrt(floored);
  likely_norm_ = 0;
  is_studied_ = false;
  for (auto* list : {&means_, &norms_, &curvatures_, &curvature_norms_, &overlaps_}) list->clear();
  widen();
}

void LogAnchor::widen() {
  means_.resize(working_copy_.n_models(), NAN);
  if (!is_studied_) return;
  for (auto* list : {&norms_, &curvatures_, &curvature_norms_, &overlaps_})
    list->resize(means_.size());
}

// The pivots are projected as one more model. Taking that away later saves a subtraction a cell,
// for a rounding error that only a bound of second order would notice.
void LogAnchor::project(std::span<const size_t> models, ThreadTeam& team) {
  const auto add = [&](size_t at, size_t size, std::span<const float*> blocks, double* sums) {
    const Inverses<1> inverses(&values_[at], cells_.weights(at), size);
    const float* pivots = cells_.pivots(at);
    double of_pivots = 0;  // It is not positive.
    kernels().project(&pivots, 1, inverses.weighed, size, &of_pivots);
    kernels().project(blocks.data(), blocks.size(), inverses.weighed, size, sums);
    for (size_t i = 0; i < blocks.size(); ++i) sums[i] -= of_pivots * (1 + 2 * kRounding);
  };
  const std::vector<double> found = sweep_together(working_copy_, models, 1, 0.03, team, add);
  for (size_t i = 0; i < models.size(); ++i) means_[models[i]] = found[i] * (1 + kRounding) - 1;
}

// A product of deviations is one of residuals from the anchor, weighed by 1 / p^2.
void LogAnchor::study(std::span<const size_t> models, std::vector<size_t> likely,
                      ThreadTeam& team) {
  is_studied_ = true;
  widen();
  likely_ = std::move(likely);
  products_.assign(likely_.size(), std::vector<double>(means_.size()));
  const auto damping = static_cast<float>(4 / (3 * static_cast<double>(n_picks_ + 1)));
  const size_t width = kMoments + likely_.size();
  const auto add = [&](size_t at, size_t size, std::span<const float*> blocks, double* sums) {
    const Inverses<2> inverses(&values_[at], cells_.weights(at), size);
    const simd::AnchorCells cells{cells_.pivots(at), inverses.plain, cells_.weights(at), damping,
                                  size};
    const auto moments = kernels().moments;
    add_products(working_copy_, at, {cells.pivots, &values_[at], inverses.weighed, size}, blocks,
                 likely_, sums + kMoments, width,
                 [&](size_t i) { moments(blocks[i], cells, sums + i * width); });
  };
  const std::vector<double> found = sweep_together(working_copy_, models, width, 0.25, team, add);
  for (size_t i = 0; i < models.size(); ++i) {
    const double* sums = &found[i * width];
    const size_t model = models[i];
    means_[model] = sums[0];
    norms_[model] = std::sqrt(sums[1]);
    curvatures_[model] = sums[2] * (1 - 2 * kRounding);
    curvature_norms_[model] = std::sqrt(sums[3]);
    for (size_t j = 0; j < likely_.size(); ++j) products_[j][model] = sums[kMoments + j];
  }
}

void LogAnchor::add(size_t pick) {
  if (!is_studied_) return;
  const auto row = static_cast<size_t>(std::ranges::find(likely_, pick) - likely_.begin());
  (row < likely_.size() ? likely_norm_ : unlikely_norm_) +=
      std::isnan(means_[pick]) ? INFINITY : norms_[pick];
  if (row < likely_.size())
    scans().add(products_[row].data(), products_[row].size(), overlaps_.data());
}

void LogAnchor::set_lags(double count, double bend, double growth) {
  lags_.resize(means_.size());
  kernels().lags({means_.data(), norms_.data(), curvatures_.data(), curvature_norms_.data(),
                  overlaps_.data(), lags_.size()},
                 1 / count, bend, growth, lags_.data());
}

std::vector<size_t> LogAnchor::leaders(std::span<const size_t> candidates, double count, size_t n) {
  if (!is_set() || !is_studied_) return {};
  set_lags(count, 0, 0);
  std::vector<double> lag;
  for (const size_t model : candidates)
    lag.push_back(std::isnan(lags_[model]) ? INFINITY : lags_[model]);
  std::vector<size_t> found;
  while (found.size() < n) {
    const double lowest = scans().lowest(lag.data(), lag.size());
    if (lowest == INFINITY) break;
    const size_t place = scans().next_within(lag.data(), 0, lag.size(), lowest);
    found.push_back(candidates[place]);
    lag[place] = INFINITY;
  }
  return found;
}

std::vector<size_t> LogAnchor::rivals(std::span<const size_t> candidates, const Step& step,
                                      double least) {
  // No candidate that lags by more reaches `least`.
  const double most = (step.gain * (1 + kRounding) - least) * step.count;
  const double spread = step.drift.spread;
  // A study's means are not yet raised by their rounding.
  const double most_at_first =
      (is_studied_ ? 4 * kRounding : 0) + most +
      (spread + kRounding * (spread + std::sqrt(spread) + kRounding)) * step.count + kRounding / 4;
  std::vector<size_t> found(candidates.size());
  size_t n_found = 0;
  for (const size_t model : candidates) {
    found[n_found] = model;
    n_found += -means_[model] > most_at_first ? 0 : 1;
  }
  found.resize(n_found);
  if (!is_studied_) return found;

  // Rows near 0 can make the second bound the looser one, so it only takes over from the first.
  const double bend = std::sqrt(step.drift.bend) + unlikely_norm_ / step.count;
  const double rounding = kRounding * (2 + 2 * bend + likely_norm_ / step.count);
  set_lags(step.count, bend + rounding, std::sqrt(step.drift.growth) * (1 + kRounding));
  std::erase_if(found, [&](size_t model) { return lags_[model] > most + rounding / 8; });
  return found;
}

}  // namespace ensel
