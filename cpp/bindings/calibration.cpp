#include "bindings.hpp"

namespace ensel::bindings {

void bind_calibration(py::module_&) {}

}  // namespace ensel::bindings
