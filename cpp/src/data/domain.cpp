#include "data/domain.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <optional>

#include "data/row_block.hpp"
#include "data/strided_read.hpp"
#include "simd/feature_kernels.hpp"
#include "simd/library_kernels.hpp"
#include "support/buffer.hpp"
#include "support/require.hpp"

namespace ensel {
namespace {

// Above what float32 or six decimals do to a row's sum, and below what four decimals do.
constexpr double kSumSlack = 1e-5;
constexpr size_t kRowsSummedAlone = 8;

float round_inward(double limit) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  const auto rounded = static_cast<float>(std::clamp(limit, -kLargest, kLargest));
  return std::abs(rounded) > std::abs(limit) ? std::nextafter(rounded, 0.0F) : rounded;
}

/// A model's first value that is not acceptable.
struct Stray {
  double value;
  Message words;  ///< "model 3 holds 1.5 at row 7"
};

template <class Acceptable>
std::optional<Stray> first_fault(const Predictions& predictions, size_t model, ThreadTeam& team,
                                 const Acceptable& acceptable) {
  const size_t n_columns = predictions.n_columns();
  const size_t step = block_rows(n_columns);
  Buffer<double> block(step * n_columns);
  for (size_t begin = 0; begin < predictions.n_rows(); begin += step) {
    team.checkpoint();
    const size_t end = std::min(begin + step, predictions.n_rows());
    read_rows(predictions, model, begin, end, block.data());
    for (size_t i = 0; i < (end - begin) * n_columns; ++i) {
      if (acceptable(block[i])) continue;
      return Stray{block[i], Message(part::Model{predictions.name(model)}, " holds ",
                                     std::isnan(block[i]) ? "NaN" : join(block[i]), " at ",
                                     part::Row{begin + i / n_columns},
                                     n_columns > 1 ? join(", column ", i % n_columns) : "")};
    }
  }
  return {};
}

/// A model's cells as type T, with the harmless faults mended; nothing if it has no such fault.
template <class T>
Buffer<std::byte> mended_cells(const Predictions& predictions, size_t model, const Domain& domain,
                               std::span<const double> weights, ThreadTeam& team) {
  const size_t n_columns = predictions.n_columns();
  const size_t step = block_rows(n_columns);
  Buffer<double> block(step * n_columns);
  Buffer<double> mended(block.size());
  Buffer<std::byte> bytes(predictions.n_rows() * n_columns * sizeof(T));
  bool is_changed = false;
  for (size_t begin = 0; begin < predictions.n_rows(); begin += step) {
    team.checkpoint();
    const size_t end = std::min(begin + step, predictions.n_rows());
    read_rows(predictions, model, begin, end, block.data());
    const std::span<double> cells(mended.data(), (end - begin) * n_columns);
    for (size_t i = 0; i < cells.size(); ++i) {
      cells[i] = domain.snapped(block[i]);
      const bool is_left_out =
          !domain.holds(cells[i]) && !weights.empty() && weights[begin + i / n_columns] == 0;
      if (is_left_out) cells[i] = kAnyValue;
    }
    if (domain.sums_to_one) normalize_rows(cells, n_columns);
    for (size_t i = 0; i < cells.size(); ++i) {
      const double value = cells[i];
      is_changed |= domain.holds(value) && value != block[i];
      const auto cell = static_cast<T>(value);
      std::memcpy(&bytes[(begin * n_columns + i) * sizeof(T)], &cell, sizeof(T));
    }
  }
  return is_changed ? std::move(bytes) : Buffer<std::byte>();
}

}  // namespace

double row_sum(std::span<const double> row) {
  constexpr size_t kFewestForKernel = 64;
  return row.size() < kFewestForKernel
             ? std::accumulate(row.begin(), row.end(), 0.0)
             : simd::kernels<simd::FeatureKernels>().sum(row.data(), row.size());
}

void normalize_rows(std::span<double> cells, size_t n_columns) {
  for (size_t first = 0; n_columns > 1 && first < cells.size(); first += n_columns) {
    const std::span<double> row = cells.subspan(first, n_columns);
    const double sum = row_sum(row);
    if (std::abs(sum - 1) <= kSumSlack) continue;
    if (!std::ranges::all_of(row, [](double p) { return kProbabilities.holds(p); })) continue;
    for (double& p : row) p = sum > 0 ? p / sum : 1 / static_cast<double>(n_columns);
  }
}

// One sum of all the cells runs at the speed of memory. Rows whose errors cancel in it, as those of
// rounding may, show among the first few.
template <class T>
bool Checker::rows_sum_to_one(const T* values, size_t n, size_t n_alone) const {
  const size_t n_columns = predictions_.n_columns();
  if (!domain_.sums_to_one || n_columns == 1) return true;
  const auto average_one = [&](const T* first, size_t n_rows) {
    const auto& kernels = simd::kernels<simd::LibraryKernels>();
    double sum = 0;
    if constexpr (std::is_same_v<T, float>) {
      sum = kernels.sum_floats(first, n_rows * n_columns);
    } else {
      sum = kernels.sum_doubles(first, n_rows * n_columns);
    }
    return std::abs(sum / static_cast<double>(n_rows) - 1) <= kSumSlack;
  };
  for (size_t row = 0; row < std::min(n / n_columns, n_alone); ++row) {
    if (!average_one(values + row * n_columns, 1)) return false;
  }
  return average_one(values, n / n_columns);
}

Checker::Checker(const Predictions& predictions, const Domain& domain)
    : predictions_(predictions),
      domain_(domain),
      low_(round_inward(domain.low)),
      high_(round_inward(domain.high)),
      suspects_(predictions.n_models()) {}

void Checker::check(size_t model, const float* values, size_t n) {
  if (!simd::kernels<simd::LibraryKernels>().floats_within(values, n, low_, high_) ||
      !rows_sum_to_one(values, n, kRowsSummedAlone))
    suspect(model);
}

void Checker::check(size_t model, const double* values, size_t n) {
  const auto& kernels = simd::kernels<simd::LibraryKernels>();
  if (!kernels.doubles_within(values, n, domain_.low, domain_.high) ||
      !rows_sum_to_one(values, n, kRowsSummedAlone))
    suspect(model);
}

void Checker::check_side_by_side(size_t first, size_t last, const float* row, size_t n_columns) {
  const auto& kernels = simd::kernels<simd::LibraryKernels>();
  const size_t n = (last - first) * n_columns;
  const size_t n_alone = predictions_.n_rows() <= kRowsSummedAlone ? n : 0;
  if (kernels.floats_within(row, n, low_, high_) && rows_sum_to_one(row, n, n_alone)) return;
  for (size_t model = first; model < last; ++model, row += n_columns) check(model, row, n_columns);
}

bool Checker::rows_within(const Predictions& view, size_t begin, size_t end) const {
  const auto& kernels = simd::kernels<simd::LibraryKernels>();
  const ModelView& first = view.model(0);
  const size_t skipped = begin * view.n_models();
  const size_t n = (end - begin) * view.n_models();
  return first.element == Element::float32
             ? kernels.floats_within(static_cast<const float*>(first.data) + skipped, n, low_,
                                     high_)
             : kernels.doubles_within(static_cast<const double*>(first.data) + skipped, n,
                                      domain_.low, domain_.high);
}

void Checker::check_all(const Predictions& view, ThreadTeam& team) {
  const size_t n_columns = view.n_columns();
  const size_t tile_models = std::min<size_t>(view.n_models(), n_columns == 1 ? 128 : 32);
  const size_t tile_rows = block_rows(n_columns, 32768 / tile_models);
  const size_t size = native_size(view.model(0));
  const bool is_whole = tile_models == view.n_models() && n_columns == 1 && size > 0 &&
                        view.model(0).row_stride == static_cast<ptrdiff_t>(tile_models * size) &&
                        is_matrix_of(size, view);
  for_each_tile(view, tile_models, tile_rows, team,
                [&](size_t first, size_t last, size_t begin, size_t end) {
                  if (is_whole && rows_within(view, begin, end)) return;
                  Buffer<double> block((end - begin) * n_columns);
                  std::vector<size_t> models(last - first);
                  std::iota(models.begin(), models.end(), first);
                  const RowBlock rows(view, begin, end, models);
                  for (const size_t model : models) {
                    if (const float* values = rows.floats(model)) {
                      check(model, values, block.size());
                    } else {
                      rows.read(model, block.data());
                      check(model, block.data(), block.size());
                    }
                  }
                });
}

std::optional<Checked> Checker::mend(std::span<const double> weights, ThreadTeam& team) const {
  const bool may_help = domain_.slack > 0 || std::ranges::count(weights, 0.0) > 0;
  if (!may_help || !has_suspects()) return {};
  const bool as_floats = fits_float32(predictions_);
  std::vector<Buffer<std::byte>> copies(suspects_.size());
  team.run(copies.size(), static_cast<double>(predictions_.n_rows()), [&](size_t model) {
    if (!suspects_[model]) return;
    copies[model] = (as_floats ? mended_cells<float>
                               : mended_cells<double>)(predictions_, model, domain_, weights, team);
  });
  if (std::ranges::all_of(copies, &Buffer<std::byte>::empty)) return {};
  const ptrdiff_t size = as_floats ? sizeof(float) : sizeof(double);
  const ptrdiff_t row_size = size * static_cast<ptrdiff_t>(predictions_.n_columns());
  std::vector<ModelView> views;
  for (size_t model = 0; model < copies.size(); ++model) {
    const ModelView copy{copies[model].data(), row_size, size,
                         as_floats ? Element::float32 : Element::float64};
    views.push_back(copies[model].empty() ? predictions_.model(model) : copy);
  }
  return Checked{predictions_.moved_to(std::move(views)), {}, std::move(copies)};
}

std::vector<size_t> Checker::verdict(const std::string& user, OnInvalid on_invalid,
                                     ThreadTeam& team) const {
  std::vector<size_t> dropped;
  for (size_t model = 0; model < suspects_.size(); ++model) {
    if (!suspects_[model]) continue;
    const auto is_gap = [&](double v) { return on_invalid == OnInvalid::fill && std::isnan(v); };
    if (auto fault = first_fault(predictions_, model, team,
                                 [&](double v) { return std::isfinite(v) || is_gap(v); })) {
      const Message subject(Fault::not_finite, part::kPredictions, ": ");
      require(on_invalid != OnInvalid::fill, subject, fault->words,
              ", and only NaN is filled; make it NaN, or remove that model");
      require(on_invalid == OnInvalid::drop, subject, fault->words,
              "; repair or remove that model (selection can skip it with ",
              part::Remedy{"on_invalid", "drop"}, ")",
              std::isnan(fault->value) ? Message(". An ensemble can also fill gaps, with ",
                                                 part::Remedy{"on_invalid", "fill"})
                                       : Message());
      dropped.push_back(model);
      require(dropped.size() < suspects_.size(), subject,
              "no model is usable, as each holds NaN or inf; ", fault->words);
    } else if (const auto stray = first_fault(predictions_, model, team, [&](double v) {
                 return domain_.holds(v) || is_gap(v);
               })) {
      refuse(Fault::out_of_domain, part::kPredictions, ": ", stray->words, ", but ", user,
             " needs ", domain_.rule);
    }
  }
  return dropped;
}

Checked check_predictions(const Predictions& predictions, const Domain& domain,
                          std::span<const double> weights, const std::string& user,
                          OnInvalid on_invalid, ThreadTeam& team, const CheckingPass& pass) {
  const auto check = [&](const Predictions& view) {
    Checker checker(view, domain);
    pass ? pass(view, checker) : checker.check_all(view, team);
    return checker;
  };
  const Checker checker = check(predictions);
  std::optional<Checked> mended = checker.mend(weights, team);
  if (!mended) return {predictions, checker.verdict(user, on_invalid, team)};
  mended->dropped = check(mended->view).verdict(user, on_invalid, team);
  return *std::move(mended);
}

}  // namespace ensel
