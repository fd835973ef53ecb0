#include "ensel/validation.hpp"

#include "bindings.hpp"

namespace ensel::bindings {
namespace {

using RowArrays = std::pair<Array<uint32_t>, Array<uint32_t>>;

Split split_of(const RowArrays& rows) {
  const auto train = view(rows.first), test = view(rows.second);
  return {{train.begin(), train.end()}, {test.begin(), test.end()}};
}

/// An array that takes the cells over, as they may be many.
Array<double> moved_to_array(std::vector<double> cells) {
  auto kept = std::make_unique<std::vector<double>>(std::move(cells));
  const std::span<const double> own = *kept;
  return Array<double>(static_cast<py::ssize_t>(own.size()), own.data(),
                       py::capsule(kept.release(), [](void* vector) {
                         delete static_cast<std::vector<double>*>(vector);
                       }));
}

py::list run_fit_folds(const Predictions& predictions, const Targets& targets, const Metric& metric,
                       const std::vector<Recipe>& methods, const std::vector<RowArrays>& rows,
                       bool leaves_out, int n_threads) {
  std::vector<Split> splits;
  std::ranges::transform(rows, std::back_inserter(splits), split_of);
  auto folds = without_gil(n_threads, [&](const Execution& execution) {
    return fit_folds(predictions, targets, metric, methods, splits, leaves_out, execution);
  });
  py::list all;
  for (std::vector<FoldFit>& fits : folds) {
    py::list own;
    for (FoldFit& fit : fits) {
      own.append(py::make_tuple(std::move(fit.ensemble), moved_to_array(std::move(fit.predicted)),
                                moved_to_array(std::move(fit.without))));
    }
    all.append(own);
  }
  return all;
}

Array<double> run_without_each(const Ensemble& ensemble, const Recipe& method,
                               const Predictions& predictions, const Targets& targets,
                               const Metric& metric, const RowArrays& rows, int n_threads) {
  const Split split = split_of(rows);
  return moved_to_array(without_gil(n_threads, [&](const Execution& execution) {
    return predict_without_each(ensemble, method, predictions, targets.weights, metric, split,
                                execution);
  }));
}

}  // namespace

void bind_validation(py::module_& module) {
  py::class_<BlendRecipe>(module, "Blend")
      .def(py::init(
               [](const SelectOptions& options) { return BlendRecipe{recipe_options(options)}; }),
           "options"_a);
  py::class_<AutoSelectRecipe>(module, "AutoSelect")
      .def(py::init([](const SelectOptions& options, bool calibrate) {
             return AutoSelectRecipe{recipe_options(options), calibrate};
           }),
           "options"_a, "calibrate"_a);
  py::class_<SelectRecipe>(module, "Select")
      .def(py::init(
               [](const SelectOptions& options, const Calibration& models,
                  const Calibration& output) { return SelectRecipe{options, {models, output}}; }),
           "options"_a, "calibrate"_a, "calibrate_output"_a);
  py::class_<FitWeightsRecipe>(module, "FitWeights").def(py::init<FitOptions>(), "options"_a);
  module.def("fit_folds", run_fit_folds, "predictions"_a, "targets"_a, "metric"_a, "methods"_a,
             "splits"_a, "leaves_out"_a, "n_threads"_a);
  module.def("predict_without_each", run_without_each, "ensemble"_a, "method"_a, "predictions"_a,
             "targets"_a, "metric"_a, "split"_a, "n_threads"_a);
}

}  // namespace ensel::bindings
