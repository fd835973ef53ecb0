#include "recipes/corrector.hpp"

#include <cmath>
#include <numeric>

#include "calibration/calibrators.hpp"
#include "metrics/groups.hpp"
#include "recipes/excerpt.hpp"
#include "registry.hpp"

namespace ensel {
namespace {

using namespace fitting;

constexpr size_t kFewestRowsToCorrect = 40;
constexpr size_t kLargestCore = 8;
constexpr size_t kMostCandidates = 48;
constexpr size_t kMostScreened = 256;
constexpr size_t kFewestRowsToScreen = 5'000;  // With fewer, the screen would overfit.
constexpr size_t kScreeningCells = 40'000;
constexpr size_t kScaleRows = 20'000;
constexpr size_t kFloatsAllowed = size_t{32} << 20;  // However small the predictions are.
// A model must lower the loss by this share of it, and by this much log-likelihood.
constexpr double kLeastShareOfLoss = 1e-4;
constexpr double kLeastWorth = 0.1;
// The first guesses at the coefficients' sizes, in units.
constexpr double kCommonGuess = 0.03;
constexpr double kModelGuess = 0.15;

/// One group for the level, one for the other common features, and one for each of a model's.
Prior full_prior(size_t n_models) {
  std::vector<size_t> groups(Features::count(n_models));
  for (size_t i = Features::kOfLevel; i < groups.size(); ++i) {
    groups[i] = i < Features::kCommon ? 1 : 2 + (i - Features::kCommon) % Features::kPerModel;
  }
  Vector guesses(2 + Features::kPerModel, kModelGuess);
  guesses[0] = guesses[1] = kCommonGuess;
  return {std::move(groups), std::move(guesses)};
}

Prior departures_prior(size_t n_models) { return {std::vector<size_t>(n_models), {kModelGuess}}; }

/// One class against the rest, given the row's sum of e^(logit - largest).
double log_odds_in_row(std::span<const double> logits, size_t column, double largest,
                       double total) {
  const double own = std::exp(logits[column] - largest);
  return logits[column] - largest - std::log(std::max(total - own, 1e-15 * total));
}

}  // namespace

bool Corrector::applies(const Problem& problem, std::span<const double> mean) {
  const Task task = problem.task();
  const size_t n_counted =
      problem.n_rows() - static_cast<size_t>(std::ranges::count(problem.targets.weights, 0.0));
  const Domain& domain = is_of_classes(task) ? kProbabilities : kValues;
  return (task & (kRanking | kSurvival | kDensities)) == 0 && n_counted >= kFewestRowsToCorrect &&
         (task != kQuantiles || !problem.metric.function()) &&
         std::ranges::all_of(mean, [&](double value) { return domain.holds(value); });
}

Corrector::Corrector(const Problem& problem, std::span<const double> mean,
                     std::vector<size_t> members, std::span<const size_t> others, Run& run,
                     Team& team)
    : problem_(problem),
      mean_(mean),
      n_members_(members.size()),
      run_(run),
      team_(team),
      truth_(check_targets(problem.predictions, problem.targets, problem.metric, team)),
      columns_(weighed_columns(empty_formula(problem))),
      correction_{.models = std::move(members), .n_core = std::min(n_members_, kLargestCore)} {
  const Loss loss = entry_of(problem.metric).stand_in;
  if (is_of_classes(truth_.task)) {
    correction_.space = Space::logit;
    family_ = columns_.share_a_row ? Family::softmax : Family::logistic;
  } else {
    correction_.space = loss == Loss::squared_log ? Space::log : Space::value;
    family_ = loss == Loss::absolute || loss == Loss::pinball ? Family::pinball : Family::squared;
    correction_.keeps_sign = std::ranges::all_of(truth_.values, [](double y) { return y >= 0; }) &&
                             truth_.task != kOrdered;
  }

  const bool screens =
      total_weights(truth_, counted_rows(truth_.weights, truth_.n_rows)).effective_rows >=
      kFewestRowsToScreen;
  std::vector<size_t>& models = correction_.models;
  for (const size_t model : others) {
    if (models.size() < (screens ? kMostScreened : kMostCandidates)) models.push_back(model);
  }
  const Problem candidates = problem.of(problem.predictions.subset(models));
  if (correction_.space == Space::logit && &entry_of(problem.metric).domain != &kProbabilities &&
      !holds_only(candidates.predictions, kNearProbabilities, run.execution())) {
    if (truth_.has_labels()) {
      const Excerpt rows(candidates, kScaleRows, run.execution());
      correction_.maps = run.fit_maps(rows.problem(), {calibration::Method::platt});
    } else {
      models.resize(n_members_);
    }
  }
  set_scales();
  if (models.size() > kMostCandidates) screen();
}

Corrector::Rows Corrector::arrange(size_t most_rows) const {
  Rows rows{counted_rows(truth_.weights, truth_.n_rows, most_rows), {}};
  const std::span<const int32_t> groups = truth_.groups;
  if (!groups.empty()) {  // Each group goes where its first row is.
    const RowGroups by_group(truth_, team_);
    std::vector<uint32_t> first_row(truth_.n_rows);
    for (size_t group = 0; group < by_group.size(); ++group) {
      for (const uint32_t row : by_group[group]) first_row[row] = by_group[group][0];
    }
    std::ranges::stable_sort(rows.list, {}, [&](uint32_t row) { return first_row[row]; });
  }
  const size_t n_rows = rows.list.size();
  for (size_t end = 1; end <= n_rows; ++end) {
    const bool may_cut =
        end == n_rows || groups.empty() || groups[rows.list[end]] != groups[rows.list[end - 1]];
    const size_t last = rows.ends.empty() ? 0 : rows.ends.back();
    if (may_cut && end * kSegments / n_rows > last * kSegments / n_rows) rows.ends.push_back(end);
  }
  return rows;
}

std::vector<double> Corrector::mean_of(std::span<const uint32_t> rows) const {
  std::vector<double> mean;
  mean.reserve(rows.size() * columns_.n_columns);
  for (const uint32_t row : rows) {
    const double* end = mean_.data() + (row + 1) * problem_.n_columns();
    mean.insert(mean.end(), end - columns_.n_columns, end);
  }
  return mean;
}

Features Corrector::features_of(std::span<const uint32_t> rows,
                                std::span<const double> mean) const {
  const auto listed = std::make_shared<ListedRows>(problem_.predictions, rows, correction_.models);
  const auto read = [this, listed](size_t index, std::span<double> cells) {
    if (!correction_.maps && problem_.n_columns() == columns_.n_columns) {
      return listed->read(correction_.models[index], cells.data());
    }
    Buffer<double> given(listed->rows().size() * problem_.n_columns());
    listed->read(correction_.models[index], given.data());
    weighed_cells(correction_, index, given, problem_.n_columns(), cells);
  };
  return {correction_, columns_, mean, read};
}

Objective Corrector::objective_of(std::span<const uint32_t> rows) const {
  Objective objective = make_objective(family_, truth_, problem_.metric, rows,
                                       total_weights(truth_, rows).effective_rows, team_);
  if (correction_.space == Space::log) {
    for (double& target : objective.targets) target = std::log1p(target);
  }
  objective.rounding = 0.3;
  return objective;
}

// The unit of a column of values is the mean's typical error. Classes that share a row share their
// scales.
void Corrector::set_scales() {
  const size_t n_columns = columns_.n_columns;
  const fitting::Rows rows =
      counted_rows(truth_.weights, truth_.n_rows, std::max<size_t>(kScaleRows / n_columns, 1000));
  const Objective objective = objective_of(rows);
  const std::vector<double> mean = mean_of(rows);
  if (correction_.space == Space::logit) {
    // Where a class is rare, so are the chances that matter.
    const double rate = dot(objective.targets, objective.weights) /
                        std::accumulate(objective.weights.begin(), objective.weights.end(), 0.0);
    correction_.least_chance = std::clamp(std::min(rate, 1 - rate) / 200, 1e-7, 1e-4);
  }
  std::vector<double> base = mean;
  to_space(correction_.space, columns_, correction_.least_chance, {}, base);

  const size_t n_scales = columns_.share_a_row ? 1 : n_columns;
  for (size_t first = 0; first < n_scales; ++first) {
    const auto average = [&](const auto& term) {
      double sum = 0;
      double total = 0;
      for (size_t i = first; i < base.size(); i += n_scales) {
        sum += objective.weights[i] * term(base[i], objective.targets[i]);
        total += objective.weights[i];
      }
      return sum / total;
    };
    ColumnScale scale{.center = average([](double b, double) { return b; })};
    scale.spread =
        std::sqrt(average([&](double b, double) { return std::pow(b - scale.center, 2); }));
    if (family_ == Family::squared) {
      scale.unit = std::sqrt(average([](double b, double y) { return (b - y) * (b - y); }));
    } else if (family_ == Family::pinball) {
      scale.unit = average([](double b, double y) { return std::abs(b - y); });
    }
    scale.unit = std::max({scale.unit, 1e-9 * scale.spread, 1e-150});
    scale.spread = std::max(scale.spread, 1e-3 * scale.unit);
    correction_.scales.push_back(scale);
  }
  correction_.scales.resize(n_columns, correction_.scales[0]);

  const Features features = features_of(rows, mean);
  for (size_t first = 0; first < n_scales; ++first) {
    Vector own;
    for (size_t i = first; i < mean.size(); i += n_scales) own.push_back(features.variance()[i]);
    const auto middle = own.begin() + static_cast<ptrdiff_t>(own.size() / 2);
    std::ranges::nth_element(own, middle);
    for (size_t c = first; c < n_columns; c += n_scales)
      correction_.scales[c].variance = *middle + 1e-6;
  }
}

// Values are fitted as the mean's errors, in units; chances by their log-odds, from the mean's.
Corrector::Regression Corrector::regression(const Rows& rows, bool only_departures) const {
  const size_t n_columns = columns_.n_columns;
  const size_t n_models = correction_.models.size();
  Regression made{{rows.ends, n_columns, only_departures ? n_models : Features::count(n_models)},
                  objective_of(rows.list)};
  Design& design = made.design;
  design.fill(team_, [&](size_t tile) {
    const Range range = design.rows_of(tile);
    const auto own = std::span(rows.list).subspan(range.begin, range.size());
    const std::vector<double> mean = mean_of(own);
    Features features = features_of(own, mean);
    features.for_each([&](size_t f, const double* values) { design.put(tile, f, values); },
                      only_departures);
    for (size_t i = 0, cell = range.begin * n_columns; i < mean.size(); ++i, ++cell) {
      const bool is_chance = correction_.space == Space::logit;
      design.offsets()[cell] = is_chance ? features.base()[i] : 0;
      if (is_chance) continue;
      double& target = made.objective.targets[cell];
      target = (target - features.base()[i]) / correction_.scales[i % n_columns].unit;
      target = std::clamp(target, -1e30, 1e30);
    }
  });
  return made;
}

std::vector<size_t> Corrector::worth_keeping(Posterior& posterior, const Vector& ridge,
                                             bool only_departures, double price,
                                             size_t most) const {
  const auto features = [&](size_t i) {
    return only_departures ? Range{i, i + 1}
                           : Range{Features::first_of(i), Features::first_of(i + 1)};
  };
  std::vector<size_t> kept = all_but(correction_.models.size(), {});
  while (kept.size() > n_members_) {
    team_.checkpoint();
    const auto worth = [&](size_t i) { return posterior.merit(features(i), ridge); };
    const size_t least = std::ranges::min(std::span(kept).subspan(n_members_), {}, worth);
    if (worth(least) >= price && kept.size() <= most) break;
    posterior.remove(features(least));
    std::erase(kept, least);
  }
  return kept;
}

void Corrector::keep_only(std::span<const size_t> kept) {
  std::vector<size_t> models;
  std::vector<size_t> features = all_but(Features::kCommon, {});
  for (const size_t i : kept) {
    models.push_back(correction_.models[i]);
    for (size_t f = Features::first_of(i); f < Features::first_of(i + 1); ++f)
      features.push_back(f);
  }
  correction_.models = std::move(models);
  if (correction_.maps) correction_.maps = correction_.maps->subset(kept);
  for (Shift& shift : correction_.shifts) shift.coefficients = only(shift.coefficients, features);
}

void Corrector::screen() {
  const size_t n_offered = correction_.models.size();
  Regression linear = regression(
      arrange(std::max(kScreeningCells / columns_.n_columns, kFewestRowsToScreen)), true);
  const GuardedRidge ridge(linear.design, linear.objective, departures_prior(n_offered), team_);
  Posterior posterior(ridge.coefficients(), ridge.precision());
  keep_only(worth_keeping(posterior, ridge.ridge(), true,
                          kLeastShareOfLoss / 2 * ridge.first_loss(), kMostCandidates));
  run_.note("a linear fit keeps ", correction_.models.size(), " of ", n_offered, " candidates");
}

std::optional<Correction> Corrector::fit() {
  // Beside the features, a cell's targets, weights and sums take as much as 16 floats.
  const size_t row_floats = (Features::count(correction_.models.size()) + 16) * columns_.n_columns;
  const size_t n_floats =
      std::max(kFloatsAllowed, 3 * problem_.n_models() * problem_.n_cells() / 2);
  Regression shared =
      regression(arrange(std::max(n_floats / row_floats, kFewestRowsToCorrect)), false);
  GuardedRidge ridge(shared.design, shared.objective, full_prior(correction_.models.size()), team_);
  const double trust = ridge.trust();
  run_.note("the correction is fitted to ", shared.objective.n_rows, " rows and ",
            correction_.models.size(), " models; ", std::lround(100 * trust),
            "% of it holds up on unseen runs of rows");

  Posterior posterior(ridge.coefficients(), ridge.precision());
  const double price = std::max(kLeastWorth, kLeastShareOfLoss * ridge.first_loss());
  const std::vector<size_t> kept = worth_keeping(
      posterior, ridge.ridge(), false, price / (trust * (2 - trust) + 1e-300), kMostCandidates);
  correction_.shifts = {ridge.shift(posterior.mean(), trust)};
  if (columns_.n_columns > 1) fit_columns(shared, kept);
  keep_only(kept);
  const auto does_nothing = [](const Shift& shift) { return shift.low == shift.high; };
  if (std::ranges::all_of(correction_.shifts, does_nothing)) return {};
  return correction_;
}

// Each column then departs from the shared weights as far as its own rows justify. A class is
// fitted against the rest, as those before it have left them.
void Corrector::fit_columns(Regression& shared, std::span<const size_t> kept) {
  const size_t n_columns = columns_.n_columns;
  const size_t n_rows = shared.objective.n_rows;
  Buffer<double> sums(shared.design.n_cells());
  const Shift first = correction_.shifts[0];
  shared.design.combine(first.coefficients, shared.design.tiles(), sums, team_);
  for (size_t i = 0; i < sums.size(); ++i) {
    sums[i] = shared.design.offsets()[i] + std::clamp(sums[i], first.low, first.high);
  }
  Vector largest(n_rows);
  Vector totals(n_rows);
  const auto row_of = [&](size_t row) { return std::span(&sums[row * n_columns], n_columns); };
  for (size_t row = 0; columns_.share_a_row && row < n_rows; ++row) {
    largest[row] = std::ranges::max(row_of(row));
    for (const double sum : row_of(row)) totals[row] += std::exp(sum - largest[row]);
  }

  std::vector<size_t> features = all_but(Features::kOfLevel, {});
  std::vector<size_t> groups(features.size());
  for (const size_t i : kept) features.push_back(Features::first_of(i));
  groups.resize(features.size(), 1);
  for (size_t c = 0; c < n_columns; ++c) {
    Design design = shared.design.column(c, features, team_);
    const auto column_of = [&](const Buffer<double>& cells) {
      return tabulate<double>(n_rows, 1, team_,
                              [&](size_t row, size_t) { return cells[row * n_columns + c]; });
    };
    const Objective objective{columns_.share_a_row ? Family::logistic : family_,
                              n_rows,
                              1,
                              column_of(shared.objective.targets),
                              column_of(shared.objective.weights),
                              {shared.objective.levels[c]},
                              shared.objective.rounding};
    for (size_t row = 0; row < n_rows; ++row) {
      design.offsets()[row] = columns_.share_a_row
                                  ? log_odds_in_row(row_of(row), c, largest[row], totals[row])
                                  : row_of(row)[c];
    }
    GuardedRidge ridge(design, objective, {groups, {kCommonGuess, kModelGuess}}, team_);
    const Shift own = ridge.shift(ridge.coefficients(), ridge.trust());

    Shift& shift = correction_.shifts.emplace_back(
        Shift{Vector(first.coefficients.size()), own.low, own.high});
    for (size_t i = 0; i < features.size(); ++i)
      shift.coefficients[features[i]] = own.coefficients[i];
    if (!columns_.share_a_row) continue;
    Buffer<double> moves(n_rows);
    design.combine(own.coefficients, design.tiles(), moves, team_);
    for (size_t row = 0; row < n_rows; ++row) {
      totals[row] += std::exp(row_of(row)[c] - largest[row]) *
                     std::expm1(std::clamp(moves[row], own.low, own.high));
    }
  }
}

// With its weights held to their sum, the mean drops out of the linear fit, which is then a blend
// of the models alone. They leave it one by one, the least missed for its cost first.
std::vector<size_t> Corrector::best_within(const SelectOptions& caps,
                                           std::span<const double> shares) {
  const std::vector<size_t>& models = correction_.models;
  Regression linear = regression(
      arrange(std::max(kScreeningCells / columns_.n_columns, kFewestRowsToScreen)), true);
  GuardedRidge ridge(linear.design, linear.objective, departures_prior(models.size()), team_);
  Matrix precision = ridge.hessian().plus_diagonal(Vector(models.size(), 1));
  double firm = 0;
  for (size_t i = 0; i < models.size(); ++i) firm += 10 * precision(i, i);
  for (double& entry : precision.entries()) entry += firm;
  Posterior posterior(plus(only(shares, models), ridge.trust(), ridge.coefficients()), precision);

  std::vector<size_t> places = all_but(models.size(), {});
  std::vector<size_t> kept = models;
  while (caps.admit_each(kept).size() < kept.size()) {
    double spent = 0;
    for (size_t i = 0; caps.budget && i < kept.size(); ++i) spent += caps.costs[kept[i]];
    const size_t least = std::ranges::min(places, {}, [&](size_t i) {
      const double worth = posterior.worth({i, i + 1});
      return caps.budget && spent > *caps.budget ? (worth + 1e-300) / caps.costs[models[i]] : worth;
    });
    posterior.remove({least, least + 1});
    std::erase(places, least);
    std::erase(kept, models[least]);
  }
  std::ranges::sort(kept);
  return kept;
}

}  // namespace ensel
