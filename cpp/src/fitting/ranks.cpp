#include "fitting/ranks.hpp"

#include "support/sort.hpp"

namespace ensel::fitting {
namespace {

constexpr size_t kMostRankKnots = 4096;

calibration::Curve rank_curve(std::span<Weighted> items, double total_weight, ThreadTeam& team) {
  sort_by_value(items, team);
  size_t n_distinct = 0;
  double below = 0;
  for (size_t first = 0, end = 0; first < items.size(); first = end) {
    double tied = 0;
    for (; end < items.size() && items[end].value == items[first].value; ++end) {
      tied += items[end].weight;
    }
    items[n_distinct++] = {items[first].value, (below + tied / 2) / total_weight};
    below += tied;
  }
  calibration::Curve curve;
  const size_t n_knots = std::min(n_distinct, kMostRankKnots);
  for (size_t i = 0; i < n_knots; ++i) {
    const Weighted& knot = items[i * (n_distinct - 1) / std::max<size_t>(n_knots - 1, 1)];
    curve.knots.push_back(knot.value);
    curve.values.push_back(knot.weight);
  }
  return curve;
}

}  // namespace

std::vector<calibration::Curve> rank_curves(const Predictions& predictions,
                                            const CheckedTargets& truth,
                                            std::span<const uint32_t> rows, ThreadTeam& team) {
  const size_t n_columns = predictions.n_columns();
  std::vector<calibration::Curve> curves(predictions.n_models() * n_columns);
  const double model_ns = 15 * static_cast<double>(rows.size() * n_columns);
  team.run(predictions.n_models(), model_ns, [&](size_t model) {
    Buffer<double> cells(rows.size() * n_columns);
    gather_rows(predictions, model, rows, cells.data(), nullptr);
    Buffer<Weighted> items(rows.size());
    for (size_t column = 0; column < n_columns; ++column) {
      for (size_t i = 0; i < rows.size(); ++i) {
        items[i] = {cells[i * n_columns + column], truth.weight(rows[i])};
      }
      curves[model * n_columns + column] = rank_curve(items, truth.total_weight, team);
    }
  });
  return curves;
}

}  // namespace ensel::fitting
