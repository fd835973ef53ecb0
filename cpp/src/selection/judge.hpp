// Finds the candidates with the lowest loss under one metric: a screen proposes, and the metric's
// exact scorer confirms.
#pragma once

#include "selection/screens/screen.hpp"
#include "selection/twins.hpp"

namespace ensel {

struct Finalist {
  size_t model;
  double loss;
  bool by_scorer;  ///< Otherwise the loss is a screen's, and may differ in its last bits.
};

class Judge {
 public:
  Judge(const Contest& contest, Team& team);

  /// Notes that the contest's models are now these: the same, and perhaps more after them.
  void widen(std::span<const size_t> models) noexcept;

  /// The candidates that tie with the lowest loss or come `within` of it, in any order.
  std::vector<Finalist> finalists(const Blend& blend, std::span<const size_t> candidates,
                                  double within, Team& team);
  /// Every candidate's loss, by the scorer alone.
  std::vector<double> losses(const Blend& blend, std::span<const size_t> candidates,
                             Team& team) const;
  double loss(const Blended& blended, Team& team) const;

  /// Turns a score into a loss, or back.
  double flip(double value) const {
    return contest_.metric.greater_is_better() ? 0 - value : value;
  }
  /// The rule for ties, which depends on the best single model.
  Margin ties(Team& team);
  const Scorer& scorer() const { return *scorer_; }

 private:
  std::vector<Bound> shortlist(const Blend& blend, std::span<const size_t> candidates,
                               const Margin& margin, Team& team);
  std::vector<Finalist> confirm(const Blend& blend, std::vector<Bound> bounds, const Margin& margin,
                                Team& team);
  void score(const Blend& blend, std::span<const Bound> batch, std::vector<Finalist>& scored,
             Team& team);

  Contest contest_;
  std::unique_ptr<Scorer> scorer_;
  std::optional<std::unique_ptr<Screen>> screen_;  // Made on first use; null if there is none.
  double best_single_ = INFINITY;
  size_t n_singles_ = 0;  // How many of the contest's models that is the best of.
  Twins twins_;
};

}  // namespace ensel
