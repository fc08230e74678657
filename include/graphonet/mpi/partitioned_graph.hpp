#pragma once

#include <graphonet/core/detail/counting.hpp>
#include <graphonet/core/detail/holder.hpp>
#include <graphonet/graph/graph.hpp>
#include <graphonet/mpi/detail/agreement.hpp>
#include <graphonet/mpi/detail/cutter.hpp>
#include <graphonet/shift/any_shift.hpp>
#include <graphonet/train/graphon_source.hpp>
#include <memory>
#include <string>
#include <utility>

namespace graphonet {
namespace mpi {

template <Real T>
class PartitionedGraph;

}  // namespace mpi

namespace detail {

template <Real T, class... Arguments>
mpi::PartitionedGraph<T> partitioned(Arguments&&... arguments) {
  return mpi::PartitionedGraph<T>(
      std::make_shared<GraphPart<T>>(std::forward<Arguments>(arguments)...));
}

}  // namespace detail

namespace mpi {

/// A graph whose rows are shared out between ranks. On each it is a `Shift` on that rank's nodes,
/// so a signal, a target and an output have only their rows. Any model runs on it, unless a
/// hand-written layer needs all nodes at once.
///
/// Copies share their memory. Unlike other graphs it holds buffers, so it serves one thread.
template <Real T = float>
class PartitionedGraph {
 public:
  /// The type of the signals.
  using Scalar = T;

  /// The number of nodes on this rank.
  Index size() const { return share().count; }
  /// The number of nodes on all ranks.
  Index whole_size() const { return part_->nodes(); }
  /// Which nodes are on this rank.
  Share share() const { return part_->share(); }
  /// The positions in [0, 1] of this rank's nodes if the graph was sampled, and otherwise empty.
  const Vector<double>& latents() const& { return part_->latents(); }
  /// The same of a temporary, as a copy.
  Vector<double> latents() const&& { return latents(); }
  /// The memory that this rank's edges and nodes take, without the buffers for signals.
  Index bytes() const { return part_->bytes(); }

  /// S(i, i) for the node that is number `node` on this rank. Throws if there is none.
  T loop_weight(Index node) const {
    detail::require_node(node, size());
    return part_->loop_weight(node);
  }

  /// This rank's rows of S·x, from its rows of x, unchecked: see `Shift`. Collective.
  void apply(ConstView<T> x, View<T> y) const { part_->apply(x, y, false); }
  /// The same for Sᵀ·x.
  void apply_transposed(ConstView<T> x, View<T> y) const { part_->apply(x, y, true); }

  /// The whole signal of which `x` is this rank's rows. Collective. Throws on a wrong shape.
  Matrix<T> gather(const Matrix<T>& x) const {
    return part_->ranks().together([&] {
      detail::require(x.rows() == size(), "the signal has ", x.rows(), " rows, but this rank has ",
                      size(), " nodes");
      return Matrix<T>(part_->gather(const_view(x), detail::Errand::gather));
    });
  }

  /// \cond
  explicit PartitionedGraph(std::shared_ptr<detail::GraphPart<T>> part) : part_(std::move(part)) {}

  detail::OwnPart<T> own_part(detail::ShiftHook /*hook*/, bool lists_edges) const {
    return part_->own_part(lists_edges);
  }
  /// \endcond

 private:
  detail::Holder<detail::GraphPart<T>> part_;
};

/// The graph that `graphonet::sample` draws from the same arguments, with its errors. Each rank
/// draws only its own rows, so no edge is sent. Collective. Throws unless all ranks give the
/// same size, key and options, and graphons that agree on a few values.
template <Real T = float, Graphon W>
PartitionedGraph<T> sample(const Communicator& ranks, const W& w, Index nodes, Key key,
                           const SamplingOptions& options = {}) {
  return ranks.together([&] {
    PartitionedGraph<T> part =
        detail::partitioned<T>(ranks, detail::EdgeModel(w, nodes, key, options), options.storage);
    std::string description;
    for (const auto& [name, value] : detail::graphon_settings(w, options)) {
      description += name == "type" ? "" : detail::text('[', name, ": ", value, ']');
    }
    detail::require_same_as_root(ranks.channel(), "partition different graphs", description);
    return part;
  });
}

/// Keeps this rank's even run of the nodes of `graph`, which is the same on all. A shift then sends
/// only the rows of a signal that reach another rank's nodes. Unless neighbours have close numbers,
/// that is nearly all of them: use `distribute`. Collective. Throws if the graphs differ.
template <Real T>
PartitionedGraph<T> partition(const Communicator& ranks, const Graph<T>& graph) {
  return ranks.together([&] {
    const Batch<T> whole{graph};
    detail::Piece<T> piece;
    detail::Cutter<T>(whole, graph, detail::counting_to(graph.size()))
        .cut(ranks.share(graph.size()), piece);
    PartitionedGraph<T> part(piece.take_part(ranks));
    detail::require_same_as_root(ranks.channel(), "partition different graphs",
                                 detail::rows_digest(detail::rows(graph)));
    return part;
  });
}

/// The graph of which `own_rows`, of any number × all nodes, follow the rows of the rank before.
/// No rank ever holds the whole. Collective. Throws unless that is square and finite.
template <class Derived>
PartitionedGraph<typename Derived::Scalar> join_rows(
    const Communicator& ranks, const Eigen::SparseMatrixBase<Derived>& own_rows) {
  using T = typename Derived::Scalar;
  return ranks.together([&] {
    detail::Csr<T> rows;
    detail::copy_sparse(own_rows, rows);
    rows.for_each([&](Index row, Index entry) {
      detail::require(detail::is_finite(rows.weights[entry]), "its rows are ", rows.weights[entry],
                      " at row ", row, ", column ", rows.columns[entry], "; they must be finite");
    });
    return detail::partitioned<T>(ranks, rows, own_rows.cols());
  });
}

}  // namespace mpi
}  // namespace graphonet
