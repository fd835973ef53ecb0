#include "simd/key_kernels.hpp"

namespace ensel::simd {
namespace {

constexpr double kLift = 0x1p-980;

constexpr uint64_t bits(double value) { return __builtin_bit_cast(uint64_t, value); }
double from_bits(uint64_t pattern) { return __builtin_bit_cast(double, pattern); }

constexpr uint64_t kOrigin = bits(kLift / 2);

bool encode(const double* sums, const int32_t* labels, size_t n, double* keys) {
  uint64_t misfits = 0;  // The top bit tells of a sum out of range, other than zero.
  for (size_t i = 0; i < n; ++i) {
    const uint64_t sum = bits(sums[i]);
    misfits |= -sum & ((sum - bits(0x1p-900)) | (bits(0x1p40) - sum));
    keys[i] = from_bits((bits(sums[i] + kLift) - kOrigin) << 1 | static_cast<uint32_t>(labels[i]));
  }
  return misfits >> 63 == 0;
}

void gaps(const double* keys, size_t n, double count, double* out) {
  for (size_t i = 0; i < n; ++i) {
    const uint64_t key = bits(keys[i]);
    out[i] = from_bits(-(key & 1) & bits(1)) - (from_bits((key >> 1) + kOrigin) - kLift) / count;
  }
}

size_t find_mixed_tie(const double* keys, size_t begin, size_t end) {
  constexpr size_t kStride = 32;
  const auto is_mixed = [=](size_t i) { return (bits(keys[i]) ^ bits(keys[i - 1])) == 1; };
  for (; begin + kStride <= end; begin += kStride) {
    uint64_t n_mixed = 0;
#pragma GCC unroll 1
    for (size_t i = 0; i < kStride; ++i) n_mixed += is_mixed(begin + i);
    if (n_mixed > 0) break;
  }
  while (begin < end && !is_mixed(begin)) ++begin;
  return begin;
}

}  // namespace

template <>
const KeyKernels& compiled<KeyKernels, Level::ENSEL_LEVEL>() {
  static constexpr KeyKernels table = {encode, gaps, find_mixed_tie};
  return table;
}

}  // namespace ensel::simd
