#pragma once

#include <graphonet/nn/batch.hpp>
#include <graphonet/train/detail/normalized_graph.hpp>

// What the sources that draw from one large graph share.
namespace graphonet::detail {

template <Real T>
AnyShift<T> normalized_shift(const Graph<T>& graph, Normalization normalization) {
  if (normalization == Normalization::none) {
    return graph;
  }
  return NormalizedGraph<T>(graph, normalization);
}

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

template <Real T>
bool counts_in_loss(const Batch<T>& whole, Index node) {
  if (whole.weights.size() == 0) {
    return true;
  }
  for (const T weight : whole.weights.row(node)) {
    require(is_finite(weight) && weight >= 0, "row ", node, " has the weight ", weight,
            "; it must be finite and not negative");
  }
  return whole.weights.row(node).sum() > 0;
}

}  // namespace graphonet::detail
