// Uninitialised, cache-aligned scratch memory.
//
// On a large array, filling it with zeros and faulting it in 4 kB at a time can each cost more
// than the kernel that uses it. A buffer does neither: it asks for huge pages instead.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace ensel {

template <class T>
  requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  Buffer() = default;

  explicit Buffer(size_t size) : size_(size) {
    size_t bytes = size * sizeof(T);
    const bool huge = bytes >= kHugePage;
    const size_t alignment = huge ? kHugePage : kCacheLine;
    bytes = (bytes + alignment - 1) / alignment * alignment;
    size_t room = bytes + alignment;
    storage_ = std::make_unique_for_overwrite<std::byte[]>(room);
    void* start = storage_.get();
    data_ = static_cast<T*>(std::align(alignment, bytes, start, room));
#ifdef __linux__
    if (huge) madvise(data_, bytes, MADV_HUGEPAGE);
#endif
  }

  Buffer(size_t size, T value) : Buffer(size) { std::fill_n(data_, size, value); }
  explicit Buffer(std::span<const T> values) : Buffer(values.size()) {
    std::ranges::copy(values, data_);
  }

  /// Both leave the other buffer empty.
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    storage_ = std::move(other.storage_);
    data_ = std::exchange(other.data_, nullptr);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t i) { return data_[i]; }
  const T& operator[](size_t i) const { return data_[i]; }

 private:
  static constexpr size_t kCacheLine = 64;
  static constexpr size_t kHugePage = size_t{2} << 20;

  std::unique_ptr<std::byte[]> storage_;
  T* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace ensel
