#include "ensel/metric.hpp"

#include <cctype>

#include "metrics/registry.hpp"
#include "metrics/summed_scorer.hpp"
#include "support/require.hpp"

namespace ensel {
namespace {

const MetricEntry& find_entry(std::string_view name) {
  std::string lower(name);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (const MetricEntry& entry : built_in_metrics()) {
    if (!lower.empty() && (lower == entry.name || lower == entry.alias)) return entry;
  }
  refuse("unknown metric '", name, "'");
}

}  // namespace

Metric::Metric(std::string_view name, MetricOptions options) : options_(std::move(options)) {
  const MetricEntry& entry = find_entry(name);
  check_metric_options(entry.name, entry.options, options_);
  name_ = entry.name;
  greater_is_better_ = entry.greater_is_better;
}

Metric Metric::from_options(std::string_view name, const NamedOptions& options) {
  return Metric(name, read_metric_options(options));
}

Metric::Metric(Function function, bool greater_is_better, bool is_thread_safe)
    : name_("custom"),
      greater_is_better_(greater_is_better),
      function_(std::move(function)),
      is_thread_safe_(is_thread_safe) {
  require(function_ != nullptr, "a metric's function must not be empty");
}

std::vector<std::string> Metric::names() {
  std::vector<std::string> names;
  for (const MetricEntry& entry : built_in_metrics()) {
    names.emplace_back(entry.name);
    if (!entry.alias.empty()) names.emplace_back(entry.alias);
  }
  return names;
}

NamedOptions Metric::named_options() const { return name_metric_options(options_); }

std::vector<std::string> Metric::option_names() const {
  return metric_option_names(entry_of(*this).options);
}

bool Metric::takes_labels() const { return (entry_of(*this).tasks & kBinary) != 0; }
bool Metric::takes_values() const {
  return (entry_of(*this).tasks & (kRegression | kRanking)) != 0;
}
bool Metric::takes_levels() const { return (entry_of(*this).tasks & kOrdered) != 0; }
bool Metric::needs_both_classes() const { return entry_of(*this).needs_both_classes; }
bool Metric::needs_probabilities() const { return &entry_of(*this).domain == &kProbabilities; }
bool Metric::is_row_mean() const { return entry_of(*this).is_row_mean && !options_.best_threshold; }

bool Metric::reads_order() const { return entry_of(*this).reads == Reads::order; }

std::vector<double> score_models(const Predictions& predictions, const Targets& targets,
                                 const Metric& metric, const Execution& execution) {
  ThreadTeam team(execution_for(metric, execution));
  CheckedTargets truth = check_targets(predictions, targets, metric, team);
  truth.log_scales = {};  // Log densities that are not blended are scored as they are.
  const auto scorer = make_scorer(truth, metric, team);
  const Checked checked = check_predictions(predictions, truth, metric, OnInvalid::raise, team);

  const Predictions scored = scored_columns(checked.view, truth);
  if (const auto* summed = dynamic_cast<const SummedScorer*>(scorer.get()))
    return summed->score_each(scored, team);
  std::vector<double> scores(scored.n_models());
  team.split(scores.size(), scorer->cell_ns() * static_cast<double>(truth.n_cells()),
             [&](size_t begin, size_t end) {
               for (size_t m = begin; m < end; ++m) scores[m] = scorer->score({scored, m}, team);
             });
  return scores;
}

}  // namespace ensel
