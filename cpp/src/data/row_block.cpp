#include "data/row_block.hpp"

#include "data/strided_read.hpp"
#include "simd/library_kernels.hpp"

namespace ensel {
namespace {

constexpr size_t kFewestToTranspose = 8;  // Rows, and models.
constexpr size_t kWidestSpread = 24;      // In bytes transposed for each value that is wanted.

uintptr_t address_of(const ModelView& view) { return reinterpret_cast<uintptr_t>(view.data); }

bool is_strided(const ModelView& view) {
  return native_size(view) > 0 && view.row_stride > static_cast<ptrdiff_t>(native_size(view));
}

const simd::LibraryKernels& library_kernels() { return simd::kernels<simd::LibraryKernels>(); }

}  // namespace

RowBlock::RowBlock(const Predictions& predictions, size_t begin, size_t end,
                   std::span<const size_t> models)
    : predictions_(predictions), begin_(begin), n_rows_(end - begin) {
  transpose(models);
}

RowBlock::RowBlock(const Predictions& predictions, std::span<const uint32_t> rows,
                   std::span<const size_t> models)
    : predictions_(predictions), begin_(rows.front()), n_rows_(rows.size()) {
  if (rows.back() - rows.front() + 1 != rows.size() || !std::ranges::is_sorted(rows)) {
    scattered_ = rows;
    begin_ = 0;
  }
  transpose(models);
}

void RowBlock::transpose(std::span<const size_t> models) {
  const size_t n_models = models.empty() ? predictions_.n_models() : models.size();
  if (predictions_.n_columns() > 1 || std::min(n_models, n_rows_) < kFewestToTranspose) return;
  // Some models may have been replaced by copies of their own, which are read as they lie.
  const ModelView* lowest = nullptr;
  size_t n_strided = 0;
  uintptr_t last = 0;
  for (size_t i = 0; i < n_models; ++i) {
    const ModelView& view = predictions_.model(models.empty() ? i : models[i]);
    if (!is_strided(view)) continue;
    if (n_strided++ == 0) lowest = &view;
    if (view.element != lowest->element || view.row_stride != lowest->row_stride) return;
    if (address_of(view) < address_of(*lowest)) lowest = &view;
    last = std::max(last, address_of(view));
  }
  if (n_strided < kFewestToTranspose) return;
  const size_t size = native_size(*lowest);
  // Models less than a row apart are in one array, and so is whatever lies between them.
  const size_t width = (last - address_of(*lowest)) / size + 1;
  const ptrdiff_t row_values = lowest->row_stride / static_cast<ptrdiff_t>(size);
  if (width * size > kWidestSpread * n_strided || static_cast<ptrdiff_t>(width) > row_values)
    return;

  first_ = address_of(*lowest);
  const size_t line = 64 / size;  // An odd number of cache lines spreads the runs over its sets.
  stride_ = (n_rows_ + line - 1) / line * line | line;
  const auto copy = [&]<class T>(Buffer<T>& runs, auto kernel) {
    runs = Buffer<T>(width * stride_);
    kernel({static_cast<const T*>(lowest->data) + static_cast<ptrdiff_t>(begin_) * row_values,
            row_values, n_rows_, width, scattered_.data()},
           runs.data(), stride_);
  };
  size == sizeof(float) ? copy(floats_, library_kernels().transpose_floats)
                        : copy(doubles_, library_kernels().transpose_doubles);
}

size_t RowBlock::run_of(size_t model) const {
  const size_t size = floats_.empty() ? sizeof(double) : sizeof(float);
  return (address_of(predictions_.model(model)) - first_) / size * stride_;
}

const float* RowBlock::floats(size_t model) const {
  if (!floats_.empty() && is_strided(predictions_.model(model))) return &floats_[run_of(model)];
  const float* own = scattered_.empty() ? contiguous_floats(predictions_, model) : nullptr;
  return own != nullptr ? own + begin_ * predictions_.n_columns() : nullptr;
}

void RowBlock::read(size_t model, double* out) const {
  const bool is_copied = stride_ > 0 && is_strided(predictions_.model(model));
  if (is_copied && !floats_.empty()) {
    library_kernels().add_floats(&floats_[run_of(model)], nullptr, n_rows_, out);
  } else if (is_copied) {
    library_kernels().add_doubles(&doubles_[run_of(model)], nullptr, n_rows_, out);
  } else if (scattered_.empty()) {
    read_rows(predictions_, model, begin_, begin_ + n_rows_, out);
  } else {
    gather_rows(predictions_, model, scattered_, out, nullptr);
  }
}

}  // namespace ensel
