#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/graphon_network.hpp>
#include <graphonet/graphon/detail/argsort.hpp>
#include <type_traits>
#include <vector>

// How far a network on a graph is from the same network on the graphon. Node i of the graph lies at
// `latents[i]`, and gets the signals' values there.
namespace graphonet {
namespace detail {

inline void require_placed(Index nodes, const Vector<double>& latents) {
  require(nodes > 0 && latents.size() == nodes,
          "a gap needs a node, and a latent for each; there are ", nodes, " nodes and ",
          latents.size(), " latents");
  require_latents(latents);
}

}  // namespace detail

/// ‖Φ(X; H, W) − Φₙ‖ in L², the left side of Lemma 1. Φₙ is the step function of the output on
/// `graph`, with the nodes in order of their latents. Throws what `graphon_output` does, and unless
/// there is a latent for each node.
template <Real T, Graphon W, GraphonSignal X>
Refined<double> output_gap(const Model<T>& model, const Vector<T>& parameters, const W& w,
                           const X& input, const std::type_identity_t<AnyShift<T>>& graph,
                           const Vector<double>& latents, const RefinementOptions& options = {}) {
  const Index n = graph.size();
  detail::require_placed(n, latents);
  Workspace<T> workspace(model);
  const ConstView<T> on_graph =
      detail::output_on(workspace, parameters, graph, sample_signal<T>(input, latents));
  const std::vector<Index> order = detail::increasing_order(latents);
  // Two points on a step integrate the square of a gap that is linear there.
  const detail::QuadratureRule points(
      detail::joined_breaks(detail::joined_breaks(detail::grid_breaks(n), detail::breaks_of(w)),
                            detail::breaks_of(input)),
      std::max<Index>(2 * n, 256));
  const auto limit = graphon_output(model, parameters, w, input, points.latents(), options);
  double sum = 0;
  for (Index i = 0; i < points.size(); ++i) {
    const Index node = order[detail::grid_interval(points.latents()[i], n)];
    sum += points.weights()[i] * (limit.value.row(i) - on_graph.row(node)).squaredNorm();
  }
  return {std::sqrt(sum), limit.error * std::sqrt(static_cast<double>(on_graph.cols())),
          limit.nodes, limit.converged};
}

/// The Euclidean distance between the loss's gradients on the graphon and on `graph`, whose mean
/// over sampled graphs Theorem 1 bounds. Throws what `graphon_gradient` does, and unless there is a
/// latent for each node.
template <Real T, Graphon W, GraphonSignal X, GraphonSignal Y, Loss<T> L>
Refined<double> gradient_gap(const Model<T>& model, const Vector<T>& parameters, const W& w,
                             const X& input, const Y& target, const L& loss,
                             const std::type_identity_t<AnyShift<T>>& graph,
                             const Vector<double>& latents, const RefinementOptions& options = {}) {
  detail::require_placed(graph.size(), latents);
  const Batch<T> batch{.graph = graph,
                       .input = sample_signal<T>(input, latents),
                       .target = sample_signal<T>(target, latents)};
  Workspace<T> workspace(model);
  Vector<T> on_graph;
  loss_gradient(workspace, parameters, batch, loss, on_graph);
  const auto limit = graphon_gradient(model, parameters, w, input, target, loss, options);
  return {(limit.value - on_graph).template cast<double>().norm(),
          limit.error * std::sqrt(static_cast<double>(on_graph.size())), limit.nodes,
          limit.converged};
}

}  // namespace graphonet
