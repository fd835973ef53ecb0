#include "selection/candidate_ranker.hpp"

#include <utility>

#include "metrics/registry.hpp"

namespace ensel {
namespace {

double lowest_of(const std::vector<Finalist>& finalists) {
  return std::ranges::min(finalists, {}, &Finalist::loss).loss;
}

}  // namespace

CandidateRanker::CandidateRanker(const ScreenInputs& inputs, ThreadTeam& team)
    : inputs_(inputs),
      scorer_(make_scorer(inputs.truth, inputs.metric, team)),
      duplicates_(inputs.working_copy.exact()) {}

void CandidateRanker::widen(std::span<const size_t> models) noexcept {
  inputs_.models = models;
  if (screen_ && *screen_ != nullptr && !(*screen_)->widen(models)) screen_.reset();
}

std::vector<Finalist> CandidateRanker::finalists(RunningSum& running,
                                                 std::span<const size_t> candidates, double within,
                                                 ThreadTeam& team, Scoring scoring) {
  // A first step among all the models finds the best single one by the way.
  const bool is_first = running.size() == 0 && candidates.size() == inputs_.models.size();
  const Margin margin{is_first ? 0 : ties(team).scale, within};
  std::vector<Bound> bounds = shortlist(running, candidates, margin, team);
  if (scoring == Scoring::if_needed && bounds.size() == 1 && !is_first)
    return {{bounds[0].model, NAN, false}};
  running.settle(team);
  auto found = confirm(running, std::move(bounds), margin, team);
  if (is_first) {
    best_single_ = lowest_of(found);
    n_singles_ = candidates.size();
  }
  return found;
}

Margin CandidateRanker::ties(ThreadTeam& team) {
  if (n_singles_ == inputs_.models.size()) return {best_single_};
  RunningSum empty(inputs_.working_copy.exact(), team);
  if (n_singles_ == 0) {
    finalists(empty, inputs_.models, 0, team);
  } else {
    const std::vector<double> later = losses(empty, inputs_.models.subspan(n_singles_), team);
    best_single_ = std::min(best_single_, std::ranges::min(later));
    n_singles_ = inputs_.models.size();
  }
  return {best_single_};
}

double CandidateRanker::loss(const Blended& blended, ThreadTeam& team) const {
  return flip(scorer_->score(blended, team));
}

std::vector<double> CandidateRanker::losses(const RunningSum& running,
                                            std::span<const size_t> candidates,
                                            ThreadTeam& team) const {
  std::vector<double> found(candidates.size());
  const double score_ns = 100 + scorer_->cell_ns() * static_cast<double>(inputs_.truth.n_cells());
  team.split(found.size(), inputs_.metric.function() ? 1e6 : score_ns,
             [&](size_t begin, size_t end) {
               for (size_t i = begin; i < end; ++i)
                 found[i] = loss(running.with(candidates[i]), team);
             });
  return found;
}

std::vector<Bound> CandidateRanker::shortlist(RunningSum& running,
                                              std::span<const size_t> candidates,
                                              const Margin& margin, ThreadTeam& team) {
  if (!screen_) screen_ = make_screen(inputs_, team);
  if (*screen_ == nullptr || candidates.size() == 1) return unbounded(candidates);
  if ((*screen_)->reads_sums()) running.settle(team);
  std::unique_ptr<Screen> screen = *std::exchange(screen_, std::nullopt);  // Dropped if it throws.
  std::vector<Bound> bounds = screen->shortlist(running, candidates, margin, team);
  screen_ = std::move(screen);
  for (Bound& bound : bounds) {
    if (!std::isfinite(bound.lower)) bound = {bound.model};
  }
  return bounds;
}

// The most promising bounds are confirmed first, in batches that double, and each batch lowers the
// limit that the rest must meet.
std::vector<Finalist> CandidateRanker::confirm(const RunningSum& running, std::vector<Bound> bounds,
                                               const Margin& margin, ThreadTeam& team) {
  std::vector<Finalist> scored;
  for (const Bound& bound : bounds) {
    if (bound.exact) scored.push_back({bound.model, bound.lower, false});
  }
  std::erase_if(bounds, [](const Bound& bound) { return bound.exact; });

  for (size_t batch = 1;; batch *= 2) {
    const double limit = scored.empty() ? INFINITY : margin.limit(lowest_of(scored));
    std::erase_if(bounds, [&](const Bound& bound) { return bound.lower > limit; });
    if (bounds.empty()) break;
    const auto nth = bounds.begin() + static_cast<ptrdiff_t>(std::min(batch, bounds.size()) - 1);
    std::ranges::partial_sort(bounds, nth + 1, {}, &Bound::lower);
    const auto rest = std::partition(nth + 1, bounds.end(),
                                     [cut = nth->lower](const Bound& b) { return b.lower <= cut; });
    score(running, {bounds.begin(), rest}, scored, team);
    bounds.erase(bounds.begin(), rest);
  }
  std::erase_if(scored, [&, lowest = lowest_of(scored)](const Finalist& finalist) {
    return !margin.admits(lowest, finalist.loss);
  });
  return scored;
}

// The batch is sorted. Identical models get equal bounds, so only those are searched for twins.
void CandidateRanker::score(const RunningSum& running, std::span<const Bound> batch,
                            std::vector<Finalist>& scored, ThreadTeam& team) {
  std::vector<size_t> stand_ins;
  for (size_t i = 0; i < batch.size(); ++i) {
    const double lower = batch[i].lower;
    const bool repeated = (i > 0 && batch[i - 1].lower == lower) ||
                          (i + 1 < batch.size() && batch[i + 1].lower == lower);
    stand_ins.push_back(repeated && std::isfinite(lower)
                            ? duplicates_.first_like(batch[i].model, team)
                            : batch[i].model);
  }
  std::vector<size_t> distinct = stand_ins;
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  const std::vector<double> found = losses(running, distinct, team);
  for (size_t i = 0; i < batch.size(); ++i) {
    const auto at = std::ranges::lower_bound(distinct, stand_ins[i]) - distinct.begin();
    scored.push_back({batch[i].model, found[static_cast<size_t>(at)], true});
  }
}

}  // namespace ensel
