#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <graphonet/core/detail/pack.hpp>
#include <graphonet/graph/detail/csr.hpp>

// Sparse times dense, for a signal too large for the last cache. A strip of it, one cache line of
// every row, is copied side by side, where it does fit. A row then comes from memory once, and not
// once for each of its edges.
namespace graphonet::detail {

inline constexpr int strip_row_bytes = 64;
inline constexpr int strip_packs = strip_row_bytes / pack_bytes;

// How far ahead each stream is fetched, so that it arrives in time.
inline constexpr Index copied_rows_ahead = 32;
inline constexpr Index output_rows_ahead = 8;
inline constexpr Index entries_ahead = 256;
inline constexpr Index sources_ahead = 48;

/// Fetches memory that is used once, so that it does not push the strip out of the cache.
template <class Value>
[[gnu::always_inline]] inline void fetch_in_passing(const Value* place) {
  __builtin_prefetch(place, 0, 0);
}

/// Rows `begin` to `end` of the strip whose first row is at `x`.
template <Real T, int Packs>
[[gnu::noinline]] void copy_strip(const T* x, Index width, const Tile<T, Packs> tile, T* strip,
                                  Index begin, Index end) {
  for (Index row = begin; row < end; ++row) {
    fetch_in_passing(x + std::min(row + copied_rows_ahead, end - 1) * width);
#pragma GCC unroll 4
    for (int j = 0; j < Packs; ++j) {
      store(strip + (row * strip_packs + j) * lanes<T>, tile.load(x + row * width, j));
    }
  }
}

/// Rows `begin` to `end` of S·strip, into the columns that start at `y`.
template <Real T, int Packs>
[[gnu::noinline]] void gather_strip(const Csr<T>& pattern, const T* weights, const T* strip,
                                    const Tile<T, Packs> tile, T* y, Index width, Index begin,
                                    Index end) {
  constexpr Index line = strip_packs * lanes<T>;
  const std::int64_t* const offsets = pattern.offsets.data();
  const NodeId* const columns = pattern.columns.data();
  const Index entries = pattern.entries();
  Index entry = offsets[begin];
  for (Index row = begin; row < end; ++row) {
    const Index row_end = offsets[row + 1];
    for (const Index distance : {entries_ahead, entries_ahead + 16}) {  // Two cache lines.
      fetch_in_passing(columns + std::min(entry + distance, entries));
      fetch_in_passing(weights + std::min(entry + distance, entries));
    }
    fetch_in_passing(y + std::min(row + output_rows_ahead, end - 1) * width);
    const NodeId* const soon = columns + std::min(sources_ahead, entries - row_end);
    std::array<Pack<T>, Packs> sums{};
    for (; entry < row_end; ++entry) {
      __builtin_prefetch(strip + soon[entry] * line);
      const T* const source = strip + columns[entry] * line;
#pragma GCC unroll 4
      for (int j = 0; j < Packs; ++j) {
        sums[j] = multiply_add(weights[entry], load(source + j * lanes<T>), sums[j]);
      }
    }
#pragma GCC unroll 4
    for (int j = 0; j < Packs; ++j) {
      tile.store(y + row * width, j, sums[j]);
    }
  }
}

/// y = S·x, through a `strip` of `strip_row_bytes` for each row of x.
template <Real T>
void multiply_strips(const Csr<T>& pattern, const T* weights, const ConstView<T>& x, View<T> y,
                     T* strip) {
  const Index width = x.cols();
  for_each_tile<T, strip_packs>(width, [&](auto tile, Index first) {
    parallel_ranges(x.rows(), 16, [&](Index begin, Index end) {
      copy_strip(x.data() + first, width, tile, strip, begin, end);
    });
    parallel_rows(pattern, 16, [&](Index begin, Index end) {
      gather_strip(pattern, weights, strip, tile, y.data() + first, width, begin, end);
    });
  });
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::multiply_strips)
