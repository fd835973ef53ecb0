#include "audit/sample.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "data/strided_read.hpp"
#include "simd/glance_kernels.hpp"
#include "simd/library_kernels.hpp"

namespace ensel::auditing {

bool has_rows(const Predictions& predictions, const Targets& targets) {
  const size_t n_rows = predictions.n_rows();
  const size_t n_values = targets.values.size();
  const bool has_y = targets.labels.empty()
                         ? n_values == n_rows || n_values == n_rows * predictions.n_columns()
                         : targets.labels.size() == n_rows;
  return has_y && (targets.weights.empty() || targets.weights.size() == n_rows);
}

double target_of(const Targets& targets, size_t row, size_t n_rows) {
  if (targets.labels.empty()) {
    return targets
        .values[targets.values.size() == n_rows ? row : row * (targets.values.size() / n_rows)];
  }
  const auto label = static_cast<size_t>(targets.labels[row]);
  return label < targets.levels.size() ? targets.levels[label] : targets.labels[row];
}

// A stride near the golden section spreads evenly, and misses no class of labels that are sorted or
// repeat in a cycle. Sharing no factor with the count, it repeats no row.
Rows sample_rows(const Predictions& predictions, const Targets& targets, size_t most) {
  const size_t n_rows = predictions.n_rows();
  const bool by_class = !targets.labels.empty() && targets.levels.empty();
  std::vector<size_t> taken(by_class ? std::max<size_t>(predictions.n_columns(), 2) : 1);
  const size_t share = (most + taken.size() - 1) / taken.size();
  auto stride = static_cast<size_t>(static_cast<double>(n_rows) / std::numbers::phi);
  while (std::gcd(stride, n_rows) != 1) ++stride;

  Rows rows;
  Rows spare;  // They make up for a class that has too few.
  const size_t n_visits = std::min(n_rows, std::max<size_t>(n_rows / 8, 20000));
  for (size_t visit = 0, row = 0; visit < n_visits && rows.size() < most; ++visit) {
    const size_t label = by_class ? static_cast<size_t>(targets.labels[row]) : 0;
    const bool is_usable = counts(targets, row) && label < taken.size() &&
                           (by_class || std::isfinite(target_of(targets, row, n_rows)));
    if (is_usable && taken[label]++ < share) {
      rows.push_back(static_cast<uint32_t>(row));
    } else if (is_usable && spare.size() < most) {
      spare.push_back(static_cast<uint32_t>(row));
    }
    row += stride;
    if (row >= n_rows) row -= n_rows;
  }
  spare.resize(std::min(spare.size(), most - rows.size()));
  rows.insert(rows.end(), spare.begin(), spare.end());
  std::minstd_rand random;  // NOLINT(bugprone-*): every platform must draw the same.
  for (uint32_t i = 1; i < rows.size(); ++i)
    std::swap(rows[i], rows[static_cast<uint32_t>(random()) % (i + 1)]);
  return rows;
}

std::vector<double> column_of(const Predictions& predictions, size_t model, size_t column,
                              std::span<const uint32_t> rows) {
  std::vector<double> values(rows.size());
  gather_rows(Predictions({predictions.model(model)}, predictions.n_rows(), predictions.n_columns())
                  .column(column),
              0, rows, values.data(), nullptr);
  return values;
}

std::vector<size_t> sample_models(const Predictions& predictions, size_t most) {
  std::vector<size_t> models(std::min(most, predictions.n_models()));
  for (size_t i = 0; i < models.size(); ++i) models[i] = i * predictions.n_models() / models.size();
  return models;
}

size_t count_distinct(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::erase_if(sorted, [](double value) { return std::isnan(value); });
  std::ranges::sort(sorted);
  return static_cast<size_t>(std::ranges::unique(sorted).begin() - sorted.begin());
}

double mean_of(std::span<const double> values) {
  double sum = 0;
  double n = 0;
  for (const double value : values) {
    sum += std::isfinite(value) ? value : 0;
    n += std::isfinite(value) ? 1 : 0;
  }
  return sum / n;
}

double covariance(std::span<const double> a, std::span<const double> b) {
  const double mean_a = mean_of(a);
  const double mean_b = mean_of(b);
  std::vector<double> products(a.size());
  for (size_t i = 0; i < a.size(); ++i) products[i] = (a[i] - mean_a) * (b[i] - mean_b);
  return mean_of(products);
}

double correlation(std::span<const double> a, std::span<const double> b) {
  return covariance(a, b) / std::sqrt(covariance(a, a)) / std::sqrt(covariance(b, b));
}

Table::Table(const Predictions& predictions, const Targets& targets, size_t most_rows)
    : rows(sample_rows(predictions, targets, most_rows)),
      column(targets.labels.empty() ? 0 : predictions.n_columns() - 1),
      n_models(predictions.n_models()),
      cells(rows.size() * predictions.n_models()) {
  for (const size_t row : rows) y.push_back(target_of(targets, row, predictions.n_rows()));
  if (predictions.n_columns() == 1 && is_matrix_of(sizeof(float), predictions)) {
    const ModelView& first = predictions.model(0);
    for (size_t i = 0; i < rows.size(); ++i) {
      const char* row =
          static_cast<const char*>(first.data) + ptrdiff_t{rows[i]} * first.row_stride;
      simd::kernels<simd::LibraryKernels>().add_floats(reinterpret_cast<const float*>(row), nullptr,
                                                       n_models, &cells[i * n_models]);
    }
  } else {
    const Predictions alone = predictions.column(column);
    std::vector<double> values(rows.size());
    for (size_t model = 0; model < n_models; ++model) {
      gather_rows(alone, model, rows, values.data(), nullptr);
      for (size_t i = 0; i < rows.size(); ++i) cells[i * n_models + model] = values[i];
    }
  }
  for (auto* words : {&ups, &downs, &error_ups, &size_ups, &zeros}) words->resize(n_models);
  simd::kernels<simd::GlanceKernels>().patterns(
      cells.data(), y.data(), rows.size(), n_models,
      {ups.data(), downs.data(), error_ups.data(), size_ups.data(), zeros.data()});
}

std::vector<double> Table::operator[](size_t model) const {
  std::vector<double> values(rows.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = cells[i * n_models + model];
  return values;
}

}  // namespace ensel::auditing
