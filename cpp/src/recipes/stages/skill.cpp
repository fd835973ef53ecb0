// Skill is judged by which side of its median each value lies on, so that neither a wild value nor
// a monotone distortion can hide it.
#include "recipes/stages/skill.hpp"

#include <cmath>
#include <map>

#include "ensemble/row_unit.hpp"
#include "fitting/sample.hpp"
#include "metrics/registry.hpp"
#include "selection/duplicate_finder.hpp"

#include "recipes/tuning.hpp"

namespace ensel {
namespace {

using namespace tuning;

constexpr size_t kModelsInLine = 8;  // As many doubles share a cache line of a row.

/// Replaces each value by its side of its column's median, centred.
void signs_about_median(std::span<double> cells, size_t n_columns) {
  // The median of a few rows is near enough to the middle, and of many columns one serves for all.
  const size_t n_medians = n_columns > kMostClassesForDetail ? 1 : n_columns;
  for (size_t c = 0; c < n_medians; ++c) {
    std::vector<double> some;
    const size_t n_own = cells.size() / n_medians;
    for (size_t i = 0; i < n_own; i += n_own / kRowsForMedian | 1)
      some.push_back(cells[i * n_medians + c]);
    const auto middle = some.begin() + static_cast<ptrdiff_t>(some.size() / 2);
    std::ranges::nth_element(some, middle);
    const double median = *middle;
    const auto center = [&](auto step) {
      for (size_t i = c; i < cells.size(); i += step)
        cells[i] = (cells[i] > median ? 1.0 : 0.0) - (cells[i] < median ? 1.0 : 0.0);
      int total = 0;
      for (size_t i = c; i < cells.size(); i += step) total += static_cast<int>(cells[i]);
      const double mean = total / static_cast<double>(n_own);
      for (size_t i = c; i < cells.size(); i += step) cells[i] -= mean;
    };
    // With a step that is known to be 1, the loops vectorise.
    n_medians == 1 ? center(std::integral_constant<size_t, 1>()) : center(n_medians);
  }
}

}  // namespace

std::vector<size_t> drop_unskilled(const Problem& problem, std::span<const size_t> models,
                                   bool keeps_copies, ThreadTeam& team) {
  if ((problem.task() & (kRanking | kSurvival | kDensities)) != 0)
    return {models.begin(), models.end()};

  const CheckedTargets& truth = problem.truth;
  const Predictions scored = scored_columns(problem.predictions, truth);
  const Rows rows = counted_rows(truth.weights, truth.n_rows,
                                 std::max<size_t>(kSkillCells / truth.n_columns, kFewestSkillRows));
  Buffer<double> targets =
      tabulate<double>(rows.size(), truth.n_columns, team,
                       [&](size_t i, size_t c) { return truth.target(rows[i], c); });
  signs_about_median(targets, truth.n_columns);

  std::vector<double> skills(models.size());
  team.split(
      models.size(), kModelsInLine, 3 * static_cast<double>(targets.size()),
      [&](size_t begin, size_t end) {
        const RowBlock listed(scored, rows, models.subspan(begin, end - begin));
        Buffer<double> cells(targets.size());
        for (size_t i = begin; i < end; ++i) {
          listed.read(models[i], cells.data());
          signs_about_median(cells, truth.n_columns);

          feature_kernels().multiply(cells.data(), targets.data(), cells.size(), cells.data());
          for (size_t row = 0; truth.n_columns > 1 && row < rows.size(); ++row) {
            cells[row] = std::accumulate(&cells[row * truth.n_columns],
                                         &cells[row * truth.n_columns] + truth.n_columns, 0.0);
          }
          const double sum = feature_kernels().sum(cells.data(), rows.size());
          const double squares =
              1e-9 + feature_kernels().dot(cells.data(), cells.data(), rows.size());
          skills[i] = std::abs(sum) / std::sqrt(squares);
        }
      });
  const double least = std::ranges::max(skills) >= kClearSkill ? kSomeSkill : 0;
  std::map<double, size_t> n_alike;
  for (const double skill : skills) ++n_alike[skill];
  DuplicateFinder duplicates(scored);
  std::vector<size_t> skilled;
  for (size_t i = 0; i < models.size(); ++i) {
    // A copy has exactly its original's skill, so that few models need be compared in full.
    const bool may_be_copy = !keeps_copies && n_alike[skills[i]] > 1;
    if (skills[i] >= least &&
        (!may_be_copy || duplicates.first_like(models[i], team) == models[i])) {
      skilled.push_back(models[i]);
    }
  }
  return skilled;
}

}  // namespace ensel
