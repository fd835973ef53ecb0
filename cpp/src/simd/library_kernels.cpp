#include "simd/library_kernels.hpp"

#include "simd/vector.hpp"

namespace ensel::simd {
namespace {

template <class T>
bool within(const T* values, size_t n, T low, T high) {
  constexpr size_t kLanes = kBytes / sizeof(T);
  auto inside = Vector<T>{} == 0;
  size_t i = 0;
  for (; i + kLanes <= n; i += kLanes)
    inside &= (load(values + i) >= low) & (load(values + i) <= high);
  bool all = true;
  for (; i < n; ++i) all &= values[i] >= low && values[i] <= high;
  for (size_t lane = 0; lane < kLanes; ++lane) all &= inside[lane] != 0;
  return all;
}

void widen(const float* values, const double* base, size_t n, double* out) {
  if (base == nullptr) {
    for (size_t i = 0; i < n; ++i) out[i] = 0.0 + values[i];
  } else {
    for (size_t i = 0; i < n; ++i) out[i] = base[i] + values[i];
  }
}

void transpose_four(const float* from, ptrdiff_t from_stride, float* to, size_t to_stride) {
  using Four = Vector<float, 16>;
  const Four a = load_as<Four>(from);
  const Four b = load_as<Four>(from + from_stride);
  const Four c = load_as<Four>(from + 2 * from_stride);
  const Four d = load_as<Four>(from + 3 * from_stride);
  const Four ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
  const Four ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const Four cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
  const Four cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  store(to, __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5));
  store(to + to_stride, __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7));
  store(to + 2 * to_stride, __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5));
  store(to + 3 * to_stride, __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7));
}

// Sixteen rows at a time fill whole cache lines of the output while the input streams by.
void transpose(const float* from, ptrdiff_t row_stride, size_t n_rows, size_t n_models, float* to,
               size_t model_stride) {
  const auto source = [&](size_t row, size_t model) {
    return from + static_cast<ptrdiff_t>(row) * row_stride + model;
  };
  for (size_t begin = 0; begin < n_rows; begin += 16) {
    const size_t end = min(begin + 16, n_rows);
    size_t model = 0;
    for (; (end - begin) % 4 == 0 && model + 4 <= n_models; model += 4) {
      for (size_t row = begin; row < end; row += 4) {
        transpose_four(source(row, model), row_stride, to + model * model_stride + row,
                       model_stride);
      }
    }
    for (; model < n_models; ++model) {
      for (size_t row = begin; row < end; ++row)
        to[model * model_stride + row] = *source(row, model);
    }
  }
}

void enclose(const float* values, size_t n, float* lowest, float* highest) {
  for_each_vector<float>(n, [&](auto at) {
    at.put(lowest, min(at(lowest), at(values)));
    at.put(highest, max(at(highest), at(values)));
  });
}

}  // namespace

template <>
const LibraryKernels& compiled<LibraryKernels, Level::ENSEL_LEVEL>() {
  static constexpr LibraryKernels table = {within<float>, within<double>, widen, transpose,
                                           enclose};
  return table;
}

}  // namespace ensel::simd
