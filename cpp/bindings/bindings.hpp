// What the binding files share: array types, and the way a call runs without the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ensel/recipes.hpp"

namespace ensel::bindings {

namespace py = pybind11;
using namespace pybind11::literals;

using Calibration = std::optional<calibration::Options>;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> view(const Array<T>& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

/// None becomes an empty span.
template <class T>
std::span<const T> view(const std::optional<Array<T>>& array) {
  return array ? view(*array) : std::span<const T>{};
}

/// A copy of a vector or span.
template <class Values>
Array<typename Values::value_type> to_array(const Values& values) {
  return Array<typename Values::value_type>(static_cast<py::ssize_t>(values.size()), values.data());
}

/// A copy in the same shape, after `change` has been given its cells.
template <class Change>
Array<double> changed_copy(const Array<double>& cells, const Change& change) {
  Array<double> copy(std::vector(cells.shape(), cells.shape() + cells.ndim()), cells.data());
  change(std::span(copy.mutable_data(), static_cast<size_t>(copy.size())));
  return copy;
}

/// Returns `call()`, run with the GIL released.
template <class Call>
auto without_gil(const Call& call) {
  const py::gil_scoped_release released;
  return call();
}

/// Returns `call(execution)`, run with the GIL released and open to Ctrl-C.
template <class Call>
auto without_gil(int n_threads, const Call& call) {
  const auto check_signals = [] {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  };
  return without_gil([&] { return call(Execution{n_threads, check_signals}); });
}

/// Python holds a recipe's settings as a selection's.
RecipeOptions recipe_options(const SelectOptions& options);

void bind_audit(py::module_& module);
void bind_calibration(py::module_& module);
void bind_ensemble(py::module_& module);
void bind_forecasts(py::module_& module);
void bind_metric(py::module_& module);
void bind_one_row(py::module_& module);
void bind_predictions(py::module_& module);
void bind_recipes(py::module_& module);
void bind_selection(py::module_& module);
void bind_validation(py::module_& module);

}  // namespace ensel::bindings
