#include "simd/hinge_kernels.hpp"

#include "simd/float_sums.hpp"

namespace ensel::simd {
namespace {

Floats abs(Floats values) { return (Floats)((Vector<int32_t>)values & INT32_MAX); }

double sum(Stream stream, const Hinges& hinges, size_t begin, size_t end) {
  const Hinges h = hinges;
  double total = 0;
  const auto add_all = [&](auto add) {
    add_float_sums<1>(end - begin, stream.next, &total, [=](auto at, Floats* sums) {
      const Floats values = at(stream.values);
      at.index += begin;
      sums[0] = add(at, values - at(h.targets), sums[0]);
    });
  };
  if (h.tilts == nullptr) {
    add_all([=](auto at, Floats v, Floats sum) { return multiply_add(at(h.bends), abs(v), sum); });
  } else if (h.bends == nullptr) {
    add_all([=](auto at, Floats v, Floats sum) { return multiply_add(at(h.tilts), v, sum); });
  } else {
    add_all([=](auto at, Floats v, Floats sum) {
      const Floats d = v + at(h.bases);
      return sum + multiply_add(at(h.bends), abs(d), at(h.tilts) * d);
    });
  }
  return total;
}

}  // namespace

template <>
const HingeKernels& compiled<HingeKernels, Level::ENSEL_LEVEL>() {
  static constexpr HingeKernels table = {sum};
  return table;
}

}  // namespace ensel::simd
