#include "ensel/metric.hpp"

#include <cctype>

#include "registry.hpp"
#include "require.hpp"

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

void check_options(const MetricEntry& entry, const MetricOptions& options) {
  const auto check = [&](Option option, const char* name, bool given, bool valid,
                         const char* rule) {
    if (!given) return;
    require((entry.options & option) != 0, entry.name, " does not take the option ", name);
    require(valid, name, " must be ", rule);
  };
  const auto between = [](std::optional<double> value, double low, double high) {
    return value && *value >= low && *value <= high;
  };
  // A best cut may lie just above 1, where it calls every row negative.
  check(kThreshold, "threshold", options.threshold.has_value(),
        between(options.threshold, 0, 1 + 0x1p-52), "from 0 to 1");
  check(kBestThreshold, "threshold=\"best\"", options.best_threshold, !options.threshold,
        "given without a numeric threshold");
  check(kFraction, "fraction", options.fraction.has_value(), between(options.fraction, 1e-300, 1),
        "above 0 and at most 1");
  check(kWindow, "window", options.window.has_value(), options.window > 0U, "at least 1");
  check(kTies, "ties", options.expected_ties.has_value(), true, "");
  check(kEps, "eps", options.eps.has_value(), between(options.eps, 0x1p-1022, 0.5),
        "above 0 and at most 0.5");
  check(kLevels, "quantiles", !options.quantiles.empty(),
        std::ranges::all_of(options.quantiles, [&](double q) { return between(q, 0, 1); }),
        "from 0 to 1");
}

}  // namespace

Metric::Metric(std::string_view name, MetricOptions options) : options_(std::move(options)) {
  const MetricEntry& entry = find_entry(name);
  check_options(entry, options_);
  name_ = entry.name;
  greater_is_better_ = entry.greater_is_better;
}

Metric::Metric(Function function, bool greater_is_better)
    : name_("custom"), greater_is_better_(greater_is_better), function_(std::move(function)) {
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

bool Metric::takes_labels() const { return (entry_of(*this).tasks & kBinary) != 0; }
bool Metric::takes_values() const { return (entry_of(*this).tasks & kRegression) != 0; }
bool Metric::reads_order() const { return entry_of(*this).reads == Reads::order; }

std::vector<double> score_models(const Predictions& predictions, const Targets& targets,
                                 const Metric& metric, const Execution& execution) {
  Team team(execution_for(metric, execution));
  const Truth truth = check_targets(predictions, targets, metric, team);
  const auto scorer = entry_of(metric).make_scorer(truth, metric, team);
  Checker checker(predictions, entry_of(metric).domain);
  checker.check_all(predictions, team);
  checker.verdict(metric.name(), OnInvalid::raise, team);

  const Predictions scored = scored_columns(predictions, truth);
  std::vector<double> scores(scored.n_models());
  team.split(scores.size(), scorer->cell_ns() * static_cast<double>(truth.n_cells()),
             [&](size_t begin, size_t end) {
               for (size_t m = begin; m < end; ++m) scores[m] = scorer->score({scored, m}, team);
             });
  return scores;
}

}  // namespace ensel
