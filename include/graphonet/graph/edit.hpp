#pragma once

#include <algorithm>
#include <graphonet/graph/build.hpp>
#include <graphonet/graph/graph.hpp>
#include <numeric>
#include <utility>
#include <vector>

namespace graphonet {
namespace detail {

/// What to do to the diagonal.
enum class LoopEdit : std::uint8_t {
  none,
  remove,
  add_missing,  ///< Exactly one loop a node: the last one it had, or a new one.
};

template <Real T>
void edit_loops(const Csr<T>& in, LoopEdit edit, Csr<T>& out, T new_weight = 1) {
  if (edit == LoopEdit::none) {
    out = in;
    return;
  }
  out.clear();
  out.reserve(in.rows(), in.entries() + in.rows());
  for (Index row = 0; row < in.rows(); ++row) {
    const Index end = in.offsets[row + 1];
    Index entry = in.offsets[row];
    for (; entry < end && in.columns[entry] < row; ++entry) {
      out.push(in.columns[entry], in.weights[entry]);
    }
    T loop = new_weight;
    for (; entry < end && in.columns[entry] == row; ++entry) {
      loop = in.weights[entry];
    }
    if (edit == LoopEdit::add_missing) {
      out.push(row, loop);
    }
    for (; entry < end; ++entry) {
      out.push(in.columns[entry], in.weights[entry]);
    }
    out.end_row();
  }
}

}  // namespace detail

/// `graph` with a loop of weight 1 at each node that has none. An existing loop keeps its weight;
/// of parallel loops, the last stays.
template <Real T>
Graph<T> with_loops(const Graph<T>& graph) {
  detail::Csr<T> rows;
  detail::edit_loops(detail::rows(graph), detail::LoopEdit::add_missing, rows);
  return detail::GraphAccess::adopt(std::move(rows));
}

/// `graph` less its loops.
template <Real T>
Graph<T> without_loops(const Graph<T>& graph) {
  detail::Csr<T> rows;
  detail::edit_loops(detail::rows(graph), detail::LoopEdit::remove, rows);
  return detail::GraphAccess::adopt(std::move(rows));
}

/// (S + Sᵀ)/2.
template <Real T>
Graph<T> symmetrize(const Graph<T>& graph) {
  const SparseMatrix<T> half = graph.to_sparse() / T{2};
  return Graph<T>(half + SparseMatrix<T>(half.transpose()));
}

/// Keeps the `k` largest entries of each row, by value; a tie goes to the lower node. The result
/// is seldom symmetric: see `symmetrize`. Throws if `k` is negative.
template <Real T>
Graph<T> top_k(const Graph<T>& graph, Index k) {
  detail::require(k >= 0, "top_k cannot keep ", k, " entries of a row");
  const detail::Csr<T>& in = detail::rows(graph);
  const auto heavier = [&](Index a, Index b) {
    return std::pair(in.weights[a], b) > std::pair(in.weights[b], a);
  };
  detail::Csr<T> out;
  std::vector<Index> kept;
  for (Index row = 0; row < in.rows(); ++row) {
    kept.resize(in.offsets[row + 1] - in.offsets[row]);
    std::iota(kept.begin(), kept.end(), in.offsets[row]);
    if (std::ssize(kept) > k) {
      std::nth_element(kept.begin(), kept.begin() + k, kept.end(), heavier);
      kept.resize(k);
      std::sort(kept.begin(), kept.end());
    }
    for (const Index entry : kept) {
      out.push(in.columns[entry], in.weights[entry]);
    }
    out.end_row();
  }
  return detail::GraphAccess::adopt(std::move(out));
}

}  // namespace graphonet

GRAPHONET_COMPILE(detail::edit_loops)
GRAPHONET_COMPILE(with_loops)
GRAPHONET_COMPILE(without_loops)
GRAPHONET_COMPILE(symmetrize)
GRAPHONET_COMPILE(top_k)
