#pragma once

#include <cstdint>
#include <graphonet/core/settings.hpp>
#include <graphonet/graph/clusters.hpp>
#include <graphonet/graph/subgraph.hpp>
#include <graphonet/nn/detail/edge_rows.hpp>
#include <graphonet/train/detail/node_data.hpp>
#include <graphonet/train/detail/node_selection.hpp>
#include <graphonet/train/source.hpp>
#include <numeric>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet {

/// Which n of a graph's N nodes a batch gets.
enum class NodeSelection : std::uint8_t {
  /// Any n alike. Degrees shrink by n/N, so this suits graphs of high degree.
  uniform,
  /// Connected regions, grown breadth first from random nodes, those that count in the loss before
  /// the others. Degrees mostly survive, so this suits sparse graphs. On a graph of up to 65,536
  /// nodes, each draw shuffles them all.
  regions,
  /// The first n of `SubgraphSourceOptions::order`.
  ordered,
  /// Whole clusters, of which only the last is cut short (Chiang, Liu, Si, Li, Bengio and Hsieh,
  /// "Cluster-GCN", 2019). Most edges survive if the graph has communities.
  clusters,
  /// As `uniform`, but at least two in three count in the loss, while there are such nodes left. A
  /// step then learns from more labels at the same cost.
  stratified,
};

/// How a `SubgraphSource` draws.
struct SubgraphSourceOptions {
  NodeSelection selection = NodeSelection::uniform;  ///< See `NodeSelection`.
  /// Applied to each subgraph anew, for layers that use S as given. A layer whose `Convention`
  /// normalises, such as `Gcn`, starts from the subgraph as it was before.
  Normalization normalization = Normalization::symmetric;
  /// The most nodes in one region, or in a cluster that the source finds itself; at least 1.
  Index region_size = 64;
  /// For `NodeSelection::ordered`: each node once. If empty, the nodes are taken by number.
  std::vector<Index> order{};
  /// For `NodeSelection::clusters`: the cluster of each node, numbered from 0 and below the number
  /// of nodes, as METIS gives them. If empty, `find_clusters` finds them.
  std::vector<Index> clusters{};
};

/// A `Source` that grows inside one large graph: each draw is a fresh set of nodes, the subgraph
/// on them normalised anew, and their rows of the data. Under one key, larger sets hold smaller
/// ones. A draw takes time for the nodes that it picks and their entries, not for the whole graph.
/// With edge features it also goes through the listed edges that were removed from the graph.
template <Real T = float>
class SubgraphSource {
 public:
  /// `graph` is not yet normalised; the others are as in `Batch`, with `weights` 0 outside the
  /// training nodes. Throws unless each has a row for each node, and `options` are sound.
  SubgraphSource(Graph<T> graph, std::type_identity_t<Features<T>> input,
                 std::type_identity_t<Matrix<T>> target,
                 std::type_identity_t<Matrix<T>> weights = {}, SubgraphSourceOptions options = {});

  /// A source whose batches have their rows of `edge_features` too, of which there is one for each
  /// listed edge of the graph. Throws otherwise, or if the normalisation is a Laplacian.
  SubgraphSource with_edge_features(std::type_identity_t<Features<T>> edge_features) const;

  /// The number of nodes in the whole graph.
  Index max_nodes() const { return graph_.size(); }

  /// The whole graph, normalised, with all the data: what validation and testing run on.
  const Batch<T>& whole() const& { return whole_; }
  /// The same of a temporary, as a copy.
  Batch<T> whole() const&& { return whole(); }

  /// The `count` nodes that `key` selects, in increasing order. Throws unless the graph has them.
  std::vector<Index> nodes(Index count, Key key) const;

  /// The batch on `nodes(count, key)`.
  Batch<T> operator()(Index count, Key key) const;

  /// See `Source`.
  static bool draws_in_parallel() { return true; }

  /// See `Settings`. They hold digests of the graph and the data.
  Settings settings() const;

 private:
  void require_no_negative_weight() const {
    const detail::Csr<T>& rows = detail::rows(graph_);
    rows.for_each([&](Index row, Index entry) {
      detail::require(rows.weights[entry] >= 0, "the edge ", rows.columns[entry], " -> ", row,
                      " has weight ", rows.weights[entry],
                      ", so a subgraph may have a negative degree; symmetric normalisation takes "
                      "its square root");
    });
  }

  void require_order() const {
    const Index n = graph_.size();
    detail::require(options_.selection == NodeSelection::ordered,
                    "an order of nodes needs NodeSelection::ordered");
    detail::require(std::ssize(options_.order) == n, "the order lists ", options_.order.size(),
                    " nodes, but the graph has ", n);
    std::vector<bool> seen(n);
    for (const Index node : options_.order) {
      detail::require(node >= 0 && node < n && !seen[node], "the order lists node ", node,
                      " twice, or a graph of ", n, " has no such node");
      seen[node] = true;
    }
  }

  std::vector<Index> group_of_each_node() const;

  Graph<T> graph_;
  SubgraphSourceOptions options_;
  Batch<T> whole_;
  detail::NodeGroups groups_;  ///< The clusters; or the nodes that count, and then the others.
};

template <Real T>
SubgraphSource<T>::SubgraphSource(Graph<T> graph, std::type_identity_t<Features<T>> input,
                                  std::type_identity_t<Matrix<T>> target,
                                  std::type_identity_t<Matrix<T>> weights,
                                  SubgraphSourceOptions options)
    : graph_(std::move(graph)),
      options_(std::move(options)),
      whole_{detail::normalized_once(graph_, options_.normalization), std::move(input),
             std::move(target), std::move(weights)} {
  detail::require_node_rows(whole_);
  detail::require(options_.region_size >= 1, "region_size is ", options_.region_size,
                  "; it must be at least 1");
  if (!options_.order.empty()) {
    require_order();
  }
  if (options_.normalization == Normalization::symmetric ||
      options_.normalization == Normalization::normalized_laplacian) {
    require_no_negative_weight();
  }
  groups_ = detail::NodeGroups::of(group_of_each_node());
}

template <Real T>
std::vector<Index> SubgraphSource<T>::group_of_each_node() const {
  const Index n = graph_.size();
  if (!options_.clusters.empty()) {
    detail::require(options_.selection == NodeSelection::clusters,
                    "clusters of nodes need NodeSelection::clusters");
    detail::require(std::ssize(options_.clusters) == n, "clusters are given for ",
                    options_.clusters.size(), " nodes, but the graph has ", n);
    for (const Index cluster : options_.clusters) {
      detail::require(cluster >= 0 && cluster < n, "a cluster has the number ", cluster,
                      "; it must lie in 0 to ", n - 1);
    }
    return options_.clusters;
  }
  if (options_.selection == NodeSelection::clusters) {
    return find_clusters(graph_, options_.region_size);
  }
  const bool heeds_mask = options_.selection == NodeSelection::regions ||
                          options_.selection == NodeSelection::stratified;
  if (!heeds_mask) {
    return {};
  }
  detail::require_loss_weights(whole_);
  std::vector<Index> is_masked(n);
  for (Index node = 0; node < n; ++node) {
    is_masked[node] = detail::counts_in_loss(whole_, node) ? 0 : 1;
  }
  return is_masked;
}

template <Real T>
std::vector<Index> SubgraphSource<T>::nodes(Index count, Key key) const {
  const Index n = graph_.size();
  detail::require(count >= 1 && count <= n, "cannot select ", count, " nodes of a graph of ", n);
  Random random(key);
  std::vector<Index> chosen(count);
  if (options_.selection == NodeSelection::uniform) {
    chosen = detail::pick_uniformly(n, count, random);
  } else if (options_.selection == NodeSelection::regions) {
    chosen = detail::pick_regions(graph_, groups_, count, options_.region_size, random);
  } else if (options_.selection == NodeSelection::stratified) {
    chosen = detail::pick_stratified(groups_, count, random);
  } else if (options_.selection == NodeSelection::clusters) {
    chosen = detail::pick_clusters(groups_, count, random);
  } else if (options_.order.empty()) {
    std::iota(chosen.begin(), chosen.end(), Index{0});
  } else {
    chosen.assign(options_.order.begin(), options_.order.begin() + count);
  }
  detail::sort_distinct(chosen, n);
  return chosen;
}

template <Real T>
Batch<T> SubgraphSource<T>::operator()(Index count, Key key) const {
  if (count == graph_.size()) {
    return whole_;
  }
  const Subgraph<T> part = induced_subgraph(graph_, nodes(count, key));
  const auto& [graph, kept] = part;
  Batch<T> batch{detail::normalized_once(graph, options_.normalization), whole_.input.select(kept),
                 detail::select_rows(whole_.target, kept),
                 detail::select_rows(whole_.weights, kept)};
  if (whole_.edge_features.cols() > 0) {
    batch.edge_features = whole_.edge_features.select(kept_edges(part));
  }
  return batch;
}

template <Real T>
SubgraphSource<T> SubgraphSource<T>::with_edge_features(
    std::type_identity_t<Features<T>> edge_features) const {
  detail::require_edge_rows(detail::rows(graph_), edge_features);
  detail::require(!detail::is_laplacian(options_.normalization),
                  "a Laplacian has other edges than its graph, so it cannot carry edge features");
  SubgraphSource source = *this;
  source.whole_.edge_features = std::move(edge_features);
  return source;
}

template <Real T>
Settings SubgraphSource<T>::settings() const {
  Settings all = detail::batch_settings(whole_);
  all.insert({{"type", "SubgraphSource"},
              {"selection", std::to_string(static_cast<int>(options_.selection))},
              {"normalization", std::to_string(static_cast<int>(options_.normalization))},
              {"region_size", std::to_string(options_.region_size)},
              {"order", detail::digest(options_.order)}});
  if (!options_.clusters.empty()) {
    all["clusters"] = detail::digest(options_.clusters);
  }
  return all;
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(SubgraphSource)
