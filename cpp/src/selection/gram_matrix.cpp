#include "selection/gram_matrix.hpp"

#include "data/strided_read.hpp"
#include "metrics/registry.hpp"
#include "simd/library_kernels.hpp"

namespace ensel {
namespace {

using simd::kGroup;
using simd::kRunStride;

constexpr size_t kMostModels = 128;               // The work a row grows with their square.
constexpr size_t kFewestCells = size_t{1} << 22;  // A smaller copy stays in cache.
constexpr size_t kTileRows = 512;
constexpr size_t kMostTasks = 32;
constexpr size_t kMostGuessedSteps = 2000;  // Later steps seldom bring a new model.

/// Checks some rows of every model, and multiplies their residuals.
class Tile {
 public:
  Tile(const Predictions& predictions, const CheckedTargets& truth, size_t width)
      : predictions_(predictions),
        truth_(truth),
        targets_(truth, kTileRows),
        models_(width),
        copies_(width * kRunStride),
        runs_(width * kRunStride) {}

  void read(size_t begin, size_t end, Checker& checker) {
    const size_t n_models = predictions_.n_models();
    const size_t size = end - begin;
    // Doubles are rounded once they are residuals, which keeps the digits that matter.
    for (size_t i = 0; !is_lossless_ && i < size; ++i) origins_[i] = truth_.target(begin + i, 0);
    targets_.write(begin, end, 0, [&](size_t row, size_t) { return origins_[row - begin]; });
    residuals_ = targets_.block(0, size);
    if (is_matrix_) {
      library_.transpose_floats(
          {row_of(begin), predictions_.model(0).row_stride / ptrdiff_t{sizeof(float)}, size,
           n_models},
          copies_.data(), kRunStride);
    }
    for (size_t model = 0; model < n_models; ++model) {
      float* copy = &copies_[model * kRunStride];
      const float* own = is_lossless_ ? contiguous_floats(predictions_, model) : nullptr;
      models_[model] = own != nullptr ? own + begin : copy;
      if (own != nullptr || is_matrix_) {
        checker.check(model, models_[model], size);
      } else {
        read_rows(predictions_, model, begin, end, values_.data());
        checker.check(model, values_.data(), size);
        library_.narrow(values_.data(), origins_.data(), size, copy);
      }
    }
    for (size_t model = 0; model < models_.size(); ++model) {
      if (model >= n_models) models_[model] = models_[0];
      gram_.weigh(models_[model], residuals_, &runs_[model * kRunStride]);
    }
    end_ = end;
  }

  /// Adds to the lower triangle. Meanwhile the next tile of a matrix arrives, in four streams.
  void add_products(double* entries) const {
    const size_t width = models_.size();
    const size_t quarter = is_matrix_ ? kTileRows * predictions_.n_models() / kGroup : 0;
    const float* next = row_of(end_);
    for (size_t model = 0; model < width; model += kGroup) {
      const size_t share = quarter * (model + kGroup) * 2 * kGroup / (width * (width + kGroup));
      const float* const starts[] = {next, next + quarter, next + 2 * quarter, next + 3 * quarter};
      gram_.multiply(&models_[model], residuals_, runs_.data(), model + kGroup, {starts, share},
                     entries + model * width, width);
      next += share;
    }
  }

 private:
  const float* row_of(size_t row) const {
    if (!is_matrix_) return runs_.data();
    const ModelView& first = predictions_.model(0);
    return static_cast<const float*>(first.data) +
           static_cast<ptrdiff_t>(row) * first.row_stride / ptrdiff_t{sizeof(float)};
  }

  const simd::LibraryKernels& library_ = simd::kernels<simd::LibraryKernels>();
  const simd::GramKernels& gram_ = simd::kernels<simd::GramKernels>();
  const Predictions& predictions_;
  const CheckedTargets& truth_;
  bool is_lossless_ = fits_float32(predictions_);
  bool is_matrix_ = is_matrix_of(sizeof(float), predictions_);
  SplitTargets targets_;
  simd::Residuals residuals_{};
  size_t end_ = 0;
  std::vector<const float*> models_;  // In whole groups.
  Buffer<float> copies_;
  Buffer<float> runs_;
  std::vector<double> origins_ = std::vector<double>(kTileRows);
  std::vector<double> values_ = std::vector<double>(kTileRows);
};

}  // namespace

bool suits_gram_matrix(const Predictions& predictions, const CheckedTargets& truth,
                       const Metric& metric) {
  const ScreenKind screen = entry_of(metric).screen;
  return (screen == ScreenKind::mse || screen == ScreenKind::rmse || screen == ScreenKind::r2) &&
         predictions.n_columns() == 1 && predictions.n_models() <= kMostModels &&
         predictions.n_models() * truth.n_rows >= kFewestCells && weights_fit_floats(truth);
}

GramMatrix::GramMatrix(const Predictions& predictions, const CheckedTargets& truth,
                       Checker& checker, ThreadTeam& team)
    : n_models_(predictions.n_models()),
      width_(ThreadTeam::count_chunks(n_models_, kGroup) * kGroup),
      entries_(width_ * width_) {
  const size_t stretch = ThreadTeam::count_chunks(truth.n_rows, kMostTasks * kTileRows) * kTileRows;
  std::vector<double> parts(kMostTasks * entries_.size());
  team.split(truth.n_rows, stretch, 0.5 * static_cast<double>(width_),
             [&](size_t first, size_t last) {
               Tile tile(predictions, truth, width_);
               for (size_t begin = first; begin < last; begin += kTileRows) {
                 team.checkpoint();
                 tile.read(begin, std::min(begin + kTileRows, last), checker);
                 tile.add_products(&parts[first / stretch * entries_.size()]);
               }
             });
  const double to_mean = SplitTargets(truth, 0).to_mean();
  for (size_t i = 0; i < parts.size(); i += entries_.size()) {
    for (size_t j = 0; j < entries_.size(); ++j) entries_[j] += to_mean * parts[i + j];
  }
}

std::vector<size_t> GramMatrix::likely_finalists(size_t n_steps) const {
  std::vector<size_t> found;
  std::vector<bool> is_found(n_models_);
  std::vector<double> rises(n_models_);
  for (size_t model = 0; model < n_models_; ++model) rises[model] = (*this)(model, model);
  for (size_t step = 0; step < std::min(n_steps, kMostGuessedSteps); ++step) {
    const auto pick = static_cast<size_t>(std::ranges::min_element(rises) - rises.begin());
    // Twice what the screen allows two candidates of the pick's size.
    const double doubt = 8 * kGramRounding * static_cast<double>(step + 1) * (*this)(pick, pick);
    const double limit = rises[pick] + doubt;
    for (size_t model = 0; model < n_models_; ++model) {
      // Products beyond float32's range rule nothing out.
      if (!is_found[model] && !(rises[model] > limit && std::isfinite(rises[model]))) {
        is_found[model] = true;
        found.push_back(model);
      }
      rises[model] += 2 * (*this)(pick, model);
    }
  }
  return found;
}

}  // namespace ensel
