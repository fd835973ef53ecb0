#include "simd/threshold_kernels.hpp"

#include "simd/vector.hpp"

namespace ensel::simd {
namespace {

void weigh_sides(const CutRow* rows, size_t n_rows, double cut, size_t n_models, double* above,
                 double* below) {
  for_each_vector<double>(n_models, [=](auto at) {
    Doubles reached = {};
    Doubles missed = {};
    for (size_t i = 0; i < n_rows; ++i) {
      const Doubles weight = broadcast(rows[i].weight);
      const Doubles taken = rows[i].sum + at(rows[i].values) >= cut ? weight : 0;
      reached += taken;
      missed += weight - taken;
    }
    at.put(above, reached);
    at.put(below, missed);
  });
}

}  // namespace

template <>
const ThresholdKernels& compiled<ThresholdKernels, Level::ENSEL_LEVEL>() {
  static constexpr ThresholdKernels table = {weigh_sides};
  return table;
}

}  // namespace ensel::simd
