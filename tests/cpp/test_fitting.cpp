#include <doctest/doctest.h>

#include <numeric>

#include "data/row_block.hpp"
#include "data/strided_read.hpp"
#include "fitting/bounded_step.hpp"
#include "problems.hpp"

namespace {

ensel::Metric loss_of(Kind kind) {
  if (kind == Kind::quantiles) return ensel::Metric("pinball", {.quantiles = {0.1, 0.5, 0.9}});
  return ensel::Metric(kind == Kind::regression ? "mse" : "log_loss");
}

constexpr Kind kEveryKind[] = {Kind::binary, Kind::multiclass, Kind::regression, Kind::quantiles};

}  // namespace

TEST_CASE("a block of rows reads what each model's own rows hold, for any subset and layout") {
  const Problem problem(177, 21);
  const std::vector<size_t> models = {20, 3, 4, 5, 9, 10, 11, 12, 17};
  std::vector<uint32_t> consecutive, scattered;
  for (uint32_t i = 0; i < 147; ++i)
    consecutive.push_back(30 + i), scattered.push_back(i * 31 % 177);
  std::vector<double> doubles(177 * 21);
  for (size_t i = 0; i < doubles.size(); ++i) doubles[i] = std::sqrt(static_cast<double>(i));
  const std::vector<float> floats(doubles.begin(), doubles.end());
  const auto matrix = ensel::Predictions::samples_first(doubles.data(), 177, 21);
  std::vector<ensel::ModelView> views;
  for (size_t model = 0; model < 21; ++model) views.push_back(matrix.model(model));
  views[9] = ensel::Predictions::models_first(floats.data(), 1, 177).model(0);
  const ensel::Predictions with_one_replaced = matrix.moved_to(views);
  for (const ensel::Predictions& predictions :
       {matrix, with_one_replaced, ensel::Predictions::samples_first(floats.data(), 177, 21),
        problem.predictions(Layout::models_first), problem.predictions(Layout::strided)}) {
    for (const std::vector<uint32_t>& rows : {consecutive, scattered}) {
      const ensel::RowBlock block(predictions, rows, models);
      for (const size_t model : models) {
        std::vector<double> found(rows.size()), expected(rows.size());
        block.read(model, found.data());
        ensel::gather_rows(predictions, model, rows, expected.data(), nullptr);
        CHECK(found == expected);
      }
    }
  }
}

TEST_CASE("a bounded step stops at 0, and keeps the sum if asked") {
  ensel::ThreadTeam team({});
  const auto identity = ensel::fitting::Matrix(3).plus_diagonal(std::vector{1.0, 1.0, 1.0});
  const std::vector<double> weights = {0.5, 0.5, 0};
  const auto free = ensel::fitting::bounded_step(identity, {2, 0, -1}, weights, false, team);
  const auto kept = ensel::fitting::bounded_step(identity, {2, 0, -1}, weights, true, team);
  for (size_t i = 0; i < 3; ++i) {
    CHECK(free[i] == doctest::Approx(std::array{-0.5, 0.0, 1.0}[i]));
    CHECK(kept[i] == doctest::Approx(std::array{-0.5, -0.25, 0.75}[i]));
  }
}

TEST_CASE("each constraint on the weights costs some loss, and none loses to a selection") {
  for (const Kind kind : kEveryKind) {
    const Problem problem(130, 9, kind, true);
    const auto fit = [&](ensel::Constraint constraint, std::optional<ensel::Space> space = {}) {
      return ensel::fit_weights(problem.predictions(), problem.targets(), loss_of(kind),
                                {.constraint = constraint, .space = space, .penalty = 0});
    };
    using enum ensel::Constraint;
    CHECK(fit(none).score <= fit(positive).score * (1 + 1e-6) + 1e-12);  // It may be 0.
    CHECK(fit(positive).score <= fit(simplex).score * (1 + 1e-6));
    const double selected =
        ensel::select(problem.predictions(), problem.targets(), loss_of(kind)).score;
    CHECK(fit(simplex, ensel::Space::value).score <= selected * (1 + 1e-6));
    CHECK(fit(none, ensel::Space::rank).space() == ensel::Space::rank);
  }
}

TEST_CASE("blend gives the same file for any layout and thread count, and reads it back") {
  for (const Kind kind : kEveryKind) {
    const Problem problem(kind == Kind::binary ? 6000 : 400, kind == Kind::binary ? 52 : 9, kind);
    const auto fit = [&](Layout layout, int n_threads, std::optional<size_t> most = {}) {
      return ensel::blend(problem.predictions(layout), problem.targets(), loss_of(kind),
                          {.max_models = most}, {.n_threads = n_threads});
    };
    const std::string file = fit(Layout::samples_first, 1).to_json();
    CHECK(fit(Layout::strided, 3).to_json() == file);
    CHECK(ensel::Ensemble::from_json(file).to_json() == file);
    if (kind != Kind::binary) CHECK(fit(Layout::models_first, 2, 2).members().size() <= 2);
  }
}
