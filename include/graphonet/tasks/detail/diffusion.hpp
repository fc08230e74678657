#pragma once

#include <cmath>
#include <graphonet/core/random.hpp>
#include <graphonet/data/ids.hpp>
#include <graphonet/graph/edit.hpp>
#include <graphonet/shift/any_shift.hpp>
#include <graphonet/shift/normalize.hpp>
#include <vector>

namespace graphonet::detail {

/// Features for nodes that have none. Each node draws `width` random numbers from its id, and these
/// are averaged over its neighbourhood again and again, so that nodes of one community come to
/// agree. The last feature is the logarithm of the degree. Saved models rely on every detail of
/// this.
template <class = void>
Matrix<float> diffusion_features(const Graph<float>& graph, const Ids& ids, Index width) {
  const Index n = graph.size();
  constexpr Index steps = 8;
  std::vector<Edge> edges = to_edges(with_reverse_edges(graph));
  for (Edge& edge : edges) {
    edge.weight = 1;
  }
  Matrix<float> x(n, width);
  for (Index node = 0; node < n; ++node) {
    Key key{};
    for (const unsigned char letter : ids[node]) {
      key = key.child(letter);
    }
    x.row(node) = Random(key).normal_matrix(1, width);
    edges.push_back({node, node});
  }
  const Graph<float> links = from_edges<float>(n, edges);
  const AnyShift<float> mean(normalize(links, Normalization::random_walk));
  Matrix<float> next(n, width);
  for (Index step = 0; step < steps; ++step) {
    mean.apply(const_view(x), view(next));
    x.swap(next);
  }
  Matrix<float> features(n, width + 1);
  x.rowwise() -= x.colwise().mean().eval();
  for (Index node = 0; node < n; ++node) {
    features.row(node) << x.row(node).normalized(),
        std::log(static_cast<float>(links.neighbors(node).size()));
  }
  return features;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_ONCE(detail::diffusion_features)
