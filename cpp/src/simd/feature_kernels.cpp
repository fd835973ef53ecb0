#include "simd/feature_kernels.hpp"

#include "simd/vector.hpp"

namespace ensel::simd {
namespace {

void deviate_run(const double* values, const double* origins, const double* factors, double limit,
                 size_t n, double* out) {
  for_each_vector<double>(n, [=](auto at) {
    const Doubles gap = (at(values) - at(origins)) * at(factors);
    at.put(out, min(max(gap, broadcast(-limit)), broadcast(limit)));
  });
}

void multiply_runs(const double* a, const double* b, size_t n, double* out) {
  for_each_vector<double>(n, [=](auto at) { at.put(out, at(a) * at(b)); });
}

void squash_run(const double* values, double origin, double factor, size_t n, double* out) {
  for_each_vector<double>(n, [=](auto at) {
    const Doubles x = factor * (at(values) - origin);
    at.put(out, x / square_root(1 + x * x));
  });
}

void add_run(double factor, const double* values, size_t n, double* sums) {
  for_each_vector<double>(n, [=](auto at) { at.put(sums, at(sums) + factor * at(values)); });
}

void times_triangle(const double* factors, const double* rows, size_t stride, size_t n,
                    double* out) {
  for_each_vector<double>(n, [=](auto at) {
    Doubles sum = {};
    for (size_t k = at.index; k < n; ++k) sum += factors[k] * at(rows + k * stride);
    at.put(out, sum);
  });
}

void add_squared_run(double factor, const double* values, size_t n, double* sums) {
  for_each_vector<double>(
      n, [=](auto at) { at.put(sums, at(sums) + factor * at(values) * at(values)); });
}

void order_runs(double* low, double* high, size_t n) {
  for_each_vector<double>(n, [=](auto at) {
    const Doubles a = at(low);
    const Doubles b = at(high);
    at.put(low, min(a, b));
    at.put(high, max(a, b));
  });
}

double sum_of_run(const double* values, size_t n) {
  return reproducible_sum(n, [=](auto at) { return at(values); });
}

double dot_of_runs(const double* a, const double* b, size_t n) {
  return reproducible_sum(n, [=](auto at) { return at(a) * at(b); });
}

double root_error_of_line(const double* values, double slope, double intercept,
                          const double* targets, const double* weights, size_t n) {
  return reproducible_sum(n, [=](auto at) {
    const Doubles error = slope * at(values) + intercept - at(targets);
    return at(weights) * square_root(max(error, -error));
  });
}

}  // namespace

template <>
const FeatureKernels& compiled<FeatureKernels, Level::ENSEL_LEVEL>() {
  static constexpr FeatureKernels table = {
      deviate_run,     multiply_runs, squash_run, add_run,     times_triangle,
      add_squared_run, order_runs,    sum_of_run, dot_of_runs, root_error_of_line};
  return table;
}

}  // namespace ensel::simd
