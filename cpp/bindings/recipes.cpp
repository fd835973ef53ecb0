#include "ensel/recipes.hpp"

#include <pybind11/functional.h>

#include <pybind11/native_enum.h>

#include "bindings.hpp"
#include "ensel/fitting.hpp"

namespace ensel::bindings {
namespace {

/// Gets copies of the bags' models, by name, and of the labels, values and weights; the metric's
/// name; and the options.
using PythonBagRunner = std::function<std::vector<Bag>(
    py::list models, py::tuple targets, const std::string& metric, SelectOptions options)>;

BagRunner native_runner(const PythonBagRunner& run_bags) {
  if (!run_bags) return {};
  return [&run_bags](const Predictions& predictions, const Targets& targets, const Metric& metric,
                     const SelectOptions& options, const std::vector<size_t>& models) {
    const py::gil_scoped_acquire gil;
    py::list copies;
    for (const size_t& model : models) {
      Array<double> copy({predictions.n_rows(), predictions.n_columns()});
      weighted_mean(predictions.subset({&model, 1}), std::array{1.0},
                    {copy.mutable_data(), static_cast<size_t>(copy.size())});
      copies.append(py::make_tuple(model, py::bytes(predictions.name(model)), copy));
    }
    const auto rows = py::make_tuple(to_array(targets.labels), to_array(targets.values),
                                     to_array(targets.weights));
    return run_bags(copies, rows, metric.name(), options);
  };
}

Ensemble run_select_ensemble(const Predictions& predictions, const Targets& targets,
                             const Metric& metric, const SelectOptions& options,
                             const Calibration& models, const Calibration& output,
                             const PythonBagRunner& run_bags, int n_threads) {
  return without_gil(n_threads, [&](const Execution& execution) {
    return select_ensemble(predictions, targets, metric, options, {models, output},
                           native_runner(run_bags), execution);
  });
}

Ensemble run_auto_select(const Predictions& predictions, const Targets& targets,
                         const Metric& metric, const SelectOptions& options, bool calibrate,
                         const PythonBagRunner& run_bags, int n_threads) {
  RecipeOptions settings = recipe_options(options);
  settings.run_bags = native_runner(run_bags);
  return without_gil(n_threads, [&](const Execution& execution) {
    return auto_select(predictions, targets, metric, settings, calibrate, execution);
  });
}

Ensemble run_blend(const Predictions& predictions, const Targets& targets, const Metric& metric,
                   const SelectOptions& options, const PythonBagRunner& run_bags,
                   std::function<void(const std::string&)> log, int n_threads) {
  RecipeOptions settings = recipe_options(options);
  settings.run_bags = native_runner(run_bags);
  settings.log = std::move(log);
  return without_gil(n_threads, [&](const Execution& execution) {
    return blend(predictions, targets, metric, settings, execution);
  });
}

Ensemble run_fit_weights(const Predictions& predictions, const Targets& targets,
                         const Metric& metric, const FitOptions& options, int n_threads) {
  return without_gil(n_threads, [&](const Execution& execution) {
    return fit_weights(predictions, targets, metric, options, execution);
  });
}

Ensemble run_recalibrate(const Ensemble& ensemble, const Predictions& predictions,
                         const Targets& targets, const Metric& metric, const Calibration& options,
                         int n_threads) {
  return without_gil(n_threads, [&](const Execution& execution) {
    return options ? recalibrate(ensemble, predictions, targets, metric, *options, execution)
                   : recalibrate_quantiles(ensemble, predictions, targets, metric, execution);
  });
}

}  // namespace

RecipeOptions recipe_options(const SelectOptions& options) {
  return {.time_limit = options.time_limit,
          .max_models = options.max_models,
          .costs = options.costs,
          .budget = options.budget,
          .on_invalid = options.on_invalid,
          .seed = static_cast<uint32_t>(options.seed),
          .progress = options.progress};
}

void bind_recipes(py::module_& module) {
  module.def("select", run_select_ensemble, "predictions"_a, "targets"_a, "metric"_a, "options"_a,
             "calibrate"_a, "calibrate_output"_a, "run_bags"_a, "n_threads"_a);
  module.def("auto_select", run_auto_select, "predictions"_a, "targets"_a, "metric"_a, "options"_a,
             "calibrate"_a, "run_bags"_a, "n_threads"_a);
  module.def("blend", run_blend, "predictions"_a, "targets"_a, "metric"_a, "options"_a,
             "run_bags"_a, "log"_a, "n_threads"_a);
  py::native_enum<Constraint>(module, "Constraint", "enum.Enum")
      .value("none", Constraint::none)
      .value("positive", Constraint::positive)
      .value("simplex", Constraint::simplex)
      .finalize();
  py::class_<FitOptions>(module, "FitOptions")
      .def(py::init<Constraint, std::optional<Space>, std::optional<double>, bool, OnInvalid>(),
           "constraint"_a, "space"_a, "penalty"_a, "intercept"_a, "on_invalid"_a);
  module.def("fit_weights", run_fit_weights, "predictions"_a, "targets"_a, "metric"_a, "options"_a,
             "n_threads"_a);
  module.def("recalibrate", run_recalibrate, "ensemble"_a, "predictions"_a, "targets"_a, "metric"_a,
             "options"_a, "n_threads"_a);
  module.def("to_ensemble", to_ensemble, "selection"_a, "predictions"_a, "targets"_a, "metric"_a);
}

}  // namespace ensel::bindings
