// Whether the predictions point the way that y does: classes in their columns, scores that rise
// with the positive class or the risk, and grades on the levels' scale.
#include <cmath>
#include <numbers>
#include <numeric>

#include "audit/sample.hpp"
#include "data/strided_read.hpp"
#include "metrics/registry.hpp"
#include "support/indices.hpp"

namespace ensel {
namespace auditing {
namespace {

constexpr double kClearZ = 4;  // Chance reaches it once in 30,000.
constexpr size_t kMostOrderedClasses = 256;

/// The share of these rows that are draws of their own, and neither repeat another nor share its
/// group. Hard votes repeat by nature.
double independent_share(const Predictions& predictions, const Targets& targets, const Rows& rows) {
  std::vector<double> keys;
  for (const size_t row : rows) keys.push_back(target_of(targets, row, predictions.n_rows()));
  bool are_votes = true;
  for (const size_t model : sample_models(predictions, 5)) {
    const std::vector<double> scores =
        column_of(predictions, model, predictions.n_columns() - 1, rows);
    are_votes = are_votes && count_distinct(scores) <= 2;
    for (size_t i = 0; i < rows.size(); ++i) {
      keys[i] = keys[i] * std::numbers::phi + (std::isfinite(scores[i]) ? scores[i] : 0);
    }
  }
  size_t n_draws = are_votes ? rows.size() : count_distinct(keys);
  if (targets.groups.size() == predictions.n_rows()) {
    for (size_t i = 0; i < rows.size(); ++i) keys[i] = targets.groups[rows[i]];
    // Rows of a group are seldom all alike, so a group counts for a few.
    n_draws = std::min(n_draws, 4 * count_distinct(keys));
  }
  return static_cast<double>(n_draws) / static_cast<double>(rows.size());
}

/// Spearman's correlation, over the finite scores, and its z-score.
struct Trend {
  double correlation;
  double z;
};

/// Ties share their mean rank.
std::vector<double> ranks_of(const std::vector<double>& values) {
  std::vector<size_t> order = indices_below(values.size());
  std::ranges::sort(order, {}, [&](size_t i) { return values[i]; });
  std::vector<double> ranks(values.size());
  for (size_t begin = 0, end = 0; begin < order.size(); begin = end) {
    while (end < order.size() && values[order[end]] == values[order[begin]]) ++end;
    for (size_t i = begin; i < end; ++i) ranks[order[i]] = static_cast<double>(begin + end);
  }
  return ranks;
}

Trend trend_of(const std::vector<double>& scores, const std::vector<double>& y) {
  std::array<std::vector<double>, 2> finite;
  for (size_t i = 0; i < y.size(); ++i) {
    if (!std::isfinite(scores[i])) continue;
    finite[0].push_back(scores[i]);
    finite[1].push_back(y[i]);
  }
  const double r = correlation(ranks_of(finite[0]), ranks_of(finite[1]));
  if (std::isnan(r)) return {0, 0};
  return {r, r * std::sqrt(static_cast<double>(finite[0].size() - 1))};
}

/// Some rows, and what a score should rise with in them: the class, the value or the risk.
std::pair<Rows, std::vector<double>> sample_targets(const Predictions& predictions,
                                                    const Targets& targets, size_t most) {
  Rows rows = sample_rows(predictions, targets, most);
  if (!targets.events.empty())
    std::erase_if(rows, [&](size_t row) { return targets.events[row] == 0; });
  std::vector<double> y;
  const double sign = targets.events.empty() ? 1 : -1;
  for (const size_t row : rows) y.push_back(sign * target_of(targets, row, predictions.n_rows()));
  return {rows, y};
}

/// The usual case, which a few rows show.
bool rises_at_a_glance(const Predictions& predictions, const Targets& targets) {
  const auto sample = sample_targets(predictions, targets, kGlanceRows);
  return std::ranges::any_of(sample_models(predictions, 5), [&](size_t model) {
    return correlation(column_of(predictions, model, predictions.n_columns() - 1, sample.first),
                       sample.second) > 0.1;
  });
}

/// Whether the typical model clearly falls with the positive class or the risk, and none rises.
bool is_reversed(const Predictions& predictions, const Targets& targets) {
  if (rises_at_a_glance(predictions, targets)) return false;
  const size_t column = predictions.n_columns() - 1;
  const std::vector<size_t> models = sample_models(predictions, 5);
  Rows rows;
  std::vector<double> y;
  std::tie(rows, y) = sample_targets(predictions, targets, 1000);
  if (rows.size() < kFewestRows) return false;
  const auto trend = [&](size_t model) {
    return trend_of(column_of(predictions, model, column, rows), y);
  };
  std::vector<Trend> trends(models.size());
  std::ranges::transform(models, trends.begin(), trend);
  std::ranges::sort(trends, {}, &Trend::z);
  const Trend typical = trends[(trends.size() - 1) / 2];
  // A model without skill falls a little, as a fold's share of positives is the others' opposite.
  if (typical.z * std::sqrt(independent_share(predictions, targets, rows)) > -kClearZ ||
      typical.correlation > -0.15)
    return false;
  return std::ranges::none_of(indices_below(predictions.n_models()),
                              [&](size_t model) { return trend(model).z > -typical.z / 2; });
}

/// The mean of a few models on these rows, with each column brought to mean 0 and variance 1.
std::vector<double> standard_mean(const Predictions& predictions, const Rows& rows) {
  const size_t n_columns = predictions.n_columns();
  std::vector<double> sums(rows.size() * n_columns);
  std::vector<double> cells(sums.size());
  for (const size_t model : sample_models(predictions, 4)) {
    gather_rows(predictions, model, rows, cells.data(), nullptr);
    for (size_t i = 0; i < cells.size(); ++i) sums[i] += std::isfinite(cells[i]) ? cells[i] : 0;
  }
  std::vector<double> means(n_columns);
  std::vector<double> squares(n_columns);
  const auto each_cell = [&](const auto& visit) {
    for (size_t i = 0; i < sums.size(); i += n_columns) {
      for (size_t c = 0; c < n_columns; ++c) visit(sums[i + c], c);
    }
  };
  const double share = 1 / static_cast<double>(rows.size());
  each_cell([&](double sum, size_t c) { means[c] += share * sum; });
  each_cell([&](double& sum, size_t c) { sum -= means[c], squares[c] += share * sum * sum; });
  for (double& square : squares) square = square > 0 ? 1 / std::sqrt(square) : 0;
  each_cell([&](double& sum, size_t c) { sum *= squares[c]; });
  return sums;
}

/// Which classes go with other columns, as far as some rows tell.
struct Misplacement {
  std::vector<size_t> best_class;  ///< For each column.
  /// For each misplaced class, the z-score of its lead, less what the best of many has by chance.
  std::vector<double> excesses = {};
};

/// A class is misplaced if another column is higher than its own in its rows, is highest in those
/// rows, and belongs to a class that does not claim it.
Misplacement find_misplaced(const Predictions& predictions, const Targets& targets,
                            const Rows& rows) {
  constexpr size_t kFewestOfClass = 5;
  const size_t n_classes = predictions.n_columns();
  const std::vector<double> scores = standard_mean(predictions, rows);
  std::vector<Rows> places(n_classes);
  for (uint32_t i = 0; i < rows.size(); ++i)
    places[static_cast<size_t>(targets.labels[rows[i]])].push_back(i);

  std::vector<size_t> best_column = indices_below(n_classes);
  Misplacement found{best_column};
  std::vector<double> highest(n_classes, -INFINITY);
  for (size_t label = 0; label < n_classes; ++label) {
    if (places[label].empty()) continue;
    std::vector<double> sums(n_classes);
    for (const size_t i : places[label]) {
      for (size_t c = 0; c < n_classes; ++c) sums[c] += scores[i * n_classes + c];
    }
    for (size_t c = 0; c < n_classes; ++c) {
      if (sums[c] > sums[best_column[label]]) best_column[label] = c;
      const double mean = sums[c] / static_cast<double>(places[label].size() + kFewestOfClass);
      if (mean > highest[c]) std::tie(highest[c], found.best_class[c]) = std::pair(mean, label);
    }
  }
  double share = 0;
  for (size_t label = 0; label < n_classes; ++label) {
    const size_t column = best_column[label];
    if (places[label].size() < kFewestOfClass || found.best_class[column] != label ||
        best_column[column] == column)
      continue;
    if (share == 0) share = independent_share(predictions, targets, rows);
    std::vector<double> leads;
    for (const size_t i : places[label])
      leads.push_back(scores[i * n_classes + column] - scores[i * n_classes + label]);
    // Without skill the variance is about 2, which a few rows cannot overrule.
    const double n = share * static_cast<double>(leads.size());
    if (n < 3) continue;
    const double z = mean_of(leads) * std::sqrt(n * (n + 4) / (n * covariance(leads, leads) + 8));
    found.excesses.push_back(z - std::sqrt(2 * std::log(static_cast<double>(n_classes - 1))));
  }
  return found;
}

/// It takes two misplaced classes, since one alone may just be hard to tell from another.
std::vector<size_t> order_of_many(const Predictions& predictions, const Targets& targets) {
  const size_t n_classes = predictions.n_columns();
  const Rows few = sample_rows(predictions, targets, std::max<size_t>(150, 16 * n_classes));
  if (few.size() < kFewestRows) return {};
  const auto is_suspect = [](double excess) { return excess > -0.5; };
  if (std::ranges::count_if(find_misplaced(predictions, targets, few).excesses, is_suspect) < 2)
    return {};

  const size_t n_rows = std::clamp<size_t>(2'000'000 / n_classes, few.size(), 500 * n_classes);
  Misplacement found =
      find_misplaced(predictions, targets, sample_rows(predictions, targets, n_rows));
  std::erase_if(found.excesses, [](double excess) { return excess < 1.5; });
  const double evidence = std::accumulate(found.excesses.begin(), found.excesses.end(), 0.0);
  const auto n = static_cast<double>(found.excesses.size());
  return n >= 2 && evidence > kClearZ * std::sqrt(n) ? found.best_class : std::vector<size_t>();
}

/// The first model's mean error, if every model is off by over half a grade; otherwise 0.
double offset_from_levels(const Predictions& predictions, const Targets& targets) {
  const Rows rows = sample_rows(predictions, targets, 200);
  const auto& levels = targets.levels;
  if (rows.size() < kFewestRows || levels.size() < 2) return 0;
  const double grade = (levels.back() - levels.front()) / static_cast<double>(levels.size() - 1);
  double first = 0;
  for (size_t model = 0; model < predictions.n_models(); ++model) {
    std::vector<double> errors = column_of(predictions, model, 0, rows);
    for (size_t i = 0; i < rows.size(); ++i)
      errors[i] -= target_of(targets, rows[i], predictions.n_rows());
    const double offset = mean_of(errors);
    const double chance =
        3 * std::sqrt(covariance(errors, errors) / static_cast<double>(rows.size()));
    if (!(std::abs(offset) > grade / 2 + chance)) return 0;
    if (model == 0) first = offset;
  }
  return first;
}

}  // namespace
}  // namespace auditing

std::vector<size_t> find_class_order(const Predictions& predictions, const Targets& targets) {
  const size_t n_columns = predictions.n_columns();
  if (!auditing::has_rows(predictions, targets) || !targets.events.empty()) return {};
  const auto is_label = [](double y) { return y == 0 || y == 1; };
  if (n_columns == 1 && targets.labels.empty() && is_label(targets.values[0]) &&
      !auditing::rises_at_a_glance(predictions, targets) &&
      std::ranges::all_of(targets.values, is_label)) {
    const std::vector<int32_t> labels(targets.values.begin(), targets.values.end());
    return find_class_order(
        predictions, {.labels = labels, .weights = targets.weights, .groups = targets.groups});
  }
  if (targets.labels.empty() || !targets.levels.empty() ||
      n_columns > auditing::kMostOrderedClasses) {
    return {};
  }
  if (n_columns > 2) return auditing::order_of_many(predictions, targets);
  return auditing::is_reversed(predictions, targets) ? std::vector<size_t>{1, 0}
                                                     : std::vector<size_t>();
}

void check_alignment(const Predictions& predictions, const Targets& targets, const Metric& metric,
                     bool rescales) {
  if (!auditing::has_rows(predictions, targets)) return;
  // A user's function may well want low scores for the positive class.
  const bool keeps_scale = !rescales && !metric.function();
  if (keeps_scale || predictions.n_columns() > 2) {
    const std::vector<size_t> order = find_class_order(predictions, targets);
    std::string listed;
    for (const size_t label : order) listed += join(listed.empty() ? "" : ", ", label);
    require(order.empty(), Fault::class_order, part::kPredictions,
            " fit y far better with the classes in another order: the columns go with ", listed,
            "; reorder the columns, or number the classes as they do");
  }
  if (!keeps_scale) return;
  if (targets.events.size() == predictions.n_rows()) {
    require(!auditing::is_reversed(predictions, targets), Fault::out_of_domain, part::kPredictions,
            " are reversed: they rise with the time in y, but ", metric.name(),
            " takes risks, which fall with it; negate them");
  }
  const MetricOptions& options = metric.options();
  if (!targets.labels.empty() && !options.best_threshold && options.cuts.empty()) {
    const double offset = auditing::offset_from_levels(predictions, targets);
    if (offset == 0) return;
    refuse(Fault::out_of_domain, part::kPredictions, " are off by about ",
           std::round(100 * offset) / 100, ", with the classes at ", targets.levels.front(), " to ",
           targets.levels.back(), "; put them on that scale, or use ",
           part::Remedy{"threshold", "best"});
  }
}

std::vector<int32_t> one_hot_labels(const Predictions& predictions, const Targets& targets,
                                    const Metric& metric) {
  const size_t n_columns = predictions.n_columns();
  const MetricOptions& options = metric.options();
  const unsigned tasks = entry_of(metric).tasks;
  const bool asks_for_labels = options.threshold || options.best_threshold ||
                               !options.cuts.empty() || options.average == Average::samples;
  if ((tasks & kMulticlass) == 0 || metric.takes_values() || metric.reads_order() ||
      asks_for_labels || n_columns < 2 ||
      targets.values.size() != predictions.n_rows() * n_columns ||
      !auditing::has_rows(predictions, targets)) {
    return {};
  }
  std::vector<int32_t> labels;
  for (size_t row = 0; row < predictions.n_rows(); ++row) {
    const auto cells = targets.values.subspan(row * n_columns, n_columns);
    const auto one = std::ranges::find(cells, 1.0);
    const bool is_one_hot =
        one != cells.end() && std::ranges::count(cells, 0.0) + 1 == std::ssize(cells);
    if (!is_one_hot && auditing::counts(targets, row)) return {};
    labels.push_back(is_one_hot ? static_cast<int32_t>(one - cells.begin()) : 0);
  }
  if ((tasks & kManyLabels) == 0) return labels;
  // The allowance is for probabilities that were rounded to two decimals.
  const double allowance = 0.01 + 0.003 * std::sqrt(static_cast<double>(n_columns));
  const auditing::Rows rows = auditing::sample_rows(predictions, targets, 32);
  std::vector<double> cells(rows.size() * n_columns);
  std::vector<double> misses(rows.size());
  for (const size_t model : auditing::sample_models(predictions, 8)) {
    gather_rows(predictions, model, rows, cells.data(), nullptr);
    for (size_t i = 0; i < rows.size(); ++i) {
      const auto row = std::span(cells).subspan(i * n_columns, n_columns);
      misses[i] = std::abs(std::accumulate(row.begin(), row.end(), -1.0));
    }
    if (auditing::mean_of(misses) <= allowance) return labels;
  }
  return {};
}

}  // namespace ensel
