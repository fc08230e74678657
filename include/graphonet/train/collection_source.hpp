#pragma once

#include <algorithm>
#include <graphonet/graph/batch_graphs.hpp>
#include <graphonet/graph/subgraph.hpp>
#include <graphonet/nn/detail/edge_rows.hpp>
#include <graphonet/train/detail/node_data.hpp>
#include <graphonet/train/detail/node_selection.hpp>
#include <graphonet/train/source.hpp>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet {

/// How a `CollectionSource` draws.
struct CollectionSourceOptions {
  Index graphs_per_batch = 32;  ///< The most; at least 1. An epoch's batches differ by at most one.
};

/// A `Source` for a collection of graphs with a target for each. Its size is the most nodes that a
/// graph may have. An epoch has each such graph that counts in the loss once, shuffled by the key.
/// So `FixedSize{source.max_nodes()}` trains on all, and a growing schedule takes the small first.
/// The graphs are not normalised: a layer's `Convention` does that.
template <Real T = float>
class CollectionSource {
 public:
  /// `graphs` is made by `batch_graphs` or `read_collection`. `input` has a row for each node, and
  /// `target` and any `weights` for each graph. A weight of 0 keeps a graph out of every epoch.
  /// Throws on a wrong number of rows, or if no graph counts.
  CollectionSource(Graph<T> graphs, std::type_identity_t<Features<T>> input,
                   std::type_identity_t<Matrix<T>> target,
                   std::type_identity_t<Matrix<T>> weights = {},
                   CollectionSourceOptions options = {});

  /// A source whose batches have their rows of `edge_features` too, of which there is one for each
  /// listed edge of all the graphs. Throws otherwise.
  CollectionSource with_edge_features(std::type_identity_t<Features<T>> edge_features) const;

  /// The number of nodes in the largest graph that counts in the loss, and at least 1.
  Index max_nodes() const { return std::max<Index>(1, nodes_.size_of(by_size_.back())); }

  /// All the graphs, with all the data.
  const Batch<T>& whole() const& { return whole_; }
  /// The same of a temporary, as a copy.
  Batch<T> whole() const&& { return whole(); }

  /// The batch of those `graphs`, in that order, as for validation. It costs time for them alone.
  /// Throws on a graph that is out of range or listed twice.
  Batch<T> batch(std::span<const Index> graphs) const;

  /// The batches of the graphs with at most `nodes` nodes. If those do not fill one batch, it has
  /// the smallest graphs.
  std::vector<Batch<T>> operator()(Index nodes, Key key) const;

  /// See `Settings`. They hold digests of the graphs and the data.
  Settings settings() const;

 private:
  Graph<T> graphs_;
  CollectionSourceOptions options_;
  Batch<T> whole_;
  detail::NodeGroups nodes_;
  std::vector<Index> by_size_;  ///< The graphs that count in the loss.
};

template <Real T>
CollectionSource<T>::CollectionSource(Graph<T> graphs, std::type_identity_t<Features<T>> input,
                                      std::type_identity_t<Matrix<T>> target,
                                      std::type_identity_t<Matrix<T>> weights,
                                      CollectionSourceOptions options)
    : graphs_(std::move(graphs)),
      options_(options),
      whole_{graphs_, std::move(input), std::move(target), std::move(weights)} {
  const Index count = graphs_.graph_count();
  detail::require(whole_.input.rows() == graphs_.size(), "the graphs have ", graphs_.size(),
                  " nodes, but the input has ", whole_.input.rows(), " rows");
  detail::require(whole_.target.rows() == count &&
                      (whole_.weights.size() == 0 || whole_.weights.rows() == count),
                  "the collection has ", count, " graph(s), but the target has ",
                  whole_.target.rows(), " rows and the weights ", whole_.weights.rows());
  detail::require_loss_weights(whole_);
  detail::require(options.graphs_per_batch >= 1, "graphs_per_batch is ", options.graphs_per_batch,
                  "; it must be at least 1");
  std::vector<Index> graph_of(graphs_.size());
  if (const auto& members = detail::rows(graphs_).members) {
    graph_of.assign(members->graph_of_node.begin(), members->graph_of_node.end());
  }
  nodes_ = detail::NodeGroups::of(graph_of);
  nodes_.offsets.resize(count + 1, graphs_.size());
  for (Index graph = 0; graph < count; ++graph) {
    if (detail::counts_in_loss(whole_, graph)) {
      by_size_.push_back(graph);
    }
  }
  detail::require(!by_size_.empty(), "no graph counts in the loss, so there are none to draw");
  std::ranges::sort(by_size_, {},
                    [&](Index graph) { return std::pair(nodes_.size_of(graph), graph); });
}

template <Real T>
CollectionSource<T> CollectionSource<T>::with_edge_features(
    std::type_identity_t<Features<T>> edge_features) const {
  detail::require_edge_rows(detail::rows(graphs_), edge_features);
  CollectionSource source = *this;
  source.whole_.edge_features = std::move(edge_features);
  return source;
}

template <Real T>
Batch<T> CollectionSource<T>::batch(std::span<const Index> graphs) const {
  std::vector<Index> nodes;
  std::vector<Index> sizes;
  for (const Index graph : graphs) {
    detail::require(graph >= 0 && graph < nodes_.count(), "there is no graph ", graph,
                    " in a collection of ", nodes_.count());
    const auto first = nodes_.members.begin() + nodes_.offsets[graph];
    sizes.push_back(nodes_.size_of(graph));
    nodes.insert(nodes.end(), first, first + sizes.back());
  }
  const Subgraph<T> part = induced_subgraph(graphs_, std::move(nodes));
  Batch<T> batch{batch_graphs(part.graph, sizes), whole_.input.select(part.nodes),
                 detail::select_rows(whole_.target, graphs),
                 detail::select_rows(whole_.weights, graphs)};
  if (whole_.edge_features.cols() > 0) {
    batch.edge_features = whole_.edge_features.select(kept_edges(part));
  }
  return batch;
}

template <Real T>
std::vector<Batch<T>> CollectionSource<T>::operator()(Index nodes, Key key) const {
  const auto fits = [&](Index graph) { return nodes_.size_of(graph) <= nodes; };
  const Index count = std::max(std::ranges::partition_point(by_size_, fits) - by_size_.begin(),
                               std::min(options_.graphs_per_batch, std::ssize(by_size_)));
  std::vector<Index> order = Random(key).permutation(count);
  for (Index& graph : order) {
    graph = by_size_[graph];
  }
  const Index parts = 1 + (count - 1) / options_.graphs_per_batch;
  std::vector<Batch<T>> batches;
  for (Index part = 0; part < parts; ++part) {
    const std::span<Index> graphs(order.begin() + part * count / parts,
                                  order.begin() + (part + 1) * count / parts);
    std::ranges::sort(graphs);
    batches.push_back(batch(graphs));
  }
  return batches;
}

template <Real T>
Settings CollectionSource<T>::settings() const {
  Settings all = detail::batch_settings(whole_);
  all.insert({{"type", "CollectionSource"},
              {"graphs_per_batch", std::to_string(options_.graphs_per_batch)}});
  return all;
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(CollectionSource)
