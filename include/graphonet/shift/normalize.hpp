#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/core/normalization.hpp>
#include <graphonet/graph/degrees.hpp>
#include <graphonet/graph/edit.hpp>
#include <graphonet/shift/leading_eigenvalue.hpp>
#include <utility>

namespace graphonet {

namespace detail {

template <Real T>
Graph<T> divided(const Graph<T>& graph, double divisor) {
  Csr<T> result = rows(graph);
  for (T& weight : result.weights) {
    weight = static_cast<T>(weight / (divisor == 0 ? 1 : divisor));
  }
  return graph_of(std::move(result), graph.is_symmetric());
}

template <Real T>
Graph<T> divided_by_degrees(const Graph<T>& graph, DegreeScaling scaling) {
  Csr<T> result = rows(graph);
  Buffer<double> factors;
  scale_by_degrees(result, scaling, factors);
  return graph_of(std::move(result), scaling == DegreeScaling::symmetric && graph.is_symmetric());
}

template <Real T>
Graph<T> diagonal_minus(const Vector<T>& diagonal, const Graph<T>& graph) {
  std::vector<Edge> edges = to_edges(graph);
  for (Edge& edge : edges) {
    edge.weight = -edge.weight;
  }
  for (Index node = 0; node < graph.size(); ++node) {
    edges.push_back({node, node, diagonal[node]});
  }
  Csr<T> result = rows_of_edges<T>(graph.size(), edges, {});
  result.order.reset();
  result.members = rows(graph).members;
  return graph_of(std::move(result));
}

template <Real T>
void require_symmetric_or_nonnegative(const Graph<T>& graph) {
  if (std::ranges::any_of(rows(graph).weights, [](T weight) { return weight < 0; })) {
    require_symmetric(graph, "dividing negative weights by the largest eigenvalue");
  }
}

inline double converged_value(const LeadingEigenvalue& found) {
  require(found.converged, "the graph's largest eigenvalue did not converge in ", found.iterations,
          " iterations (last value ", found.value, "); choose another normalisation");
  return found.value;
}

}  // namespace detail

/// `graph` under `normalization`. Throws, naming the node, on a negative degree under a square
/// root, and if `leading_eigenvalue` is needed and does not apply or converge.
template <Real T>
Graph<T> normalize(const Graph<T>& graph, Normalization normalization) {
  switch (normalization) {
    case Normalization::none:
      break;
    case Normalization::by_size:
      return detail::divided(graph, static_cast<double>(graph.size()));
    case Normalization::by_eigenvalue: {
      detail::require_symmetric_or_nonnegative(graph);
      return detail::divided(graph, detail::converged_value(leading_eigenvalue(graph)));
    }
    case Normalization::symmetric:
      return detail::divided_by_degrees(graph, detail::DegreeScaling::symmetric);
    case Normalization::random_walk:
      return detail::divided_by_degrees(graph, detail::DegreeScaling::random_walk);
    case Normalization::laplacian:
      return detail::diagonal_minus(degrees(graph), graph);
    case Normalization::normalized_laplacian:
      return detail::diagonal_minus<T>(
          Vector<T>::Ones(graph.size()),
          detail::divided_by_degrees(graph, detail::DegreeScaling::symmetric));
  }
  return graph;
}

}  // namespace graphonet

GRAPHONET_COMPILE(detail::divided)
GRAPHONET_COMPILE(detail::divided_by_degrees)
GRAPHONET_COMPILE(normalize)
