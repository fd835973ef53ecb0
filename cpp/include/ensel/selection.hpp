// Greedy ensemble selection: the ensemble is the mean of a multiset of models, and each step adds
// the model that helps most. docs/reference/selection.md defines "most" and the rule for ties.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ensel/execution.hpp"
#include "ensel/metric.hpp"
#include "ensel/predictions.hpp"

namespace ensel {

inline constexpr size_t kMaxSteps = 1'000'000;
inline constexpr size_t kMaxBags = 100'000;

/// What to do with a model that holds NaN or infinity. With `fill`, a NaN takes the median of the
/// models that have that row and column, a row that none has is left out, and infinity is refused.
enum class OnInvalid { raise, drop, fill };

/// What one bag chose.
struct Bag {
  std::vector<size_t> picks;  ///< None if there was no time for it.
  bool stopped_early = false;
};

struct SelectOptions {
  size_t steps = 100;                     ///< They come after the initial picks.
  bool replace = true;                    ///< Whether a model may be picked more than once.
  std::optional<size_t> patience = {};    ///< Stop after this many steps without a better score.
  std::optional<double> time_limit = {};  ///< Seconds. The first pick is always made.

  std::vector<size_t> among = {};         ///< If not empty, the only models to consider.
  std::optional<size_t> keep_count = {};  ///< Consider only this many of the best models,
  std::optional<double> keep_share = {};  ///< or this share of them, rounded up.
  size_t init = 0;                        ///< Start from this many of the best models,
  bool init_auto = false;                 ///< or from as many as score best together.

  size_t bags = 1;            ///< If several, each selects alone and their weights are averaged.
  double bag_fraction = 0.5;  ///< The share of the models in a bag, rounded up.
  bool bootstrap = false;     ///< Whether each bag also resamples the rows, class by class.
  uint64_t seed = 0;
  /// If set, runs the bags elsewhere: given the models that they draw from, it returns them all
  /// in order, from calls of `select_bags`.
  std::function<std::vector<Bag>(const std::vector<size_t>& models)> delegate_bags = {};

  std::optional<size_t> max_models = {};  ///< The most distinct members.
  std::vector<double> costs = {};         ///< One a model, for `budget`.
  std::optional<double> budget = {};      ///< The most that the members may cost together.

  OnInvalid on_invalid = OnInvalid::raise;
  /// Told the steps done and planned, on the caller's thread, about every 50 ms and at the end.
  std::function<void(size_t done, size_t planned)> progress = {};

  /// Picks to go on from, in order. They are all kept, and their models stay in the running
  /// whatever the pruning. It goes with neither `init` nor bags.
  std::vector<size_t> start = {};

  /// Goes through the models in turn, and returns those that still fit the caps.
  std::vector<size_t> admit_each(std::span<const size_t> models) const;
};

struct Selection {
  std::vector<double> counts;       ///< Each model's weight before scaling, for `weighted_mean`.
  std::vector<size_t> order;        ///< Every pick; none if bagged.
  std::vector<double> trajectory;   ///< The score after each pick.
  double score = 0;                 ///< The metric of the weighted mean.
  std::optional<double> threshold;  ///< The cut that a two-class threshold metric used.
  bool stopped_early = false;       ///< By `patience` or `time_limit`.
  std::vector<size_t> dropped;      ///< The models left out by `OnInvalid::drop`.
  /// The cuts between ordered classes, or the threshold of each of many labels.
  std::vector<double> cuts = {};
  bool fills_gaps = false;  ///< Whether it was made under `OnInvalid::fill`.

  /// The counts, scaled to sum to 1.
  std::vector<double> weights() const;
};

Selection select(const Predictions& predictions, const Targets& targets, const Metric& metric,
                 const SelectOptions& options = {}, const Execution& execution = {});

/// Runs the bags from `first` up to `last` of a bagged selection, as `select` would.
std::vector<Bag> select_bags(const Predictions& predictions, const Targets& targets,
                             const Metric& metric, const SelectOptions& options, size_t first,
                             size_t last, const Execution& execution = {});

/// The incremental engine behind `select`, for callers with a loop of their own.
///
/// It keeps viewing the predictions and targets. It holds no threads between calls, and serves
/// one call at a time.
class Selector {
 public:
  Selector(const Predictions& predictions, const Targets& targets, const Metric& metric,
           OnInvalid on_invalid = OnInvalid::raise, const Execution& execution = {});
  Selector(Selector&&) noexcept;
  Selector& operator=(Selector&&) noexcept;
  ~Selector();

  /// Adds models for the same rows, numbered after the others, and keeps viewing them too. The
  /// picks stay. If the models are refused or the call is interrupted, nothing changes.
  void extend(const Predictions& more);

  /// The candidates that tie with the best score or come within `within` of it, best first.
  std::vector<size_t> best(double within = 0, std::optional<std::span<const size_t>> among = {});
  /// The score that adding each model would give. A dropped model has the worst, an infinity.
  std::vector<double> scores();
  void add(size_t model);
  /// Takes back the model's latest pick.
  void remove(size_t model);

  /// The ensemble's score, or nothing while it is empty.
  std::optional<double> score();
  const std::vector<size_t>& counts() const;
  const std::vector<size_t>& dropped() const;
  /// The ensemble of all the current picks.
  Selection selection();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ensel
