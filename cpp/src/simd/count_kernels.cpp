#include "simd/count_kernels.hpp"

#include "simd/vector.hpp"

namespace ensel::simd {
namespace {

/// The number of floats between 1 and 1 + |units|, with the sign of `units`.
[[gnu::always_inline]] inline int32_t signed_floats(double units) {
  const auto narrow = static_cast<float>(units);
  const int32_t size = __builtin_bit_cast(int32_t, 1 + __builtin_fabsf(narrow)) - 0x3f800000;
  return narrow < 0 ? -size : size;
}

void find_buckets(const double* values, size_t n, const Positions& given, int shift,
                  uint32_t* buckets) {
  const Positions map = given;
  const int32_t lowest = signed_floats(map.low);
  for (size_t i = 0; i < n; ++i) {
    const double units =
        max(min((values[i] - map.centre) * map.units_per_value, map.high), map.low);
    buckets[i] = static_cast<uint32_t>(signed_floats(units) - lowest) >> shift;
  }
}

/// The number of leading values, of n above 0, that are `below`.
template <class Below>
size_t count_leading(const double* values, size_t n, Below below) {
  size_t first = 0;
  for (; n > 1; n -= n / 2) first += below(values[first + n / 2]) ? n / 2 : 0;
  return first + below(values[first]);
}

size_t halves_in_sorted(const double* anchors, size_t n, double value) {
  if (anchors[0] == anchors[n - 1]) return n * ((anchors[0] < value) + (anchors[0] <= value));
  const size_t n_below = count_leading(anchors, n, [=](double a) { return a < value; });
  if (anchors[n_below] > value) return 2 * n_below;
  return n_below + count_leading(anchors, n, [=](double a) { return a <= value; });
}

// Anchors of later buckets are above the value, so a comparison may run on into them.
uint64_t halves_below(const double* values, const uint32_t* buckets, size_t n,
                      const Anchors& given) {
  constexpr size_t kLanes = kDoubles < kAnchorsAtOnce ? kDoubles : kAnchorsAtOnce;
  using Few = Vector<double, kLanes * sizeof(double)>;
  const Anchors anchors = given;
  decltype(Few{} < Few{}) within = {};
  uint64_t total = 0;
  for (size_t i = 0; i < n; ++i) {
    size_t at = anchors.starts[buckets[i]];
    const size_t end = anchors.starts[buckets[i] + size_t{1}];
    const Few value = values[i] - Few{};
    const auto compare = [&] {
      for (size_t lane = 0; lane < kAnchorsAtOnce; lane += kLanes) {
        const auto few = load_as<Few>(anchors.values + at + lane);
        within -= (few < value) + (few <= value);
      }
    };
    total += 2 * at;
    if (end - at <= kAnchorsAtOnce) [[likely]] {
      compare();
    } else if (end - at <= kMostUnsorted) {
      for (; at < end; at += kAnchorsAtOnce) compare();
    } else {
      total += halves_in_sorted(anchors.values + at, end - at, values[i]);
    }
  }
  for (size_t lane = 0; lane < kLanes; ++lane) total += static_cast<uint64_t>(within[lane]);
  return total;
}

}  // namespace

template <>
const CountKernels& compiled<CountKernels, Level::ENSEL_LEVEL>() {
  static constexpr CountKernels table = {find_buckets, halves_below};
  return table;
}

}  // namespace ensel::simd
