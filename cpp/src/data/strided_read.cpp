#include "data/strided_read.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "simd/library_kernels.hpp"

namespace ensel {
namespace {

struct Half {
  uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                        : exponent == 0 ? fraction * 0x1p-24
                                        : (fraction + 1024.0) * (1 << exponent) * 0x1p-25;
    return bits >> 15 != 0 ? -size : size;
  }
};

template <class T, bool kSwapped>
struct Load {
  double operator()(const char* address) const {
    std::array<char, sizeof(T)> bytes;
    std::memcpy(bytes.data(), address, sizeof(T));
    if constexpr (kSwapped) std::ranges::reverse(bytes);
    return static_cast<double>(std::bit_cast<T>(bytes));
  }
};

/// Calls `use(load)` with the function that turns one of the view's elements into a double.
template <class Use>
void with_loader(const ModelView& view, const Use& use) {
  const auto as = [&]<class T>(T) {
    view.byte_swapped ? use(Load<T, true>{}) : use(Load<T, false>{});
  };
  // clang-format off
  switch (view.element) {
    case Element::float16: return as(Half{});
    case Element::float32: return as(float{});
    case Element::float64: return as(double{});
    case Element::int8:    return as(int8_t{});
    case Element::int16:   return as(int16_t{});
    case Element::int32:   return as(int32_t{});
    case Element::int64:   return as(int64_t{});
    case Element::uint8:   return as(uint8_t{});
    case Element::uint16:  return as(uint16_t{});
    case Element::uint32:  return as(uint32_t{});
    case Element::uint64:  return as(uint64_t{});
  }
  // clang-format on
}

template <class RowAt>
void read(const Predictions& predictions, size_t model, size_t n_rows, RowAt row_at, double* out,
          const double* base) {
  const ModelView view = predictions.model(model);
  const size_t n_columns = predictions.n_columns();
  const auto address = [=](size_t i, size_t column) {
    return static_cast<const char*>(view.data) +
           static_cast<ptrdiff_t>(row_at(i)) * view.row_stride +
           static_cast<ptrdiff_t>(column) * view.column_stride;
  };
  with_loader(view, [=](auto load) {
    if (n_columns == 1) {
      for (size_t i = 0; i < n_rows; ++i) out[i] = (base ? base[i] : 0) + load(address(i, 0));
      return;
    }
    for (size_t i = 0, cell = 0; i < n_rows; ++i) {
      for (size_t column = 0; column < n_columns; ++column, ++cell) {
        out[cell] = (base ? base[cell] : 0) + load(address(i, column));
      }
    }
  });
}

template <class T>
const T* contiguous(const Predictions& predictions, size_t model, Element element) {
  const ModelView& view = predictions.model(model);
  const size_t n_columns = predictions.n_columns();
  const bool is_run = view.element == element && !view.byte_swapped &&
                      view.row_stride == static_cast<ptrdiff_t>(n_columns * sizeof(T)) &&
                      (n_columns == 1 || view.column_stride == sizeof(T)) &&
                      std::bit_cast<uintptr_t>(view.data) % alignof(T) == 0;
  return is_run ? static_cast<const T*>(view.data) : nullptr;
}

}  // namespace

void read_rows(const Predictions& predictions, size_t model, size_t begin, size_t end, double* out,
               const double* base) {
  const size_t n_columns = predictions.n_columns();
  const size_t n_cells = (end - begin) * n_columns;
  const auto& kernels = simd::kernels<simd::LibraryKernels>();
  if (const float* floats = contiguous_floats(predictions, model)) {
    kernels.add_floats(floats + begin * n_columns, base, n_cells, out);
  } else if (const double* doubles = contiguous_doubles(predictions, model)) {
    kernels.add_doubles(doubles + begin * n_columns, base, n_cells, out);
  } else {
    read(predictions, model, end - begin, [=](size_t i) { return begin + i; }, out, base);
  }
}

void add_column(const Predictions& predictions, size_t model, size_t column, size_t begin,
                size_t end, double* out) {
  const ModelView view = predictions.model(model);
  const char* top =
      static_cast<const char*>(view.data) + static_cast<ptrdiff_t>(column) * view.column_stride;
  with_loader(view, [=](auto load) {
    for (size_t row = begin; row < end; ++row)
      out[row - begin] += load(top + static_cast<ptrdiff_t>(row) * view.row_stride);
  });
}

void gather_rows(const Predictions& predictions, size_t model, std::span<const uint32_t> rows,
                 double* out, const double* base) {
  read(predictions, model, rows.size(), [=](size_t i) { return rows[i]; }, out, base);
}

const float* contiguous_floats(const Predictions& predictions, size_t model) {
  return contiguous<float>(predictions, model, Element::float32);
}

const double* contiguous_doubles(const Predictions& predictions, size_t model) {
  return contiguous<double>(predictions, model, Element::float64);
}

size_t native_size(const ModelView& view) {
  const size_t size = view.element == Element::float32   ? sizeof(float)
                      : view.element == Element::float64 ? sizeof(double)
                                                         : 0;
  const uintptr_t steps =
      reinterpret_cast<uintptr_t>(view.data) | static_cast<uintptr_t>(view.row_stride);
  return size > 0 && !view.byte_swapped && steps % size == 0 ? size : 0;
}

bool is_matrix_of(size_t size, const Predictions& predictions) {
  const ModelView& first = predictions.model(0);
  const size_t n_columns = predictions.n_columns();
  bool regular = native_size(first) == size;
  for (size_t model = 0; regular && model < predictions.n_models(); ++model) {
    const ModelView& view = predictions.model(model);
    regular = view.element == first.element && !view.byte_swapped &&
              view.row_stride == first.row_stride &&
              (n_columns == 1 || view.column_stride == static_cast<ptrdiff_t>(size)) &&
              reinterpret_cast<uintptr_t>(view.data) ==
                  reinterpret_cast<uintptr_t>(first.data) + model * n_columns * size;
  }
  return regular;
}

bool fits_float32(const Predictions& predictions) {
  using enum Element;
  for (size_t model = 0; model < predictions.n_models(); ++model) {
    const Element e = predictions.model(model).element;
    if (e == float64 || e == int32 || e == int64 || e == uint32 || e == uint64) return false;
  }
  return true;
}

}  // namespace ensel
