#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <graphonet/core/detail/pack.hpp>
#include <graphonet/graph/detail/csr.hpp>

// Sparse times dense. A row's sum stays in registers while its neighbours' rows stream past, and
// since those lie anywhere in memory, the row 48 cache lines ahead is fetched early.
namespace graphonet::detail {

/// y = S·x for some columns of x and y, whose rows are `x_row` and `y_row` apart.
template <Real T>
struct SparseProduct {
  const Csr<T>* pattern;
  const T* weights;  ///< One for each entry of `pattern`.
  const T* x;
  Index x_row;
  T* y;
  Index y_row;
};

inline constexpr int sparse_packs = pack_bytes == 64 ? 4 : 8;

template <Real T, int Packs>
[[gnu::noinline]] void gather_tile(const SparseProduct<T> p, const Tile<T, Packs> tile, Index begin,
                                   Index end) {
  constexpr int line = 64 / sizeof(T);
  const std::int64_t* const offsets = p.pattern->offsets.data();
  const NodeId* const columns = p.pattern->columns.data();
  const Index entries = p.pattern->entries();
  // A row that does not start on a cache line ends on one more.
  const bool straddles = (reinterpret_cast<std::uintptr_t>(p.x) | p.x_row * sizeof(T)) % 64 != 0;
  const Index ahead = 48 / (ceil_div(Packs * lanes<T>, line) + (straddles ? 1 : 0));
  for (Index row = begin; row < end; ++row) {
    std::array<Pack<T>, Packs> sums{};
    const NodeId* const later = columns + std::min(ahead, entries - offsets[row + 1]);
    for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      const T* const soon = p.x + later[entry] * p.x_row;
#pragma GCC unroll 4
      for (int column = 0; column < Packs * lanes<T>; column += line) {
        __builtin_prefetch(soon + column, 0, 2);
      }
      if (straddles) {
        __builtin_prefetch(soon + Packs * lanes<T> - 1, 0, 2);
      }
      const T* const source = p.x + columns[entry] * p.x_row;
#pragma GCC unroll 8
      for (int j = 0; j < Packs; ++j) {
        sums[j] = multiply_add(p.weights[entry], tile.load(source, j), sums[j]);
      }
    }
#pragma GCC unroll 8
    for (int j = 0; j < Packs; ++j) {
      tile.store(p.y + row * p.y_row, j, sums[j]);
    }
  }
}

template <Real T>
void gather_column(const SparseProduct<T>& p, Index begin, Index end) {
  for (Index row = begin; row < end; ++row) {
    T sum = 0;
    for (Index entry = p.pattern->offsets[row]; entry < p.pattern->offsets[row + 1]; ++entry) {
      sum += p.weights[entry] * p.x[p.pattern->columns[entry] * p.x_row];
    }
    p.y[row * p.y_row] = sum;
  }
}

/// Rows `begin` to `end` of `product`, `width` columns wide, on the calling thread.
template <Real T>
void gather_rows(const SparseProduct<T>& product, Index width, Index begin, Index end) {
  if (begin == end) {
    return;  // An empty signal's pointer is null, and must not be moved.
  }
  if (width == 1) {
    gather_column(product, begin, end);
    return;
  }
  for_each_tile<T, sparse_packs>(width, [&](auto tile, Index first) {
    SparseProduct<T> part = product;
    part.x += first;
    part.y += first;
    gather_tile(part, tile, begin, end);
  });
}

/// y = S·x, where S has the entries of `pattern` and the given `weights`. If y has fewer rows
/// than S, it gets the first.
template <Real T>
[[gnu::noinline]] void multiply_by_rows(const Csr<T>& pattern, const T* weights,
                                        const ConstView<T>& x, View<T> y) {
  const Index width = x.cols();
  parallel_rows(
      pattern, 4 + width / 4,
      [&](Index begin, Index end) {
        gather_rows<T>({&pattern, weights, x.data(), width, y.data(), width}, width, begin, end);
      },
      y.rows());
}

/// The same.
template <Real T>
void multiply_sparse(const Csr<T>& pattern, const T* weights, const ConstView<T>& x, View<T> y) {
  multiply_by_rows(pattern, weights, x, y);
}

/// y = S·x.
template <Real T>
void multiply_sparse(const Csr<T>& matrix, const ConstView<T>& x, View<T> y) {
  multiply_by_rows(matrix, matrix.weights.data(), x, y);
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::multiply_by_rows)
