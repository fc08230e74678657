#pragma once

#include <Eigen/Core>
#include <cstdio>
#include <stdexcept>

// The linker keeps one copy of each inline function, Eigen's and ours. If source files disagree on
// the width of a vector or on Eigen's allocator, the copies that it keeps do not fit together, and
// the heap is corrupted even though the files share no object. So each file compares its own layout
// with the one that the linker kept, before `main`.
namespace graphonet::detail {

#if defined(__AVX512F__)
inline constexpr int pack_bytes = 64;
#elif defined(__AVX__)
inline constexpr int pack_bytes = 32;
#else
inline constexpr int pack_bytes = 16;
#endif

/// What compiler flags decide, and all source files of a program must agree on.
struct VectorLayout {
  int real_bytes;
  int integer_bytes;
  int heap_alignment;  ///< Of Eigen's own allocator, or 0 where it calls `malloc` as it is.
};

// Not inline: each source file has its own.
constexpr VectorLayout own_layout{
    .real_bytes = pack_bytes,
#ifdef __AVX2__
    .integer_bytes = pack_bytes,
#else
    .integer_bytes = 16,
#endif
    .heap_alignment = EIGEN_MALLOC_ALREADY_ALIGNED != 0 ? 0 : EIGEN_DEFAULT_ALIGN_BYTES};

// Weak, so that it is merged exactly where inline functions are, and no optimiser assumes its
// value. g++ would merge an inline variable even between plug-ins that keep their functions apart.
// NOLINTNEXTLINE(misc-definitions-in-headers)
[[gnu::weak]] VectorLayout linked_layout = own_layout;

// Every source file compiles this, so it does without std::string.
[[noreturn, gnu::cold]] inline void refuse_layouts(const VectorLayout& a, const VectorLayout& b) {
  char message[600];
  std::snprintf(
      message, sizeof message,
      "graphonet: source files were compiled with different -march flags (or Eigen alignment "
      "macros, or -fsanitize=address), which would corrupt the heap. One has vectors of %d bytes "
      "(%d for integers) and a heap alignment of %d, and another has vectors of %d bytes (%d for "
      "integers) and a heap alignment of %d, where 0 is plain malloc. Compile every file that "
      "includes graphonet, and the target graphonet_compiled, with the same flags.",
      a.real_bytes, a.integer_bytes, a.heap_alignment, b.real_bytes, b.integer_bytes,
      b.heap_alignment);
  throw std::logic_error(message);
}

/// Runs once for each source file, before any of the program's own static objects is made.
[[gnu::constructor(101)]] static void require_linked_layout() {
  if (linked_layout.real_bytes != own_layout.real_bytes ||
      linked_layout.integer_bytes != own_layout.integer_bytes ||
      linked_layout.heap_alignment != own_layout.heap_alignment) {
    refuse_layouts(linked_layout, own_layout);
  }
}

}  // namespace graphonet::detail
