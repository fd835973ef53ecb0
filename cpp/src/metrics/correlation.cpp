// Pearson's correlation, and Spearman's, which is Pearson's of the ranks. Both are 0 for a
// constant.
#include <array>
#include <cmath>

#include "metrics/scorer.hpp"
#include "metrics/sorted_rows.hpp"

namespace ensel {
namespace {

class Correlation : public Scorer {
 public:
  Correlation(const Truth& truth, bool of_ranks, Team& team)
      : truth_(truth),
        of_ranks_(of_ranks),
        heaviest_(
            static_cast<size_t>(std::ranges::max_element(truth.weights) - truth.weights.begin())),
        shares_(tabulate<double>(
            truth.n_rows, 1, team,
            [&](size_t row, size_t) { return truth.weight(row) / truth.total_weight; })),
        targets_(tabulate<double>(truth.n_rows, 1, team,
                                  [&](size_t row, size_t) { return truth.values[row]; })) {
    if (of_ranks) {
      for_each_rank(truth.values, team, [&](std::span<const ValuedRow> rows, double rank, double) {
        for (const ValuedRow& item : rows) targets_[item.row] = rank;
      });
    }
    target_spread_ = standardise(targets_, team);
  }

  double cell_ns() const override { return of_ranks_ ? 15 : 1.5; }

  double score(const Blended& blended, Team& team) const override {
    Buffer<double> sums = blended.sums(team);
    const auto [covariance, spread] =
        of_ranks_ ? rank_moments(sums, team) : value_moments(sums, team);
    if (spread == 0 || target_spread_ == 0) return 0;
    return std::clamp(covariance / spread / target_spread_, -1.0, 1.0);
  }

 private:
  struct Moments {
    double covariance;  ///< With the targets.
    double spread;
  };

  Moments value_moments(std::span<double> values, Team& team) const {
    const double spread = standardise(values, team);
    return {mean(team,
                 [x = values.data(), y = targets_.data()](size_t row) { return x[row] * y[row]; }),
            spread};
  }

  /// The ranks are used as they are found, and never written out.
  Moments rank_moments(std::span<const double> values, Team& team) const {
    double covariance = 0;
    double variance = 0;
    size_t n_distinct = 0;
    for_each_rank(values, team, [&](std::span<const ValuedRow> rows, double rank, double share) {
      for (const ValuedRow& item : rows)
        covariance += rank * (shares_[item.row] * targets_[item.row]);
      variance += rank * rank * share;
      ++n_distinct;
    });
    return {covariance, n_distinct > 1 ? std::sqrt(variance) : 0};
  }

  /// Four running sums, so that one addition need not wait for the last.
  template <class Term>
  double mean(Team& team, const Term& term) const {
    return team.sum(truth_.n_rows, 16384, 0.4, [&](size_t begin, size_t end) {
      const double* shares = shares_.data();
      std::array<double, 4> sums = {};
      size_t row = begin;
      for (; row + 4 <= end; row += 4) {
        for (size_t lane = 0; lane < 4; ++lane) sums[lane] += shares[row + lane] * term(row + lane);
      }
      for (; row < end; ++row) sums[0] += shares[row] * term(row);
      return (sums[0] + sums[1]) + (sums[2] + sums[3]);
    });
  }

  /// Centres the values, and returns their standard deviation.
  double standardise(std::span<double> values, Team& team) const {
    double* x = values.data();
    const double origin = x[heaviest_];  // Taken off first, it leaves a constant at exactly 0.
    const double centre = mean(team, [=](size_t row) { return x[row] - origin; });
    team.split(values.size(), 16384, 0.3, [=](size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row) x[row] = x[row] - origin - centre;
    });
    return std::sqrt(mean(team, [=](size_t row) { return x[row] * x[row]; }));
  }

  /// Calls `visit(rows, rank, share)` for each run of tied rows. Their rank is the share of the
  /// weight below them and half of their own, less a half, so that the ranks average 0.
  template <class Visit>
  void for_each_rank(std::span<const double> values, Team& team, const Visit& visit) const {
    const double scale = unit_scale(truth_);
    const double to_share = 1 / (truth_.total_weight * scale);
    double below = -truth_.total_weight * scale / 2;
    SortedRows(truth_, team, [&](size_t row) {
      return values[row];
    }).for_each_tie(team, [&](std::span<const ValuedRow> rows) {
      double tied = 0;
      for (const ValuedRow& item : rows) tied += truth_.weight(item.row) * scale;
      visit(rows, (below + tied / 2) * to_share, tied * to_share);
      below += tied;
    });
  }

  const Truth& truth_;
  bool of_ranks_;
  size_t heaviest_;
  Buffer<double> shares_;
  Buffer<double> targets_;
  double target_spread_ = 0;
};

}  // namespace

std::unique_ptr<Scorer> make_pearson(const Truth& truth, const Metric&, Team& team) {
  return std::make_unique<Correlation>(truth, false, team);
}

std::unique_ptr<Scorer> make_spearman(const Truth& truth, const Metric&, Team& team) {
  return std::make_unique<Correlation>(truth, true, team);
}

}  // namespace ensel
