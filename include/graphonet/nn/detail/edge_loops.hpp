#pragma once

#include <algorithm>
#include <array>
#include <graphonet/nn/layer.hpp>
#include <limits>

// The loops of attention that give one number for each edge of some rows, on the calling thread.
namespace graphonet::detail {

/// The slope of a LeakyRelu. It is looked up, since the sign of a score defeats branch prediction.
template <Real T>
class Leak {
 public:
  explicit Leak(double negative_slope) : slopes_{static_cast<T>(negative_slope), 1} {}

  T slope(T x) const { return slopes_[x > 0 ? 1 : 0]; }

 private:
  std::array<T, 2> slopes_;
};

/// p = the softmax of `score(row, column)` over each row's entries.
template <Real T, class Score>
void softmax_rows(const Csr<T>& edges, Index begin, Index end, T* p, const Score& score) {
  const std::int64_t* const offsets = edges.offsets.data();
  for (Index row = begin; row < end; ++row) {
    T largest = std::numeric_limits<T>::lowest();
    for (Index e = offsets[row]; e < offsets[row + 1]; ++e) {
      p[e] = score(row, edges.columns[e]);
      largest = std::max(largest, p[e]);
    }
    for (Index e = offsets[row]; e < offsets[row + 1]; ++e) {
      p[e] -= largest;
    }
  }
  exponentiate(p + offsets[begin], offsets[end] - offsets[begin]);
  for (Index row = begin; row < end; ++row) {
    T sum = 0;
    for (Index e = offsets[row]; e < offsets[row + 1]; ++e) {
      sum += p[e];
    }
    const T share = 1 / sum;
    for (Index e = offsets[row]; e < offsets[row + 1]; ++e) {
      p[e] *= share;
    }
  }
}

/// w_ij·a_iᵀ·b_j for some columns of a and b, whose rows are `stride` apart.
template <Real T>
struct EdgeProducts {
  const Csr<T>* edges;
  const T* weights;
  const T* a;
  const T* b;
  Index stride;
  T* by_entry;  ///< Each product is added to its entry's place here,
  T* by_row;    ///< and to its row's here, counted from the first row asked for.
};

/// In a deep network b has left the cache since the forward pass, so its rows are fetched early.
template <Real T, int Packs>
[[gnu::noinline]] void add_edge_products(const EdgeProducts<T> p, const Tile<T, Packs> tile,
                                         Index begin, Index end) {
  constexpr Index ahead = 32;
  constexpr int line = 64 / sizeof(T);
  const std::int64_t* const offsets = p.edges->offsets.data();
  const NodeId* const columns = p.edges->columns.data();
  const Index last = p.edges->entries() - 1;
  for (Index row = begin; row < end; ++row) {
    std::array<Pack<T>, Packs> own;
#pragma GCC unroll 4
    for (int j = 0; j < Packs; ++j) {
      own[j] = tile.load(p.a + row * p.stride, j);
    }
    T sum = 0;
    for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      const T* const soon = p.b + columns[std::min(entry + ahead, last)] * p.stride;
#pragma GCC unroll 4
      for (int column = 0; column < Packs * lanes<T>; column += line) {
        __builtin_prefetch(soon + column);
      }
      Pack<T> terms{};
#pragma GCC unroll 4
      for (int j = 0; j < Packs; ++j) {
        terms += own[j] * tile.load(p.b + columns[entry] * p.stride, j);
      }
      const T product = p.weights[entry] * sum_lanes<T>(terms);
      p.by_entry[entry] += product;
      sum += product;
    }
    p.by_row[row - begin] += sum;
  }
}

}  // namespace graphonet::detail
