// The natural logarithm of a vector, the same to the bit at every level.
#pragma once

#include "simd/vector.hpp"

namespace ensel::simd {
namespace {

/// ln(x) for normal, positive x, within a few units in the last place.
///
/// x = 2^e m with m within a factor sqrt(2) of 1, and ln m = 2 atanh(z) for z = (m - 1) / (m + 1).
/// As |z| < 0.172, the series of atanh reaches double precision in ten terms.
inline Doubles log(Doubles x) {
  using Bits = Vector<uint64_t>;
  constexpr uint64_t kOne = 0x3ff0000000000000;
  constexpr uint64_t kRootHalf = 0x3fe6a09e667f3bcd;
  constexpr uint64_t kTwoTo52 = 0x4330000000000000;
  const Bits biased = ((Bits)x + (kOne - kRootHalf)) >> 52;
  const Doubles exponent = (Doubles)(biased | kTwoTo52) - (0x1p52 + 1023);
  const Doubles m = (Doubles)((Bits)x - (biased << 52) + kOne);
  const Doubles z = (m - 1) / (m + 1);
  const Doubles z2 = z * z;
  const Doubles z4 = z2 * z2;
  const Doubles z8 = z4 * z4;
  const Doubles low = (2.0 / 3 + z2 * (2.0 / 5)) + z4 * (2.0 / 7 + z2 * (2.0 / 9));
  const Doubles high = (2.0 / 11 + z2 * (2.0 / 13)) + z4 * (2.0 / 15 + z2 * (2.0 / 17));
  const Doubles series = low + z8 * (high + z8 * (2.0 / 19));
  return exponent * 0.6931471805599453 + (z + z + z * z2 * series);
}

}  // namespace
}  // namespace ensel::simd
