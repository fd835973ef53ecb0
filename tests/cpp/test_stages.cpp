// Each stage of `blend` and `auto_select` alone, on tables whose right answer is known.
#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "recipes/stages/class_intercepts.hpp"
#include "recipes/stages/correction.hpp"
#include "recipes/stages/correction_frame.hpp"
#include "recipes/stages/decision.hpp"
#include "recipes/stages/fallback.hpp"
#include "recipes/stages/finish.hpp"
#include "recipes/stages/guarded_mean.hpp"
#include "recipes/stages/mean_plan.hpp"
#include "recipes/stages/members.hpp"
#include "recipes/stages/model_scales.hpp"
#include "recipes/stages/output_scaling.hpp"
#include "recipes/stages/skill.hpp"
#include "recipes/stages/sparsify.hpp"
#include "recipes/stages/stack.hpp"

namespace ensel {
namespace {

using doctest::Approx;
using Column = std::vector<double>;
using Indices = std::vector<size_t>;

constexpr size_t kRows = 2000;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// A signal, with values and rare labels that follow it.
struct Table {
  Table() {
    for (const double z : signal) {
      values.push_back(z + 0.1 * normal(random));
      labels.push_back(std::bernoulli_distribution(sigmoid(2 * z - 2))(random));
    }
  }

  template <class Cell>
  static Column column(const Cell& cell) {
    Column cells;
    for (size_t row = 0; row < kRows; ++row) cells.push_back(cell(row));
    return cells;
  }
  Column noise() {
    return column([&](size_t) { return normal(random); });
  }
  Column signal_with(double error) {
    return column([&](size_t row) { return signal[row] + error * normal(random); });
  }
  Column probabilities(double boldness = 1) const {
    return column([&](size_t row) { return sigmoid(boldness * (2 * signal[row] - 2)); });
  }

  Problem problem_of(const std::vector<Column>& models, const Targets& targets,
                     const Metric& metric) {
    Column& cells = kept.emplace_back();
    for (const Column& model : models) cells.insert(cells.end(), model.begin(), model.end());
    return {Predictions::models_first(cells.data(), models.size(), kRows), targets, metric, {}};
  }
  Problem regression(const std::vector<Column>& models, const char* metric = "rmse") {
    return problem_of(models, {.values = values}, Metric(metric));
  }
  Problem classification(const std::vector<Column>& models, const char* metric = "log_loss") {
    return problem_of(models, {.labels = labels}, Metric(metric));
  }
  /// Two models that share an error, which only a negative weight can take out, and a useless one.
  Problem shared_error() {
    const Column error = noise();
    const auto with = [&](double share) {
      return column([&](size_t row) { return signal[row] + share * error[row]; });
    };
    return regression({with(0.3), with(0.6), signal_with(3)});
  }

  Ensemble mean(const Problem& problem, Column counts) const {
    Formula formula = empty_formula(problem);
    formula.parts = {{std::move(counts)}};
    return make_ensemble(std::move(formula), problem.metric);
  }
  double score_of(Formula formula, const Problem& problem) {
    return scored(make_ensemble(std::move(formula), problem.metric), problem, context).score;
  }

  std::mt19937 random{11};
  std::normal_distribution<double> normal;
  Column signal = noise();
  Column values;
  std::vector<int32_t> labels;
  std::vector<Column> kept;
  Context context{{}};
};

TEST_CASE_FIXTURE(Table, "weigh_evidence counts a repeated row once") {
  const Column model = signal_with(0.5);
  CHECK(weigh_evidence(regression({model, signal}), context.team()).weights.empty());
  const auto repeated = [](const Column& own) {
    return column([&](size_t row) { return own[row % 400]; });
  };
  values = repeated(values);
  const Evidence evidence =
      weigh_evidence(regression({repeated(model), repeated(signal)}), context.team());
  CHECK(std::ranges::count(evidence.weights, 0.0) == kRows - 400);
}

TEST_CASE_FIXTURE(Table, "design_effect counts rows that share an error for less") {
  const RowRuns runs = cut_into_runs(regression({signal}), kRows, context.team());
  const Column errors = noise();
  CHECK(design_effect(errors, runs) < 1.5);
  CHECK(design_effect(column([&](size_t row) { return errors[row / 20]; }), runs) > 8);
}

TEST_CASE_FIXTURE(Table, "put_on_target_scale maps only the models that need it") {
  const Column odd = column([&](size_t row) { return 7 - 100 * signal[row]; });
  const ScaledModels scaled = put_on_target_scale(regression({signal_with(0.2), odd}), context);
  CHECK(scaled.scales.at(0).reading == Reading::as_given);
  CHECK(scaled.scales.at(1).slope == Approx(-0.01).scale(0).epsilon(0.02));

  const Column logits = column([&](size_t row) { return 2 * signal[row] - 2; });
  const ScaledModels classes =
      put_on_target_scale(classification({probabilities(), logits}), context);
  CHECK(classes.scales.at(0).reading == Reading::as_given);
  CHECK(classes.scales.at(1).reading == Reading::logits);
}

TEST_CASE_FIXTURE(Table, "best_single_model keeps to the budget") {
  const Problem problem = regression({signal_with(1), signal_with(0.1), signal_with(0.5)});
  CHECK(best_single_model(problem, {}, context).model == 1);
  const Baseline cheap = best_single_model(problem, {.costs = {1, 5, 1}, .budget = 2}, context);
  CHECK(cheap.model == 2);
  CHECK(cheap.usable == Indices{0, 2});
  CHECK_FALSE(cheap.admits(Indices{1, 2}));
}

TEST_CASE_FIXTURE(Table, "best_model_if_needed looks for it under a cap or beside a rival") {
  const Problem problem = regression({signal_with(1), signal_with(0.1)});
  CHECK(best_model_if_needed(problem, {}, false, context).usable == Indices{0, 1});
  CHECK(best_model_if_needed(problem, {}, true, context).model == 1);
  CHECK(best_model_if_needed(problem, {.max_models = 1}, false, context).model == 1);
}

TEST_CASE_FIXTURE(Table, "choose_surrogate fits any metric of classes by log loss") {
  const Surrogate classes = choose_surrogate(classification({probabilities()}, "f1"), true, {});
  CHECK(classes.problem.metric.name() == "log_loss");
  CHECK(classes.space == Space::logit);
  CHECK(needs_rival(classes, Metric("f1")));
  const Surrogate numbers = choose_surrogate(regression({signal}), false, {});
  CHECK(numbers.space == Space::value);
  CHECK_FALSE(needs_rival(numbers, Metric("rmse")));
}

TEST_CASE_FIXTURE(Table, "drop_unskilled leaves out noise and copies") {
  const Column good = signal_with(0.5);
  const Problem problem = regression({good, noise(), good, signal_with(2)});
  CHECK(drop_unskilled(problem, Indices{0, 1, 2, 3}, false, context.team()) == Indices{0, 3});
  CHECK(drop_unskilled(problem, Indices{0, 1, 2, 3}, true, context.team()) == Indices{0, 2, 3});
}

TEST_CASE_FIXTURE(Table, "both means weigh independent errors by their precision") {
  const Problem problem = regression({signal_with(0.5), signal_with(1), signal_with(10)});
  const Indices all = {0, 1, 2};
  for (const Column& weights :
       {bagged_mean(choose_surrogate(problem, false, {}), all, 0, context).weights,
        Ensemble(guarded_mean(problem, all, false, 0, context).value()).weights()}) {
    CHECK(weights[0] == Approx(0.8).epsilon(0.03));
    CHECK(weights[0] + weights[1] == Approx(1).epsilon(0.01));
  }
}

TEST_CASE_FIXTURE(Table, "make_plan calibrates only classifiers, and only if it may") {
  const Problem classes = classification({probabilities(), probabilities(2)});
  CHECK_FALSE(make_plan(classes, true, {}).calibrators.empty());
  CHECK(make_plan(classes, false, {}).calibrators.empty());
  CHECK(make_plan(regression({signal}), true, {}).calibrators.empty());
}

TEST_CASE_FIXTURE(Table, "sparsify drops light members and predicts nearly the same") {
  std::vector<Column> models;
  for (size_t m = 0; m < 60; ++m) models.push_back(signal_with(0.3));
  Column weights(60, 0.2 / 58);
  weights[0] = weights[1] = 0.4;
  const Column sparse = sparsify(weights, regression(models), context);
  CHECK(members_of(sparse).size() <= 24);
  CHECK(sparse[0] == Approx(0.4).epsilon(0.03));
  CHECK(std::accumulate(sparse.begin(), sparse.end(), 0.0) == Approx(1));
}

TEST_CASE_FIXTURE(Table, "frame_correction finds errors that grow with the level") {
  const auto power_of = [&](double growth) {
    const Column level = column([&](size_t row) { return std::exp(2 * signal[row]); });
    const auto close_by = [&] {
      return column([&](size_t row) {
        return level[row] + 0.1 * std::pow(level[row], growth) * normal(random);
      });
    };
    values = close_by();
    const Surrogate surrogate =
        choose_surrogate(regression({close_by(), close_by()}, "mae"), false, {});
    const auto powers =
        frame_correction(surrogate, {{0.5, 0.5}, {}}, 2, context.team()).unit.powers;
    return powers[0] + powers[1];
  };
  CHECK(power_of(0) < 0.3);
  CHECK(power_of(1) > 0.7);
}

TEST_CASE_FIXTURE(Table, "fit_correction subtracts an error that the models share") {
  const Problem problem = shared_error();
  const Mean first{{1, 0, 0}, {1, 2}};
  const auto correction = fit_correction(choose_surrogate(problem, false, {}), first, context);
  REQUIRE(correction);
  CHECK(score_of(formula_of({first}, problem), problem) > 0.3);
  CHECK(score_of(formula_of({first, correction}, problem), problem) < 0.12);
}

TEST_CASE_FIXTURE(Table,
                  "fit_stack corrects its mean, and prune_to_caps keeps the pair that does") {
  const Problem problem = shared_error();
  const Surrogate surrogate = choose_surrogate(problem, false, {});
  const Baseline baseline = best_single_model(problem, {.max_models = 2}, context);
  Stack stack = fit_stack(surrogate, baseline.usable, baseline, 0, context);
  CHECK(score_of(formula_of(stack, problem), problem) < 0.12);
  CHECK(prune_to_caps(stack, surrogate, baseline, context) == Indices{0, 1});
}

TEST_CASE_FIXTURE(Table, "finish cuts at half the best F1, and leaves the probabilities") {
  const Column given = probabilities();
  const Problem problem = classification({given}, "f1");
  const Ensemble finished = finish(mean(problem, {1}), problem, context);
  CHECK(finished.threshold.value() == Approx(finished.score / 2).epsilon(0.02));
  CHECK(std::ranges::equal(predict(finished, problem.predictions, context), given));
}

TEST_CASE_FIXTURE(Table, "shrunk_calibrator mends a timid blend") {
  const Column timid = probabilities(0.3);
  const Problem problem = classification({timid});
  Formula formula = mean(problem, {1}).formula();
  formula.output = shrunk_calibrator(timid, problem, context);
  CHECK(score_of(formula, problem) ==
        Approx(score(probabilities(), problem, context)).epsilon(0.005));
  CHECK(rescaled_regression(timid, problem, {}));
  CHECK_FALSE(rescaled_regression(probabilities(), problem, {}));
}

TEST_CASE_FIXTURE(Table, "fall_back_if_worse replaces only an ensemble that does harm") {
  const Problem problem = regression({signal_with(0.5), signal_with(0.5), signal_with(3)});
  const Baseline baseline = best_single_model(problem, {}, context);
  const auto rival_of = [&](Column counts) {
    return fall_back_if_worse(scored(mean(problem, std::move(counts)), problem, context), baseline,
                              problem, context);
  };
  CHECK_FALSE(rival_of({1, 1, 0}));
  CHECK(rival_of({0, 0, 1}).value().score < 0.4);
}

TEST_CASE_FIXTURE(Table, "with_records tells how far each member is from the others") {
  const Problem problem = regression({signal_with(0.1), signal_with(0.1), signal_with(0.5)});
  const Ensemble recorded = with_records(mean(problem, {1, 1, 1}), {}, problem, context);
  const Problem gap = regression({signal, Column(kRows, NAN), signal_with(0.5)});
  Ensemble filling = recorded;
  filling.fills_gaps = true;
  const Buffer<double> filled = predict(filling, gap.predictions, context);
  // The stand-in follows the exact member. Their median would give 0.27.
  CHECK(score(filled, problem, context) < 0.22);
}

TEST_CASE("shrunk_intercepts leaves rare classes of equal rates nearly alone") {
  constexpr size_t kClasses = 50, kFewRows = 200;
  std::mt19937 random(3);
  std::vector<int32_t> labels(kFewRows);
  for (int32_t& label : labels) label = static_cast<int32_t>(random() % kClasses);
  const Column even(kFewRows * kClasses, 1.0 / kClasses);
  const Problem problem(Predictions::models_first(even.data(), 1, kFewRows, kClasses),
                        {.labels = labels}, Metric("log_loss"), {});
  REQUIRE(has_too_many_classes(problem));
  for (const double intercept : shrunk_intercepts(even, problem)) CHECK(std::abs(intercept) < 0.4);
}

TEST_CASE("the counted rows are those that a visit to every row would take") {
  for (const size_t n : {1, 2, 7, 100, 1001, 30011}) {
    for (const size_t most : {1, 2, 5, 64, 700, 999, 20000, 40000}) {
      for (const size_t period : {size_t{3}, n + 1}) {
        std::vector<double> weights;
        for (size_t row = 1; row <= n; ++row) weights.push_back(row % period != 0);
        const double share = static_cast<double>(most) / static_cast<double>(n - n / period);
        Rows expected;
        for (uint32_t row = 0, n_seen = 0; row < n; ++row) {
          if (weights[row] > 0 && row_hash({}, n_seen++) < share) expected.push_back(row);
        }
        CHECK(counted_rows(weights, n, most) == expected);
      }
    }
  }
}

}  // namespace
}  // namespace ensel
