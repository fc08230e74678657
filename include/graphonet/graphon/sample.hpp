#pragma once

#include <graphonet/core/detail/holder.hpp>
#include <graphonet/graph/graph.hpp>
#include <graphonet/graphon/detail/sampling/sample_rows.hpp>
#include <graphonet/shift/detail/bit_kernel.hpp>
#include <graphonet/shift/detail/sparse_kernel.hpp>
#include <memory>
#include <utility>

namespace graphonet {

/// A graph that `sample` drew: the shift operator S = A/(ρn), where A is symmetric, holds only 0
/// and 1, and has no loops. It never changes: copies share its memory, and threads may share it.
template <Real T = float>
class SampledGraph {
 public:
  /// The type of the signals.
  using Scalar = T;

  /// The number of nodes, n.
  Index size() const { return data_->model.size(); }
  /// The number of ones in A: twice the number of edges.
  Index entries() const { return data_->entries; }
  /// Each node's position in [0, 1].
  const Vector<double>& latents() const& { return data_->model.latents(); }
  /// The same of a temporary, as a copy.
  Vector<double> latents() const&& { return latents(); }
  /// How the edges are held; never `EdgeStorage::automatic`.
  EdgeStorage storage() const { return data_->storage; }

  /// The memory that the edges and the nodes take.
  Index bytes() const {
    const Graph<T>& sparse = data_->sparse;
    return data_->model.bytes() + data_->bits.bytes() + 8 * sparse.size() +
           Index{sizeof(detail::NodeId) + sizeof(T)} * sparse.entries();
  }

  /// S(node, node), which is 0.
  T loop_weight(Index /*node*/) const { return 0; }

  /// S as a list of entries. With sparse storage it shares this graph's memory.
  Graph<T> to_graph() const {
    return storage() == EdgeStorage::sparse ? data_->sparse : with_weight(data_->weight);
  }

  /// A as a list of entries, each of weight 1.
  Graph<T> adjacency() const { return with_weight(1); }

  /// y = S·x, unchecked: see `Shift`. It allocates nothing.
  void apply(ConstView<T> x, View<T> y) const {
    if (storage() == EdgeStorage::bits) {
      detail::multiply_bits(data_->bits, data_->weight, x, y);
    } else if (storage() == EdgeStorage::sparse) {
      detail::multiply_sparse(detail::rows(data_->sparse), x, y);
    } else {
      detail::multiply_drawn(data_->model, 0, data_->weight, x, y);
    }
  }

  /// y = Sᵀ·x, which is S·x.
  void apply_transposed(ConstView<T> x, View<T> y) const { apply(x, y); }

  /// \cond
  SampledGraph(detail::EdgeModel model, EdgeStorage wanted);
  /// \endcond

 private:
  struct Data {
    /// The graph of no nodes.
    Data() : Data({[](double, double) { return 0.0; }, 0, Key{}, {}}, EdgeStorage::sparse) {}
    Data(detail::EdgeModel edge_model, EdgeStorage wanted)
        : model(std::move(edge_model)),
          storage(wanted == EdgeStorage::automatic ? model.best_storage() : wanted),
          weight(model.weight<T>()) {
      if (storage == EdgeStorage::bits) {
        bits = detail::sample_bit_rows(model, 0, model.size());
        entries = bits.entries();
      } else if (storage == EdgeStorage::sparse) {
        sparse = symmetric(detail::sample_sparse_rows(model, 0, model.size(), weight));
        entries = sparse.entries();
      } else {
        // This pass also meets any bad value of W, so that no later shift throws.
        entries = detail::count_drawn(model, 0, model.size());
      }
    }

    detail::EdgeModel model;
    EdgeStorage storage;
    T weight;
    detail::BitRows bits;
    Graph<T> sparse;
    Index entries = 0;
  };

  static Graph<T> symmetric(detail::Csr<T> rows) { return detail::graph_of(std::move(rows), true); }

  Graph<T> with_weight(T weight) const;

  detail::Holder<const Data> data_;
};

/// \cond
template <Real T>
SampledGraph<T>::SampledGraph(detail::EdgeModel model, EdgeStorage wanted)
    : data_(std::make_shared<const Data>(std::move(model), wanted)) {}
/// \endcond

template <Real T>
Graph<T> SampledGraph<T>::with_weight(T weight) const {
  if (storage() == EdgeStorage::bits) {
    return symmetric(detail::to_csr(data_->bits, weight));
  }
  if (storage() == EdgeStorage::matrix_free) {
    return symmetric(detail::sample_sparse_rows(data_->model, 0, size(), weight));
  }
  const detail::Csr<T>& rows = detail::rows(data_->sparse);
  return symmetric({rows.offsets, rows.columns, detail::Buffer<T>(entries(), weight)});
}

/// Draws a graph in which nodes i ≠ j are joined with probability ρ·W(uᵢ, uⱼ), independently. The
/// graph depends on `key`, but not on the storage, on `T` or on the number of threads. With equal
/// options, a graph whose latents begin with another's has that other on its first nodes.
///
/// The graph keeps a copy of `w`, which only matrix-free storage calls again. Throws on a negative
/// node count or an option out of range and, giving u and v, where W is found to be NaN, outside
/// [0, 1], above its bound or not symmetric. Symmetry is tried on every pair up to 32 nodes, and on
/// a random few beyond.
template <Real T = float, Graphon W>
SampledGraph<T> sample(W w, Index nodes, Key key, const SamplingOptions& options = {}) {
  return {detail::EdgeModel(std::move(w), nodes, key, options), options.storage};
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(SampledGraph)
