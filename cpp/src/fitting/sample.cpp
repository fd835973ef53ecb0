#include "fitting/sample.hpp"

#include "data/strided_read.hpp"
#include "metrics/options.hpp"

namespace ensel::fitting {

Buffer<double> read_models(const Predictions& predictions, std::span<const uint32_t> rows,
                           std::span<const size_t> models, ThreadTeam& team) {
  const size_t n_columns = predictions.n_columns();
  Buffer<double> cells(models.size() * rows.size() * n_columns);
  team.split(rows.size(), block_rows(n_columns, 256),
             static_cast<double>(models.size() * n_columns), [&](size_t begin, size_t end) {
               const RowBlock listed(predictions, rows.subspan(begin, end - begin), models);
               for (size_t i = 0; i < models.size(); ++i)
                 listed.read(models[i], &cells[(i * rows.size() + begin) * n_columns]);
             });
  return cells;
}

WeightTotals total_weights(const CheckedTargets& truth, std::span<const uint32_t> rows) {
  double sum = 0;
  double squares = 0;
  for (const uint32_t row : rows) {
    const double weight = truth.weight(row) / truth.largest_weight;
    sum += weight;
    squares += weight * weight;
  }
  return {sum * truth.largest_weight, squares > 0 ? sum * sum / squares : 1};
}

Objective make_objective(Family family, const CheckedTargets& truth, const Metric& metric,
                         std::span<const uint32_t> rows, double total_weight, ThreadTeam& team) {
  const double sum = total_weights(truth, rows).sum;
  const auto target = [&](size_t i, size_t column) { return truth.target(rows[i], column); };
  const auto weight = [&](size_t i, size_t) { return truth.weight(rows[i]) / sum * total_weight; };
  std::vector<double> levels = quantiles_of(metric);
  levels.resize(truth.n_columns, levels[0]);
  return {family,
          rows.size(),
          truth.n_columns,
          tabulate<double>(rows.size(), truth.n_columns, team, target),
          tabulate<double>(rows.size(), truth.n_columns, team, weight),
          std::move(levels)};
}

}  // namespace ensel::fitting
