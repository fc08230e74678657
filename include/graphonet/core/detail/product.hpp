#pragma once

#include <algorithm>
#include <array>
#include <graphonet/core/detail/buffer.hpp>
#include <graphonet/core/detail/product_kernel.hpp>
#include <graphonet/core/detail/vector_product.hpp>
#include <span>
#include <utility>

// Dense products of one block of rows of a tall, thin matrix, on the calling thread. Unlike Eigen's
// product they allocate nothing, and a row's bits do not depend on where its block starts.
namespace graphonet::detail {

/// A small matrix W of `depth` × `width`, with its rows `stride` apart.
template <Real T>
struct Weights {
  const T* data = nullptr;
  Index depth = 0;
  Index width = 0;
  Index stride = 0;
};

/// The first or, from lane `First` on, the second halves of two packs, in turns.
template <Real T, std::size_t First, std::size_t... Lane>
[[gnu::always_inline]] inline Pack<T> interleave(Pack<T> a, Pack<T> b,
                                                 std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (First + Lane / 2 + Lane % 2 * lanes<T>)...);
}

/// Writes the transpose of at most a square of packs: `rows` × `cols` entries of `from` become
/// `cols` whole packs of `to`.
template <Real T>
void transpose_square(const T* from, Index from_stride, Index rows, Index cols, T* to,
                      Index to_stride) {
  constexpr Index half = lanes<T> / 2;
  constexpr auto all = std::make_index_sequence<lanes<T>>();
  std::array<Pack<T>, lanes<T>> packs;
#pragma GCC unroll 16
  for (Index k = 0; k < lanes<T>; ++k) {
    packs[k] = Tail<T>(cols).load(from + std::min(k, rows - 1) * from_stride);
  }
#pragma GCC unroll 4
  for (Index round = 1; round < lanes<T>; round *= 2) {
    const auto old = packs;
#pragma GCC unroll 8
    for (Index k = 0; k < half; ++k) {
      packs[2 * k] = interleave<T, 0>(old[k], old[half + k], all);
      packs[2 * k + 1] = interleave<T, half>(old[k], old[half + k], all);
    }
  }
#pragma GCC unroll 16
  for (Index k = 0; k < lanes<T>; ++k) {
    if (k < cols) {
      store(to + k * to_stride, packs[k]);
    }
  }
}

/// W with each row on a whole number of packs, in `memory`. It is copied from `w`, which holds Wᵀ
/// if it is `transposed`, unless that is null and `memory` has it from an earlier call.
template <Real T>
Weights<T> pack_weights(const T* w, Index depth, Index width, bool transposed, Buffer<T>& memory) {
  const Index stride = width == 1 ? 1 : ceil_div(width, lanes<T>) * lanes<T>;
  T* const packed = ensure_size(memory, depth * stride);
  if (w == nullptr || width == 1) {
    std::copy_n(w, w != nullptr ? depth : 0, packed);
    return {packed, depth, width, stride};
  }
  for (Index j = 0; j < width; j += lanes<T>) {
    const Index count = std::min(lanes<T>, width - j);
    for (Index row = 0; transposed && row < depth; row += lanes<T>) {
      transpose_square(w + j * depth + row, depth, count, std::min(lanes<T>, depth - row),
                       packed + row * stride + j, stride);
    }
    for (Index row = 0; !transposed && row < depth; ++row) {
      store(packed + row * stride + j, Tail<T>(count).load(w + row * width + j));
    }
  }
  return {packed, depth, width, stride};
}

/// Y = start + X·W for `rows` rows. The rows of `start`, which may be null or Y, are `start_row`
/// apart.
template <Real T>
void multiply_by_weights(const T* x, Index rows, const Weights<T> w, const T* start,
                         Index start_row, T* y, std::span<Prefetcher> prefetchers) {
  if (w.width == 1) {
    for (Index row = 0; row < rows; ++row) {
      y[row] = start != nullptr ? start[row * start_row] : 0;
    }
    add_row_dots(x, w.data, rows, w.depth, y);
    return;
  }
  if (w.depth == 1 && w.width % lanes<T> == 0 && start != nullptr) {  // Too shallow for the tiles.
    for (Index row = 0; row < rows; ++row) {
      const T factor = x[row];
      for (Index j = 0; j < w.width; j += lanes<T>) {
        store(y + row * w.width + j,
              multiply_add(factor, load(w.data + j), load(start + row * start_row + j)));
      }
    }
    return;
  }
  multiply_block<T>({.a = x,
                     .a_row = w.depth,
                     .a_depth = 1,
                     .b = w.data,
                     .b_row = w.stride,
                     .start = start,
                     .start_row = start_row,
                     .c = y,
                     .c_row = w.width,
                     .rows = rows,
                     .depth = w.depth},
                    w.width, prefetchers);
}

/// sums += Aᵀ·B, where A is `rows` × `height` and B is `rows` × `width`.
template <Real T>
void add_transposed_product(const T* a, Index height, const T* b, Index width, Index rows, T* sums,
                            std::span<Prefetcher> prefetchers) {
  if (height == 1 || width == 1) {
    add_weighted_rows(height == 1 ? a : b, height == 1 ? b : a, rows, height * width, sums);
    return;
  }
  multiply_block<T>({.a = a,
                     .a_row = 1,
                     .a_depth = height,
                     .b = b,
                     .b_row = width,
                     .start = sums,
                     .start_row = width,
                     .c = sums,
                     .c_row = width,
                     .rows = height,
                     .depth = rows},
                    width, prefetchers);
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::multiply_by_weights)
GRAPHONET_COMPILE(detail::add_transposed_product)
