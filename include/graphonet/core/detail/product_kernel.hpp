#pragma once

#include <algorithm>
#include <array>
#include <graphonet/core/detail/pack.hpp>
#include <graphonet/core/detail/prefetcher.hpp>
#include <span>

// The kernel under every dense product. It holds a few rows by a few packs of the result in
// registers, while a column of A and a row of B at a time stream past.
namespace graphonet::detail {

/// C = start + A·B, with A(i, p) at a[i·a_row + p·a_depth] for p below `depth`.
/// A `start_row` of 0 repeats one row.
template <Real T>
struct BlockProduct {
  const T* a;
  Index a_row;
  Index a_depth;
  const T* b;
  Index b_row;
  const T* start;
  Index start_row;
  T* c;
  Index c_row;
  Index rows;
  Index depth;
};

inline constexpr int product_packs = pack_bytes == 64 ? 4 : 2;

/// A share of what is upcoming is fetched after this many rows of B. In rarer, larger bursts the
/// fetches fill the processor's queue, and the arithmetic waits behind them.
inline constexpr Index rows_between_prefetches = 16;

/// Writes those of the `Height` rows from `top` on that C has.
template <int Height, Real T, int Packs, class Sums>
[[gnu::always_inline]] inline void store_rows(const BlockProduct<T>& p, const Tile<T, Packs>& tile,
                                              Index top, const Sums& sums) {
#pragma GCC unroll 8
  for (int i = 0; i < Height; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < Packs; ++j) {
      if (top + i < p.rows) {
        tile.store(p.c + (top + i) * p.c_row, j, sums[i][j]);
      }
    }
  }
}

/// The `Height` rows of C from `top` on. With its innermost loops in a function of their own, g++
/// 12 makes this half as fast on AVX2.
template <int Height, Real T, int Packs>
[[gnu::always_inline]] inline void multiply_rows(const BlockProduct<T>& p,
                                                 const Tile<T, Packs>& tile, Index top,
                                                 std::span<Prefetcher> prefetchers) {
  // In place of a row past the end, the last is computed again and not stored: no second kernel.
  const auto row = [&](int i) { return std::min(top + i, p.rows - 1); };
  std::array<std::array<Pack<T>, Packs>, Height> sums;
#pragma GCC unroll 8
  for (int i = 0; i < Height; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < Packs; ++j) {
      sums[i][j] = p.start ? tile.load(p.start + row(i) * p.start_row, j) : Pack<T>{};
    }
  }
  Index b_place = 0;
  for (Index done = 0; done < p.depth; done += rows_between_prefetches) {
    prefetch_next(prefetchers);
    const Index count = std::min(rows_between_prefetches, p.depth - done);
    for (Index k = done * p.a_depth; k != (done + count) * p.a_depth;
         k += p.a_depth, b_place += p.b_row) {
      std::array<Pack<T>, Packs> b;
#pragma GCC unroll 4
      for (int j = 0; j < Packs; ++j) {
        b[j] = tile.load(p.b + b_place, j);
      }
#pragma GCC unroll 8
      for (int i = 0; i < Height; ++i) {
        const T* const factors = p.a + row(i) * p.a_row;
#pragma GCC unroll 4
        for (int j = 0; j < Packs; ++j) {
          sums[i][j] += factors[k] * b[j];
        }
      }
    }
  }
  store_rows<Height>(p, tile, top, sums);
}

inline constexpr Index most_copied_rows = 64;

/// Rows of B that lie far apart fall on a few sets of the cache, and evict each other. If they are
/// few and much used, this points `p` to a `copy` of them.
template <Real T, int Packs>
[[gnu::always_inline]] inline void bring_rows_together(BlockProduct<T>& p,
                                                       const Tile<T, Packs>& tile, T* copy) {
  const bool far_apart = p.b_row * sizeof(T) >= 512;
  const bool much_used = p.rows >= 64;
  if (!far_apart || !much_used || p.depth > most_copied_rows) {
    return;
  }
  for (Index k = 0; k < p.depth; ++k) {
#pragma GCC unroll 4
    for (int j = 0; j < Packs; ++j) {
      store(copy + (k * Packs + j) * lanes<T>, tile.load(p.b + k * p.b_row, j));
    }
  }
  p.b = copy;
  p.b_row = Packs * lanes<T>;
}

template <Real T, int Packs>
[[gnu::noinline]] void multiply_tile(BlockProduct<T> p, const Tile<T, Packs> tile,
                                     std::span<Prefetcher> prefetchers) {
  constexpr int height = 2 * Packs <= product_packs ? 8 : 6;
  alignas(64) std::array<T, most_copied_rows * Packs * lanes<T>> copy;
  bring_rows_together(p, tile, copy.data());
  for (Index top = 0; top < p.rows; top += height) {
    multiply_rows<height>(p, tile, top, prefetchers);
  }
}

/// Runs `product` over `width` columns on the calling thread.
template <Real T>
void multiply_block(const BlockProduct<T>& product, Index width,
                    std::span<Prefetcher> prefetchers = {}) {
  for (Prefetcher& prefetcher : prefetchers) {
    prefetcher.divide(ceil_div(width, product_packs * lanes<T>) * ceil_div(product.rows, 6) *
                      ceil_div(std::max<Index>(product.depth, 1), rows_between_prefetches));
  }
  for_each_tile<T, product_packs>(width, [&](auto tile, Index first) {
    BlockProduct<T> part = product;
    part.b += first;
    part.c += first;
    part.start = part.start ? part.start + first : nullptr;
    multiply_tile(part, tile, prefetchers);
  });
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::multiply_block)
