#include "fitting/design.hpp"

#include <cmath>
#include <numeric>

#include "data/strided_read.hpp"
#include "support/sort.hpp"

namespace ensel::fitting {
namespace {

constexpr size_t kDesignTileCells = 512;
constexpr size_t kMostShares = 32;  // Each adds up its own tiles, in order.

size_t round_up(size_t n, size_t step) { return ThreadTeam::count_chunks(n, step) * step; }

const simd::DesignKernels& design_kernels() { return simd::kernels<simd::DesignKernels>(); }

/// Calls `add(i, total)` for each i below n, on a few copies of `zero`, and returns the copies.
template <class Total, class Add>
std::vector<Total> share_out(size_t n, size_t n_shares, double item_ns, const Total& zero,
                             ThreadTeam& team, const Add& add) {
  const size_t chunk = std::max<size_t>(ThreadTeam::count_chunks(n, n_shares), 1);
  std::vector<Total> totals(std::max<size_t>(ThreadTeam::count_chunks(n, chunk), 1), zero);
  team.split(n, chunk, item_ns, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      team.checkpoint();
      add(i, totals[begin / chunk]);
    }
  });
  return totals;
}

/// A softmax sees only how a feature departs from its mean under the row's probabilities.
void center_rows(const float* run, const double* curvatures, size_t n_cells, size_t n_columns,
                 float* out) {
  for (size_t row = 0; row < n_cells; row += n_columns) {
    double total = 1e-300;
    double sum = 0;
    for (size_t i = row; i < row + n_columns; ++i) {
      total += curvatures[i];
      sum += curvatures[i] * run[i];
    }
    const auto mean = static_cast<float>(sum / total);
    for (size_t i = row; i < row + n_columns; ++i) out[i] = run[i] - mean;
  }
}

/// The lower triangle of the intercepts' block, which starts at `first`.
void add_intercepts(const double* curvatures, size_t n_cells, size_t n_columns, bool is_softmax,
                    size_t first, Matrix& lower) {
  for (const double* row = curvatures; row != curvatures + n_cells; row += n_columns) {
    double total = 1e-300;
    for (size_t c = 0; c < n_columns; ++c) total += row[c];
    for (size_t c = 0; c < n_columns; ++c) {
      lower(first + c, first + c) += row[c];
      const double share = row[c] / total;
      for (size_t other = 0; is_softmax && other <= c; ++other) {
        lower(first + c, first + other) -= share * row[other];
      }
    }
  }
}

}  // namespace

Design::Design(std::span<const size_t> ends, size_t n_columns, size_t n_features)
    : n_columns_(n_columns),
      n_features_(n_features),
      ends_(ends.begin(), ends.end()),
      starts_{0},
      offsets_(ends.back() * n_columns),
      curvatures_(offsets_.size()) {
  size_t longest = 0;
  for (const size_t end : ends) {
    for (size_t n_left = ThreadTeam::count_chunks(end - starts_.back(),
                                                  block_rows(n_columns, kDesignTileCells));
         n_left > 0; --n_left) {
      const size_t n_rest = end - starts_.back();
      // Whole cache lines keep aligned the runs that its features are made from.
      const size_t n_rows = std::min(
          round_up(ThreadTeam::count_chunks(n_rest, n_left), n_columns == 1 ? 8 : 1), n_rest);
      starts_.push_back(starts_.back() + n_rows);
      longest = std::max(longest, n_rows);
    }
  }
  // An odd number of cache lines spreads a tile's runs over the cache's sets.
  stride_ = round_up(longest * n_columns, simd::kDesignLanes) | simd::kDesignLanes;
  runs_ = Buffer<float>(tiles().size() * n_features * stride_);
  scales_.resize(tiles().size() * n_features);
}

Range Design::tiles_of_segments(Range segments) const {
  const auto tile_after = [&](size_t n_segments) {
    const size_t row = n_segments == 0 ? 0 : ends_[n_segments - 1];
    return static_cast<size_t>(std::ranges::lower_bound(starts_, row) - starts_.begin());
  };
  return {tile_after(segments.begin), tile_after(segments.end)};
}

simd::FeatureRuns Design::runs_of(size_t tile) const {
  return {runs_.data() + tile * n_features_ * stride_, stride_, n_features_,
          round_up(cells_in(tile), simd::kDesignLanes)};
}

double Design::tile_ns(size_t n_passes) const {
  return 0.2 * static_cast<double>(stride_ * (n_passes * n_features_ + 20));
}

void Design::fill(ThreadTeam& team, const std::function<void(size_t)>& fill) {
  share_out(tiles().size(), kMostShares, tile_ns(10), 0, team,
            [&](size_t tile, int&) { fill(tile); });
}

void Design::put(size_t tile, size_t feature, const double* values, const double* origins,
                 double shift) {
  const size_t index = tile * n_features_ + feature;
  float* const run = &runs_[index * stride_];
  scales_[index] = design_kernels().narrow(values, origins, shift, cells_in(tile), run);
  std::fill(run + cells_in(tile), run + stride_, 0.0F);
}

Design Design::column(size_t index, std::span<const size_t> features, ThreadTeam& team) const {
  Design alone(ends_, 1, features.size());
  alone.fill(team, [&](size_t tile) {
    const Range rows = alone.rows_of(tile);
    const auto first =
        static_cast<size_t>(std::ranges::upper_bound(starts_, rows.begin) - starts_.begin()) - 1;
    Buffer<double> values(rows.size());
    for (size_t i = 0; i < features.size(); ++i) {
      for (size_t row = rows.begin, from = first; row < rows.end; ++row) {
        from += row == starts_[from + 1];
        const size_t run = from * n_features_ + features[i];
        const size_t cell = (row - starts_[from]) * n_columns_ + index;
        values[row - rows.begin] = scales_[run] * runs_[run * stride_ + cell];
      }
      alone.put(tile, i, values.data());
    }
  });
  return alone;
}

void Design::add_features(size_t tile, std::span<const double> coefficients, double* sums) const {
  if (std::ranges::all_of(coefficients, [](double value) { return value == 0; })) return;
  Vector weights(n_features_);
  for (size_t f = 0; f < n_features_; ++f) {
    weights[f] = coefficients[f] * scales_[tile * n_features_ + f];
  }
  design_kernels().combine(runs_of(tile), weights.data(), sums);
}

void Design::combine(std::span<const double> coefficients, Range tiles, std::span<double> out,
                     ThreadTeam& team) const {
  share_out(tiles.size(), kMostShares, tile_ns(1), 0, team, [&](size_t i, int&) {
    const size_t tile = tiles.begin + i;
    Buffer<double> sums(stride_, 0);
    add_features(tile, coefficients, sums.data());
    std::copy_n(sums.begin(), cells_in(tile), &out[starts_[tile] * n_columns_]);
  });
}

void Design::add_gradient(size_t tile, const Objective& objective,
                          std::span<const double> coefficients, std::span<const double> intercepts,
                          Gradient& total) {
  const size_t first = starts_[tile] * n_columns_;
  Buffer<double> sums(stride_, 0);
  Buffer<double> slopes(stride_, 0);
  std::copy_n(&offsets_[first], cells_in(tile), sums.begin());
  for (size_t c = 0; c < intercepts.size(); ++c) {
    for (size_t cell = c; cell < cells_in(tile); cell += n_columns_) sums[cell] += intercepts[c];
  }
  add_features(tile, coefficients, sums.data());
  total.loss += objective.differentiate(starts_[tile], starts_[tile + 1], sums.data(),
                                        slopes.data(), &curvatures_[first]);
  Vector products(n_features_);
  design_kernels().project(runs_of(tile), slopes.data(), products.data());
  for (size_t f = 0; f < n_features_; ++f) {
    total.of_features[f] += products[f] * scales_[tile * n_features_ + f];
  }
  for (size_t c = 0; c < intercepts.size(); ++c) {
    double sum = 0;
    for (size_t cell = c; cell < cells_in(tile); cell += n_columns_) sum += slopes[cell];
    total.of_columns[c] += sum;
  }
}

std::vector<Gradient> Design::differentiate_segments(const Objective& objective,
                                                     std::span<const double> coefficients,
                                                     ThreadTeam& team) {
  std::vector<Gradient> gradients(ends_.size(), {0, Vector(n_features_), {}});
  const double ns =
      tile_ns(2) * static_cast<double>(tiles().size()) / static_cast<double>(ends_.size());
  team.run(ends_.size(), ns, [&](size_t segment) {
    const Range own = tiles_of_segments({segment, segment + 1});
    for (size_t tile = own.begin; tile < own.end; ++tile) {
      if (tile > own.begin) team.checkpoint();
      add_gradient(tile, objective, coefficients, {}, gradients[segment]);
    }
  });
  return gradients;
}

Gradient Design::differentiate(const Objective& objective, std::span<const double> coefficients,
                               std::span<const double> intercepts, Range tiles, ThreadTeam& team) {
  const auto add_tile = [&](size_t i, Gradient& total) {
    add_gradient(tiles.begin + i, objective, coefficients, intercepts, total);
  };
  Gradient whole{0, Vector(n_features_), Vector(intercepts.size())};
  for (const Gradient& part :
       share_out(tiles.size(), kMostShares, tile_ns(2), whole, team, add_tile)) {
    whole.loss += part.loss;
    whole.of_features = plus(std::move(whole.of_features), 1, part.of_features);
    whole.of_columns = plus(std::move(whole.of_columns), 1, part.of_columns);
  }
  return whole;
}

void Design::add_hessian(size_t tile, bool is_softmax, std::span<const size_t> features,
                         std::span<const double> scales, std::span<double> products,
                         Matrix& lower) const {
  const simd::FeatureRuns runs = runs_of(tile);
  const size_t n_cells = cells_in(tile);
  const size_t n_features = features.size();
  const double* curvatures = &curvatures_[starts_[tile] * n_columns_];
  const double largest = sorting::range_of(curvatures, n_cells).high;
  if (!(largest > 1e-300)) return;
  // Products of smaller roots would be subnormal, and slow.
  const double inverse = 1 / largest;
  Buffer<float> roots(runs.n, 0);
  for (size_t i = 0; i < n_cells; ++i) {
    roots[i] = std::sqrt(static_cast<float>(std::max(curvatures[i] * inverse, 1e-18)));
  }

  const size_t n_padded = round_up(n_features, 4);
  Buffer<float> weighted(n_padded * stride_);
  std::fill(weighted.begin() + n_features * stride_, weighted.end(), 0.0F);
  Buffer<float> centered(is_softmax ? runs.n : 0, 0);
  // The sums of several rows side by side, which fill whole vectors.
  Buffer<double> lanes(n_columns_ < 32 ? std::lcm(n_columns_, 16) : n_columns_);
  for (size_t i = 0; i < n_features; ++i) {
    const double scale = scales_[tile * n_features_ + features[i]];
    const float* run = runs.first + features[i] * stride_;
    if (is_softmax) {
      center_rows(run, curvatures, n_cells, n_columns_, centered.data());
      run = centered.data();
    }
    const auto share = static_cast<float>(scale > 1e-9 * scales[i] ? scale / scales[i] : 0);
    design_kernels().multiply(share, run, roots.data(), runs.n, &weighted[i * stride_]);
    if (lower.size() <= n_features) continue;
    design_kernels().fold_products(run, curvatures, n_cells, lanes.size(), lanes.data());
    for (size_t first = 0; first < lanes.size(); first += n_columns_) {
      for (size_t c = 0; c < n_columns_; ++c) lower(n_features + c, i) += scale * lanes[first + c];
    }
  }
  if (lower.size() > n_features) {
    add_intercepts(curvatures, n_cells, n_columns_, is_softmax, n_features, lower);
  }

  design_kernels().gram({weighted.data(), stride_, n_padded, runs.n}, largest, products.data());
}

Matrix Design::hessian(const Objective& objective, std::span<const size_t> features,
                       bool has_intercepts, Range tiles, size_t most_cells,
                       ThreadTeam& team) const {
  const size_t size = features.size() + (has_intercepts ? n_columns_ : 0);
  const Range cells{starts_[tiles.begin] * n_columns_, starts_[tiles.end] * n_columns_};
  const size_t step = ThreadTeam::count_chunks(std::max<size_t>(cells.size(), 1), most_cells);
  const size_t n_tiles = ThreadTeam::count_chunks(tiles.size(), step);
  const size_t n_shares =
      std::clamp<size_t>(std::min((size_t{1} << 18) / (size * size + 1), n_tiles / 4),
                         n_tiles > 3 ? 2 : 1, kMostShares);
  const double ns = 0.01 * static_cast<double>(stride_ * size * (size + 40));
  Vector scales(features.size());
  for (size_t tile = tiles.begin; tile < tiles.end; tile += step) {
    for (size_t i = 0; i < scales.size(); ++i)
      scales[i] = std::max(scales[i], scales_[tile * n_features_ + features[i]]);
  }
  const size_t n_padded = round_up(features.size(), 4);
  const std::pair zero(Vector(n_padded * n_padded), Matrix(has_intercepts ? size : 0));
  const auto add_tile = [&](size_t i, std::pair<Vector, Matrix>& sums) {
    add_hessian(tiles.begin + i * step, objective.family == Family::softmax, features, scales,
                sums.first, sums.second);
  };
  Matrix whole(size);
  for (const auto& [products, of_intercepts] :
       share_out(n_tiles, n_shares, ns, zero, team, add_tile)) {
    if (has_intercepts) whole.add(1, of_intercepts);
    for (size_t i = 0; i < scales.size(); ++i) {
      for (size_t j = 0; j <= i; ++j)
        whole(i, j) += products[i * n_padded + j] * scales[i] * scales[j];
    }
  }

  double totals[2] = {};  // The curvature of the tiles that were left out, and of the others.
  for (size_t tile = tiles.begin; step > 1 && tile < tiles.end; ++tile) {
    const double* first = &curvatures_[starts_[tile] * n_columns_];
    totals[(tile - tiles.begin) % step == 0] += std::accumulate(first, first + cells_in(tile), 0.0);
  }
  const double factor = totals[1] > 0 ? 1 + totals[0] / totals[1] : 1;
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j <= i; ++j) whole(j, i) = whole(i, j) *= factor;
  }
  return whole;
}

Vector Design::diagonal(ThreadTeam& team) const {
  const auto add_tile = [&](size_t tile, Vector& total) {
    const double* curvatures = &curvatures_[starts_[tile] * n_columns_];
    for (size_t f = 0, run = tile * n_features_; f < n_features_; ++f, ++run) {
      double sum = 0;
      for (size_t i = 0; i < cells_in(tile); ++i) {
        sum += curvatures[i] * runs_[run * stride_ + i] * runs_[run * stride_ + i];
      }
      total[f] += sum * scales_[run] * scales_[run];
    }
  };
  Vector whole(n_features_);
  for (const Vector& part :
       share_out(tiles().size(), kMostShares, tile_ns(5), whole, team, add_tile)) {
    whole = plus(std::move(whole), 1, part);
  }
  return whole;
}

}  // namespace ensel::fitting
