#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <graphonet/core/settings.hpp>
#include <graphonet/graph/subgraph.hpp>
#include <graphonet/shift/normalize.hpp>
#include <graphonet/train/detail/normalized_graph.hpp>
#include <graphonet/train/source.hpp>
#include <iterator>
#include <numeric>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet {

/// Which n of a graph's N nodes an epoch gets.
enum class NodeSelection : std::uint8_t {
  /// Any n alike. Degrees shrink by n/N, so this suits graphs of high degree.
  uniform,
  /// Connected regions, grown breadth first from random nodes, those that count in the loss before
  /// the others. Degrees mostly survive, so this suits sparse graphs.
  regions,
  /// The first n of `SubgraphSourceOptions::order`.
  ordered,
};

/// How a `SubgraphSource` draws.
struct SubgraphSourceOptions {
  NodeSelection selection = NodeSelection::uniform;  ///< See `NodeSelection`.
  /// Applied to each subgraph anew, for layers that use S as given. A layer whose `Convention`
  /// normalises, such as `Gcn`, starts from the subgraph as it was before.
  Normalization normalization = Normalization::symmetric;
  Index region_size = 64;  ///< The most nodes in one region; at least 1.
  /// For `NodeSelection::ordered`: each node once. If empty, the nodes are taken by number.
  std::vector<Index> order{};
};

namespace detail {

/// `count` nodes in regions around `roots`, which must list every node.
template <Real T>
std::vector<Index> grow_regions(const Graph<T>& graph, const std::vector<Index>& roots, Index count,
                                Index region_size, Random& random) {
  std::vector<Index> nodes;
  std::vector<bool> taken(graph.size());
  for (const Index root : roots) {
    const Index end = std::min(count, std::ssize(nodes) + std::min(region_size, count));
    const auto take = [&](Index node) {
      if (!taken[node] && std::ssize(nodes) < end) {
        taken[node] = true;
        nodes.push_back(node);
      }
    };
    Index next = std::ssize(nodes);
    for (take(root); next < std::ssize(nodes) && std::ssize(nodes) < end; ++next) {
      // A region may fill up part of the way through, so start anywhere to favour no node.
      const auto neighbors = graph.neighbors(nodes[next]);
      const Index first = neighbors.empty() ? 0 : random.below(std::ssize(neighbors));
      for (Index i = 0; i < std::ssize(neighbors); ++i) {
        take(neighbors[(first + i) % std::ssize(neighbors)]);
      }
    }
  }
  return nodes;
}

template <Real T>
Matrix<T> select_rows(const Matrix<T>& all, const std::vector<Index>& rows) {
  Matrix<T> some(all.size() == 0 ? 0 : std::ssize(rows), all.cols());
  for (Index i = 0; i < some.rows(); ++i) {
    some.row(i) = all.row(rows[i]);
  }
  return some;
}

}  // namespace detail

/// A `Source` that grows inside one large graph: each epoch gets a fresh set of nodes, the subgraph
/// on them normalised anew, and their rows of the data. Under one key, larger sets hold smaller
/// ones.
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

  /// See `Settings`. They hold digests of the graph and the data.
  Settings settings() const;

 private:
  AnyShift<T> normalized(const Graph<T>& graph) const {
    if (options_.normalization == Normalization::none) {
      return graph;
    }
    return detail::NormalizedGraph<T>(graph, options_.normalization);
  }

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

  Graph<T> graph_;
  SubgraphSourceOptions options_;
  Batch<T> whole_;
};

template <Real T>
SubgraphSource<T>::SubgraphSource(Graph<T> graph, std::type_identity_t<Features<T>> input,
                                  std::type_identity_t<Matrix<T>> target,
                                  std::type_identity_t<Matrix<T>> weights,
                                  SubgraphSourceOptions options)
    : graph_(std::move(graph)),
      options_(std::move(options)),
      whole_{normalized(graph_), std::move(input), std::move(target), std::move(weights)} {
  const Index n = graph_.size();
  detail::require(whole_.input.rows() == n && whole_.target.rows() == n &&
                      (whole_.weights.size() == 0 || whole_.weights.rows() == n),
                  "the graph has ", n, " nodes, but the input has ", whole_.input.rows(),
                  " rows, the target ", whole_.target.rows(), " and the weights ",
                  whole_.weights.rows());
  detail::require(options_.region_size >= 1, "region_size is ", options_.region_size,
                  "; it must be at least 1");
  if (!options_.order.empty()) {
    require_order();
  }
  if (options_.normalization == Normalization::symmetric ||
      options_.normalization == Normalization::normalized_laplacian) {
    require_no_negative_weight();
  }
}

template <Real T>
std::vector<Index> SubgraphSource<T>::nodes(Index count, Key key) const {
  const Index n = graph_.size();
  detail::require(count >= 1 && count <= n, "cannot select ", count, " nodes of a graph of ", n);
  Random random(key);
  std::vector<Index> chosen =
      options_.selection == NodeSelection::ordered ? options_.order : random.permutation(n);
  if (chosen.empty()) {
    chosen.resize(count);
    std::iota(chosen.begin(), chosen.end(), Index{0});
  }
  if (options_.selection == NodeSelection::regions) {
    std::vector<Index> masked;
    const auto counts = [&](Index node) {
      return whole_.weights.size() == 0 || whole_.weights.row(node).sum() > 0;
    };
    std::remove_copy_if(chosen.begin(), chosen.end(), std::back_inserter(masked), counts);
    std::copy(masked.begin(), masked.end(),
              std::remove_if(chosen.begin(), chosen.end(), std::not_fn(counts)));
    chosen = detail::grow_regions(graph_, chosen, count, options_.region_size, random);
  }
  chosen.resize(count);
  std::sort(chosen.begin(), chosen.end());
  return chosen;
}

template <Real T>
Batch<T> SubgraphSource<T>::operator()(Index count, Key key) const {
  if (count == graph_.size()) {
    return whole_;
  }
  const Subgraph<T> part = induced_subgraph(graph_, nodes(count, key));
  const auto& [graph, kept] = part;
  Batch<T> batch{normalized(graph), whole_.input.select(kept),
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
  detail::require(edge_features.rows() == graph_.edge_count(), "the edge features have ",
                  edge_features.rows(), " rows, but the graph lists ", graph_.edge_count(),
                  " edges");
  detail::require(options_.normalization != Normalization::laplacian &&
                      options_.normalization != Normalization::normalized_laplacian,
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
  return all;
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(SubgraphSource)
