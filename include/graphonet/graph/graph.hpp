#pragma once

#include <atomic>
#include <cmath>
#include <cstdint>
#include <graphonet/core/detail/holder.hpp>
#include <graphonet/core/detail/owning_span.hpp>
#include <graphonet/graph/detail/csr.hpp>
#include <graphonet/graph/detail/edge_order.hpp>
#include <memory>
#include <mutex>
#include <span>
#include <utility>

namespace graphonet {

template <Real T>
class Graph;

namespace detail {

template <Real T>
struct GraphData {
  Csr<T> rows;
  // Inference never needs the transpose, so it is made on first use.
  mutable std::once_flag transposed_once;
  mutable Csr<T> transposed;
  mutable std::atomic<bool> symmetric = false;  ///< False too until that is known.
  /// The `AnyShift` that it was normalised from, if `normalized_once` made it.
  mutable std::shared_ptr<const void> original;
};

/// The graph of `rows`, which must be square, finite and sorted; `known_symmetric` spares the
/// transpose.
template <Real T>
Graph<T> graph_of(Csr<T> rows, bool known_symmetric = false) {
  auto data = std::make_shared<GraphData<T>>();
  data->rows = std::move(rows);
  if (known_symmetric) {
    std::call_once(data->transposed_once, [&] { data->symmetric = true; });
  }
  return Graph<T>(std::shared_ptr<const GraphData<T>>(std::move(data)));
}

template <Real T>
const Csr<T>& transposed_rows(const GraphData<T>& data) {
  std::call_once(data.transposed_once, [&] {
    transpose(data.rows, data.rows.rows(), data.transposed);
    data.symmetric = data.transposed == data.rows;
    if (data.symmetric) {
      data.transposed = {};
    }
  });
  return data.symmetric ? data.rows : data.transposed;
}

template <Real T>
const Csr<T>& rows(const Graph<T>& graph) {
  return graph.storage()->rows;
}

template <Real T>
const Csr<T>& transposed_rows(const Graph<T>& graph) {
  return transposed_rows(*graph.storage());
}

}  // namespace detail

/// A weighted, directed graph as the sparse matrix S, where S(i, j) is the weight with which node
/// j reaches node i. An undirected graph is a symmetric one. It holds up to 2³¹ − 1 nodes and any
/// number of entries. It never changes: copies share its memory, and threads may share it freely.
template <Real T = float>
class Graph {
 public:
  /// The type of the weights.
  using Scalar = T;

  /// The graph of no nodes, which is also what a move leaves behind.
  Graph() : data_(std::make_shared<detail::GraphData<T>>()) {}

  /// The graph of the entries that `matrix` stores. Throws unless it is square and finite.
  template <class Derived>
  explicit Graph(const Eigen::SparseMatrixBase<Derived>& matrix) {
    require_square(matrix.rows(), matrix.cols());
    detail::Csr<T> rows;
    detail::copy_sparse(matrix, rows);
    *this = checked(std::move(rows));
  }

  /// The graph of the non-zero entries of `matrix`. Throws unless it is square and finite.
  template <class Derived>
  explicit Graph(const Eigen::DenseBase<Derived>& matrix) {
    require_square(matrix.rows(), matrix.cols());
    Matrix<T> copy;
    const ConstView<T> dense = detail::as_signal(matrix, copy);
    detail::Csr<T> rows;
    for (Index i = 0; i < dense.rows(); ++i) {
      for (Index j = 0; j < dense.cols(); ++j) {
        if (detail::is_nonzero(dense(i, j))) {
          rows.push(j, dense(i, j));
        }
      }
      rows.end_row();
    }
    *this = checked(std::move(rows));
  }

  /// The number of nodes.
  Index size() const { return data_->rows.rows(); }

  /// The number of stored entries: an undirected edge counts twice, and a loop once.
  Index entries() const { return data_->rows.entries(); }

  /// The number of listed edges, which is the number of rows in a model's edge inputs and outputs.
  /// Edits that add or remove entries leave it as it is: see `edge_list`.
  Index edge_count() const { return detail::listed_count(data_->rows); }

  /// The number of graphs in a batch that `batch_graphs` made, and otherwise 1.
  Index graph_count() const {
    return data_->rows.members != nullptr ? data_->rows.members->count : 1;
  }

  /// The nodes that reach `node`, in increasing order. Throws if there is no such node.
  std::span<const std::int32_t> neighbors(Index node) const& {
    return data_->rows.part_of(data_->rows.columns, node);
  }
  /// The same of a temporary, kept alive by the result.
  detail::OwningSpan<std::int32_t> neighbors(Index node) const&& {
    return {neighbors(node), data_.share()};
  }

  /// The weights that go with `neighbors(node)`. Throws if there is no such node.
  std::span<const T> weights(Index node) const& {
    return data_->rows.part_of(data_->rows.weights, node);
  }
  /// The same of a temporary, kept alive by the result.
  detail::OwningSpan<T> weights(Index node) const&& { return {weights(node), data_.share()}; }

  /// Whether S = Sᵀ exactly.
  bool is_symmetric() const { return &detail::transposed_rows(*data_) == &data_->rows; }

  /// S as an Eigen matrix, with parallel edges summed.
  SparseMatrix<T> to_sparse() const { return detail::to_eigen(data_->rows, size()); }

  /// The same graph with weights of type `U`. Throws if a weight overflows.
  template <Real U>
  Graph<U> cast() const {
    if constexpr (std::same_as<U, T>) {
      return *this;
    } else {
      const detail::Csr<T>& rows = data_->rows;
      return Graph<U>::checked({rows.offsets,
                                rows.columns,
                                {rows.weights.begin(), rows.weights.end()},
                                rows.order,
                                rows.members},
                               data_->symmetric);
    }
  }

  /// \cond
  explicit Graph(std::shared_ptr<const detail::GraphData<T>> data) : data_(std::move(data)) {}
  const detail::Holder<const detail::GraphData<T>>& storage() const { return data_; }
  /// \endcond

 private:
  template <Real>
  friend class Graph;

  static void require_square(Index rows, Index cols) {
    detail::require(rows == cols, "a graph's matrix must be square, not ", rows, " x ", cols);
  }

  static Graph checked(detail::Csr<T> rows, bool known_symmetric = false) {
    rows.for_each([&](Index row, Index entry) {
      detail::require(detail::is_finite(rows.weights[entry]), "the graph's matrix is ",
                      rows.weights[entry], " at row ", row, ", column ", rows.columns[entry],
                      "; it must be finite");
    });
    return detail::graph_of(std::move(rows), known_symmetric);
  }

  detail::Holder<const detail::GraphData<T>> data_;
};

/// A graph takes the scalar type of its matrix.
template <class Derived>
Graph(const Eigen::SparseMatrixBase<Derived>&) -> Graph<typename Derived::Scalar>;

/// A graph takes the scalar type of its matrix.
template <class Derived>
Graph(const Eigen::DenseBase<Derived>&) -> Graph<typename Derived::Scalar>;

}  // namespace graphonet
