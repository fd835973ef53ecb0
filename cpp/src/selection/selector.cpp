#include <utility>

#include "gaps.hpp"
#include "registry.hpp"
#include "require.hpp"
#include "selection/search.hpp"

namespace ensel {

struct Selector::State {
  State(Predictions models, const Targets& rows, Metric given, OnInvalid policy,
        const Execution& allowed, Team& team)
      : predictions(std::move(models)),
        targets(rows),
        metric(std::move(given)),
        on_invalid(policy),
        execution(allowed),
        filled(fill_gaps(predictions, targets, on_invalid, team)),
        truth(check_targets(filled.predictions, filled.targets, metric, team)),
        library(filled.predictions, truth, metric, on_invalid, team),
        search({library, truth, metric, library.usable()}, team),
        counts(library.n_models()) {}

  void require_model(size_t model) const {
    require(model < library.n_models(), "model ", model, " is out of range: there are ",
            library.n_models(), " models");
  }
  bool is_dropped(size_t model) const {
    return std::ranges::binary_search(library.dropped(), model);
  }

  Predictions predictions;
  Targets targets;
  Metric metric;
  OnInvalid on_invalid;
  Execution execution;
  Filled filled;
  Truth truth;
  Library library;
  Search search;
  std::vector<size_t> counts;
};

Selector::Selector(const Predictions& predictions, const Targets& targets, const Metric& metric,
                   OnInvalid on_invalid, const Execution& execution) {
  Execution allowed = execution_for(metric, execution);
  Team team(allowed);
  allowed.n_threads = team.n_threads();  // Finding the CPU quota can take as long as a step.
  state_ = std::make_unique<State>(predictions, targets, metric, on_invalid, allowed, team);
}

Selector::Selector(Selector&&) noexcept = default;
Selector& Selector::operator=(Selector&&) noexcept = default;
Selector::~Selector() = default;

void Selector::extend(const Predictions& more) {
  State& old = *state_;
  Predictions all = old.predictions.followed_by(more);
  Team team(old.execution);
  old.counts.reserve(all.n_models());
  // New models move the medians that fill the old ones' gaps, and their own need the old ones.
  Checker gaps(more, kFinite);
  if (old.on_invalid == OnInvalid::fill) gaps.check_all(more, team);
  if (old.filled.copies.empty() && !gaps.has_suspects() && old.library.can_take(more)) {
    old.library.extend(all, old.metric, old.on_invalid, team);
    old.search.widen(old.library.usable());
    old.predictions = std::move(all);
  } else {
    auto fresh = std::make_unique<State>(std::move(all), old.targets, old.metric, old.on_invalid,
                                         old.execution, team);
    for (const size_t model : old.search.blend().order()) fresh->search.blend().add(model);
    fresh->counts = std::move(old.counts);
    state_ = std::move(fresh);
  }
  state_->counts.resize(state_->library.n_models());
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
  Team team(state_->execution);
  std::vector<size_t> models;
  for (const Finalist& finalist :
       state_->search.finalists(among ? candidates : state_->library.usable(), within, team)) {
    models.push_back(finalist.model);
  }
  return models;
}

std::vector<double> Selector::scores() {
  Team team(state_->execution);
  const Judge& judge = state_->search.judge();
  const std::vector<size_t>& usable = state_->library.usable();
  const std::vector<double> losses = state_->search.losses(usable, team);
  std::vector<double> scores(state_->counts.size(), judge.flip(INFINITY));
  for (size_t i = 0; i < usable.size(); ++i) scores[usable[i]] = judge.flip(losses[i]);
  return scores;
}

void Selector::add(size_t model) {
  state_->require_model(model);
  require(!state_->is_dropped(model), state_->library.exact().describe(model),
          " was dropped for holding NaN or inf, and cannot be added");
  require(state_->search.blend().size() < kMaxSteps, "an ensemble holds at most ", kMaxSteps,
          " picks");
  state_->search.blend().add(model);
  ++state_->counts[model];
}

void Selector::remove(size_t model) {
  state_->require_model(model);
  require(state_->counts[model] > 0, state_->library.exact().describe(model),
          " is not in the ensemble, and cannot be removed");
  Blend& blend = state_->search.blend();
  size_t latest = blend.size() - 1;
  while (blend.order()[latest] != model) --latest;
  blend.remove_at(latest);
  --state_->counts[model];
}

std::optional<double> Selector::score() {
  if (state_->search.blend().size() == 0) return {};
  Team team(state_->execution);
  return state_->search.judge().flip(state_->search.loss(team));
}

const std::vector<size_t>& Selector::counts() const { return state_->counts; }
const std::vector<size_t>& Selector::dropped() const { return state_->library.dropped(); }

Selection Selector::selection() {
  Search& search = state_->search;
  require(search.blend().size() > 0, "the ensemble is empty; add a model first");
  Team team(state_->execution);
  Selection selection;
  selection.counts.assign(state_->counts.begin(), state_->counts.end());
  selection.order = search.blend().order();
  selection.dropped = dropped();
  selection.fills_gaps = state_->on_invalid == OnInvalid::fill;
  Blend replay(state_->library.exact(), team);
  for (const size_t model : selection.order) {
    team.checkpoint();
    replay.add(model);
    replay.settle(team);
    selection.trajectory.push_back(search.judge().scorer().score(replay.mean(), team));
  }
  search.assess(selection, false, team);
  return selection;
}

}  // namespace ensel
