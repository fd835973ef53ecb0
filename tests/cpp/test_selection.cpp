#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>
#include <vector>

#include "ensel/ensel.hpp"

namespace {

using ensel::Metric;
using ensel::Predictions;

/// Noisy probabilities of varied quality, samples first.
struct Problem {
  Problem(size_t rows, size_t models) : n_rows(rows), n_models(models) {
    std::mt19937 random(7);
    std::normal_distribution<double> normal;
    for (size_t row = 0; row < n_rows; ++row) {
      const double signal = normal(random);
      labels.push_back(signal + normal(random) > 0.5 ? 1 : 0);
      for (size_t model = 0; model < n_models; ++model) {
        const double noise = (0.5 + 0.05 * static_cast<double>(model)) * normal(random);
        values.push_back(static_cast<float>(1 / (1 + std::exp(1 - 2 * signal - noise))));
      }
    }
  }
  Predictions predictions() const {
    return Predictions::samples_first(values.data(), n_rows, n_models);
  }

  size_t n_rows;
  size_t n_models;
  std::vector<float> values;
  std::vector<int32_t> labels;
};

}  // namespace

TEST_CASE("select keeps the best prefix, not the last step") {
  const std::vector<double> values = {1, 1, -1, -1};
  const std::vector<double> y = {0, 0};
  const auto selection = ensel::select(Predictions::models_first(values.data(), 2, 2),
                                       {.values = y}, Metric("rmse"), {.steps = 3});
  CHECK(selection.order == std::vector<size_t>{0, 1, 0});
  CHECK(selection.weights() == std::vector{0.5, 0.5});
  CHECK(selection.score == 0);
}

TEST_CASE("every pick has the best exact score, on one thread or several") {
  const Problem problem(2500, 60);
  const ensel::Targets targets{.labels = problem.labels};
  for (const char* name :
       {"rmse", "log_loss", "roc_auc", "average_precision", "accuracy", "lift"}) {
    CAPTURE(name);
    const Metric metric(name);
    const auto selection =
        ensel::select(problem.predictions(), targets, metric, {.steps = 20}, {4});
    ensel::Selector selector(problem.predictions(), targets, metric, ensel::OnInvalid::raise, {1});
    for (size_t step = 0; step < selection.order.size(); ++step) {
      const auto [lowest, highest] = std::ranges::minmax(selector.scores());
      const double best = metric.greater_is_better() ? highest : lowest;
      CHECK(selection.trajectory[step] == doctest::Approx(best).epsilon(1e-12));
      CHECK(selector.best().front() == selection.order[step]);
      selector.add(selection.order[step]);
    }
  }
}

TEST_CASE("the score is that of the weighted mean") {
  const Problem problem(300, 10);
  const ensel::Targets targets{.labels = problem.labels};
  const auto selection = ensel::select(problem.predictions(), targets, Metric("log_loss"));
  std::vector<double> mean(problem.n_rows);
  ensel::weighted_mean(problem.predictions(), selection.counts, mean);
  const auto blended = Predictions::models_first(mean.data(), 1, mean.size());
  CHECK(ensel::score_models(blended, targets, Metric("log_loss"))[0] == selection.score);
}

TEST_CASE("removing a pick restores the ensemble before it") {
  const Problem problem(100, 5);
  ensel::Selector selector(problem.predictions(), {.labels = problem.labels}, Metric("brier"));
  CHECK(!selector.score());
  selector.add(1);
  const auto before = selector.scores();
  selector.add(3);
  selector.remove(3);
  CHECK(selector.scores() == before);
  CHECK_THROWS_AS(selector.remove(3), std::invalid_argument);
  CHECK_THROWS_AS(selector.add(5), std::invalid_argument);
}

TEST_CASE("the C++ API checks its own preconditions") {
  Problem problem(20, 3);
  const ensel::Targets targets{.labels = problem.labels};
  const auto select = [&](const ensel::Targets& given, const ensel::SelectOptions& options = {}) {
    return ensel::select(problem.predictions(), given, Metric("log_loss"), options);
  };
  CHECK_THROWS_AS(Metric("logloss"), std::invalid_argument);
  CHECK_THROWS_AS(select({}), std::invalid_argument);
  CHECK_THROWS_AS(select({.labels = targets.labels.first(19)}), std::invalid_argument);
  CHECK_THROWS_AS(select(targets, {.steps = 0}), std::invalid_argument);
  problem.values[3 * 7 + 2] = NAN;
  CHECK_THROWS_WITH(select(targets), doctest::Contains("model 2 holds NaN at row 7"));
  CHECK(select(targets, {.on_invalid = ensel::OnInvalid::drop}).dropped == std::vector<size_t>{2});
}
