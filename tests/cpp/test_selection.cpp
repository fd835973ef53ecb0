#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <vector>

#include "problems.hpp"

using ensel::Metric;
using ensel::Predictions;

TEST_CASE("select keeps the best prefix, not the last step") {
  const std::vector<double> values = {1, 1, -1, -1};
  const std::vector<double> y = {0, 0};
  const auto selection = ensel::select(Predictions::models_first(values.data(), 2, 2),
                                       {.values = y}, Metric("rmse"), {.steps = 3});
  CHECK(selection.order == std::vector<size_t>{0, 1, 0});
  CHECK(selection.weights() == std::vector{0.5, 0.5});
  CHECK(selection.score == 0);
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

TEST_CASE("a function as the metric picks as the built-in one does") {
  const Problem problem(100, 8, Kind::regression);
  const auto squares = [&](std::span<const double> blended, std::span<const double>) {
    return std::inner_product(blended.begin(), blended.end(), problem.values.begin(), 0.0,
                              std::plus(), [](double p, double y) { return (p - y) * (p - y); });
  };
  const auto order = [&](const Metric& metric) {
    return ensel::select(problem.predictions(), problem.targets(), metric, {.steps = 9}, {3}).order;
  };
  CHECK(order(Metric(squares, false)) == order(Metric("mse")));
}

TEST_CASE("caps hold, with bags and without") {
  const Problem problem(400, 30);
  for (const size_t bags : {1, 6}) {
    ensel::SelectOptions options{.steps = 20, .keep_share = 0.8, .init_auto = true, .bags = bags};
    const auto total = [&](const std::vector<double>& costs) {
      const auto selection =
          ensel::select(problem.predictions(), problem.targets(), Metric("rmse"), options, {3});
      return std::inner_product(costs.begin(), costs.end(), selection.counts.begin(), 0.0,
                                std::plus(),
                                [](double cost, double n) { return n > 0 ? cost : 0; });
    };
    const std::vector<double> ones(problem.n_models, 1);
    CHECK(total(ones) > 2);
    options.max_models = 2;
    CHECK(total(ones) == 2);

    options.max_models.reset();
    options.costs = ones;
    std::iota(options.costs.begin(), options.costs.end(), 1);
    options.budget = 7;
    CHECK(total(options.costs) <= 7);
  }
}

TEST_CASE("a time limit or an exception from poll ends a run of hours") {
  const Problem problem(3000, 40);
  const ensel::Execution interrupted{3, [] { throw std::runtime_error("interrupted"); }};
  for (const char* name : {"log_loss", "roc_auc", "f1"}) {
    for (const size_t bags : {1, 1000}) {
      INFO(std::string(name), " with ", bags, " bags");
      ensel::SelectOptions options{.steps = ensel::kMaxSteps, .bags = bags, .bootstrap = bags > 1};
      const auto select = [&](const ensel::Execution& execution) {
        return ensel::select(problem.predictions(), problem.targets(), Metric(name), options,
                             execution);
      };
      CHECK_THROWS_WITH(select(interrupted), "interrupted");
      options.time_limit = 0.03;
      const ensel::Selection selection = select({3});
      CHECK(selection.stopped_early);
      CHECK(std::ranges::max(selection.counts) > 0);
    }
  }
}

TEST_CASE("initial picks count towards the limit on picks") {
  const std::vector<double> values = {1, -2};
  const std::vector<double> y = {0};
  const auto select = [&](const ensel::SelectOptions& options) {
    return ensel::select(Predictions::models_first(values.data(), 2, 1), {.values = y},
                         Metric("rmse"), options);
  };
  CHECK_THROWS_WITH(select({.steps = ensel::kMaxSteps - 1, .init = 2}),
                    doctest::Contains("init and steps would make 1000001 picks"));
  CHECK(select({.steps = ensel::kMaxSteps, .time_limit = 1e3, .init = 2}).order.size() ==
        ensel::kMaxSteps);
}

TEST_CASE("an extended selector picks as select does from the same start") {
  const Problem problem(200, 30);
  const Predictions all = problem.predictions();
  std::vector<size_t> models(30);
  std::iota(models.begin(), models.end(), 0);
  for (const char* name : {"rmse", "log_loss", "roc_auc"}) {
    ensel::Selector selector(all.subset(std::span(models).first(12)), problem.targets(),
                             Metric(name));
    for (int step = 0; step < 5; ++step) selector.add(selector.best()[0]);
    const ensel::SelectOptions options{.steps = 8, .start = selector.selection().order};
    selector.extend(all.subset(std::span(models).subspan(12)));
    CHECK_THROWS_AS(selector.extend(Problem(199, 3).predictions()), std::invalid_argument);
    for (int step = 0; step < 8; ++step) selector.add(selector.best()[0]);
    CHECK(selector.selection().order ==
          ensel::select(all, problem.targets(), Metric(name), options).order);
  }
}

TEST_CASE("several threads may select at once") {
  const Problem problem(1000, 30);
  const auto order = [&] {
    return ensel::select(problem.predictions(), problem.targets(), Metric("sar"), {.steps = 5}, {2})
        .order;
  };
  std::vector<std::vector<size_t>> orders(8);
  std::vector<std::thread> threads;
  for (auto& own : orders) threads.emplace_back([&] { own = order(); });
  for (std::thread& thread : threads) thread.join();
  CHECK(std::ranges::count(orders, order()) == 8);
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
  ensel::Selector selector(problem.predictions(), targets, Metric("brier"));
  CHECK_THROWS_AS(selector.remove(1), std::invalid_argument);
  CHECK_THROWS_AS(selector.add(3), std::invalid_argument);
  problem.cells[3 * 7 + 2] = NAN;
  CHECK_THROWS_WITH(select(targets), doctest::Contains("model 2 holds NaN at row 7"));
  CHECK(select(targets, {.on_invalid = ensel::OnInvalid::drop}).dropped == std::vector<size_t>{2});
}
