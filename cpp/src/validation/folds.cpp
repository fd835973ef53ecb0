// Fits methods to each fold's training rows, and predicts its test rows.
#include <cmath>

#include "recipes/blend.hpp"
#include "validation/test_rows.hpp"

namespace ensel {
namespace {

// Each fold under way has its own copy of the rows. Beyond this many values the copies would be
// large, and one fit has enough work in each pass for all the threads.
constexpr size_t kMostValuesSideBySide = size_t{1} << 24;
constexpr double kFoldNs = 1e6;

OnInvalid on_invalid_of(const Recipe& method) {
  return std::visit([](const auto& own) { return own.options.on_invalid; }, method);
}

bool has_time_limit(const Recipe& method) {
  return std::visit(
      [](const auto& own) {
        if constexpr (requires { own.options.time_limit; })
          return own.options.time_limit.has_value();
        return false;
      },
      method);
}

/// A model that is dropped for some rows is made NaN in all, so that every fold drops it.
Problem with_same_drops(const Problem& whole, const Execution& execution) {
  static constexpr float kGap = NAN;
  ThreadTeam team(execution);
  std::vector<ModelView> views = whole.predictions.views();
  for (const size_t model : check_predictions(whole.predictions, kFinite, whole.targets.weights,
                                              "cross-validation", OnInvalid::drop, team)
                                .dropped)
    views[model] = {&kGap, 0, 0, Element::float32};
  return whole.with_predictions(whole.predictions.moved_to(std::move(views)));
}

/// Each group's place among these, as if the other rows had never been.
std::vector<int32_t> renumbered(std::span<const int32_t> groups) {
  std::vector<int32_t> distinct, places;
  std::ranges::unique_copy(groups, std::back_inserter(distinct));
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  for (const int32_t group : groups)
    places.push_back(
        static_cast<int32_t>(std::ranges::lower_bound(distinct, group) - distinct.begin()));
  return places;
}

/// A blend's stack before any cap prunes it. A budget has a say in which models it is fitted among.
struct Unpruned {
  std::vector<size_t> models;
  bool has_budget;
  Stack stack;
};

/// Fits one set of rows by method after method.
class Fitter {
 public:
  Fitter(Predictions predictions, const Targets& targets, Metric metric, bool only_to_predict,
         Execution execution)
      : predictions_(std::move(predictions)),
        targets_(targets),
        metric_(std::move(metric)),
        only_to_predict_(only_to_predict),
        execution_(std::move(execution)) {}

  Ensemble operator()(const BlendRecipe& method) {
    const RecipeOptions& own = method.options;
    // A time limit is each fit's own, so its clock cannot be shared.
    if (!prepared_ || own.time_limit || prepared_by_.time_limit || own.seed != prepared_by_.seed ||
        own.on_invalid != prepared_by_.on_invalid) {
      context_.emplace(execution_, own);
      prepared_ = prepare_blend(predictions_, targets_, metric_, own.on_invalid, *context_);
      prepared_by_ = own;
      unpruned_.reset();
      best_.reset();
    }
    const Baseline baseline = baseline_for(own);
    const bool has_budget = own.budget.has_value();
    if (!unpruned_ || unpruned_->models != baseline.usable || unpruned_->has_budget != has_budget) {
      unpruned_ = {baseline.usable, has_budget,
                   fit_stack(prepared_->surrogate, baseline.usable, baseline, own.seed, *context_)};
    }
    return finish_blend(*prepared_, baseline, unpruned_->stack, own.seed, only_to_predict_,
                        *context_);
  }
  Ensemble operator()(const AutoSelectRecipe& method) const {
    return auto_select(predictions_, targets_, metric_, method.options, method.calibrate,
                       execution_);
  }
  Ensemble operator()(const SelectRecipe& method) const {
    return select_ensemble(predictions_, targets_, metric_, method.options, method.calibrations, {},
                           execution_);
  }
  Ensemble operator()(const FitWeightsRecipe& method) const {
    return fit_weights(predictions_, targets_, metric_, method.options, execution_);
  }

 private:
  /// The best single model is the same under any count of members.
  Baseline baseline_for(const RecipeOptions& own) {
    if (own.max_models.value_or(0) == 0 || own.budget || !own.costs.empty())
      return best_model_if_needed(prepared_->problem, own, prepared_->has_rival, *context_);
    if (!best_) best_ = best_single_model(prepared_->problem, own, *context_);
    best_->caps.max_models = own.max_models;
    return *best_;
  }

  Predictions predictions_;
  Targets targets_;
  Metric metric_;
  bool only_to_predict_;
  Execution execution_;
  std::optional<Context> context_;
  std::optional<Prepared> prepared_;
  RecipeOptions prepared_by_;
  std::optional<Unpruned> unpruned_;
  std::optional<Baseline> best_;
};

std::vector<FoldFit> fit_training_rows(const Problem& whole, std::span<const Recipe> methods,
                                       const Split& split, const Execution& execution) {
  ThreadTeam team(execution);
  Problem owner = whole;
  Targets targets = copy_targets(whole, split.train, owner);
  targets.groups = owner.keep(renumbered(targets.groups));
  Fitter fitter(copy_rows(whole.predictions, split.train, owner, team), targets, whole.metric,
                !split.test.empty(), execution);
  std::vector<FoldFit> fits;
  for (const Recipe& method : methods) {
    team.checkpoint();
    fits.push_back({std::visit(fitter, method), {}, {}});
  }
  return fits;
}

std::vector<double> predict_test_rows(const Ensemble& ensemble, const Problem& whole,
                                      const TestRows& rows, const Execution& execution) {
  ThreadTeam team(execution);
  Problem owner = whole;
  // Where every member has a gap, the other models fill it.
  const Predictions read =
      ensemble.fills_gaps ? whole.predictions : whole.predictions.subset(ensemble.members());
  std::vector<double> predicted(rows.to_read().size() * whole.n_columns());
  ensemble.predict(copy_rows(read, rows.to_read(), owner, team), predicted, execution, {}, true);
  rows.erase_gaps(predicted);
  return predicted;
}

std::vector<FoldFit> fit_fold(const Problem& whole, const Predictions& given,
                              std::span<const Recipe> methods, const Split& split, size_t fold,
                              bool leaves_out, const Execution& execution) {
  check_split(split, fold, whole.n_rows());
  std::vector<FoldFit> fits = on_rows(split.train, join("the training rows of fold ", fold), [&] {
    return fit_training_rows(whole, methods, split, execution);
  });
  const TestRows rows(given, whole.targets.weights, split);
  for (size_t i = 0; i < fits.size() && !split.test.empty(); ++i) {
    fits[i].predicted = on_rows(rows.to_read(), join("the test rows of fold ", fold), [&] {
      return predict_test_rows(fits[i].ensemble, whole, rows, execution);
    });
    if (leaves_out) {
      fits[i].without = predict_without_each(fits[i].ensemble, methods[i], given,
                                             whole.targets.weights, whole.metric, split, execution);
    }
  }
  return fits;
}

/// Calls `task(i, execution)` for each i below `n`, at most `widest` at a time, and shares the
/// threads out among those that run together. Of faults in the input, the first task's is thrown.
template <class Task>
void side_by_side(size_t n, size_t widest, const Execution& execution, const Task& task) {
  ThreadTeam team(execution);
  const auto n_threads = static_cast<size_t>(team.n_threads());
  for (size_t first = 0; first < n;) {
    const size_t width = std::min({n - first, widest, n_threads});
    if (width == 1) {
      team.checkpoint();
      task(first++, execution);
      continue;
    }
    const Execution share{static_cast<int>(n_threads / width), [&] { team.checkpoint(); }};
    std::vector<std::exception_ptr> faults((n - first) / width * width);
    team.run(faults.size(), kFoldNs, [&](size_t i) {
      try {
        task(first + i, share);
      } catch (const std::invalid_argument&) {
        faults[i] = std::current_exception();
      }
    });
    for (const std::exception_ptr& fault : faults) {
      if (fault) std::rethrow_exception(fault);
    }
    first += faults.size();
  }
}

}  // namespace

std::vector<std::vector<FoldFit>> fit_folds(const Predictions& predictions, const Targets& targets,
                                            const Metric& metric, std::span<const Recipe> methods,
                                            std::span<const Split> splits, bool leaves_out,
                                            const Execution& execution) {
  require(!metric.function(),
          "a metric that is a function holds its own targets, so it cannot score a fold's rows; "
          "use a built-in one");
  Problem whole(predictions, targets, metric, execution);
  const auto drops = [](const Recipe& method) { return on_invalid_of(method) == OnInvalid::drop; };
  if (std::ranges::any_of(methods, drops)) whole = with_same_drops(whole, execution);
  // Under a time limit, a fit needs all the threads to be what the caller's own would be.
  const bool goes_in_turn = whole.n_models() * whole.n_cells() > kMostValuesSideBySide ||
                            std::ranges::any_of(methods, has_time_limit);
  std::vector<std::vector<FoldFit>> fits(splits.size());
  side_by_side(splits.size(), goes_in_turn ? 1 : SIZE_MAX, execution,
               [&](size_t fold, const Execution& own) {
                 fits[fold] =
                     fit_fold(whole, predictions, methods, splits[fold], fold, leaves_out, own);
               });
  return fits;
}

}  // namespace ensel
