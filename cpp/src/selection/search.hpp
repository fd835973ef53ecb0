// The incremental engine: a blend, and the search for the best model to add to it.
#pragma once

#include "ensel/selection.hpp"
#include "metrics/summed_scorer.hpp"
#include "selection/candidate_ranker.hpp"

namespace ensel {

class Search {
 public:
  Search(const ScreenInputs& inputs, ThreadTeam& team);
  /// A search stays where it is made, since its tie-breaker refers to its `second_metric_`.
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  /// Notes that the inputs' models are now these: the same, and perhaps more after them.
  void widen(std::span<const size_t> models) noexcept {
    inputs_.models = models;
    ranker_.widen(models);
    if (tie_breaker_) tie_breaker_->widen(models);
  }

  /// The candidates that tie with the best or come `within` of it: the one to pick, then the rest
  /// by loss and index.
  std::vector<Finalist> finalists(std::span<const size_t> candidates, double within,
                                  ThreadTeam& team);
  /// The one to pick, with the scorer's own loss. Under `Scoring::if_needed` that may be NaN, where
  /// `score_skipped` finds it sooner.
  Finalist pick(std::span<const size_t> candidates, Scoring scoring, ThreadTeam& team);
  /// Replaces each NaN among the losses after each of the picks so far.
  void score_skipped(std::span<double> losses, ThreadTeam& team) const;
  std::vector<double> losses(std::span<const size_t> candidates, ThreadTeam& team);
  /// The loss of the picks so far.
  double loss(ThreadTeam& team);

  /// The inputs' models from the best alone to the worst, tied ones in the order of picking.
  /// The blend must be empty.
  std::vector<size_t> ranking(ThreadTeam& team);

  const ScreenInputs& inputs() const { return inputs_; }
  RunningSum& running() { return running_; }
  CandidateRanker& ranker() { return ranker_; }

  /// Whether the loss after some picks already is what `assess` would find of them.
  bool losses_are_final() const;
  /// Sets a selection's score and cuts from its counts, just as its predictions would give.
  /// If the call `is_late` and that would take long, the score that it already has stands.
  void assess(Selection& selection, bool is_late, ThreadTeam& team) const;

 private:
  /// Among tied models the better by the metric's tie-breaker wins, and then the lower index.
  size_t break_tie(const std::vector<Finalist>& tied, ThreadTeam& team);
  CandidateRanker& tie_breaker(ThreadTeam& team);

  ScreenInputs inputs_;
  RunningSum running_;
  CandidateRanker ranker_;
  const SummedScorer* summed_;  // The ranker's scorer, if it is of that kind.
  std::optional<Metric> second_metric_;
  std::optional<CandidateRanker> tie_breaker_;
  /// The last `finalists`, which hold the loss of the blend once it has gained one of them.
  struct {
    size_t epoch = 0;
    size_t size = 0;
    std::vector<Finalist> finalists;
  } foreseen_;
};

}  // namespace ensel
