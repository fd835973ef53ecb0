#include "selection/search.hpp"

#include <tuple>

#include "registry.hpp"
#include "weighted_mean.hpp"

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

Search::Search(const Contest& contest, Team& team)
    : contest_(contest), blend_(contest.library.exact(), team), judge_(contest, team) {
  const std::string_view name = entry_of(contest.metric).tie_breaker;
  if (!name.empty() && contest.truth.task != kSurvival) second_metric_.emplace(name);
}

std::vector<Finalist> Search::finalists(std::span<const size_t> candidates, double within,
                                        Team& team) {
  blend_.settle(team);
  std::vector<Finalist> found = judge_.finalists(blend_, candidates, within, team);
  std::vector<Finalist> tied = found;
  const double lowest = std::ranges::min(found, {}, &Finalist::loss).loss;
  const Margin ties = judge_.ties(team);
  std::erase_if(tied, [&](const Finalist& f) { return !ties.admits(lowest, f.loss); });
  std::ranges::sort(found, {}, [winner = break_tie(tied, team)](const Finalist& f) {
    return std::tuple(f.model != winner, f.loss, f.model);
  });
  foreseen_ = {blend_.epoch(), blend_.size() + 1, found};
  return found;
}

Finalist Search::pick(std::span<const size_t> candidates, Team& team) {
  blend_.settle(team);
  std::vector<Finalist> tied = judge_.finalists(blend_, candidates, 0, team);
  const Finalist winner = *std::ranges::find(tied, break_tie(tied, team), &Finalist::model);
  if (winner.by_scorer) return winner;
  return {winner.model, judge_.loss(blend_.with(winner.model), team), true};
}

size_t Search::break_tie(const std::vector<Finalist>& tied, Team& team) {
  if (tied.size() == 1) return tied[0].model;
  std::vector<size_t> models;
  models.reserve(tied.size());
  for (const Finalist& finalist : tied) models.push_back(finalist.model);
  std::ranges::sort(models);
  if (!second_metric_) return models[0];
  return std::ranges::min(tie_breaker(team).finalists(blend_, models, 0, team), {},
                          &Finalist::model)
      .model;
}

Judge& Search::tie_breaker(Team& team) {
  if (!tie_breaker_) {
    tie_breaker_.emplace(
        Contest{contest_.library, contest_.truth, *second_metric_, contest_.models}, team);
  }
  return *tie_breaker_;
}

std::vector<size_t> Search::ranking(Team& team) {
  std::vector<size_t> models(contest_.models.begin(), contest_.models.end());
  const std::vector<double> losses = judge_.losses(blend_, models, team);
  const Margin ties{std::ranges::min(losses)};
  sort_by_loss(models, losses, ties, [&](std::span<size_t> tied) {
    if (!second_metric_) return void(std::ranges::sort(tied));
    Judge& second = tie_breaker(team);
    sort_by_loss(tied, second.losses(blend_, tied, team), second.ties(team), std::ranges::sort);
  });
  return models;
}

std::vector<double> Search::losses(std::span<const size_t> candidates, Team& team) {
  blend_.settle(team);
  return judge_.losses(blend_, candidates, team);
}

double Search::loss(Team& team) {
  if (foreseen_.epoch == blend_.epoch() && foreseen_.size == blend_.size()) {
    for (const Finalist& finalist : foreseen_.finalists) {
      if (finalist.by_scorer && finalist.model == blend_.order().back()) return finalist.loss;
    }
  }
  blend_.settle(team);
  return judge_.loss(blend_.mean(), team);
}

void Search::assess(Selection& selection, bool is_late, Team& team) const {
  constexpr double kLongNs = 5e7;
  const Predictions& source = contest_.library.exact();
  const auto n_members = std::ranges::count_if(selection.counts, [](double c) { return c > 0; });
  const double cell_ns = judge_.scorer().cell_ns() + 0.5 * static_cast<double>(n_members);
  if (is_late && !contest_.metric.options().best_threshold &&
      cell_ns * static_cast<double>(contest_.truth.n_cells()) > kLongNs) {
    // Fixed cuts read nothing.
    selection.threshold = judge_.scorer().threshold({source, 0}, team);
    selection.cuts = judge_.scorer().cuts({source, 0}, team);
    return;
  }
  Buffer<double> mean(contest_.truth.n_cells());
  write_weighted_mean(source, selection.counts, mean.data(), team);
  const Blended blended{source, {}, mean.data()};
  selection.score = judge_.scorer().score(blended, team);
  selection.threshold = judge_.scorer().threshold(blended, team);
  selection.cuts = judge_.scorer().cuts(blended, team);
}

}  // namespace ensel
