#include "ensel/calibration.hpp"

#include <pybind11/native_enum.h>

#include "bindings.hpp"

namespace ensel::bindings {
namespace {

using namespace ensel::calibration;
using Doubles = Array<double>;
using Weights = std::optional<Doubles>;

/// A new array of the same length as `like`, filled by `write(out, execution)` without the GIL.
template <class Write>
Doubles filled(const Doubles& like, int n_threads, const Write& write) {
  Doubles result(like.size());
  const std::span<double> out(result.mutable_data(), static_cast<size_t>(result.size()));
  without_gil(n_threads, [&](const Execution& execution) { write(out, execution); });
  return result;
}

Doubles run_pav(const Doubles& y, const Weights& weights, bool increasing, int n_threads) {
  return filled(y, n_threads, [&](std::span<double> out, const Execution& execution) {
    pav(view(y), view(weights), increasing, out, execution);
  });
}

py::tuple run_fit_isotonic(const Doubles& scores, const Doubles& y, const Weights& weights,
                           bool increasing, Interpolation interpolation, int n_threads) {
  const Curve curve = without_gil(n_threads, [&](const Execution& execution) {
    return fit_isotonic(view(scores), view(y), view(weights), {increasing, interpolation},
                        execution);
  });
  return py::make_tuple(to_array(curve.knots), to_array(curve.values), curve.step);
}

Doubles predict_curve(const Doubles& knots, const Doubles& values, bool step, const Doubles& scores,
                      int n_threads) {
  return filled(scores, n_threads, [&](std::span<double> out, const Execution& execution) {
    const Curve curve{{knots.data(), knots.data() + knots.size()},
                      {values.data(), values.data() + values.size()},
                      step};
    predict(curve, view(scores), out, execution);
  });
}

py::tuple run_fit_platt(const Doubles& scores, const Array<int32_t>& labels, const Weights& weights,
                        bool logit, int n_threads) {
  const Sigmoid fit = without_gil(n_threads, [&](const Execution& execution) {
    return fit_platt(view(scores), view(labels), view(weights), logit, execution);
  });
  return py::make_tuple(fit.logit, fit.scale, fit.center, fit.slope, fit.intercept);
}

Doubles predict_sigmoid(bool logit, double scale, double center, double slope, double intercept,
                        const Doubles& scores, int n_threads) {
  return filled(scores, n_threads, [&](std::span<double> out, const Execution& execution) {
    predict(Sigmoid{logit, scale, center, slope, intercept}, view(scores), out, execution);
  });
}

}  // namespace

void bind_calibration(py::module_& module) {
  py::native_enum<Interpolation>(module, "Interpolation", "enum.Enum")
      .value("linear", Interpolation::linear)
      .value("step", Interpolation::step)
      .value("centered", Interpolation::centered)
      .finalize();
  module.def("pav", run_pav, "y"_a, "weights"_a, "increasing"_a, "n_threads"_a);
  module.def("fit_isotonic", run_fit_isotonic, "scores"_a, "y"_a, "weights"_a, "increasing"_a,
             "interpolation"_a, "n_threads"_a);
  module.def("predict_curve", predict_curve, "knots"_a, "values"_a, "step"_a, "scores"_a,
             "n_threads"_a);
  module.def("fit_platt", run_fit_platt, "scores"_a, "labels"_a, "weights"_a, "logit"_a,
             "n_threads"_a);
  module.def("predict_sigmoid", predict_sigmoid, "logit"_a, "scale"_a, "center"_a, "slope"_a,
             "intercept"_a, "scores"_a, "n_threads"_a);
}

}  // namespace ensel::bindings
