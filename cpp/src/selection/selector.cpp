#include <utility>

#include "data/gaps.hpp"
#include "metrics/registry.hpp"
#include "selection/search.hpp"
#include "support/require.hpp"

namespace ensel {

struct Selector::State {
  State(Predictions models, const Targets& rows, Metric given, OnInvalid policy,
        const Execution& allowed, ThreadTeam& team)
      : predictions(std::move(models)),
        targets(rows),
        metric(std::move(given)),
        on_invalid(policy),
        execution(allowed),
        filled(fill_gaps(predictions, targets, on_invalid, team)),
        truth(check_targets(filled.predictions, filled.targets, metric, team)),
        working_copy(filled.predictions, truth, metric, on_invalid, team),
        search({working_copy, truth, metric, working_copy.usable()}, team),
        counts(working_copy.n_models()) {}

  void require_model(size_t model) const {
    require(model < working_copy.n_models(), "model ", model, " is out of range: there are ",
            working_copy.n_models(), " models");
  }
  bool is_dropped(size_t model) const {
    return std::ranges::binary_search(working_copy.dropped(), model);
  }

  Predictions predictions;
  Targets targets;
  Metric metric;
  OnInvalid on_invalid;
  Execution execution;
  Filled filled;
  CheckedTargets truth;
  WorkingCopy working_copy;
  Search search;
  std::vector<size_t> counts;
};

Selector::Selector(const Predictions& predictions, const Targets& targets, const Metric& metric,
                   OnInvalid on_invalid, const Execution& execution) {
  Execution allowed = execution_for(metric, execution);
  ThreadTeam team(allowed);
  allowed.n_threads = team.n_threads();  // Found once, and not at every step.
  state_ = std::make_unique<State>(predictions, targets, metric, on_invalid, allowed, team);
}

Selector::Selector(Selector&&) noexcept = default;
Selector& Selector::operator=(Selector&&) noexcept = default;
Selector::~Selector() = default;

void Selector::extend(const Predictions& more) {
  State& old = *state_;
  Predictions all = old.predictions.followed_by(more);
  ThreadTeam team(old.execution);
  old.counts.reserve(all.n_models());
  // New models move the medians that fill the old ones' gaps, and their own need the old ones.
  Checker gaps(more, kFinite);
  if (old.on_invalid == OnInvalid::fill) gaps.check_all(more, team);
  if (old.filled.copies.empty() && !gaps.has_suspects() && old.working_copy.can_take(more)) {
    old.working_copy.extend(all, old.metric, old.on_invalid, team);
    old.search.widen(old.working_copy.usable());
    old.predictions = std::move(all);
  } else {
    auto fresh = std::make_unique<State>(std::move(all), old.targets, old.metric, old.on_invalid,
                                         old.execution, team);
    for (const size_t model : old.search.running().order()) fresh->search.running().add(model);
    fresh->counts = std::move(old.counts);
    state_ = std::move(fresh);
  }
  state_->counts.resize(state_->working_copy.n_models());
}

std::vector<size_t> Selector::best(double within, std::optional<std::span<const size_t>> among) {
  require(within >= 0, "within must not be negative or NaN; got ", within);
  std::vector<size_t> candidates;
  if (among) {
    for (const size_t model : *among) {
      state_->require_model(model);
      if (!state_->is_dropped(model)) candidates.push_back(model);
    }
    require(!candidates.empty(), "among holds no usable model");
    std::ranges::sort(candidates);
    candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
  }
  ThreadTeam team(state_->execution);
  std::vector<size_t> models;
  for (const Finalist& finalist :
       state_->search.finalists(among ? candidates : state_->working_copy.usable(), within, team)) {
    models.push_back(finalist.model);
  }
  return models;
}

std::vector<double> Selector::scores() {
  ThreadTeam team(state_->execution);
  const CandidateRanker& ranker = state_->search.ranker();
  const std::vector<size_t>& usable = state_->working_copy.usable();
  const std::vector<double> losses = state_->search.losses(usable, team);
  std::vector<double> scores(state_->counts.size(), ranker.flip(INFINITY));
  for (size_t i = 0; i < usable.size(); ++i) scores[usable[i]] = ranker.flip(losses[i]);
  return scores;
}

void Selector::add(size_t model) {
  state_->require_model(model);
  require(!state_->is_dropped(model), state_->working_copy.exact().describe(model),
          " was dropped for holding NaN or inf, and cannot be added");
  require(state_->search.running().size() < kMaxSteps, "an ensemble holds at most ", kMaxSteps,
          " picks");
  state_->search.running().add(model);
  ++state_->counts[model];
}

void Selector::remove(size_t model) {
  state_->require_model(model);
  require(state_->counts[model] > 0, state_->working_copy.exact().describe(model),
          " is not in the ensemble, and cannot be removed");
  RunningSum& running = state_->search.running();
  size_t latest = running.size() - 1;
  while (running.order()[latest] != model) --latest;
  running.remove_at(latest);
  --state_->counts[model];
}

std::optional<double> Selector::score() {
  if (state_->search.running().size() == 0) return {};
  ThreadTeam team(state_->execution);
  return state_->search.ranker().flip(state_->search.loss(team));
}

const std::vector<size_t>& Selector::counts() const { return state_->counts; }
const std::vector<size_t>& Selector::dropped() const { return state_->working_copy.dropped(); }

Selection Selector::selection() {
  Search& search = state_->search;
  require(search.running().size() > 0, "the ensemble is empty; add a model first");
  ThreadTeam team(state_->execution);
  Selection selection;
  selection.counts.assign(state_->counts.begin(), state_->counts.end());
  selection.order = search.running().order();
  selection.dropped = dropped();
  selection.fills_gaps = state_->on_invalid == OnInvalid::fill;
  RunningSum replay(state_->working_copy.exact(), team);
  for (const size_t model : selection.order) {
    team.checkpoint();
    replay.add(model);
    replay.settle(team);
    selection.trajectory.push_back(search.ranker().scorer().score(replay.mean(), team));
  }
  search.assess(selection, false, team);
  return selection;
}

}  // namespace ensel
