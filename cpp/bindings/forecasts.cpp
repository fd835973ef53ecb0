#include "ensel/forecasts.hpp"

#include <pybind11/functional.h>

#include <string_view>
#include <unordered_map>

#include "bindings.hpp"
#include "forecasts/state.hpp"

namespace ensel::bindings {
namespace {

using Progress = decltype(ForecastOptions::progress);

/// Keeps alive what a ForecastRows views.
struct HeldRows {
  ForecastRows rows() const {
    return {view(issued),  view(due),    view(y),      view(series),
            view(weights), view(scales), series_names, model_names};
  }

  std::optional<Array<double>> issued, due, y;
  std::optional<Array<int32_t>> series;
  std::optional<Array<double>> weights, scales;
  std::vector<std::string> series_names, model_names;
};

Array<double> as_array(std::vector<double> values) {
  auto owned = std::make_unique<std::vector<double>>(std::move(values));
  const py::capsule owner(owned.get(),
                          [](void* held) { delete static_cast<std::vector<double>*>(held); });
  const std::vector<double>& kept = *owned.release();
  return Array<double>(static_cast<py::ssize_t>(kept.size()), kept.data(), owner);
}

py::tuple as_tuple(ForecastFit fit) {
  Backtest& backtest = fit.backtest;
  return py::make_tuple(fit.ensemble, as_array(std::move(backtest.predictions)),
                        to_array(backtest.dates), as_array(std::move(backtest.weights)),
                        to_array(backtest.repeats), backtest.n_too_late);
}

py::tuple fit_forecasts(const Predictions& predictions, const HeldRows& held, const Metric& metric,
                        const Progress& progress, int n_threads, bool backtest) {
  return as_tuple(without_gil(n_threads, [&, rows = held.rows()](const Execution& execution) {
    return blend_forecasts(predictions, rows, metric, {progress, backtest}, execution);
  }));
}

py::tuple update_forecasts(const ForecastEnsemble& ensemble, const Predictions& predictions,
                           const HeldRows& held, const Progress& progress, int n_threads) {
  return as_tuple(without_gil(n_threads, [&, rows = held.rows()](const Execution& execution) {
    return ensemble.update(predictions, rows, {progress}, execution);
  }));
}

Array<double> predict_forecasts(const ForecastEnsemble& ensemble, const Predictions& predictions,
                                const HeldRows& held, int n_threads) {
  Array<double> forecasts(static_cast<py::ssize_t>(predictions.n_rows() * predictions.n_columns()));
  const std::span out(forecasts.mutable_data(), static_cast<size_t>(forecasts.size()));
  without_gil(n_threads, [&, rows = held.rows()](const Execution& execution) {
    ensemble.predict(predictions, rows, out, execution);
  });
  return forecasts;
}

/// The series' names, and each column of the open rows by its name.
py::tuple open_rows_of(const ForecastEnsemble& ensemble) {
  const forecasts::History& history = ensemble.state().history;
  py::dict columns;
  const auto add = [&](const char* name, const auto& column) { columns[name] = to_array(column); };
  forecasts::OpenRows::visit(history.open, add);
  return py::make_tuple(history.series.list(), columns);
}

/// Numbers the distinct rows of bytes in the order in which they come, without sorting them.
/// Returns each row's number, and the first row of each number.
py::tuple number_items(const Array<uint8_t>& items) {
  const auto n = static_cast<size_t>(items.shape(0)), width = static_cast<size_t>(items.shape(1));
  Array<int32_t> numbers(static_cast<py::ssize_t>(n));
  std::vector<int64_t> firsts;
  without_gil(
      [&, out = numbers.mutable_data(), bytes = reinterpret_cast<const char*>(items.data())] {
        std::unordered_map<std::string_view, int32_t> known;
        const auto item = [&](size_t i) { return std::string_view(bytes + i * width, width); };
        size_t number = 0;
        for (size_t i = 0; i < n; ++i) {
          // Most tables have a series' rows together, or each date's series in one order.
          const auto is = [&](size_t guess) {
            return guess < firsts.size() && item(static_cast<size_t>(firsts[guess])) == item(i);
          };
          if (!is(number) && !is(++number)) {
            number = static_cast<size_t>(
                known.try_emplace(item(i), static_cast<int32_t>(firsts.size())).first->second);
            if (number == firsts.size()) firsts.push_back(static_cast<int64_t>(i));
          }
          out[i] = static_cast<int32_t>(number);
        }
      });
  return py::make_tuple(numbers, to_array(firsts));
}

}  // namespace

void bind_forecasts(py::module_& module) {
  using Numbers = std::optional<Array<double>>;
  using Texts = std::vector<std::string>;
  py::class_<HeldRows>(module, "Rows")
      .def(py::init<Numbers, Numbers, Numbers, std::optional<Array<int32_t>>, Numbers, Numbers,
                    Texts, Texts>(),
           "issued"_a, "due"_a, "y"_a, "series"_a, "weights"_a, "scales"_a, "series_names"_a,
           "model_names"_a);
  py::class_<ForecastEnsemble>(module, "ForecastEnsemble")
      .def("predict", predict_forecasts, "predictions"_a, "rows"_a, "n_threads"_a)
      .def("update", update_forecasts, "predictions"_a, "rows"_a, "progress"_a, "n_threads"_a)
      .def("open_rows", open_rows_of)
      .def_property_readonly("metric",
                             [](const ForecastEnsemble& ensemble) {
                               return std::pair(ensemble.metric().name(),
                                                ensemble.metric().named_options());
                             })
      .def_property_readonly("n_columns", &ForecastEnsemble::n_columns)
      .def_property_readonly("n_classes", &ForecastEnsemble::n_classes)
      .def_property_readonly("model_names", &ForecastEnsemble::model_names)
      .def_property_readonly(
          "weights", [](const ForecastEnsemble& ensemble) { return to_array(ensemble.weights()); })
      .def_property_readonly("first_open_date", &ForecastEnsemble::first_open_date)
      .def_property_readonly("description", &ForecastEnsemble::description)
      .def(
          "to_json",
          [](const ForecastEnsemble& ensemble, const std::string& description) {
            return py::bytes(
                without_gil([&] { return ensemble.described_as(description).to_json(); }));
          },
          "description"_a)
      .def_static(
          "from_json",
          [](const std::string& text) {
            return without_gil([&] { return ForecastEnsemble::from_json(text); });
          },
          "text"_a);
  module.def("blend_forecasts", fit_forecasts, "predictions"_a, "rows"_a, "metric"_a, "progress"_a,
             "n_threads"_a, "backtest"_a = true);
  module.def("count_classes", count_forecast_classes, "metric"_a, "n_columns"_a);
  module.def("number_items", number_items, "items"_a);
}

}  // namespace ensel::bindings
