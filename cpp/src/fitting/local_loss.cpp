#include "fitting/local_loss.hpp"

#include "support/indices.hpp"

namespace ensel::fitting {
namespace {

constexpr size_t kFolds = 5;  // The fit without one is then close to the whole's.
// A Hessian only steers the steps, so a sample of a fold's rows serves, however many columns they
// have.
constexpr size_t kHessianRowsInFold = 8192;
constexpr size_t kFewestHessianRows = 100;
constexpr size_t kMostTilesSideBySide = 35;

}  // namespace

LocalLoss::LocalLoss(Design& design, const Objective& objective, size_t n_net, ThreadTeam& team)
    : at(design.n_features()),
      folds(std::min(kFolds, design.ends().size())),
      design_(design),
      objective_(objective),
      team_(team) {
  differentiate();
  update_hessians();
  basis = NetBasis(hessian, n_net);
  for (Gradient& run : runs) run.of_features = basis.gradient(std::move(run.of_features));
  for (Matrix& fold : folds) fold = basis.hessian(std::move(fold));
  hessian = basis.hessian(std::move(hessian));
}

double LocalLoss::loss() const {
  double total = 0;
  for (const Gradient& run : runs) total += run.loss;
  return total;
}

Vector LocalLoss::gradient(Range some) const {
  Vector total(at.size());
  for (size_t i = some.begin; i < some.end; ++i)
    total = plus(std::move(total), 1, runs[i].of_features);
  return total;
}

void LocalLoss::differentiate() {
  runs = design_.differentiate_segments(objective_, basis.coefficients(at), team_);
  for (Gradient& run : runs) run.of_features = basis.gradient(std::move(run.of_features));
}

double LocalLoss::step(const Vector& direction, const Vector& ridge) {
  const auto penalised = [&] {
    double total = loss();
    for (size_t i = 0; i < at.size(); ++i) total += ridge[i] * at[i] * at[i] / 2;
    return total;
  };
  const Vector start = at;
  const double before = penalised();
  for (double share = 1;; share = share > 1e-3 ? share / 2 : 0) {
    at = share > 0 ? plus(start, share, direction) : start;
    differentiate();
    if (share == 0 || penalised() <= before) return before - penalised();
  }
}

void LocalLoss::update_hessians() {
  const std::vector<size_t> features = indices_below(at.size());
  const size_t n_columns = design_.n_columns();
  const size_t most_cells =
      std::max(kHessianRowsInFold * std::min<size_t>(n_columns, 2), kFewestHessianRows * n_columns);
  const auto update = [&](size_t fold) {
    const Range tiles = design_.tiles_of_segments(runs_of(fold));
    folds[fold] =
        basis.hessian(design_.hessian(objective_, features, false, tiles, most_cells, team_));
  };
  // A fold of few tiles is not worth sharing out, so such folds run side by side.
  const bool are_small = design_.tiles().size() <= kMostTilesSideBySide;
  team_.run(folds.size(),
            are_small ? 0.005 * static_cast<double>(design_.n_cells() * at.size() * at.size()) : 0,
            update);
  hessian = Matrix(at.size());
  for (const Matrix& fold : folds) hessian.add(1, fold);
}

}  // namespace ensel::fitting
