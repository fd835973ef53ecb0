#pragma once

#include <string>

#include "ensel/metric.hpp"

namespace ensel {

/// The JSON that stands for a metric in a Description.
std::string describe(const Metric& metric);

}  // namespace ensel
