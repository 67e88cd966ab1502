// Growable arrays for the hot paths: never zeroed, and padded so that kernels may overrun.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/blocks.h"
#include "base/padded.h"

namespace pinstripe {

// kPaddingBytes past the end may be read and written, from the first call that sets a size.
template <typename T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(size_t size) { Reset(size); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { Free(); }

  T* data() { return data_; }
  const T* data() const { return data_; }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t i) { return PIN_ASSERT(i < size_), data_[i]; }
  const T& operator[](size_t i) const { return PIN_ASSERT(i < size_), data_[i]; }
  T& back() { return (*this)[size_ - 1]; }
  PaddedPointer<T> start() { return *this; }
  PaddedPointer<const T> start() const { return *this; }
  PaddedSpan<const T> span() const { return *this; }
  PaddedView view() const requires std::is_same_v<T, char> { return {*this, size_}; }

  void clear() { size_ = 0; }
  void reserve(size_t capacity) {
    if (capacity > capacity_ || data_ == nullptr) [[unlikely]]
      Grow(capacity);
  }
  // Keeps the contents; new elements are uninitialised.
  void resize(size_t size) {
    reserve(size);
    size_ = size;
  }
  // Drops the contents and gives `size` uninitialised elements.
  T* Reset(size_t size) {
    size_ = 0;
    resize(size);
    return data_;
  }
  T* Assign(size_t size, T value) {
    std::fill_n(Reset(size), size, value);
    return data_;
  }
  // Adds `count` uninitialised elements and returns the first.
  T* Extend(size_t count) {
    resize(size_ + count);
    return end() - count;
  }
  void push_back(T value) { *Extend(1) = value; }
  void Append(std::span<const T> values) {
    T* to = Extend(values.size());
    if (!values.empty()) std::memcpy(to, values.data(), values.size_bytes());
  }
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(block_bytes_, other.block_bytes_);
  }

 private:
  [[gnu::noinline]] void Grow(size_t capacity) {
    size_t block_bytes = std::max(capacity, 2 * capacity_) * sizeof(T) + kPaddingBytes;
    T* const grown = static_cast<T*>(AllocateBlock(block_bytes));
    if (size_ > 0) std::memcpy(grown, data_, size_ * sizeof(T));
    Free();
    data_ = grown;
    capacity_ = (block_bytes - kPaddingBytes) / sizeof(T);
    block_bytes_ = block_bytes;
  }
  void Free() {
    if (data_ != nullptr) FreeBlock(data_, block_bytes_);
  }

  T* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
  size_t block_bytes_ = 0;
};

// Appends text. Buffer::Append would take a literal's terminator too.
inline void Append(Buffer<char>& out, std::string_view text) { out.Append(text); }

}  // namespace pinstripe
