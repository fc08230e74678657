#pragma once

#include <graphonet/nn/batch.hpp>
#include <graphonet/shift/detail/normalized_once.hpp>
#include <vector>

// What the sources that draw from one large graph share.
namespace graphonet::detail {

inline bool is_laplacian(Normalization normalization) {
  return normalization == Normalization::laplacian ||
         normalization == Normalization::normalized_laplacian;
}

template <Real T>
void require_node_rows(const Batch<T>& whole) {
  const Index n = whole.graph.size();
  require(whole.input.rows() == n && whole.target.rows() == n &&
              (whole.weights.size() == 0 || whole.weights.rows() == n),
          "the graph has ", n, " nodes, but the input has ", whole.input.rows(),
          " rows, the target ", whole.target.rows(), " and the weights ", whole.weights.rows());
}

/// A source would pass over a row whose weight is negative or NaN, so the loss could not refuse it.
template <Real T>
void require_loss_weights(const Batch<T>& whole) {
  for (Index row = 0; row < whole.weights.rows(); ++row) {
    for (const T weight : whole.weights.row(row)) {
      require_loss_weight(weight, "row", row);
    }
  }
}

template <Real T>
bool counts_in_loss(const Batch<T>& whole, Index node) {
  return whole.weights.size() == 0 || whole.weights.row(node).sum() > 0;
}

/// The rows that count in the loss. Throws if there are none.
template <Real T>
std::vector<NodeId> rows_in_loss(const Batch<T>& whole) {
  std::vector<NodeId> rows;
  for (Index row = 0; row < whole.target.rows(); ++row) {
    if (counts_in_loss(whole, row)) {
      rows.push_back(static_cast<NodeId>(row));
    }
  }
  require(!rows.empty(), "no row counts in the loss, so there are no seeds to draw");
  return rows;
}

}  // namespace graphonet::detail
