// The metrics' options, with their defaults.
#pragma once

#include "ensel/metric.hpp"

namespace ensel {

inline double threshold_of(const Metric& metric) {
  return metric.options().threshold.value_or(0.5);
}
inline double fraction_of(const Metric& metric) { return metric.options().fraction.value_or(0.25); }
inline size_t window_of(const Metric& metric) { return metric.options().window.value_or(100); }
inline double eps_of(const Metric& metric) { return metric.options().eps.value_or(1e-15); }

inline std::vector<double> quantiles_of(const Metric& metric) {
  return metric.options().quantiles.empty() ? std::vector{0.5} : metric.options().quantiles;
}

}  // namespace ensel
