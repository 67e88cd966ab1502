// Views of *padded* memory, which may be read for kPaddingBytes past its end. That lets loops work
// in whole words and vectors, with no special case for the last few elements.
//
// A function that overruns takes one of these types. Only a Buffer makes them, and their parts stay
// padded. They convert to the plain types, but not back. A function that writes past the end must
// be given the end of a Buffer, since what follows any other part is in use.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>

#include "base/assertion.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace pinstripe {

inline constexpr size_t kPaddingBytes = 128;

template <typename T>
class Buffer;
template <typename T>
class PaddedSpan;
class PaddedView;

// The Buffer whose elements can be seen as T.
template <typename T>
using BufferOf =
    std::conditional_t<std::is_const_v<T>, const Buffer<std::remove_const_t<T>>, Buffer<T>>;

// For assertions on raw pointers. Only the address sanitizer can tell; without it, this is true.
inline bool HasPadding([[maybe_unused]] const void* end) {
#ifdef __SANITIZE_ADDRESS__
  return __asan_region_is_poisoned(const_cast<void*>(end), kPaddingBytes) == nullptr;
#else
  return true;
#endif
}

// The start of an array whose size is known from elsewhere.
template <typename T>
class PaddedPointer {
 public:
  PaddedPointer() = default;
  PaddedPointer(std::nullptr_t) {}
  PaddedPointer(BufferOf<T>& buffer) : at_(buffer.data()) {}
  template <typename U>
  PaddedPointer(PaddedPointer<U> other) requires std::is_same_v<const U, T> : at_(other) {}

  operator T*() const { return at_; }
  T* get() const { return at_; }
  PaddedPointer operator+(std::integral auto count) const { return At(at_ + count); }
  // `inside` points into the same array.
  PaddedPointer At(T* inside) const { return PaddedPointer(inside, 0); }

  PaddedSpan<T> span(size_t size) const { return {*this, size}; }
  PaddedView view(size_t size) const;

 private:
  template <typename U>
  friend PaddedPointer<U> AssumePadded(U* data, size_t size);
  friend PaddedSpan<T>;
  friend PaddedView;
  PaddedPointer(T* at, int /*unused*/) : at_(at) {}

  T* at_ = nullptr;
};

// The one way around these types, for `size` elements that no Buffer holds. Say why they are
// padded.
template <typename T>
PaddedPointer<T> AssumePadded(T* data, size_t size) {
  PIN_ASSERT(HasPadding(data + size));
  return {data, 0};
}

template <typename T>
class PaddedSpan : public std::span<T> {
 public:
  PaddedSpan() = default;
  PaddedSpan(PaddedPointer<T> start, size_t size) : std::span<T>(start.get(), size) {}
  PaddedSpan(BufferOf<T>& buffer) : PaddedSpan(buffer, buffer.size()) {}
  template <typename U>
  PaddedSpan(PaddedSpan<U> other) requires std::is_same_v<const U, T> : std::span<T>(other) {}

  PaddedPointer<T> start() const { return {this->data(), 0}; }
  PaddedSpan subspan(size_t first) const { return subspan(first, this->size() - first); }
  PaddedSpan subspan(size_t first, size_t count) const {
    PIN_ASSERT(first <= this->size() && count <= this->size() - first);
    return {start() + first, count};
  }
};

// It binds to a `std::string_view&`, so that parsers can take from its front. Never pass it as one
// to a function that assigns other text.
class PaddedView : public std::string_view {
 public:
  PaddedView() = default;
  PaddedView(PaddedPointer<const char> start, size_t size) : std::string_view(start.get(), size) {}

  PaddedPointer<const char> start() const { return {data(), 0}; }
  PaddedView substr(size_t first, size_t count = npos) const {
    const std::string_view part = std::string_view::substr(first, count);
    return {start().At(part.data()), part.size()};
  }
  // Unlike substr, these do not check or clamp.
  PaddedView Part(const char* from, size_t count) const {
    PIN_ASSERT(from >= begin() && from <= end() && count <= static_cast<size_t>(end() - from));
    return {start().At(from), count};
  }
  PaddedView Between(const char* from, const char* to) const { return Part(from, to - from); }
};

template <typename T>
PaddedView PaddedPointer<T>::view(size_t size) const {
  return {*this, size};
}

}  // namespace pinstripe
