#pragma once

#include <array>
#include <graphonet/core/detail/pack.hpp>

// Products in which one side is a single row or column, as at the ends of a network on one signal.
// The matrix kernel would fill one lane of each pack there; these run along the other dimension.
namespace graphonet::detail {

/// out[i] += a[i, :]·b, for `rows` contiguous rows of length `depth`.
template <Real T>
void add_row_dots(const T* a, const T* b, Index rows, Index depth, T* out) {
  const Index whole = depth / lanes<T> * lanes<T>;
  for (Index row = 0; row < rows; ++row, a += depth) {
    Pack<T> sums{};
    for (Index k = 0; k < whole; k += lanes<T>) {
      sums += load(a + k) * load(b + k);
    }
    std::array<T, lanes<T>> parts;
    store(parts.data(), sums);
#pragma GCC unroll 4
    for (Index half = lanes<T> / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
      for (Index lane = 0; lane < half; ++lane) {
        parts[lane] += parts[lane + half];
      }
    }
    for (Index k = whole; k < depth; ++k) {
      parts[0] += a[k] * b[k];
    }
    out[row] += parts[0];
  }
}

template <Real T, int Packs>
void add_weighted_tile(const T* weights, const T* x, Index rows, Index width, T* out,
                       const Tile<T, Packs> tile) {
  std::array<Pack<T>, Packs> sums{};
  for (Index row = 0; row < rows; ++row) {
    const T weight = weights[row];
#pragma GCC unroll 4
    for (int j = 0; j < Packs; ++j) {
      sums[j] += weight * tile.load(x + row * width, j);
    }
  }
#pragma GCC unroll 4
  for (int j = 0; j < Packs; ++j) {
    tile.store(out, j, sums[j] + tile.load(out, j));
  }
}

/// out += Σ_i weights[i]·x[i, :], over `rows` rows.
template <Real T>
void add_weighted_rows(const T* weights, const T* x, Index rows, Index width, T* out) {
  for_each_tile<T, 4>(width, [&](auto tile, Index first) {
    add_weighted_tile(weights, x + first, rows, width, out + first, tile);
  });
}

}  // namespace graphonet::detail
