#pragma once

#include <algorithm>
#include <graphonet/graph/build.hpp>
#include <graphonet/graph/detail/filter_entries.hpp>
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
  append,       ///< A new loop at each node, after those that it had.
};

/// A pass calls this and must not allocate, so an edit leaves `out` in its stored order.
template <Real T>
void edit_loops(const Csr<T>& in, LoopEdit edit, Csr<T>& out, T new_weight = 1) {
  if (edit == LoopEdit::none) {
    out = in;
    return;
  }
  out.clear();
  out.members = in.members;
  out.offsets.resize(in.rows() + 1);
  out.columns.resize(in.entries() + in.rows());
  out.weights.resize(in.entries() + in.rows());
  Index kept = 0;
  const auto keep = [&kept, columns = out.columns.data(), weights = out.weights.data()](
                        Index column, T weight) {
    columns[kept] = static_cast<NodeId>(column);
    weights[kept++] = weight;
  };
  for (Index row = 0; row < in.rows(); ++row) {
    const Index end = in.offsets[row + 1];
    Index entry = in.offsets[row];
    for (; entry < end && in.columns[entry] < row; ++entry) {
      keep(in.columns[entry], in.weights[entry]);
    }
    T loop = new_weight;
    for (; entry < end && in.columns[entry] == row; ++entry) {
      if (edit == LoopEdit::append) {
        keep(row, in.weights[entry]);
      } else {
        loop = in.weights[entry];
      }
    }
    if (edit != LoopEdit::remove) {
      keep(row, loop);
    }
    for (; entry < end; ++entry) {
      keep(in.columns[entry], in.weights[entry]);
    }
    out.offsets[row + 1] = kept;
  }
  out.columns.resize(kept);
  out.weights.resize(kept);
}

/// `edit_loops`, with the order of the listed edges.
template <Real T>
Graph<T> with_edited_loops(const Graph<T>& graph, LoopEdit edit) {
  const Csr<T>& in = rows(graph);
  Csr<T> out;
  edit_loops(in, edit, out);
  const EdgeOrigins before(listing_of(in));
  Buffer<Origin> origins(out.entries());
  for (Index row = 0; row < in.rows(); ++row) {
    // The entries on either side of the loops are the same in both.
    Index next = in.offsets[row];
    for (Index entry = out.offsets[row]; entry < out.offsets[row + 1]; ++entry) {
      Index loop = added_origin;
      for (; next < in.offsets[row + 1] && in.columns[next] == row; ++next) {
        loop = before.origin(next);
      }
      origins[entry] =
          static_cast<Origin>(out.columns[entry] == row ? loop : before.origin(next++));
    }
  }
  carry_through_edit(in, std::move(origins), out);
  return graph_of(std::move(out));
}

}  // namespace detail

/// `graph` with a loop of weight 1 at each node that has none. An existing loop keeps its weight;
/// of parallel loops, the last stays.
template <Real T>
Graph<T> with_loops(const Graph<T>& graph) {
  return detail::with_edited_loops(graph, detail::LoopEdit::add_missing);
}

/// `graph` less its loops.
template <Real T>
Graph<T> without_loops(const Graph<T>& graph) {
  return detail::with_edited_loops(graph, detail::LoopEdit::remove);
}

/// `graph` with the weight 1 on every entry.
template <Real T>
Graph<T> without_weights(const Graph<T>& graph) {
  detail::Csr<T> rows = detail::rows(graph);
  std::ranges::fill(rows.weights, T{1});
  return detail::graph_of(std::move(rows));
}

/// (S + Sᵀ)/2.
template <Real T>
Graph<T> symmetrize(const Graph<T>& graph) {
  const SparseMatrix<T> half = graph.to_sparse() / T{2};
  Graph<T> result(half + SparseMatrix<T>(half.transpose()));
  if (detail::rows(graph).members == nullptr) {
    return result;
  }
  detail::Csr<T> rows = detail::rows(result);
  rows.members = detail::rows(graph).members;
  return detail::graph_of(std::move(rows));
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
  std::vector<bool> is_kept(in.entries());
  std::vector<Index> kept;
  for (Index row = 0; row < in.rows(); ++row) {
    kept.resize(in.offsets[row + 1] - in.offsets[row]);
    std::iota(kept.begin(), kept.end(), in.offsets[row]);
    if (std::ssize(kept) > k) {
      std::nth_element(kept.begin(), kept.begin() + k, kept.end(), heavier);
      kept.resize(k);
    }
    for (const Index entry : kept) {
      is_kept[entry] = true;
    }
  }
  return detail::filter_entries(graph, [&](Index /*row*/, Index entry) { return is_kept[entry]; });
}

}  // namespace graphonet

GRAPHONET_COMPILE(detail::edit_loops)
GRAPHONET_COMPILE(with_loops)
GRAPHONET_COMPILE(without_loops)
GRAPHONET_COMPILE(symmetrize)
GRAPHONET_COMPILE(top_k)
