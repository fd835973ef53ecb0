#include "selection/screens/rank_pairs.hpp"

#include <bit>

#include "sort.hpp"

namespace ensel {
namespace {

constexpr double kTopLevel = 32760;
constexpr size_t kMostLevels = size_t{16} << 20;
constexpr double kMostPairs = 1 << 20;
constexpr double kListCellNs = 15;
constexpr double kListPairNs = 2;
constexpr double kComparePairNs = 1;

uint32_t twice(int32_t half) { return (static_cast<uint32_t>(half) & 0xffff) * 0x10001; }

}  // namespace

bool RankPairs::bound(const Blend& blend, std::span<Bound> bounds, double budget_ns, Team& team) {
  const size_t n_cells = contest_.truth.n_cells();
  const size_t block_size = n_cells * width_;
  const double most_pairs = (budget_ns - kListCellNs * static_cast<double>(n_cells)) /
                            (kListPairNs + kComparePairNs * static_cast<double>(n_blocks_));
  if (most_pairs <= 0 || block_size * n_blocks_ > kMostLevels || blend.size() < next_try_)
    return false;
  if (!envelope_) measure(team);
  if (!list_pairs(blend, std::min(most_pairs, kMostPairs), team)) {
    next_try_ = blend.size() + blend.size() / 4 + 1;
    return false;
  }
  if (levels_.empty()) quantise(team);

  const auto& kernels = simd::kernels<simd::PairKernels>();
  const auto kernel = curve_ == Curve::roc ? kernels.inversions : kernels.imprecisions;
  const simd::Pairs pairs{anchors_.data(), anchors_.size(), rivals_.data()};
  Buffer<double> shortfalls(n_blocks_ * width_);
  team.run(n_blocks_, kComparePairNs * static_cast<double>(rivals_.size() + 4 * anchors_.size()),
           [&](size_t block) {
             kernel(&levels_[block * block_size], pairs, &shortfalls[block * width_]);
           });
  const double perfect = -1 - score_rounding(contest_.truth);
  for (Bound& bound : bounds) bound.lower = perfect + shortfalls[places_[bound.model]] * (1 - 2e-6);
  return true;
}

void RankPairs::measure(Team& team) {
  const Truth& truth = contest_.truth;
  envelope_.emplace(contest_, team);
  floor_ = std::ranges::min(envelope_->lowest);
  const double ceiling = std::ranges::max(envelope_->highest);
  levels_per_unit_ = kTopLevel / (ceiling - floor_);
  largest_value_ = std::max(-floor_, ceiling);
  columns_ = ranked_columns(truth);
  sides_.resize(2 * columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    for (size_t row = 0; row < truth.n_rows; ++row) {
      if (truth.weight(row) == 0) continue;
      const bool is_positive = truth.labels[row] == truth.class_of(columns_[i].index);
      const auto cell = static_cast<uint32_t>(row * truth.n_columns + columns_[i].index);
      sides_[2 * i + is_positive].cells.push_back({0, 0, 0, truth.weight(row), cell});
    }
  }
}

void RankPairs::quantise(Team& team) {
  constexpr size_t kTile = 128;
  const size_t n_cells = contest_.truth.n_cells();
  const std::span<const size_t> models = contest_.models;
  places_.resize(contest_.library.n_models());
  for (size_t i = 0; i < models.size(); ++i) places_[models[i]] = i;
  levels_ = Buffer<int16_t>(n_blocks_ * n_cells * width_);
  const double floor = floor_ - contest_.library.origin(0, 0);
  team.run(n_blocks_, 0.5 * static_cast<double>(n_cells * width_), [&](size_t block) {
    for (size_t begin = 0; begin < n_cells; begin += kTile) {
      const size_t n = std::min(kTile, n_cells - begin);
      for (size_t lane = 0; lane < width_; ++lane) {
        const size_t model = models[std::min(block * width_ + lane, models.size() - 1)];
        const float* values = contest_.library.floats(model) + begin;
        int16_t* out = &levels_[(block * n_cells + begin) * width_ + lane];
        int32_t tile[kTile];
        for (size_t i = 0; i < n; ++i)
          tile[i] = static_cast<int32_t>((values[i] - floor) * levels_per_unit_);
        for (size_t i = 0; i < n; ++i) out[i * width_] = static_cast<int16_t>(tile[i]);
      }
    }
  });
}

void RankPairs::arrange(Side& side, const Blend& blend, Team& team) const {
  const size_t n = side.cells.size();
  for (Reach& reach : side.cells) {
    reach.sum = blend.sums()[reach.cell] * levels_per_unit_;
    reach.value = reach.sum + envelope_->lowest[reach.cell] * levels_per_unit_;
    reach.highest = reach.sum + envelope_->highest[reach.cell] * levels_per_unit_;
  }
  sort_by_value(std::span(side.cells), team);
  side.highest_so_far.resize(n);
  side.weight_from.resize(n + 1);
  double highest = -INFINITY;
  for (size_t i = 0; i < n; ++i)
    side.highest_so_far[i] = highest = std::max(highest, side.cells[i].highest);
  for (size_t i = n; i-- > 0;) side.weight_from[i] = side.weight_from[i + 1] + side.cells[i].weight;
}

bool RankPairs::list_pairs(const Blend& blend, double most_pairs, Team& team) {
  // A level is rounded down, from a float that may itself be rounded; and so is every float64 sum.
  const double largest_float =
      std::abs(floor_ - contest_.library.origin(0, 0)) + kTopLevel / levels_per_unit_;
  const double error = (contest_.library.is_lossless() ? 0 : 0x1p-22 * largest_float + 0x1p-148) +
                       0x1p-48 * largest_value_ * static_cast<double>(blend.size() + 1);
  const double slack = 1.001 + error * levels_per_unit_;
  if (!(slack < 4 && largest_value_ < 1e38)) return false;

  anchors_.clear();
  rivals_.clear();
  double n_looked_at = 0;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const RankedColumn& column = columns_[i];
    Side& negatives = sides_[2 * i];
    Side& positives = sides_[2 * i + 1];
    arrange(negatives, blend, team);
    arrange(positives, blend, team);
    const double scale = 1 / (column.negatives + (curve_ == Curve::roc ? 0 : column.positives));
    const double share = 1 / (column.positives * static_cast<double>(columns_.size()));
    // The cells before `begin` never lead the anchor, and those from `end` on always do.
    size_t begins[2] = {};
    size_t ends[2] = {};
    for (const Reach& anchor : positives.cells) {
      const auto tally = [&](const Side& side, size_t& begin, size_t& end, double lead) {
        const size_t n = side.cells.size();
        while (begin < n && side.highest_so_far[begin] < anchor.value + lead) ++begin;
        end = begin;
        for (size_t stride = std::bit_floor(n); stride > 0; stride /= 2) {
          const size_t next = std::min(end + stride, n);
          end = side.cells[next - 1].value <= anchor.highest + lead ? next : end;
        }
        n_looked_at += static_cast<double>(end - begin);
        return list_rivals(anchor, side, begin, end, lead, scale);
      };
      anchors_.push_back(
          {static_cast<uint32_t>(anchor.cell * width_), static_cast<float>(anchor.weight * share),
           tally(negatives, begins[0], ends[0], slack),
           curve_ == Curve::roc ? simd::Tally{} : tally(positives, begins[1], ends[1], -slack)});
      const simd::Anchor& added = anchors_.back();
      if (static_cast<double>(rivals_.size()) > most_pairs || n_looked_at > 8 * most_pairs ||
          std::max(added.negatives.n_rivals, added.positives.n_rivals) > 16384) {
        return false;
      }
    }
  }
  return true;
}

/// Lists the cells that may lead the anchor by more than `lead`. Where that is negative, the tally
/// is to be an upper bound, and its weights are rounded up.
simd::Tally RankPairs::list_rivals(const Reach& anchor, const Side& side, size_t begin, size_t end,
                                   double lead, double scale) {
  if (in_reach_.size() < end - begin) in_reach_.resize(side.cells.size());
  uint32_t n = 0;
  for (size_t i = begin; i < end; ++i) {
    in_reach_[n] = static_cast<uint32_t>(i);
    n += side.cells[i].highest >= anchor.value + lead;
  }
  double weight = n;
  if (contest_.truth.is_weighted()) {
    weight = 0;
    for (size_t i = 0; i < n; ++i) weight += side.cells[in_reach_[i]].weight;
  }
  const bool is_exact = n == 0 || (contest_.truth.whole_weights && weight <= 65535);
  const double unit = is_exact ? 1 : weight / std::max(65534.0 - n, 1.0);
  const double units_per_weight = 1 / unit;
  const double rounding = is_exact || lead > 0 ? 0 : 1;
  const size_t first = rivals_.size();
  rivals_.resize(first + n);
  for (size_t i = 0; i < n; ++i) {
    const Reach& rival = side.cells[in_reach_[i]];
    const double shifted = std::clamp(anchor.sum - rival.sum + lead + 32768, 0.0, 65535.0);
    rivals_[first + i] = {static_cast<uint32_t>(rival.cell * width_),
                          twice(static_cast<int32_t>(shifted) - 32768),
                          twice(static_cast<int32_t>(rival.weight * units_per_weight + rounding))};
  }
  return {n, static_cast<float>(side.weight_from[end] * scale),
          static_cast<float>(n == 0 ? 0 : unit * scale)};
}

}  // namespace ensel
