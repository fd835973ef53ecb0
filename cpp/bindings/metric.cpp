#include "ensel/metric.hpp"

#include <pybind11/functional.h>

#include "bindings.hpp"

namespace ensel::bindings {
namespace {

using Doubles = Array<double>;
using PythonFunction = std::function<double(Doubles blended, Doubles weights)>;

Targets view_targets(const std::optional<Array<int32_t>>& labels,
                     const std::optional<Doubles>& values, const std::optional<Doubles>& weights) {
  return {view(labels), view(values), view(weights)};
}

Metric built_in(std::string_view name, std::optional<double> threshold, bool best_threshold,
                std::optional<double> fraction, std::optional<size_t> window,
                std::optional<bool> expected_ties, std::optional<double> eps,
                std::vector<double> quantiles) {
  return Metric(name, {threshold, best_threshold, fraction, window, expected_ties, eps,
                       std::move(quantiles)});
}

/// The function gets copies, which it may keep or change.
Metric from_function(PythonFunction function, bool greater_is_better) {
  const auto call = [function = std::move(function)](std::span<const double> blended,
                                                     std::span<const double> weights) {
    const py::gil_scoped_acquire gil;
    return function(to_array(blended), to_array(weights));
  };
  return {call, greater_is_better};
}

Doubles run_score_models(const Predictions& predictions, const Targets& targets,
                         const Metric& metric, int n_threads) {
  return to_array(without_gil(n_threads, [&](const Execution& execution) {
    return score_models(predictions, targets, metric, execution);
  }));
}

}  // namespace

void bind_metric(py::module_& module) {
  // Converted copies would not be kept alive.
  py::class_<Targets>(module, "Targets")
      .def(py::init(&view_targets), "labels"_a.noconvert(), "values"_a.noconvert(),
           "weights"_a.noconvert(), py::keep_alive<1, 2>(), py::keep_alive<1, 3>(),
           py::keep_alive<1, 4>());
  py::class_<Metric>(module, "Metric")
      .def(py::init(&built_in), "name"_a, "threshold"_a, "best_threshold"_a, "fraction"_a,
           "window"_a, "expected_ties"_a, "eps"_a, "quantiles"_a)
      .def_static("from_function", from_function, "function"_a, "greater_is_better"_a)
      .def_static("names", &Metric::names)
      .def_property_readonly("name", &Metric::name)
      .def_property_readonly("greater_is_better", &Metric::greater_is_better)
      .def_property_readonly("takes_labels", &Metric::takes_labels)
      .def_property_readonly("takes_values", &Metric::takes_values)
      .def_property_readonly("reads_order", &Metric::reads_order);
  module.def("score_models", run_score_models, "predictions"_a, "targets"_a, "metric"_a,
             "n_threads"_a);
}

}  // namespace ensel::bindings
