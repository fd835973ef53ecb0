#include "ensemble/stand_ins.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "calibration/rows.hpp"
#include "ensemble/row_unit.hpp"
#include "numerics/dense.hpp"
#include "support/indices.hpp"
#include "support/require.hpp"

namespace ensel {
namespace {

using fitting::Vector;

constexpr double kLeastStandInProbability =
    1e-4;  // Of two classes. It is part of the saved format.
constexpr size_t kMostCachedPatterns = 256;
// A member is unlike itself if its median error is this many standard deviations, and as many times
// the worst of the others'. A sound member's is under 0.7, and a refitted one's seldom over 2.
constexpr double kUnlikeDeviations = 5;
// Its error must also be this share of its own spread, as near twins differ by next to nothing,
constexpr double kUnlikeShareOfSpread = 0.5;
// and this many times the shift that the others share, which takes them all beyond the fitted rows.
constexpr double kUnlikeOverShift = 2;

/// The normal model of the factors, given some of the members.
class GivenMembers {
 public:
  GivenMembers(const StandIns& stand_ins, std::vector<size_t> present)
      : stand_ins_(stand_ins), present_(std::move(present)), factor_(precision()) {}

  std::span<const double> loadings(size_t member) const {
    const size_t k = stand_ins_.loadings.size() / stand_ins_.noise.size();
    return std::span(stand_ins_.loadings).subspan(member * k, k);
  }
  /// The slope of an absent member's expected residual on each member's.
  Vector slopes(size_t absent) const {
    const Vector pull = factor_.solve({loadings(absent).begin(), loadings(absent).end()});
    Vector found(stand_ins_.noise.size());
    for (const size_t m : present_)
      found[m] = fitting::dot(pull, loadings(m)) / stand_ins_.noise[m];
    return found;
  }
  /// What one member's residual adds to the factors' expected values.
  Vector gain(size_t member) const {
    return factor_.solve(
        fitting::plus(Vector(loadings(0).size()), 1 / stand_ins_.noise[member], loadings(member)));
  }
  /// The factors' expected values. `residuals` has one for each member, `stride` apart.
  Vector factors(const double* residuals, size_t stride) const {
    Vector pull(loadings(0).size());
    for (const size_t m : present_) {
      feature_kernels().add(residuals[m * stride] / stand_ins_.noise[m], loadings(m).data(),
                            pull.size(), pull.data());
    }
    return factor_.solve(std::move(pull));
  }

 private:
  fitting::Matrix precision() const {
    const size_t k = loadings(0).size();
    fitting::Matrix sum = fitting::Matrix(k).plus_diagonal(Vector(k, 1));
    const auto add = feature_kernels().add;
    for (const size_t m : present_) {
      const std::span<const double> own = loadings(m);
      for (size_t i = 0; i < k; ++i) add(own[i] / stand_ins_.noise[m], own.data(), k, &sum(i, 0));
    }
    return sum;
  }

  const StandIns& stand_ins_;
  std::vector<size_t> present_;
  fitting::Cholesky factor_;
};

/// Each member's fitted cells less its means, with NaN for each that a gap spoils.
Vector residuals_of(const Formula& formula, size_t n_members, std::span<const double> cells) {
  const StandIns& stand_ins = *formula.stand_ins;
  const FittedColumns columns = fitted_columns(formula);
  Vector residuals(cells.size() / formula.n_columns * columns.n_columns);
  last_columns(cells, formula.n_columns, residuals);
  to_stand_in_space(stand_ins, columns, residuals);
  const size_t n = residuals.size() / n_members;
  const size_t n_means = stand_ins.means.size() / n_members;
  const size_t width = columns.is_softmax ? columns.n_columns : 1;
  const size_t step = formula.n_columns / columns.n_columns;
  for (size_t m = 0; m < n_members; ++m) {
    for (size_t c = 0; c < n_means; ++c) {
      const double mean = stand_ins.means[m * n_means + c];
      for (size_t i = m * n + c; i < (m + 1) * n; i += n_means) residuals[i] -= mean;
    }
  }
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!std::isfinite(cells[i])) std::fill_n(&residuals[i / step / width * width], width, NAN);
  }
  return residuals;
}

double median_of(Vector values) {
  const auto middle = values.begin() + static_cast<ptrdiff_t>(values.size() / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// A member's median distance from where the others expect it.
struct Surprise {
  size_t member;
  double distance;
  double deviations;
};

/// The most surprising of these members, in the cells that they all have.
Surprise worst_surprise(const StandIns& stand_ins, const std::vector<size_t>& members,
                        const Vector& residuals, std::span<const size_t> cells) {
  const size_t n = residuals.size() / stand_ins.noise.size();
  const GivenMembers given(stand_ins, members);
  std::vector<Vector> factors;
  for (const size_t cell : cells) factors.push_back(given.factors(&residuals[cell], n));
  Surprise worst{0, 0, -1};
  for (const size_t m : members) {
    // As in any linear fit, the error of leaving one out is its residual over 1 less its leverage.
    const double rest = std::max(1 - fitting::dot(given.gain(m), given.loadings(m)), 1e-12);
    Vector errors;
    for (size_t i = 0; i < cells.size(); ++i) {
      errors.push_back(
          std::abs(residuals[m * n + cells[i]] - fitting::dot(factors[i], given.loadings(m))) /
          rest);
    }
    const double distance = median_of(std::move(errors));
    const double deviations = distance * std::sqrt(rest / stand_ins.noise[m]);
    if (deviations > worst.deviations) worst = {m, distance, deviations};
  }
  return worst;
}

}  // namespace

void to_stand_in_space(const StandIns& stand_ins, FittedColumns columns, std::span<double> cells) {
  const double least = 2 * kLeastStandInProbability /
                       static_cast<double>(columns.is_softmax ? columns.n_columns : 2);
  for (double& cell : cells) cell = std::min(std::max(cell, -1e100), 1e100);
  to_space(stand_ins.space, columns, least, {}, cells);
  if (stand_ins.knee == 0) return;
  Vector logs(cells.size());  // asinh, by the vector kernels.
  for (size_t i = 0; i < cells.size(); ++i) {
    const double size = std::min(std::abs(cells[i]) / stand_ins.knee, 1e100);
    logs[i] = size + std::sqrt(1 + size * size);
  }
  calibration::kernels().logarithm(logs.data(), logs.size(), logs.data());
  for (size_t i = 0; i < cells.size(); ++i) cells[i] = std::copysign(logs[i], cells[i]);
}

void stand_in_for_gaps(const Formula& formula, size_t n_members, std::span<double> cells) {
  const StandIns& stand_ins = *formula.stand_ins;
  const FittedColumns columns = fitted_columns(formula);
  const Vector residuals = residuals_of(formula, n_members, cells);
  const size_t n = residuals.size() / n_members;
  const size_t n_means = stand_ins.means.size() / n_members;
  const size_t width = columns.n_columns;
  std::vector<uint32_t> n_gaps(n);
  for (size_t first = 0; first < residuals.size(); first += n) {
    for (size_t i = 0; i < n; ++i) n_gaps[i] += std::isnan(residuals[first + i]);
  }
  // For each set of absent members, each one's slopes.
  std::map<std::vector<size_t>, std::vector<Vector>> by_pattern;
  std::vector<size_t> absent;
  Vector known(n_members);
  Vector filled(residuals.size(), NAN);
  for (size_t cell = 0; cell < n; ++cell) {
    if (n_gaps[cell] == 0 || n_gaps[cell] == n_members) continue;
    absent.clear();
    for (size_t m = 0; m < n_members; ++m) {
      known[m] = residuals[m * n + cell];
      if (std::isnan(known[m])) absent.push_back(m), known[m] = 0;
    }
    if (by_pattern.size() > kMostCachedPatterns) by_pattern.clear();
    std::vector<Vector>& slopes = by_pattern[absent];
    if (slopes.empty()) {
      const GivenMembers given(stand_ins, all_but(n_members, absent));
      for (const size_t m : absent) slopes.push_back(given.slopes(m));
    }
    for (size_t i = 0; i < absent.size(); ++i) {
      filled[absent[i] * n + cell] =
          stand_ins.means[absent[i] * n_means + cell % n_means] + fitting::dot(slopes[i], known);
    }
  }
  Vector row(width), whole(formula.n_columns);
  for (size_t first = 0; first < filled.size(); first += width) {
    const std::span<const double> own(&filled[first], width);
    if (std::ranges::all_of(own, [](double value) { return std::isnan(value); })) continue;
    for (size_t c = 0; c < width; ++c) {
      row[c] = std::isnan(own[c]) ? 0 : own[c];
      if (stand_ins.knee > 0)
        row[c] = stand_ins.knee * std::sinh(std::clamp(row[c], -230.0, 230.0));
      if (stand_ins.space == Space::value) row[c] = std::max(row[c], stand_ins.least);
    }
    from_space(stand_ins.space, columns, row);
    all_columns(row, formula.n_columns, whole);
    const std::span<double> given = cells.subspan(first / width * whole.size(), whole.size());
    for (size_t c = 0; c < whole.size(); ++c) {
      if (!std::isnan(own[c * width / whole.size()]) && !std::isinf(given[c])) given[c] = whole[c];
    }
  }
}

std::optional<size_t> find_unlike_member(const Formula& formula, size_t n_members,
                                         std::span<const double> cells) {
  const StandIns& stand_ins = *formula.stand_ins;
  const Vector residuals = residuals_of(formula, n_members, cells);
  const size_t n = residuals.size() / n_members;
  const auto is_gap = [](double value) { return std::isnan(value); };
  std::vector<size_t> members = indices_below(n_members);
  std::erase_if(members, [&](size_t m) {
    return 4 * static_cast<size_t>(
                   std::count_if(&residuals[m * n], &residuals[m * n] + n, is_gap)) >
           n;
  });
  std::vector<size_t> whole = indices_below(n);
  std::erase_if(whole, [&](size_t cell) {
    return std::ranges::any_of(members, [&](size_t m) { return is_gap(residuals[m * n + cell]); });
  });
  if (members.size() < 2 || whole.size() < kFewestRowsToCheck * fitted_columns(formula).n_columns)
    return {};

  const Surprise suspect = worst_surprise(stand_ins, members, residuals, whole);
  const std::span<const double> loadings = GivenMembers(stand_ins, {}).loadings(suspect.member);
  const double spread =
      std::sqrt(fitting::dot(loadings, loadings) + stand_ins.noise[suspect.member]);
  if (!(suspect.deviations > kUnlikeDeviations &&
        suspect.distance > std::max(kUnlikeShareOfSpread * spread, stand_ins.widest)))
    return {};
  std::erase(members, suspect.member);
  Vector shifts;
  for (const size_t cell : whole) {
    double sum = 0;
    for (const size_t m : members) sum += residuals[m * n + cell];
    shifts.push_back(sum / static_cast<double>(members.size()));
  }
  const bool others_agree =
      suspect.deviations >
      kUnlikeDeviations * worst_surprise(stand_ins, members, residuals, whole).deviations;
  if (!others_agree || suspect.distance < kUnlikeOverShift * std::abs(median_of(std::move(shifts))))
    return {};
  return suspect.member;
}

void check_stand_ins(const Formula& formula, size_t n_members) {
  const StandIns& stand_ins = *formula.stand_ins;
  const auto all_within = [](const Vector& values, double low) {
    return std::ranges::all_of(values,
                               [&](double value) { return value >= low && value <= 1e220; });
  };
  require(stand_ins.noise.size() == n_members && all_within(stand_ins.noise, 1e-250) &&
              (stand_ins.means.size() == n_members ||
               stand_ins.means.size() == n_members * fitted_columns(formula).n_columns) &&
              all_within(stand_ins.means, -1e220),
          "stand_ins must have a positive noise, and one mean or one a column, for each member");
  require(!stand_ins.loadings.empty() && stand_ins.loadings.size() % n_members == 0 &&
              stand_ins.loadings.size() <= kMostFactors * n_members &&
              all_within(stand_ins.loadings, -1e220),
          "stand_ins.loadings must be from 1 to ", kMostFactors, " for each member");
  require((stand_ins.space == Space::value || stand_ins.space == Space::logit) &&
              all_within({stand_ins.knee, stand_ins.widest}, 0) && std::isfinite(stand_ins.least),
          "stand_ins must be in the space of values or of log-odds, with no negative scale");
}

}  // namespace ensel
