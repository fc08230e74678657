#pragma once

#include <graphonet/graph/build.hpp>
#include <string_view>
#include <utility>

namespace graphonet::detail {

/// The 0/1 matrix of the pairs of distinct nodes that `graph` joins with a weight other than 0.
/// Throws, saying `who` needs it, unless that is symmetric and has two nodes.
template <Real T>
Graph<double> simple_graph(const Graph<T>& graph, std::string_view who) {
  require(graph.size() >= 2, who, " needs at least 2 nodes, not ", graph.size());
  const Csr<T>& given = rows(graph);
  Csr<double> simple;
  simple.reserve(given.rows(), given.entries());
  for (Index row = 0; row < given.rows(); ++row) {
    Index last = -1;
    for (Index entry = given.offsets[row]; entry < given.offsets[row + 1]; ++entry) {
      const Index column = given.columns[entry];
      if (column != row && column != last && given.weights[entry] != 0) {
        simple.push(column, 1);
        last = column;
      }
    }
    simple.end_row();
  }
  Graph<double> result = graph_of(std::move(simple));
  require_symmetric(result, who);
  return result;
}

/// The share of a simple graph's pairs that are edges.
inline double density_of(const Graph<double>& simple) {
  const auto n = static_cast<double>(simple.size());
  return static_cast<double>(simple.entries()) / (n * (n - 1));
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::simple_graph)
