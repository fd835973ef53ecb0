#include "selection/search.hpp"

#include <tuple>

#include "weighted_mean.hpp"

namespace ensel {

Search::Search(const Contest& contest, Team& team)
    : contest_(contest), blend_(contest.library.exact(), team), judge_(contest, team) {}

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
  if (!tie_breaker_) {
    tie_breaker_.emplace(Contest{contest_.library, contest_.truth, squared_error_, contest_.models},
                         team);
  }
  std::vector<size_t> models;
  for (const Finalist& finalist : tied) models.push_back(finalist.model);
  std::ranges::sort(models);
  return std::ranges::min(tie_breaker_->finalists(blend_, models, 0, team), {}, &Finalist::model)
      .model;
}

std::vector<double> Search::losses(std::span<const size_t> candidates, Team& team) {
  blend_.settle(team);
  return judge_.losses(blend_, candidates, team);
}

double Search::loss(Team& team) {
  blend_.settle(team);
  return judge_.loss(blend_.mean(), team);
}

void Search::assess(Selection& selection, Team& team) const {
  const Predictions& source = contest_.library.exact();
  Buffer<double> mean(contest_.truth.n_cells());
  write_weighted_mean(source, selection.counts, mean.data(), team);
  const Blended blended{source, {}, mean.data()};
  selection.score = judge_.scorer().score(blended, team);
  selection.threshold = judge_.scorer().threshold(blended, team);
}

}  // namespace ensel
