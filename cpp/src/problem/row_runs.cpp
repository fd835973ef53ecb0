#include "problem/row_runs.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "data/row_block.hpp"
#include "data/strided_read.hpp"
#include "metrics/groups.hpp"
#include "support/indices.hpp"

namespace ensel {
namespace {

// More would estimate a variance better, but each run must outlast the rows' memory.
constexpr size_t kRuns = 30;
constexpr size_t kFewestInRun = 4;
constexpr double kClearExcess = 3;  // In standard errors of a variance, as many sums are tested.

// What was seen in so many spells is half believed. A dozen weeks of one wave are a few spells.
constexpr double kSpellsForHalf = 30;
constexpr double kClearCorrelation = 2;  // In standard errors.

// A group may weigh this many times the median one, or this share of all, whichever is more.
constexpr double kLargeGroup = 4;
constexpr double kLargestGroupShare = 0.01;

constexpr size_t kModelsForGlance = 2;      // Rows that differ in these need no further look.
constexpr size_t kColumnsHashed = 16;       // Rows that agree in as many agree in all.
constexpr double kLeastShareCopied = 0.05;  // Fewer copies overstate the evidence by under 10%.
// Equal predictions with other targets are coincidences, as among votes, and then so are the rest.
constexpr double kMostShareMixed = 0.1;
// A row that comes this many times as often as the typical one is a common value, such as all 0.
constexpr size_t kCommonValue = 20;

constexpr size_t kPairsForOrder = 512;
constexpr double kSortedTurns = 0.1;  // Of the falls, or rises, that shuffled targets would have.
constexpr size_t kFarLag = 8;
constexpr double kWhiteRatio = 0.8;  // Of neighbours' differences to those `kFarLag` rows apart.

/// For each row that has weight, the first that has the same values in these models.
Rows first_alike(const Problem& problem, size_t n_models, ThreadTeam& team) {
  const size_t n_rows = problem.n_rows();
  const size_t n_columns = problem.n_columns();
  std::vector<uint64_t> hashes(n_rows);
  team.split(
      n_rows, block_rows(n_columns, 512), static_cast<double>((n_models + 4) * n_columns),
      [&](size_t begin, size_t end) {
        Buffer<double> cells((end - begin) * n_columns);
        const RowBlock rows(problem.predictions, begin, end, indices_below(n_models));
        for (size_t model = 0; model < n_models; ++model) {
          rows.read(model, cells.data());
          for (size_t c = 0; c < std::min(n_columns, kColumnsHashed); ++c) {
            for (size_t row = begin; row < end; ++row) {
              const auto bits = std::bit_cast<uint64_t>(cells[(row - begin) * n_columns + c]);
              hashes[row] = (std::rotl(hashes[row], 29) ^ bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
            }
          }
        }
      });
  const int n_bits = static_cast<int>(std::bit_width(2 * n_rows));
  Rows slots(size_t{1} << n_bits, UINT32_MAX);
  Rows first(n_rows);
  for (uint32_t row = 0; row < n_rows; ++row) {
    team.checkpoint_every(row);
    __builtin_prefetch(&slots[hashes[std::min<size_t>(row + 16, n_rows - 1)] >> (64 - n_bits)]);
    first[row] = row;
    if (problem.weight(row) == 0) continue;
    size_t slot = hashes[row] >> (64 - n_bits);
    while (slots[slot] != UINT32_MAX && hashes[slots[slot]] != hashes[row])
      slot = (slot + 1) & (slots.size() - 1);
    first[row] = slots[slot] = std::min(slots[slot], row);
  }
  return first;
}

bool has_same_target(const Problem& problem, size_t a, size_t b) {
  if (problem.has_labels()) return problem.targets.labels[a] == problem.targets.labels[b];
  const std::span<const double> values = problem.targets.values;
  const size_t width = values.size() / problem.n_rows();
  return std::ranges::equal(values.subspan(a * width, width), values.subspan(b * width, width));
}

/// The merged weights, unless the rows are not copies.
std::vector<double> merge_copies(const Problem& problem, ThreadTeam& team) {
  const size_t n_rows = problem.n_rows();
  Rows first;
  for (const size_t n_models :
       {std::min(kModelsForGlance, problem.n_models()), problem.n_models()}) {
    first = first_alike(problem, n_models, team);
    size_t n_copies = 0;
    for (size_t row = 0; row < n_rows; ++row) n_copies += first[row] != row;
    if (static_cast<double>(n_copies) < kLeastShareCopied * static_cast<double>(n_rows)) return {};
  }
  std::vector<size_t> counts(n_rows);
  std::vector<bool> is_mixed(n_rows);
  for (size_t row = 0; row < n_rows; ++row) {
    counts[first[row]] += problem.weight(row) > 0;
    if (!has_same_target(problem, row, first[row])) is_mixed[first[row]] = true;
  }
  const auto n_repeated = std::ranges::count_if(counts, [](size_t count) { return count > 1; });
  if (static_cast<double>(std::count(is_mixed.begin(), is_mixed.end(), true)) >
      kMostShareMixed * static_cast<double>(n_repeated)) {
    return {};
  }
  std::vector<size_t> sizes = counts;
  std::erase(sizes, 0);
  const auto typical = sizes.begin() + static_cast<ptrdiff_t>(sizes.size() / 2);
  std::ranges::nth_element(sizes, typical);
  std::vector<double> weights(n_rows);
  for (size_t row = 0; row < n_rows; ++row) {
    const bool is_copy = !is_mixed[first[row]] && counts[first[row]] <= kCommonValue * *typical;
    double& weight = weights[is_copy ? first[row] : row];
    weight = std::min(weight + problem.weight(row), kValues.high);
  }
  return weights;
}

// Targets also keep rising in time, or keep a class for long. But then the models' errors linger
// too, and in sorted rows they do not.
bool is_sorted_by_target(const Problem& problem) {
  const size_t n_rows = problem.n_rows();
  if (n_rows < 4 * kFarLag) return false;
  const CheckedTargets& truth = problem.truth;
  const auto target = [&](size_t row) {
    return problem.has_labels() ? truth.labels[row] : truth.target(row, 0);
  };
  Rows starts = counted_rows({}, n_rows - kFarLag, kPairsForOrder);
  double rises = 0;
  double falls = 0;
  double unequal = 0;  // As many pairs would rise or fall if the rows were shuffled.
  for (const uint32_t row : starts) {
    rises += target(row + 1) > target(row);
    falls += target(row + 1) < target(row);
    unequal += target(row) != target(row * size_t{7919} % n_rows);
  }
  if (std::min(rises, falls) > kSortedTurns * unequal / 2) return false;

  Rows rows;
  for (const uint32_t row : starts)
    rows.insert(rows.end(), {row, row + 1, row + uint32_t{kFarLag}});
  const size_t n_columns = problem.n_columns();
  Buffer<double> cells(rows.size() * n_columns);
  double ratio = 0;
  const size_t n_models = std::min<size_t>(problem.n_models(), 4);
  for (size_t model = 0; model < n_models; ++model) {
    gather_rows(problem.predictions, model, rows, cells.data(), nullptr);
    const auto error = [&](size_t i) {
      return cells[i * n_columns] - (problem.has_labels() ? 0 : target(rows[i]));
    };
    double near = 1e-300;
    double far = 1e-300;
    for (size_t i = 0; i < rows.size(); i += 3) {
      if (!std::isfinite(error(i) + error(i + 1) + error(i + 2))) continue;
      near += std::sqrt(std::abs(error(i + 1) - error(i)));
      far += std::sqrt(std::abs(error(i + 2) - error(i)));
    }
    ratio += near / far * near / far / static_cast<double>(n_models);
  }
  return ratio > kWhiteRatio;
}

}  // namespace

Evidence weigh_evidence(const Problem& problem, ThreadTeam& team) {
  if (problem.metric.function() || (problem.task() & (kRanking | kSurvival | kDensities)) != 0)
    return {};
  return {merge_copies(problem, team), !is_sorted_by_target(problem)};
}

Problem with_evidence(Problem problem, const Evidence& evidence, const Execution& execution) {
  problem.order_tells = evidence.order_tells;
  if (evidence.weights.empty()) return problem;
  std::vector<double> weights = evidence.weights;
  for (size_t row = 0; row < weights.size(); ++row) weights[row] *= problem.weight(row) > 0;
  return problem.with_weights(std::move(weights), execution);
}

Problem with_even_groups(const Problem& problem, const Execution& execution) {
  if (problem.targets.groups.empty()) return problem;
  ThreadTeam team(execution);
  const RowGroups groups(problem.truth, team);
  std::vector<double> totals(groups.size());
  for (size_t group = 0; group < totals.size(); ++group) {
    for (const uint32_t row : groups[group]) totals[group] += problem.weight(row);
  }
  std::vector<double> sorted = totals;
  const auto middle = sorted.begin() + static_cast<ptrdiff_t>(sorted.size() / 2);
  std::ranges::nth_element(sorted, middle);
  const double most =
      std::max(kLargeGroup * *middle, kLargestGroupShare * problem.truth.total_weight);
  if (std::ranges::max(totals) <= most) return problem;
  std::vector<double> weights(problem.n_rows());
  for (size_t group = 0; group < totals.size(); ++group) {
    for (const uint32_t row : groups[group])
      weights[row] = problem.weight(row) * std::min(most / totals[group], 1.0);
  }
  return problem.with_weights(std::move(weights), execution);
}

RowRuns cut_into_runs(const Problem& problem, size_t most_rows, ThreadTeam& team) {
  const CheckedTargets& truth = problem.truth;
  RowRuns runs{counted_rows(truth.weights, truth.n_rows, most_rows), {}};
  const std::span<const int32_t> groups = truth.groups;
  Rows places;  // Each group goes where one of its rows is. By the first, shuffled ones would go by
                // size.
  if (!groups.empty()) {
    const RowGroups by_group(truth, team);
    places.resize(truth.n_rows);
    for (size_t group = 0; group < by_group.size(); ++group) {
      for (const uint32_t row : by_group[group])
        places[row] = by_group[group][group % by_group[group].size()];
    }
  }
  if (!groups.empty() || !problem.order_tells) {
    std::vector<uint64_t> keys;
    for (const uint32_t row : runs.rows) {
      const uint64_t place = groups.empty() ? row : places[row];
      // Dealt out like cards, every run has its share of the low and of the high targets.
      const uint64_t hand = problem.order_tells ? 0 : (groups.empty() ? keys.size() : place) % 31;
      keys.push_back(hand << 32 | place);
    }
    std::vector<size_t> order = indices_below(keys.size());
    std::ranges::stable_sort(order, {}, [&](size_t i) { return keys[i]; });
    const Rows rising = runs.rows;
    for (size_t i = 0; i < order.size(); ++i) runs.rows[i] = rising[order[i]];
  }
  const size_t n_rows = runs.rows.size();
  const size_t n_runs = std::clamp<size_t>(n_rows / kFewestInRun, 1, kRuns);
  for (size_t run = 1; run <= n_runs; ++run) {
    size_t end = run * n_rows / n_runs;
    if (!runs.ends.empty() && end <= runs.ends.back()) continue;
    while (!groups.empty() && end < n_rows && groups[runs.rows[end]] == groups[runs.rows[end - 1]])
      ++end;
    runs.ends.push_back(end);
  }
  return runs;
}

// Neighbouring runs may still be alike, as in one wave of an epidemic. Their sums are then taken
// to follow an autoregression of order 1, whose estimate is raised by its known bias.
double excess_variance(std::span<const double> sums, std::span<const double> shares,
                       double independent) {
  const auto n = static_cast<double>(sums.size());
  const double total = std::accumulate(sums.begin(), sums.end(), 0.0);
  double squares = 0;
  double products = 0;
  double concentration = 0;
  double last = 0;
  for (size_t i = 0; i < sums.size(); ++i) {
    const double centered = sums[i] - shares[i] * total;
    squares += centered * centered;
    products += centered * last;
    concentration += shares[i] * shares[i];
    last = centered;
  }
  const double variance = squares / std::max(1 - concentration, 1e-3);
  if (n < 2 || !(variance > independent * (1 + kClearExcess * std::sqrt(2 / n)))) return 0;
  const double correlation = std::max(products / squares * (1 + 3 / n) + 1 / n, 0.0);
  const double stretch = correlation < 1 ? std::min((1 + correlation) / (1 - correlation), n) : n;
  return variance * stretch - independent;
}

double design_effect(std::span<const double> residuals, const RowRuns& runs) {
  const size_t width = residuals.size() / runs.rows.size();
  double independent = 1e-300;
  double variance = 1e-300;
  std::vector<double> sums(runs.ends.size());
  std::vector<double> shares(sums.size());
  for (size_t c = 0; c < width; ++c) {
    double squares = 0;
    for (size_t run = 0, row = 0; run < sums.size(); ++run) {
      shares[run] =
          static_cast<double>(runs.ends[run] - row) / static_cast<double>(runs.rows.size());
      double sum = 0;
      for (; row < runs.ends[run]; ++row) {
        sum += residuals[row * width + c];
        squares += residuals[row * width + c] * residuals[row * width + c];
      }
      sums[run] = sum;
    }
    independent += squares;
    variance += squares + excess_variance(sums, shares, squares);
  }
  return variance / independent;
}

double lasting_share(std::span<const double> residuals, const RowRuns& runs, bool has_groups) {
  const auto n_rows = static_cast<double>(runs.rows.size());
  const double mean = std::accumulate(residuals.begin(), residuals.end(), 0.0) / n_rows;
  double squares = 1e-300;
  double products = 0;
  double last = 0;
  for (size_t run = 0, row = 0; run < runs.ends.size(); ++run) {
    double sum = 0;
    for (; row < runs.ends[run]; ++row) sum += residuals[row] - mean;
    squares += sum * sum;
    products += sum * last;
    last = sum;
  }
  // Groups differ in any case. They drift only if neighbouring ones are alike.
  if (has_groups &&
      products / squares < kClearCorrelation / std::sqrt(static_cast<double>(runs.ends.size())))
    return 1;
  return n_rows / (n_rows + kSpellsForHalf * (design_effect(residuals, runs) - 1));
}

}  // namespace ensel
