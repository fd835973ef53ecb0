// The incremental engine: a blend, and the search for the best model to add to it.
#pragma once

#include "ensel/selection.hpp"
#include "selection/judge.hpp"

namespace ensel {

class Search {
 public:
  Search(const Contest& contest, Team& team);
  /// A search stays where it is made, since its tie-breaker refers to its `second_metric_`.
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  /// Notes that the contest's models are now these: the same, and perhaps more after them.
  void widen(std::span<const size_t> models) noexcept {
    contest_.models = models;
    judge_.widen(models);
    if (tie_breaker_) tie_breaker_->widen(models);
  }

  /// The candidates that tie with the best or come `within` of it: the one to pick, then the rest
  /// by loss and index.
  std::vector<Finalist> finalists(std::span<const size_t> candidates, double within, Team& team);
  /// The one to pick, with the scorer's own loss.
  Finalist pick(std::span<const size_t> candidates, Team& team);
  std::vector<double> losses(std::span<const size_t> candidates, Team& team);
  /// The loss of the picks so far.
  double loss(Team& team);

  /// The contest's models from the best alone to the worst, tied ones in the order of picking.
  /// The blend must be empty.
  std::vector<size_t> ranking(Team& team);

  const Contest& contest() const { return contest_; }
  Blend& blend() { return blend_; }
  Judge& judge() { return judge_; }

  /// Sets a selection's score and cuts from its counts, just as its predictions would give.
  /// If the call `is_late` and that would take long, the score that it already has stands.
  void assess(Selection& selection, bool is_late, Team& team) const;

 private:
  /// Among tied models the better by the metric's tie-breaker wins, and then the lower index.
  size_t break_tie(const std::vector<Finalist>& tied, Team& team);
  Judge& tie_breaker(Team& team);

  Contest contest_;
  Blend blend_;
  Judge judge_;
  std::optional<Metric> second_metric_;
  std::optional<Judge> tie_breaker_;
  /// The last `finalists`, which hold the loss of the blend once it has gained one of them.
  struct {
    size_t epoch = 0;
    size_t size = 0;
    std::vector<Finalist> finalists;
  } foreseen_;
};

}  // namespace ensel
