// Which predictions a metric can score, and the errors for those that it cannot.
#pragma once

#include <atomic>
#include <cfloat>
#include <vector>

#include "ensel/predictions.hpp"
#include "ensel/selection.hpp"
#include "support/buffer.hpp"
#include "support/thread_team.hpp"

namespace ensel {

/// The values allowed, ends included. The limits keep every sum and square finite.
struct Domain {
  double low;
  double high;
  const char* rule;
  double slack = 0;          ///< A value this near to an end counts as that end.
  bool sums_to_one = false;  ///< Whether a row of several columns is scaled to sum to 1.

  bool holds(double value) const { return value >= low && value <= high; }
  /// The end that the value counts as, or else the value.
  double snapped(double value) const {
    return value >= low - slack && value <= high + slack ? std::clamp(value, low, high) : value;
  }
};

inline constexpr Domain kProbabilities = {
    0, 1, "probabilities from 0 to 1; convert scores to probabilities", 1e-6};
inline constexpr Domain kClassProbabilities = {0, 1, kProbabilities.rule, kProbabilities.slack,
                                               true};
inline constexpr Domain kNearProbabilities = {-kProbabilities.slack, 1 + kProbabilities.slack,
                                              kProbabilities.rule};
inline constexpr Domain kValues = {-1e100, 1e100, "values within 1e100 of zero; rescale them"};
inline constexpr Domain kFinite = {-DBL_MAX, DBL_MAX, "finite scores"};
inline constexpr Domain kScores = {-1e300, 1e300, "scores within 1e300 of zero; rescale them"};
inline constexpr Domain kAboveMinusOne = {-1 + 0x1p-53, 1e100,
                                          "values above -1 and at most 1e100; clip them"};
inline constexpr Domain kPositive = {1e-100, 1e100, "values from 1e-100 to 1e100; clip them"};
/// In every domain, so it can stand in a row that is left out.
inline constexpr double kAnyValue = 1;

/// Scales each row of class probabilities to sum to 1, unless it does so but for rounding. A row of
/// zeros becomes uniform, and one that holds anything but probabilities stays as it is.
void normalize_rows(std::span<double> cells, size_t n_columns);

double row_sum(std::span<const double> row);

/// Predictions that passed the checks.
struct Checked {
  Predictions view;  ///< The caller's memory, but for the models that needed mending.
  std::vector<size_t> dropped = {};
  std::vector<Buffer<std::byte>> copies = {};
};

/// Checks predictions piece by piece, from any thread, then reports on the first bad model.
class Checker {
 public:
  Checker(const Predictions& predictions, const Domain& domain);

  void check(size_t model, const float* values, size_t n);
  void check(size_t model, const double* values, size_t n);
  /// Checks one row of neighbouring models.
  void check_side_by_side(size_t first, size_t last, const float* row, size_t n_columns);
  void suspect(size_t model) { suspects_[model].store(true, std::memory_order_relaxed); }
  /// Reads and checks every value of a view of the same models.
  void check_all(const Predictions& view, ThreadTeam& team);

  bool is_suspect(size_t model) const { return suspects_[model]; }
  bool has_suspects() const {
    return std::ranges::any_of(suspects_, [](const std::atomic<bool>& is) { return is.load(); });
  }
  /// Copies the models whose values stray only by the domain's slack, by their rows' sums, or in
  /// rows of weight 0, with those values replaced. Returns nothing if there is none to mend.
  std::optional<Checked> mend(std::span<const double> weights, ThreadTeam& team) const;

  /// Returns the models to drop, or throws, naming `user` as what needs the domain. Under `fill`
  /// it passes over NaN, which the caller has filled.
  std::vector<size_t> verdict(const std::string& user, OnInvalid on_invalid,
                              ThreadTeam& team) const;

 private:
  template <class T>
  bool rows_sum_to_one(const T* values, size_t n, size_t n_alone) const;

  /// Of a view of one column, whose rows are one run of native floats or doubles.
  bool rows_within(const Predictions& view, size_t begin, size_t end) const;

  const Predictions& predictions_;
  Domain domain_;
  float low_;  // The domain's ends, rounded inward.
  float high_;
  std::vector<std::atomic<bool>> suspects_;
};

/// Checks a view of the models, perhaps while it copies them.
using CheckingPass = std::function<void(const Predictions& view, Checker& checker)>;

/// Checks, mends and gives the verdict. The pass runs again if any model needed mending.
Checked check_predictions(const Predictions& predictions, const Domain& domain,
                          std::span<const double> weights, const std::string& user,
                          OnInvalid on_invalid, ThreadTeam& team, const CheckingPass& pass = {});

/// Calls `visit(first_model, end_model, first_row, end_row)` on tiles that cover the predictions
/// and are cache-friendly whether rows or models lie together.
template <class Visit>
void for_each_tile(const Predictions& predictions, size_t tile_models, size_t tile_rows,
                   ThreadTeam& team, const Visit& visit) {
  const size_t n_models = predictions.n_models();
  const size_t n_rows = predictions.n_rows();
  const size_t n_across = ThreadTeam::count_chunks(n_models, tile_models);
  const size_t n_down = ThreadTeam::count_chunks(n_rows, tile_rows);
  const size_t tile_cells =
      std::min(tile_models, n_models) * std::min(tile_rows, n_rows) * predictions.n_columns();
  team.run(n_across * n_down, 0.7 * static_cast<double>(tile_cells), [&](size_t tile) {
    const size_t model = tile / n_down * tile_models;
    const size_t row = tile % n_down * tile_rows;
    visit(model, std::min(model + tile_models, n_models), row, std::min(row + tile_rows, n_rows));
  });
}

}  // namespace ensel
