#pragma once

#include <algorithm>
#include <graphonet/train/neighbor_source.hpp>
#include <graphonet/train/subgraph_source.hpp>
#include <memory>
#include <string>
#include <tasks/data_task.hpp>
#include <tasks/network.hpp>
#include <vector>

namespace graphonet::examples {

/// Whether a few thousand nodes, picked at random, have labels to learn from and a neighbour each.
inline bool suits_random_subsets(const TaskData& data) {
  constexpr Index few_thousand = 4096;
  const Index n = data.graph.size();
  return !data.has_few_labels() &&
         (n <= 4 * few_thousand || few_thousand * data.graph.entries() / n >= n);
}

/// Whether the size of a batch counts seeds, whose neighbours come on top.
inline bool samples_neighbors(const TaskData& data, const Network& network, Method method) {
  return method == Method::neighbors ||
         (method == Method::growing && (network.hops() == 0 || !suits_random_subsets(data)));
}

inline std::vector<Index> fanouts_of(const Network& network) {
  std::vector<Index> fanouts(network.hops(), 5);
  std::fill_n(fanouts.begin(), std::min<Index>(2, network.hops()), 10);
  return fanouts;
}

/// The size of a batch if the user gives none, or the most for growing; 0 stands for all nodes. At
/// two hops a seed brings in a hundred nodes, so growing by seeds has a limit too.
inline Index usual_size(const TaskData& data, const Network& network, Method method) {
  const Index n = data.graph.size();
  if (!samples_neighbors(data, network, method)) {
    const bool has_all = method == Method::growing || method == Method::full;
    return has_all ? 0 : std::clamp<Index>(n / 4, 1024, 16384);
  }
  Index seeds = method == Method::growing ? 4096 : 512;
  // Further hops get fewer seeds, unless the graph itself keeps the batch small.
  const bool can_swell = n > 100 * seeds;
  const std::vector<Index> fanouts = fanouts_of(network);
  for (Index hop = 2; can_swell && hop < network.hops(); ++hop) {
    seeds = std::max<Index>(32, seeds / fanouts[hop]);
  }
  return seeds;
}

/// A sentence on what the batches of `method` are, where its name does not say.
inline std::string describe_batches(const TaskData& data, const Network& network, Method method) {
  return method != Method::growing ? ""
         : samples_neighbors(data, network, method)
             ? "Growing takes more and more seeds, with samples of their neighbours.\n"
             : "Growing takes larger and larger random subgraphs.\n";
}

/// `source`, with the edges' features if the network takes them.
template <class S>
S for_network(const S& source, const TaskData& data, const Network& network) {
  return network.edge_width(data) > 0 ? source.with_edge_features(data.edges.values) : source;
}

inline TaskSource node_source(const TaskData& data, const Network& network, Method method) {
  const Index n = data.graph.size();
  if (samples_neighbors(data, network, method)) {
    const NeighborSource source(
        data.graph, data.nodes.values, data.target, data.training_weights(),
        {.fanouts = fanouts_of(network), .normalization = Normalization::none});
    return {for_network(source, data, network), source.max_nodes(),
            std::ssize(data.split.validation) / 4};
  }
  const NodeSelection selection = method == Method::clusters ? NodeSelection::clusters
                                  : method == Method::full || suits_random_subsets(data)
                                      ? NodeSelection::stratified
                                      : NodeSelection::regions;
  const SubgraphSource source(data.graph, data.nodes.values, data.target, data.training_weights(),
                              {.selection = selection, .normalization = Normalization::none});
  return {for_network(source, data, network), n, std::min<Index>(n, 100'000)};
}

/// `data_task` for `network`.
inline Task network_task(const std::shared_ptr<const TaskData>& data, const Network& network,
                         const std::function<Predictor(const Model<float>&)>& predictor_of) {
  return data_task(
      data, [network, data](Model<float>& model) { network.add_to(model, *data); },
      network.edge_width(*data), predictor_of);
}

/// To learn the labels of the nodes with `network`, by any method.
inline Task node_task(const std::shared_ptr<const TaskData>& data, const Network& network) {
  Task task = network_task(data, network, [&](const Model<float>& model) {
    return predictor(model, data->whole(), data->is_large());
  });
  task.source = [=](Method method) { return node_source(*data, network, method); };
  return task;
}

}  // namespace graphonet::examples
