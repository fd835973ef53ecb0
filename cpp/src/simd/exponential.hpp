// The exponential of a vector, the same to the bit at every level.
#pragma once

#include "simd/vector.hpp"

namespace ensel::simd {
namespace {

/// e^x for x from -708 to 708, within a few units in the last place.
///
/// x = k ln 2 + r for a whole k, and e^x = 2^k e^r. As |r| < 0.347, the series of e^r reaches
/// double precision at the twelfth power. ln 2 is split so that k times its first part is exact.
inline Doubles exp(Doubles x) {
  using Bits = Vector<uint64_t>;
  constexpr double kRounder = 0x1.8p52;  // Adding it leaves a whole number in the lowest bits.
  const Doubles rounded = x * 1.4426950408889634 + kRounder;
  const Doubles k = rounded - kRounder;
  const Doubles r = (x - k * 0x1.62e42feep-1) - k * 0x1.a39ef35793c76p-33;
  const Doubles r2 = r * r;
  const Doubles r4 = r2 * r2;
  const Doubles low = r + r2 * (1.0 / 2 + r * (1.0 / 6));
  const Doubles middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
  const Doubles high = (1.0 / 40320 + r * (1.0 / 362880)) +
                       r2 * (1.0 / 3628800 + r * (1.0 / 39916800)) + r4 * (1.0 / 479001600);
  const Doubles series = 1 + (low + r4 * (middle + r4 * high));
  return (Doubles)((Bits)series + ((Bits)rounded << 52));
}

}  // namespace
}  // namespace ensel::simd
