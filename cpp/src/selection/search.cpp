#include "selection/search.hpp"

#include <tuple>

#include "data/weighted_mean.hpp"
#include "metrics/registry.hpp"

namespace ensel {
namespace {

/// Sorts the models by their losses, and leaves each run that ties with its first to `settle`.
template <class Settle>
void sort_by_loss(std::span<size_t> models, const std::vector<double>& losses, const Margin& ties,
                  const Settle& settle) {
  std::vector<std::pair<double, size_t>> sorted;
  sorted.reserve(models.size());
  for (size_t i = 0; i < models.size(); ++i) sorted.emplace_back(losses[i], models[i]);
  std::ranges::sort(sorted);
  for (size_t first = 0, end = 0; first < sorted.size(); first = end) {
    for (; end < sorted.size() && ties.admits(sorted[first].first, sorted[end].first); ++end) {
      models[end] = sorted[end].second;
    }
    if (end - first > 1) settle(models.subspan(first, end - first));
  }
}

}  // namespace

Search::Search(const ScreenInputs& inputs, ThreadTeam& team)
    : inputs_(inputs),
      running_(inputs.working_copy.exact(), team),
      ranker_(inputs, team),
      summed_(dynamic_cast<const SummedScorer*>(&ranker_.scorer())) {
  const std::string_view name = entry_of(inputs.metric).tie_breaker;
  if (!name.empty() && inputs.truth.task != kSurvival) second_metric_.emplace(name);
}

std::vector<Finalist> Search::finalists(std::span<const size_t> candidates, double within,
                                        ThreadTeam& team) {
  std::vector<Finalist> found = ranker_.finalists(running_, candidates, within, team);
  std::vector<Finalist> tied = found;
  const double lowest = std::ranges::min(found, {}, &Finalist::loss).loss;
  const Margin ties = ranker_.ties(team);
  std::erase_if(tied, [&](const Finalist& f) { return !ties.admits(lowest, f.loss); });
  std::ranges::sort(found, {}, [winner = break_tie(tied, team)](const Finalist& f) {
    return std::tuple(f.model != winner, f.loss, f.model);
  });
  foreseen_ = {running_.epoch(), running_.size() + 1, found};
  return found;
}

Finalist Search::pick(std::span<const size_t> candidates, Scoring scoring, ThreadTeam& team) {
  if (summed_ == nullptr) scoring = Scoring::always;
  std::vector<Finalist> tied = ranker_.finalists(running_, candidates, 0, team, scoring);
  const Finalist winner = *std::ranges::find(tied, break_tie(tied, team), &Finalist::model);
  if (winner.by_scorer || std::isnan(winner.loss)) return winner;
  return {winner.model, ranker_.loss(running_.with(winner.model), team), true};
}

void Search::score_skipped(std::span<double> losses, ThreadTeam& team) const {
  std::vector<size_t> sizes;
  for (size_t i = 0; i < losses.size(); ++i) {
    if (std::isnan(losses[i])) sizes.push_back(i + 1);
  }
  if (sizes.empty()) return;
  const std::vector<double> scores =
      summed_->score_prefixes(inputs_.working_copy.exact(), running_.order(), sizes, team);
  for (size_t i = 0; i < sizes.size(); ++i) losses[sizes[i] - 1] = ranker_.flip(scores[i]);
}

size_t Search::break_tie(const std::vector<Finalist>& tied, ThreadTeam& team) {
  if (tied.size() == 1) return tied[0].model;
  std::vector<size_t> models;
  models.reserve(tied.size());
  for (const Finalist& finalist : tied) models.push_back(finalist.model);
  std::ranges::sort(models);
  if (!second_metric_) return models[0];
  return std::ranges::min(tie_breaker(team).finalists(running_, models, 0, team), {},
                          &Finalist::model)
      .model;
}

CandidateRanker& Search::tie_breaker(ThreadTeam& team) {
  if (!tie_breaker_) {
    tie_breaker_.emplace(
        ScreenInputs{inputs_.working_copy, inputs_.truth, *second_metric_, inputs_.models}, team);
  }
  return *tie_breaker_;
}

std::vector<size_t> Search::ranking(ThreadTeam& team) {
  std::vector<size_t> models(inputs_.models.begin(), inputs_.models.end());
  const std::vector<double> losses = ranker_.losses(running_, models, team);
  const Margin ties{std::ranges::min(losses)};
  sort_by_loss(models, losses, ties, [&](std::span<size_t> tied) {
    if (!second_metric_) return void(std::ranges::sort(tied));
    CandidateRanker& second = tie_breaker(team);
    sort_by_loss(tied, second.losses(running_, tied, team), second.ties(team), std::ranges::sort);
  });
  return models;
}

std::vector<double> Search::losses(std::span<const size_t> candidates, ThreadTeam& team) {
  running_.settle(team);
  return ranker_.losses(running_, candidates, team);
}

double Search::loss(ThreadTeam& team) {
  if (foreseen_.epoch == running_.epoch() && foreseen_.size == running_.size()) {
    for (const Finalist& finalist : foreseen_.finalists) {
      if (finalist.by_scorer && finalist.model == running_.order().back()) return finalist.loss;
    }
  }
  running_.settle(team);
  return ranker_.loss(running_.mean(), team);
}

// Floats add up in float64 to the same sum in any order, and a summed metric has no cuts.
bool Search::losses_are_final() const {
  return summed_ != nullptr && inputs_.working_copy.is_lossless();
}

void Search::assess(Selection& selection, bool is_late, ThreadTeam& team) const {
  constexpr double kLongNs = 5e7;
  const Predictions& source = inputs_.working_copy.exact();
  const auto n_members = std::ranges::count_if(selection.counts, [](double c) { return c > 0; });
  const double cell_ns = ranker_.scorer().cell_ns() + 0.5 * static_cast<double>(n_members);
  if (is_late && !inputs_.metric.options().best_threshold &&
      cell_ns * static_cast<double>(inputs_.truth.n_cells()) > kLongNs) {
    // Fixed cuts read nothing.
    selection.threshold = ranker_.scorer().threshold({source, 0}, team);
    selection.cuts = ranker_.scorer().cuts({source, 0}, team);
    return;
  }
  Buffer<double> mean(inputs_.truth.n_cells());
  write_weighted_mean(source, selection.counts, mean.data(), team);
  const Blended blended{source, {}, mean.data()};
  selection.score = ranker_.scorer().score(blended, team);
  selection.threshold = ranker_.scorer().threshold(blended, team);
  selection.cuts = ranker_.scorer().cuts(blended, team);
}

}  // namespace ensel
