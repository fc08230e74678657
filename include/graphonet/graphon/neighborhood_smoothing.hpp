#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/graphon/detail/estimation/simple_graph.hpp>
#include <graphonet/graphon/estimate.hpp>
#include <graphonet/shift/any_shift.hpp>
#include <limits>
#include <utility>
#include <vector>

namespace graphonet {

/// How `neighborhood_smoothing` averages.
struct NeighborhoodSmoothingOptions {
  /// A node's neighbourhood is the nearest bandwidth·√(ln n / n) of the others; positive.
  double bandwidth = 1;
  /// A larger graph is refused: the method takes time as n³, and about 20·n² bytes.
  Index max_nodes = 5000;
};

namespace detail {

/// For i ≠ j, the largest difference between rows i and j of `walks`, outside columns i and j.
template <class = void>
Matrix<float> row_distances(const Matrix<float>& walks) {
  constexpr Index cached_rows = 16;
  const Index n = walks.rows();
  const auto largest = [&](Index i, Index j, Index begin, Index end) {
    const auto part = [&](Index row) { return walks.row(row).segment(begin, end - begin); };
    return begin < end ? (part(i) - part(j)).cwiseAbs().maxCoeff() : 0.0F;
  };
  Matrix<float> distances(n, n);
  distances.diagonal().setConstant(std::numeric_limits<float>::infinity());
  parallel_tasks(ceil_div(n, cached_rows), [&](Index task) {
    const Index end = std::min(n, (task + 1) * cached_rows);
    for (Index j = 0; j < end; ++j) {
      for (Index i = std::max(task * cached_rows, j + 1); i < end; ++i) {
        distances(i, j) = distances(j, i) =
            std::max({largest(i, j, 0, j), largest(i, j, j + 1, i), largest(i, j, i + 1, n)});
      }
    }
  });
  return distances;
}

/// Joins each node to its `count` nearest, and to any that tie with the last of them.
template <class = void>
Graph<float> nearest_nodes(const Matrix<float>& distances, Index count) {
  Csr<float> nearest;
  std::vector<float> sorted;
  for (Index i = 0; i < distances.rows(); ++i) {
    sorted.assign(&distances(i, 0), &distances(i, 0) + distances.cols());
    std::nth_element(sorted.begin(), sorted.begin() + count - 1, sorted.end());
    for (Index j = 0; j < distances.cols(); ++j) {
      if (distances(i, j) <= sorted[count - 1]) {
        nearest.push(j, 1);
      }
    }
    nearest.end_row();
  }
  return graph_of(std::move(nearest));
}

}  // namespace detail

/// Gives each node the mean row of A over the nodes most like it, and symmetrises that. Two nodes
/// are as far apart as their rows of A² in the largest entry. It assumes neither a low rank nor an
/// order by degree. Weights and loops are ignored. Throws past `max_nodes`, unless the graph is
/// undirected and has two nodes, and on an option out of range.
template <Real T>
GraphonEstimate neighborhood_smoothing(const Graph<T>& graph,
                                       const NeighborhoodSmoothingOptions& options = {}) {
  const Index n = graph.size();
  detail::require(n <= options.max_nodes, "neighbourhood smoothing takes time as the cube of the ",
                  n, " nodes, and is limited to max_nodes = ", options.max_nodes);
  detail::require(detail::is_positive(options.bandwidth), "the bandwidth is ", options.bandwidth,
                  "; it must be positive");
  const Graph<float> simple =
      detail::simple_graph(graph, "neighbourhood smoothing").template cast<float>();
  // All the sums below are whole numbers, which a float holds exactly.
  Matrix<float> adjacency = Matrix<float>::Zero(n, n);
  const detail::Csr<float>& rows = detail::rows(simple);
  rows.for_each([&](Index row, Index entry) { adjacency(row, rows.columns[entry]) = 1; });
  const double share =
      std::min(options.bandwidth * std::sqrt(std::log(n) / static_cast<double>(n)), 1.0);
  const Graph<float> nearest =
      detail::nearest_nodes(detail::row_distances(AnyShift<float>(simple) * adjacency),
                            std::max<Index>(1, std::llround(share * static_cast<double>(n - 1))));
  const Matrix<float> sums = AnyShift<float>(nearest) * adjacency;
  const auto mean = [&](Index i, Index j) {
    return sums(i, j) / static_cast<double>(nearest.neighbors(i).size());
  };
  Matrix<double> table = Matrix<double>::NullaryExpr(
      n, n, [&](Index i, Index j) { return (mean(i, j) + mean(j, i)) / 2; });
  detail::EstimateParts parts = detail::single_nodes(table.rowwise().sum());
  parts.table = std::move(table);
  return GraphonEstimate(std::move(parts));
}

}  // namespace graphonet

GRAPHONET_COMPILE(neighborhood_smoothing)
