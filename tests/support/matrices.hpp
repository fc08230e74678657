#pragma once

#include <algorithm>
#include <graphonet/core/random.hpp>
#include <graphonet/graph/build.hpp>
#include <limits>
#include <vector>

namespace graphonet::test {

/// The largest difference between entries, over the larger of 1 and the largest entry of
/// `expected`. Infinite if the shapes differ or an entry is not finite.
template <class A, class B>
double distance(const A& actual, const B& expected) {
  const Matrix<double>& a = actual.template cast<double>();
  const Matrix<double>& b = expected.template cast<double>();
  if (a.rows() != b.rows() || a.cols() != b.cols() || !a.allFinite() || !b.allFinite()) {
    return std::numeric_limits<double>::infinity();
  }
  return a.size() == 0 ? 0 : (a - b).cwiseAbs().maxCoeff() / std::max(1.0, b.cwiseAbs().maxCoeff());
}

/// What `distance` may come to by rounding alone.
template <Real T>
inline constexpr double rounding = std::same_as<T, float> ? 2e-5 : 1e-12;

/// A matrix of standard normal entries.
template <Real T = double>
Matrix<T> random_matrix(Index rows, Index cols, std::uint64_t seed) {
  return Random(Key{seed}).normal_matrix<T>(rows, cols);
}

/// A directed graph with weights in [0.2, 1], loops and parallel edges, whose last node is
/// isolated.
template <Real T = double>
Graph<T> awkward_graph(Index nodes, Index edges, std::uint64_t seed) {
  Random random(Key{seed});
  std::vector<Edge> list{{0, 0, 0.5}, {0, 1, 0.25}, {0, 1, 0.75}};
  while (std::ssize(list) < edges) {
    list.push_back({random.below(nodes - 1), random.below(nodes - 1), random.uniform(0.2, 1)});
  }
  return from_edges<T>(nodes, list, {.duplicates = DuplicatePolicy::keep});
}

/// S as a dense matrix.
template <Real T>
Matrix<T> dense(const Graph<T>& graph) {
  return Matrix<T>(graph.to_sparse());
}

}  // namespace graphonet::test
