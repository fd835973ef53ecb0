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

Followed follow(const Following& given, size_t begin, size_t end, float* bases, uint32_t* turned) {
  const Following cells = given;
  Doubles sizes = {};
  Doubles tangents = {};
  size_t n_turned = 0;
  for_each_vector<double>(end - begin, [&](auto at) {
    at.index += begin;
    const Doubles base = (at(cells.sums) - cells.n_picks * at(cells.targets)) + at(cells.roundings);
    store_narrowed(bases, at, base);
    const Doubles slope = load_widened(cells.slopes, at);
    sizes += load_widened(cells.bends, at) * max(base, -base);
    tangents += slope * base;
    const auto turns = base * (slope - load_widened(cells.tilts, at)) < 0;
    for (size_t lane = 0; lane < kDoubles; ++lane) {
      turned[n_turned] = static_cast<uint32_t>(at.index + lane);
      n_turned += static_cast<size_t>(turns[lane] & 1);
    }
  });
  return {2 * sum_lanes<double>(sizes), sum_lanes<double>(tangents), n_turned};
}

}  // namespace

template <>
const HingeKernels& compiled<HingeKernels, Level::ENSEL_LEVEL>() {
  static constexpr HingeKernels table = {sum, follow};
  return table;
}

}  // namespace ensel::simd
