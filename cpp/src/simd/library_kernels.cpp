#include "simd/library_kernels.hpp"

#include <utility>

#include "simd/float_sums.hpp"

namespace ensel::simd {
namespace {

template <class T>
bool within(const T* values, size_t n, T low, T high) {
  constexpr size_t kLanes = kBytes / sizeof(T);
  auto inside = Vector<T>{} == 0;
  const auto include = [&](size_t i) {
    inside &= (load(values + i) >= low) & (load(values + i) <= high);
  };
  for (size_t i = 0; i + kLanes < n; i += kLanes) include(i);
  if (n >= kLanes) include(n - kLanes);
  bool all = true;
  for (size_t i = 0; n < kLanes && i < n; ++i) all &= values[i] >= low && values[i] <= high;
  uint64_t words[kBytes / 8];
  __builtin_memcpy(words, &inside, kBytes);
  uint64_t common = ~uint64_t{0};
  for (const uint64_t word : words) common &= word;
  return all && ~common == 0;
}

template <class T>
T sum(const T* values, size_t n) {
  constexpr size_t kLanes = kBytes / sizeof(T);
  Vector<T> even = {};
  Vector<T> odd = {};
  size_t i = 0;
  for (; i + 2 * kLanes <= n; i += 2 * kLanes) {
    even += load(values + i);
    odd += load(values + i + kLanes);
  }
  even += odd;
  T total = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) total += even[lane];
  for (; i < n; ++i) total += values[i];
  return total;
}

template <class T>
void add(const T* values, const double* base, size_t n, double* out) {
  constexpr size_t kAhead = 1024 / sizeof(T);
  for_each_vector<double>(n, [=](auto at) {
    __builtin_prefetch(values + at.index + kAhead);
    const Doubles own = [&] {
      if constexpr (sizeof(T) == sizeof(float))
        return load_widened(values, at);
      else
        return at(values);
    }();
    at.put(out, (base != nullptr ? at(base) : Doubles{}) + own);
  });
}

void narrow(const double* values, const double* origins, size_t n, float* out) {
  for (size_t i = 0; i < n; ++i) out[i] = static_cast<float>(values[i] - origins[i]);
}

/// Sixteen bytes from each of several rows, `step` apart, side by side.
template <size_t Bytes, class T, class Source>
[[gnu::always_inline]] inline Vector<T, Bytes> load_pieces(Source source, size_t row, size_t step) {
  if constexpr (Bytes == 16) {
    return load_as<Vector<T, 16>>(source(row));
  } else {
    const auto low = load_pieces<Bytes / 2, T>(source, row, step);
    const auto high = load_pieces<Bytes / 2, T>(source, row + Bytes / 32 * step, step);
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return __builtin_shufflevector(low, high, I...);
    }(std::make_index_sequence<Bytes / sizeof(T)>());
  }
}

/// Alternates values from the first, or second, half of each sixteen bytes of a and b.
template <size_t kHalf, class T>
Vector<T> interleave(Vector<T> a, Vector<T> b) {
  constexpr size_t kLanes = kBytes / sizeof(T);
  constexpr size_t kPiece = 16 / sizeof(T);
  return [&]<size_t... I>(std::index_sequence<I...>) {
    return __builtin_shufflevector(
        a, b, (I % 2 * kLanes + I / kPiece * kPiece + kHalf * kPiece / 2 + I % kPiece / 2)...);
  }(std::make_index_sequence<kLanes>());
}

/// One vector's worth of rows, for the columns in sixteen bytes.
template <class T, class Source>
[[gnu::always_inline]] inline void transpose_piece(Source source, T* to, size_t stride) {
  const auto rows = [&](size_t first) __attribute__((always_inline)) {
    return load_pieces<kBytes, T>(source, first, 16 / sizeof(T));
  };
  const auto put = [&](size_t column, Vector<T> a, Vector<T> b) {
    store(to + column * stride, interleave<0, T>(a, b));
    store(to + (column + 1) * stride, interleave<1, T>(a, b));
  };
  if constexpr (sizeof(T) == 8) {
    put(0, rows(0), rows(1));
  } else {
    const Vector<T> a = rows(0), b = rows(1), c = rows(2), d = rows(3);
    put(0, interleave<0, T>(a, c), interleave<0, T>(b, d));
    put(2, interleave<1, T>(a, c), interleave<1, T>(b, d));
  }
}

// A band of rows at a time fills whole cache lines of the output while the input streams by. Those
// are more streams than the hardware follows, so the kernel fetches ahead on both sides.
template <class T, class Start>
void transpose_from(Start start_of, size_t n_rows, size_t n_fetched, size_t width, T* to,
                    size_t stride) {
  constexpr size_t kInLine = 64 / sizeof(T);
  constexpr size_t kPiece = 16 / sizeof(T);
  constexpr size_t kLanes = kBytes / sizeof(T);
  constexpr size_t kBand = 2 * kInLine;
  const size_t n_whole = width / kPiece * kPiece;
  for (size_t begin = 0; begin < n_rows; begin += kBand) {
    const size_t end = min(begin + kBand, n_rows);
    const size_t whole_end = end - (end - begin) % kLanes;
    for (size_t column = 0; column < n_whole; column += kPiece) {
      // Four turns share a line of each row, and each fetches a quarter of the next band's.
      for (size_t i = 0; end + kBand <= n_fetched && i < kBand / 4; ++i) {
        __builtin_prefetch(start_of(end + column % kInLine * 2 + i) + column / kInLine * kInLine);
      }
      for (size_t i = 0; i < 2 * kPiece; ++i) {
        __builtin_prefetch(to + (column + 8 + i % kPiece) * stride + begin + i / kPiece * kInLine,
                           1);
      }
      for (size_t row = begin; row < whole_end; row += kLanes) {
        transpose_piece([&](size_t i) { return start_of(row + i) + column; },
                        to + column * stride + row, stride);
      }
    }
    for (size_t column = whole_end < end ? 0 : n_whole; column < width; ++column) {
      for (size_t row = column < n_whole ? whole_end : begin; row < end; ++row)
        to[column * stride + row] = start_of(row)[column];
    }
  }
}

template <class T>
void transpose(const MatrixRows<T>& given, T* to, size_t stride) {
  const auto start_of = [first = given.first, step = given.stride](size_t row) {
    return first + static_cast<ptrdiff_t>(row) * step;
  };
  if (const uint32_t* listed = given.listed) {
    transpose_from([=](size_t i) { return start_of(listed[i]); }, given.n_rows, given.n_rows,
                   given.width, to, stride);
  } else {
    transpose_from(start_of, given.n_rows, SIZE_MAX, given.width, to, stride);
  }
}

void enclose(const float* values, size_t n, float* lowest, float* highest) {
  for_each_vector<float>(n, [=](auto at) {
    const Floats value = at(values);
    at.put(lowest, min(at(lowest), value));
    at.put(highest, max(at(highest), value));
  });
}

}  // namespace

template <>
const LibraryKernels& compiled<LibraryKernels, Level::ENSEL_LEVEL>() {
  static constexpr LibraryKernels table = {
      within<float>, within<double>, sum<float>,       sum<double>,       add<float>,
      add<double>,   narrow,         transpose<float>, transpose<double>, enclose};
  return table;
}

}  // namespace ensel::simd
