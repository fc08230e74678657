#pragma once

#include <algorithm>
#include <cstddef>
#include <graphonet/core/types.hpp>
#include <new>
#include <utility>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace graphonet::detail {

/// Aligns to cache lines, leaves new elements uninitialised, and asks for huge pages under large
/// blocks: a sparse shift reads rows at random, and would otherwise miss the TLB on each. It is
/// kept out of line, since a copy in every caller only slows the build.
template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U>
  explicit BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  [[gnu::noinline]] T* allocate(std::size_t count) {
    void* memory = ::operator new(count * sizeof(T), alignment(count));
#ifdef MADV_HUGEPAGE
    if (is_large(count)) {
      ::madvise(memory, count * sizeof(T), MADV_HUGEPAGE);
    }
#endif
    return static_cast<T*>(memory);
  }
  [[gnu::noinline]] void deallocate(T* memory, std::size_t count) {
    ::operator delete(memory, alignment(count));
  }

  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }

  friend bool operator==(BufferAllocator, BufferAllocator) = default;

 private:
  static constexpr std::size_t huge_page = std::size_t{1} << 21;
  static bool is_large(std::size_t count) { return count * sizeof(T) >= 2 * huge_page; }
  static std::align_val_t alignment(std::size_t count) {
    return std::align_val_t{is_large(count) ? huge_page : 64};
  }
};

/// A vector whose `resize` leaves new elements uninitialised.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

template <class T>
[[gnu::noinline]] void reallocate(Buffer<T>& buffer, Index count) {
  // Drawn batches differ a little in size, and each new largest would cost fresh pages.
  const Index size = std::max(count, std::ssize(buffer) + std::ssize(buffer) / 4);
  buffer = Buffer<T>();  // Frees first, and spares a copy of contents that nobody wants.
  buffer.resize(size);
}

/// Room for `count` elements. A buffer that is large enough keeps its memory and its contents.
template <class T>
T* ensure_size(Buffer<T>& buffer, Index count) {
  if (std::ssize(buffer) < count) {
    reallocate(buffer, count);
  }
  return buffer.data();
}

template <class T>
View<T> resize_view(Buffer<T>& buffer, Index rows, Index cols) {
  return {ensure_size(buffer, rows * cols), rows, cols};
}

}  // namespace graphonet::detail
