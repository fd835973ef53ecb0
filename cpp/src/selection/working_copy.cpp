#include "selection/working_copy.hpp"

#include <cmath>
#include <numeric>

#include "data/densities.hpp"
#include "data/row_block.hpp"
#include "data/strided_read.hpp"
#include "metrics/registry.hpp"
#include "simd/library_kernels.hpp"

namespace ensel {
namespace {

constexpr size_t kTileCells = 65536;

/// The middle of a sample of the scores, if they huddle far from zero; otherwise 0.
double common_offset(const Predictions& predictions) {
  constexpr size_t kSample = 64;
  std::vector<double> row(predictions.n_columns());
  std::vector<double> sample;
  for (size_t i = 0; i < kSample; ++i) {
    const size_t at = i * predictions.n_rows() / kSample;
    read_rows(predictions, i * 37 % predictions.n_models(), at, at + 1, row.data());
    if (std::isfinite(row[0])) sample.push_back(row[0]);
  }
  if (sample.empty()) return 0;
  std::ranges::sort(sample);
  const double middle = sample[sample.size() / 2];
  const double spread = sample[sample.size() * 7 / 8] - sample[sample.size() / 8];
  return std::abs(middle) > std::max(16 * spread, 1.0) ? middle : 0;
}

/// Whole cache lines, and an odd number of them, so that the runs spread over the cache's sets.
size_t padded(size_t n_cells) { return (ThreadTeam::count_chunks(n_cells, 16) | 1) * 16; }

/// Threads that first touch the same huge page would each clear one.
template <class T>
Buffer<T> touched_buffer(size_t size, ThreadTeam& team) {
  Buffer<T> buffer(size);
  team.split(size, (size_t{2} << 20) / sizeof(T), 0.05 * sizeof(T),
             [&](size_t at, size_t) { buffer[at] = {}; });
  return buffer;
}

}  // namespace

WorkingCopy::WorkingCopy(const Predictions& predictions, const CheckedTargets& truth,
                         const Metric& metric, OnInvalid on_invalid, ThreadTeam& team,
                         std::optional<size_t> plain_steps)
    : truth_(truth),
      exact_(scored_columns(predictions, truth)),
      origin_(entry_of(metric).origin),
      lossless_(fits_float32(predictions)),
      n_columns_(truth.n_columns),
      floats_(predictions.n_models()) {
  const MetricEntry& entry = entry_of(metric);
  const bool needs_parts =
      truth.has_outputs() && entry.screen != ScreenKind::none && !entry.joins_outputs;
  const auto check_and_load = [&](const Predictions& view, Checker& checker) {
    const bool by_gram = plain_steps && suits_gram_matrix(view, truth, metric);
    if (!by_gram || !load_gram(view, *plain_steps, checker, team)) load(view, checker, team);
  };
  const bool loads = !needs_parts && truth.task != kDensities;
  Checked checked = check_predictions(predictions, truth, metric, on_invalid, team,
                                      loads ? check_and_load : CheckingPass());
  dropped_ = std::move(checked.dropped);
  mended_ = std::move(checked.copies);
  for (size_t model = 0; model < n_models(); ++model) {
    if (!std::ranges::binary_search(dropped_, model)) usable_.push_back(model);
  }
  if (loads) return;
  exact_ = checked.view;
  if (truth.task == kDensities) {
    densities_ = scaled_densities(exact_, truth.log_scales, team);
    std::vector<ModelView> views;
    views.reserve(n_models());
    for (size_t model = 0; model < n_models(); ++model) {
      views.push_back(
          {&densities_[model * truth.n_rows], sizeof(double), sizeof(double), Element::float64});
    }
    exact_ = exact_.moved_to(std::move(views));
  }
  if (needs_parts) split_into_parts(team);
}

void WorkingCopy::split_into_parts(ThreadTeam& team) {
  for (size_t column = 0; column < n_columns_; ++column)
    part_truths_.push_back(truth_.output(column, team));
  // Floats are copied once, with each column as a model, and serve the parts and the exact scores.
  if (lossless_ && n_columns_ > 1) {
    std::vector<ModelView> columns, views;
    for (size_t model = 0; model < n_models(); ++model) {
      ModelView view = exact_.model(model);
      for (size_t column = 0; column < n_columns_; ++column) {
        columns.push_back(view);
        view.data = static_cast<const char*>(view.data) + view.column_stride;
      }
    }
    const WorkingCopy& flat = *annexes_.emplace_back(new WorkingCopy(
        Predictions(std::move(columns), truth_.n_rows, 1), part_truths_[0], origin_, team));
    for (size_t first = 0; first < flat.n_models(); first += n_columns_) {
      const ptrdiff_t step = flat.floats(first + 1) - flat.floats(first);
      views.push_back(
          {flat.floats(first), sizeof(float), step * ptrdiff_t{sizeof(float)}, Element::float32});
    }
    exact_ = exact_.moved_to(std::move(views));
  }
  for (size_t column = 0; column < n_columns_; ++column)
    parts_.emplace_back(
        new WorkingCopy(exact_.column(column), part_truths_[column], origin_, team));
}

WorkingCopy::WorkingCopy(const Predictions& predictions, const CheckedTargets& truth, Origin origin,
                         ThreadTeam& team)
    : truth_(truth),
      exact_(predictions),
      origin_(origin),
      lossless_(fits_float32(predictions)),
      n_columns_(1),
      floats_(predictions.n_models()) {
  Checker unheeded(predictions, kScores);
  load(predictions, unheeded, team);
}

WorkingCopy::WorkingCopy(const WorkingCopy& like, const Predictions& predictions, ThreadTeam& team)
    : truth_(like.truth_),
      exact_(scored_columns(predictions, truth_)),
      origin_(like.origin_),
      lossless_(like.lossless_),
      offset_(like.offset_),
      n_columns_(like.n_columns_),
      floats_(predictions.n_models()) {
  Checker unheeded(predictions, kScores);
  copy(predictions, unheeded, team);
}

// Densities are scaled by each row's highest, which a new model may raise.
bool WorkingCopy::can_take(const Predictions& more) const {
  return !has_parts() && truth_.task != kDensities && (!lossless_ || fits_float32(more));
}

void WorkingCopy::extend(const Predictions& all, const Metric& metric, OnInvalid on_invalid,
                         ThreadTeam& team) {
  // A usable model is checked last, beside the new ones, so that all of those may be dropped.
  const size_t n_old = n_models();
  std::vector<size_t> models(all.n_models() - n_old);
  std::iota(models.begin(), models.end(), n_old);
  models.push_back(usable_[0]);
  Checked checked = check_predictions(all.subset(models), truth_, metric, on_invalid, team);
  models.pop_back();
  std::iota(models.begin(), models.end(), 0);
  std::unique_ptr<WorkingCopy> annex(new WorkingCopy(*this, checked.view.subset(models), team));
  annex->mended_ = std::move(checked.copies);

  std::vector<ModelView> views;
  views.reserve(all.n_models());
  for (size_t model = 0; model < n_old; ++model) views.push_back(exact_.model(model));
  for (const size_t model : models) views.push_back(annex->exact_.model(model));
  Predictions exact = scored_columns(all, truth_).moved_to(std::move(views));
  std::vector<size_t> usable = usable_;  // Searches view the old list until they are told.
  usable.reserve(all.n_models());
  dropped_.reserve(dropped_.size() + checked.dropped.size());
  floats_.reserve(all.n_models());
  annexes_.push_back(std::move(annex));

  exact_ = std::move(exact);
  usable_ = std::move(usable);
  for (const size_t model : models) {
    floats_.push_back(annexes_.back()->floats_[model]);
    (std::ranges::binary_search(checked.dropped, model) ? dropped_ : usable_)
        .push_back(n_old + model);
  }
}

void WorkingCopy::load(const Predictions& given, Checker& checker, ThreadTeam& team) {
  exact_ = scored_columns(given, truth_);
  n_columns_ = truth_.n_columns;
  storage_ = {};
  for (size_t model = 0; model < n_models(); ++model) {
    floats_[model] = contiguous_floats(exact_, model);
  }
  if (std::ranges::count(floats_, nullptr) == 0) {
    checker.check_all(given, team);
  } else {
    if (origin_ == Origin::true_class && truth_.has_labels()) n_columns_ = 1;
    if (origin_ == Origin::scores && !lossless_) offset_ = common_offset(exact_);
    copy(given, checker, team);
  }
}

bool WorkingCopy::load_gram(const Predictions& given, size_t n_steps, Checker& checker,
                            ThreadTeam& team) {
  GramMatrix gram(given, truth_, checker, team);
  if (checker.has_suspects()) return false;
  gram_ = std::move(gram);
  exact_ = given;
  storage_ = {};
  std::vector<size_t> models = gram_.likely_finalists(n_steps);
  std::erase_if(models, [&](size_t m) {
    return contiguous_floats(given, m) || contiguous_doubles(given, m);
  });
  // Doubles for half of the models take as much memory as floats for all.
  if (!lossless_) models.resize(std::min(models.size(), n_models() / 2));
  if (!models.empty())
    lossless_ ? copy_exact<float>(models, team) : copy_exact<double>(models, team);
  return true;
}

template <class T>
void WorkingCopy::copy_exact(std::span<const size_t> models, ThreadTeam& team) {
  const size_t n_rows = truth_.n_rows;
  const size_t stride = padded(n_rows);
  exact_storage_ = touched_buffer<std::byte>(models.size() * stride * sizeof(T), team);
  T* const runs = reinterpret_cast<T*>(exact_storage_.data());
  const size_t tile_rows = kTileCells / 2 / n_models() / 32 * 32;
  team.split(
      n_rows, tile_rows, 0.3 * static_cast<double>(n_models()), [&](size_t begin, size_t end) {
        const RowBlock rows(exact_, begin, end);
        Buffer<double> values(end - begin);
        for (size_t i = 0; i < models.size(); ++i) {
          T* out = runs + i * stride + begin;
          if (const float* floats = rows.floats(models[i])) {
            std::copy_n(floats, end - begin, out);
          } else {
            rows.read(models[i], values.data());
            std::ranges::transform(values, out, [](double value) { return static_cast<T>(value); });
          }
        }
      });
  std::vector<ModelView> views = exact_.views();
  for (size_t i = 0; i < models.size(); ++i) {
    views[models[i]] = {runs + i * stride, sizeof(T), sizeof(T),
                        std::is_same_v<T, float> ? Element::float32 : Element::float64};
  }
  exact_ = exact_.moved_to(std::move(views));
}

void WorkingCopy::copy(const Predictions& given, Checker& checker, ThreadTeam& team) {
  stride_ = padded(n_cells());
  storage_ = touched_buffer<float>(stride_ * n_models(), team);
  if (!lossless_ || !is_matrix_of(sizeof(float), given)) {
    convert(given, checker, team);
  } else if (given.n_columns() == 1) {
    transpose(checker, team);
  } else {
    regroup(given, checker, team);
  }

  std::vector<ModelView> views;
  for (size_t model = 0; model < n_models(); ++model) {
    floats_[model] = run_of(model);
    views.push_back({run_of(model), static_cast<ptrdiff_t>(n_columns_ * sizeof(float)),
                     sizeof(float), Element::float32});
  }
  if (lossless_ && n_columns_ == truth_.n_columns) exact_ = exact_.moved_to(std::move(views));
}

void WorkingCopy::transpose(Checker& checker, ThreadTeam& team) {
  const auto* matrix = static_cast<const float*>(exact_.model(0).data);
  const ptrdiff_t row_stride = exact_.model(0).row_stride / static_cast<ptrdiff_t>(sizeof(float));
  const size_t tile_models = std::min<size_t>(n_models(), 256);
  const size_t tile_rows = kTileCells / tile_models / 32 * 32;
  for_each_tile(exact_, tile_models, tile_rows, team,
                [&](size_t first, size_t last, size_t begin, size_t end) {
                  simd::kernels<simd::LibraryKernels>().transpose_floats(
                      {matrix + static_cast<ptrdiff_t>(begin) * row_stride + first, row_stride,
                       end - begin, last - first},
                      run_of(first) + begin, stride_);
                  for (size_t model = first; model < last; ++model) {
                    checker.check(model, run_of(model) + begin, end - begin);
                  }
                });
}

size_t WorkingCopy::first_column(size_t row, size_t n_given) const {
  if (n_columns_ == n_given) return 0;
  return truth_.n_columns == 1 ? 1 : static_cast<size_t>(truth_.labels[row]);
}

void WorkingCopy::regroup(const Predictions& given, Checker& checker, ThreadTeam& team) {
  const size_t n_given = given.n_columns();
  const ptrdiff_t row_stride = given.model(0).row_stride / ptrdiff_t{sizeof(float)};
  const size_t tile_models = std::min(n_models(), block_rows(n_given, 512));
  const size_t tile_rows = block_rows(tile_models * n_given, kTileCells);
  const auto copy_tile = [&](size_t first, size_t last, size_t begin, size_t end) {
    const auto* corner = static_cast<const float*>(given.model(first).data);
    for (size_t top = begin; top < end; top += 16) {
      const size_t height = std::min<size_t>(16, end - top);
      const float* rows[16];
      for (size_t i = 0; i < height; ++i) {
        rows[i] = corner + static_cast<ptrdiff_t>(top + i) * row_stride;
        checker.check_side_by_side(first, last, rows[i], n_given);
        rows[i] += first_column(top + i, n_given);
      }
      for (size_t model = first, at = 0; model < last; ++model, at += n_given) {
        float* out = run_of(model) + top * n_columns_;
        for (size_t column = 0; column < n_columns_; ++column) {
          for (size_t i = 0; i < height; ++i) out[i * n_columns_ + column] = rows[i][at + column];
        }
      }
    }
  };
  for_each_tile(given, tile_models, tile_rows, team, copy_tile);
}

void WorkingCopy::convert(const Predictions& given, Checker& checker, ThreadTeam& team) {
  const size_t n_given = given.n_columns();
  const size_t tile_models = std::min<size_t>(n_models(), 32);
  const size_t tile_rows =
      block_rows(n_given, contiguous_doubles(given, 0) ? 2048 : kTileCells / 4 / tile_models);
  const auto convert_tile = [&](size_t first, size_t last, size_t begin, size_t end) {
    const size_t n_rows = end - begin;
    Buffer<double> values(n_rows * n_given);
    Buffer<double> origins(n_rows * n_columns_);
    for (size_t row = begin, i = 0; row < end; ++row) {
      for (size_t column = 0; column < n_columns_; ++column) origins[i++] = origin(row, column);
    }
    for (size_t model = first; model < last; ++model) {
      const double* from = contiguous_doubles(given, model);
      if (from == nullptr) read_rows(given, model, begin, end, values.data());
      from = from != nullptr ? from + begin * n_given : values.data();
      checker.check(model, from, values.size());
      if (n_columns_ < n_given) {
        for (size_t i = 0; i < n_rows; ++i)
          values[i] = from[i * n_given + first_column(begin + i, n_given)];
        from = values.data();
      }
      simd::kernels<simd::LibraryKernels>().narrow(from, origins.data(), origins.size(),
                                                   run_of(model) + begin * n_columns_);
    }
  };
  for_each_tile(given, tile_models, tile_rows, team, convert_tile);
}

}  // namespace ensel
