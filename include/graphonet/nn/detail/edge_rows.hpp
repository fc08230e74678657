#pragma once

#include <graphonet/graph/detail/edge_order.hpp>
#include <graphonet/nn/features.hpp>
#include <span>

namespace graphonet::detail {

template <Real T>
void require_edge_rows(const Csr<T>& graph, const Features<T>& edge_features) {
  require(edge_features.rows() == listed_count(graph), "the edge features have ",
          edge_features.rows(), " rows, but the graph lists ", listed_count(graph), " edges");
}

/// The row of `listed`, which has one for each listed edge of `graph`, that each of `entries`
/// takes. An entry that an edit added takes zeros.
template <Real T>
Features<T> edge_rows(const Csr<T>& graph, std::span<const Index> entries,
                      const Features<T>& listed) {
  const EdgeOrigins origins = usable_origins(graph);
  const FeatureData<T>& all = data_of(listed);
  Matrix<T> rows = Matrix<T>::Zero(std::ssize(entries), listed.cols());
  for (Index k = 0; k < rows.rows(); ++k) {
    const Index edge = origins.listed(entries[k]);
    if (edge >= 0 && all.is_sparse) {
      for (Index e = all.sparse.offsets[edge]; e < all.sparse.offsets[edge + 1]; ++e) {
        rows(k, all.sparse.columns[e]) += all.sparse.weights[e];
      }
    } else if (edge >= 0) {
      rows.row(k) = all.dense.row(edge);
    }
  }
  return rows;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::edge_rows)
