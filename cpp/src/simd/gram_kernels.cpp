#include "simd/gram_kernels.hpp"

#include "simd/float_sums.hpp"

namespace ensel::simd {
namespace {

template <class At>
Floats residual(const float* values, const Residuals& block, At at) {
  return (at(values) - at(block.high)) - at(block.low);
}

void weigh(const float* values, const Residuals& block, float* out) {
  for_each_vector<float>(block.size, [&](auto at) {
    const Floats r = residual(values, block, at);
    at.put(out, block.weights != nullptr ? at(block.weights) * r : r);
  });
}

double square(Stream stream, const Residuals& block) {
  double total = 0;
  add_float_sums<1>(block.size, stream.next, &total, [=](auto at, Floats* sums) {
    const Floats r = residual(stream.values, block, at);
    sums[0] = multiply_add(block.weights != nullptr ? at(block.weights) * r : r, r, sums[0]);
  });
  return total;
}

template <size_t N>
void products_with(Stream stream, const Residuals& block, const float* weighted, size_t stride,
                   double* out) {
  add_float_sums<N>(block.size, stream.next, out, [=](auto at, Floats* sums) {
    const Floats r = residual(stream.values, block, at);
#pragma GCC unroll 8
    for (size_t j = 0; j < N; ++j) sums[j] = multiply_add(r, at(weighted + j * stride), sums[j]);
  });
}

void products(Stream stream, const Residuals& block, const float* weighted, size_t stride, size_t n,
              double* out) {
  if (n == kMostProducts) return products_with<kMostProducts>(stream, block, weighted, stride, out);
  for (size_t j = 0; j < n; ++j) products_with<1>(stream, block, weighted + j * stride, 0, out + j);
}

}  // namespace

template <>
const GramKernels& compiled<GramKernels, Level::ENSEL_LEVEL>() {
  static constexpr GramKernels table = {weigh, square, products};
  return table;
}

}  // namespace ensel::simd
