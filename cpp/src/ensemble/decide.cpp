#include <algorithm>

#include "ensemble/spaces.hpp"
#include "support/require.hpp"

namespace ensel {

size_t likeliest_class(std::span<const double> row, std::span<const double> weights) {
  if (weights.empty()) return static_cast<size_t>(std::ranges::max_element(row) - row.begin());
  size_t best = 0;
  for (size_t c = 1; c < row.size(); ++c)
    best = row[c] * weights[c] > row[best] * weights[best] ? c : best;
  return best;
}

std::vector<int32_t> Ensemble::decide(std::span<const double> prediction) const {
  const size_t n_columns = formula_.n_columns;
  const bool is_ordered = n_columns == 1 && formula_.n_classes > 2;
  const bool has_labels = formula_.columns == Columns::many_labels;
  require(formula_.n_classes > 0 || has_labels || formula_.columns == Columns::soft_labels,
          "the ensemble predicts values, and has no classes to decide between; use predict, or "
          "select with ",
          part::Remedy{"classes"}, " if y holds labels");
  require(prediction.size() % n_columns == 0, "the prediction must have ", n_columns, " columns");
  require(
      is_ordered ? cuts.size() + 1 == formula_.n_classes : cuts.empty() || cuts.size() == n_columns,
      "cuts must have one entry between each two classes, or one a label");
  require(class_weights.empty() || class_weights.size() == n_columns,
          "class_weights must have one entry a class");

  std::vector<int32_t> decided(has_labels ? prediction.size() : prediction.size() / n_columns);
  const auto decide_one = [&](size_t i) -> ptrdiff_t {
    if (has_labels) return prediction[i] >= (cuts.empty() ? 0.5 : cuts[i % n_columns]);
    const auto row = prediction.subspan(i * n_columns, n_columns);
    if (is_ordered) return std::ranges::upper_bound(cuts, row[0]) - cuts.begin();
    if (formula_.n_classes == 2) return row.back() >= threshold.value_or(0.5);
    return static_cast<ptrdiff_t>(likeliest_class(row, class_weights));
  };
  for (size_t i = 0; i < decided.size(); ++i) decided[i] = static_cast<int32_t>(decide_one(i));
  return decided;
}

}  // namespace ensel
