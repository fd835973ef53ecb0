#include "selection/screens/rank_pairs.hpp"

#include <bit>

#include "sort.hpp"

namespace ensel {
namespace {

constexpr double kTopLevel = 32760;
constexpr size_t kMostLevels = size_t{16} << 20;
constexpr size_t kBatchPairs = 32768;
constexpr size_t kWidestWindow = 16384;
constexpr double kListCellNs = 20;
constexpr double kListPairNs = 1;
constexpr double kComparePairNs = 1.3;
constexpr double kScoreCellNs = 12;
constexpr double kPairRounding = 2e-6;  // Of the kernels' sums.

uint32_t twice(int32_t half) { return (static_cast<uint32_t>(half) & 0xffff) * 0x10001; }

}  // namespace

bool RankPairs::bound(const Blend& blend, std::span<Bound> bounds, double budget_ns, Team& team) {
  const size_t n_cells = contest_.truth.n_cells();
  const double most_pairs = (budget_ns - kListCellNs * static_cast<double>(n_cells)) / pair_ns();
  if (most_pairs <= 0 || n_cells * width_ * n_blocks_ > kMostLevels || blend.size() < next_try_)
    return false;
  if (!envelope_) measure(team);
  const double lead = slack(blend);
  if (!(lead < 4)) return false;
  const size_t side_cells = n_cells / sides_.size();
  team.run(sides_.size(), kListCellNs * static_cast<double>(side_cells),
           [&](size_t i) { arrange(sides_[i], blend, team); });
  const std::vector<double> least = shortfalls(lead, most_pairs, team);
  if (least.empty()) {
    next_try_ = blend.size() + blend.size() / 4 + 1;
    return false;
  }
  const double perfect = -1 - score_rounding(contest_.truth);
  double lowest = 0;
  for (Bound& bound : bounds) {
    bound.lower = perfect + least[places_[bound.model]] * (1 - kPairRounding);
    lowest = std::min(lowest, bound.lower);
  }
  const auto n_leaders = std::ranges::count_if(bounds, [&](const Bound& bound) {
    return bound.lower - lowest <= kPairRounding * (lowest - perfect);
  });
  if (n_leaders > 2) {
    const double scoring_ns = kScoreCellNs * static_cast<double>(n_cells) * n_leaders;
    settle(bounds, least, shortfalls(-lead, scoring_ns / 2 / pair_ns(), team));
  }
  return true;
}

double RankPairs::pair_ns() const {
  return kListPairNs + kComparePairNs * static_cast<double>(n_blocks_);
}

// On easy data most candidates tie for the lead, and scoring each would cost more than the screen.
void RankPairs::settle(std::span<Bound> bounds, std::span<const double> least,
                       std::span<const double> most) const {
  if (most.empty()) return;
  const bool counts_pairs =
      curve_ == Curve::roc && contest_.truth.whole_weights && columns_.size() == 1;
  const double n_halves = 2 * columns_[0].positives * columns_[0].negatives;
  for (Bound& bound : bounds) {
    const size_t place = places_[bound.model];
    const double halves = std::ceil(least[place] * (1 - kPairRounding) * n_halves);
    if (most[place] == 0) {
      bound = {bound.model, -1, true};
    } else if (counts_pairs && most[place] * (1 + kPairRounding) * n_halves < halves + 1) {
      bound = {bound.model, (halves - n_halves) / n_halves, true};
    }
  }
}

std::vector<double> RankPairs::shortfalls(double lead, double most_pairs, Team& team) {
  const std::vector<Batch> batches = plan(lead, most_pairs);
  if (batches.empty()) return {};
  if (levels_.empty()) quantise(team);
  const size_t n_places = n_blocks_ * width_;
  std::vector<double> sums(batches.size() * n_places);
  team.run(batches.size(), pair_ns() * static_cast<double>(batches[0].n_pairs),
           [&](size_t i) { compare(batches[i], lead, &sums[i * n_places], team); });
  for (size_t i = 1; i < batches.size(); ++i) {
    for (size_t place = 0; place < n_places; ++place) sums[place] += sums[i * n_places + place];
  }
  sums.resize(n_places);
  return sums;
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
      sides_[2 * i + is_positive].cells.push_back({0, 0, truth.weight(row), 0, cell});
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
    const double sum = blend.sums()[reach.cell] * levels_per_unit_;
    reach.sum = static_cast<uint32_t>(static_cast<int64_t>(sum * 256));
    reach.value = sum + envelope_->lowest[reach.cell] * levels_per_unit_;
    reach.highest = sum + envelope_->highest[reach.cell] * levels_per_unit_;
  }
  sort_by_value(std::span(side.cells), team);
  side.highest_so_far.resize(n);
  side.weight_from.resize(n + 1);
  double highest = -INFINITY;
  for (size_t i = 0; i < n; ++i)
    side.highest_so_far[i] = highest = std::max(highest, side.cells[i].highest);
  for (size_t i = n; i-- > 0;) side.weight_from[i] = side.weight_from[i + 1] + side.cells[i].weight;
}

/// By how many levels the difference of two sums may be wrong. A level is rounded down, from a
/// float that may itself be rounded; and so is every float64 sum.
double RankPairs::slack(const Blend& blend) const {
  const Library& library = contest_.library;
  if (!(largest_value_ < 1e38)) return INFINITY;
  const double largest_float =
      std::abs(floor_ - library.origin(0, 0)) + kTopLevel / levels_per_unit_;
  const double error = (library.is_lossless() ? 0 : 0x1p-22 * largest_float + 0x1p-148) +
                       0x1p-48 * largest_value_ * static_cast<double>(blend.size() + 1);
  return 1.02 + error * levels_per_unit_;
}

std::vector<RankPairs::Batch> RankPairs::plan(double negatives_lead, double most_pairs) const {
  std::vector<Batch> batches;
  double n_pairs = 0;
  for (size_t column = 0; column < columns_.size(); ++column) {
    const std::vector<Reach>& anchors = sides_[2 * column + 1].cells;
    std::array<Window, 2> windows;
    for (size_t i = 0; i < anchors.size(); ++i) {
      for (size_t kind = 0; kind < (curve_ == Curve::roc ? 1 : 2); ++kind) {
        const Side& side = sides_[2 * column + kind];
        const double lead = kind == 0 ? negatives_lead : -std::abs(negatives_lead);
        const auto n = static_cast<uint32_t>(side.cells.size());
        auto& [begin, end] = windows[kind];
        while (begin < n && side.highest_so_far[begin] < anchors[i].value + lead) ++begin;
        end = begin;
        for (uint32_t stride = std::bit_floor(n); stride > 0; stride /= 2) {
          const uint32_t next = std::min(end + stride, n);
          end = side.cells[next - 1].value <= anchors[i].highest + lead ? next : end;
        }
      }
      const size_t size = windows[0].size() + windows[1].size();
      n_pairs += static_cast<double>(size);
      if (n_pairs > most_pairs || size > kWidestWindow) return {};
      if (i == 0 || batches.back().n_pairs > kBatchPairs) batches.push_back({column, i, {}});
      batches.back().windows.push_back(windows);
      batches.back().n_pairs += size;
    }
  }
  return batches;
}

void RankPairs::compare(const Batch& batch, double lead, double* out, Team& team) const {
  const RankedColumn& column = columns_[batch.column];
  const Side& negatives = sides_[2 * batch.column];
  const Side& positives = sides_[2 * batch.column + 1];
  const bool is_roc = curve_ == Curve::roc;
  const double scale = 1 / (column.negatives + (is_roc ? 0 : column.positives));
  const double share = 1 / (column.positives * static_cast<double>(columns_.size()));
  Buffer<simd::Anchor> anchors(batch.windows.size());
  Buffer<simd::Rival> rivals(batch.n_pairs);
  simd::Rival* next = rivals.data();
  std::vector<uint32_t> fetches;
  uint32_t unseen = 0;
  for (size_t i = 0; i < anchors.size(); ++i) {
    const Reach& anchor = positives.cells[batch.first + i];
    const auto [on_negatives, on_positives] = batch.windows[i];
    anchors[i] = {
        static_cast<uint32_t>(anchor.cell * width_), static_cast<float>(anchor.weight * share),
        list_rivals(anchor, negatives, on_negatives, lead, scale, next),
        is_roc ? simd::Tally{}
               : list_rivals(anchor, positives, on_positives, -std::abs(lead), scale, next)};
    fetches.push_back(anchors[i].offset);
    for (unseen = std::max(unseen, on_negatives.begin); unseen < on_negatives.end; ++unseen)
      fetches.push_back(static_cast<uint32_t>(negatives.cells[unseen].cell * width_));
    anchors[i].n_fetched = static_cast<uint32_t>(fetches.size());
  }

  const auto& kernels = simd::kernels<simd::PairKernels>();
  const auto kernel = is_roc ? kernels.inversions : kernels.imprecisions;
  const simd::Pairs pairs{anchors.data(), anchors.size(), rivals.data(), fetches.data()};
  const size_t block_size = contest_.truth.n_cells() * width_;
  team.run(
      n_blocks_, kComparePairNs * static_cast<double>(batch.n_pairs + 4 * anchors.size()),
      [&](size_t block) { kernel(&levels_[block * block_size], pairs, out + block * width_); });
}

/// Lists the cells that may lead the anchor by more than `lead`. The tally is a lower bound where
/// that is positive, and an upper bound otherwise.
simd::Tally RankPairs::list_rivals(const Reach& anchor, const Side& side, Window window,
                                   double lead, double scale, simd::Rival*& out) const {
  const double lowest = anchor.value + lead;
  const uint32_t sum = anchor.sum + static_cast<uint32_t>(static_cast<int32_t>(lead * 256));
  const auto width = static_cast<uint32_t>(width_);
  const auto list = [&](auto units_of) {
    simd::Rival* next = out;
    for (const Reach& rival : std::span(side.cells).subspan(window.begin, window.size())) {
      const int32_t threshold = static_cast<int32_t>(sum - rival.sum) >> 8;
      const bool in_reach = rival.highest >= lowest;
      *next = {rival.cell * width, twice(threshold),
               twice(units_of(rival.weight, in_reach & (threshold < 0)))};
      next += in_reach;
    }
    return static_cast<uint32_t>(next - std::exchange(out, next));
  };
  const double certain = side.weight_from[window.end];
  const double weight = side.weight_from[window.begin] * (1 + 1e-9) - certain;
  if (window.size() == 0 || (contest_.truth.whole_weights && weight < 65535)) {
    return {list([](double whole, bool) { return static_cast<int32_t>(whole); }),
            static_cast<float>(certain * scale),
            static_cast<float>(window.size() == 0 ? 0 : scale)};
  }
  // A rival that is ahead in the blend is rounded the wrong way, and the error is made good in
  // advance. The tally is then off only by the few pairs that a candidate does flip.
  const double unit = weight / static_cast<double>(65534 - window.size());
  const double units_per_weight = 1 / unit;
  const bool is_lower = lead > 0;
  double advance = 0;
  const uint32_t n_rivals = list([&](double rival_weight, bool is_ahead) {
    const double exact = rival_weight * units_per_weight;
    const int32_t units = static_cast<int32_t>(exact) + (is_ahead == is_lower);
    advance += (exact - units) * is_ahead;
    return units;
  });
  // The advance may cancel the kernel's count, so it also allows for its own rounding to float32.
  return {n_rivals, static_cast<float>((certain + advance * (1 + 1e-6) * unit) * scale),
          static_cast<float>(unit * scale)};
}

}  // namespace ensel
