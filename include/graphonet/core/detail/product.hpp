#pragma once

#include <algorithm>
#include <graphonet/core/detail/buffer.hpp>
#include <graphonet/core/detail/product_kernel.hpp>
#include <graphonet/core/detail/vector_product.hpp>
#include <span>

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

/// W with each row on a whole number of packs, in `memory`. It is copied from `w`, which holds Wᵀ
/// if it is `transposed`, unless that is null and `memory` has it from an earlier call.
template <Real T>
Weights<T> pack_weights(const T* w, Index depth, Index width, bool transposed, Buffer<T>& memory) {
  const Index stride = width == 1 ? 1 : ceil_div(width, lanes<T>) * lanes<T>;
  T* const packed = ensure_size(memory, depth * stride);
  for (Index row = 0; w != nullptr && row < depth; ++row) {
    for (Index j = 0; transposed && j < width; ++j) {
      packed[row * stride + j] = w[j * depth + row];
    }
    for (Index j = 0; !transposed && j < width; j += lanes<T>) {
      const Tail<T> some(std::min(lanes<T>, width - j));
      width == 1 ? void(packed[row] = w[row])
                 : store(packed + row * stride + j, some.load(w + row * width + j));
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
  if (w.depth == 1 && w.width == w.stride && start != nullptr) {  // Too shallow for the tiles.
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
