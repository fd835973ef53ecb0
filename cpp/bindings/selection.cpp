#include "ensel/selection.hpp"

#include <pybind11/functional.h>
#include <pybind11/native_enum.h>

#include <algorithm>

#include "bindings.hpp"

namespace ensel::bindings {
namespace {

using Indices = Array<py::ssize_t>;
using ReleaseGil = py::call_guard<py::gil_scoped_release>;

Indices to_indices(const std::vector<size_t>& values) {
  Indices indices(static_cast<py::ssize_t>(values.size()));
  std::ranges::copy(values, indices.mutable_data());
  return indices;
}

Selection run_select(const Predictions& predictions, const Targets& targets, const Metric& metric,
                     const SelectOptions& options, int n_threads) {
  return without_gil(n_threads, [&](const Execution& execution) {
    return select(predictions, targets, metric, options, execution);
  });
}

std::vector<Bag> run_bags(const Predictions& predictions, const Targets& targets,
                          const Metric& metric, const SelectOptions& options, size_t first,
                          size_t last, int n_threads) {
  return without_gil(n_threads, [&](const Execution& execution) {
    return select_bags(predictions, targets, metric, options, first, last, execution);
  });
}

Selector make_selector(const Predictions& predictions, const Targets& targets, const Metric& metric,
                       OnInvalid on_invalid, int n_threads) {
  return without_gil(n_threads, [&](const Execution& execution) {
    return Selector(predictions, targets, metric, on_invalid, execution);
  });
}

Indices best_of(Selector& selector, double within, const std::optional<Array<size_t>>& among) {
  const auto candidates = among ? std::optional(view(*among)) : std::nullopt;
  return to_indices(without_gil([&] { return selector.best(within, candidates); }));
}

Array<double> scores_of(Selector& selector) {
  return to_array(without_gil([&] { return selector.scores(); }));
}

}  // namespace

void bind_selection(py::module_& module) {
  py::native_enum<OnInvalid>(module, "OnInvalid", "enum.Enum")
      .value("RAISE", OnInvalid::raise)
      .value("DROP", OnInvalid::drop)
      .value("FILL", OnInvalid::fill)
      .finalize();
  module.attr("MAX_STEPS") = kMaxSteps;
  module.attr("MAX_BAGS") = kMaxBags;

  py::class_<Bag>(module, "Bag")
      .def(py::init<std::vector<size_t>, bool>(), "picks"_a, "stopped_early"_a)
      .def_readonly("picks", &Bag::picks)
      .def_readonly("stopped_early", &Bag::stopped_early);

  py::class_<SelectOptions>(module, "SelectOptions")
      .def(py::init())
      .def_readwrite("steps", &SelectOptions::steps)
      .def_readwrite("replace", &SelectOptions::replace)
      .def_readwrite("patience", &SelectOptions::patience)
      .def_readwrite("time_limit", &SelectOptions::time_limit)
      .def_readwrite("keep_count", &SelectOptions::keep_count)
      .def_readwrite("keep_share", &SelectOptions::keep_share)
      .def_readwrite("init", &SelectOptions::init)
      .def_readwrite("init_auto", &SelectOptions::init_auto)
      .def_readwrite("start", &SelectOptions::start)
      .def_readwrite("bags", &SelectOptions::bags)
      .def_readwrite("bag_fraction", &SelectOptions::bag_fraction)
      .def_readwrite("bootstrap", &SelectOptions::bootstrap)
      .def_readwrite("seed", &SelectOptions::seed)
      .def_readwrite("max_models", &SelectOptions::max_models)
      .def_readwrite("costs", &SelectOptions::costs)
      .def_readwrite("budget", &SelectOptions::budget)
      .def_readwrite("on_invalid", &SelectOptions::on_invalid)
      .def_readwrite("progress", &SelectOptions::progress);

  py::class_<Selection>(module, "Selection")
      .def_readonly("score", &Selection::score)
      .def_readonly("threshold", &Selection::threshold)
      .def_property_readonly("cuts", [](const Selection& s) { return to_array(s.cuts); });

  module.def("select", run_select, "predictions"_a, "targets"_a, "metric"_a, "options"_a,
             "n_threads"_a);

  module.def("select_bags", run_bags, "predictions"_a, "targets"_a, "metric"_a, "options"_a,
             "first"_a, "last"_a, "n_threads"_a);

  py::class_<Selector>(module, "Selector")
      .def(py::init(&make_selector), "predictions"_a, "targets"_a, "metric"_a, "on_invalid"_a,
           "n_threads"_a, py::keep_alive<1, 2>(), py::keep_alive<1, 3>(), py::keep_alive<1, 4>())
      .def("extend", &Selector::extend, "more"_a, py::keep_alive<1, 2>(), ReleaseGil())
      .def("best", best_of, "within"_a, "among"_a)
      .def("scores", scores_of)
      .def("add", &Selector::add, "model"_a, ReleaseGil())
      .def("remove", &Selector::remove, "model"_a, ReleaseGil())
      .def("score", &Selector::score, ReleaseGil())
      .def("counts", [](const Selector& s) { return to_indices(s.counts()); })
      .def("dropped", &Selector::dropped)
      .def("selection", &Selector::selection, ReleaseGil());
}

}  // namespace ensel::bindings
