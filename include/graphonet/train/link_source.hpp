#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/nn/detail/edge_rows.hpp>
#include <graphonet/train/detail/link_table.hpp>
#include <graphonet/train/detail/node_selection.hpp>
#include <graphonet/train/source.hpp>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet {

/// How a `LinkSource` splits the links.
struct LinkSourceOptions {
  double validation = 0.05;  ///< The share that is held out for validation, rounded up.
  double test = 0.1;         ///< The share that is held out for the test, rounded up.
  Key key{};                 ///< What the split, and the held-out negatives, are drawn from.
};

/// A `Source` for link prediction. A link is two distinct nodes that an edge joins, in either
/// direction, and a negative is two that none joins. Each batch asks, under `Domain::pairs()`, for
/// some links with the target 1 and then as many negatives with the target 0. Its graph has no
/// edge, in either direction, between the ends of a link that it asks for or that is held out. The
/// source's size is the number of links in a batch. The graph is not normalised.
template <Real T = float>
class LinkSource {
 public:
  /// `input` has a row for each node of `graph`. Throws otherwise, on a share outside 0 to 1, if no
  /// link is left for training, or if every two nodes are linked.
  LinkSource(const Graph<T>& graph, std::type_identity_t<Features<T>> input,
             LinkSourceOptions options = {});

  /// A source whose batches have `edge_features` too, of which there is one row for each listed
  /// edge of the graph. The rows of hidden edges are never read. Throws on a wrong number of rows.
  LinkSource with_edge_features(std::type_identity_t<Features<T>> edge_features) const;

  /// The most links in a batch: half of those for training, since the others carry the messages.
  Index max_nodes() const { return (std::ssize(training_) + 1) / 2; }

  /// The links for validation, on the graph of the training links. It is the same at each call.
  Batch<T> validation() const { return ask(graph_, validation_, options_.key.child(1)); }
  /// The same for the test.
  Batch<T> test() const { return ask(graph_, test_, options_.key.child(2)); }

  /// A batch of `links` training links. It costs time for the whole graph. Throws unless that is
  /// from 1 to `max_nodes()`.
  Batch<T> operator()(Index links, Key key) const;

  /// See `Settings`. They hold digests of the graph and the data.
  Settings settings() const;

 private:
  Batch<T> ask(const Graph<T>& graph, std::vector<Pair> pairs, Key key) const;

  LinkSourceOptions options_;
  detail::LinkTable links_;
  Graph<T> graph_;  ///< Less the held-out links.
  Features<T> input_;
  Features<T> edge_features_;
  std::vector<Pair> training_;
  std::vector<Pair> validation_;
  std::vector<Pair> test_;
};

template <Real T>
LinkSource<T>::LinkSource(const Graph<T>& graph, std::type_identity_t<Features<T>> input,
                          LinkSourceOptions options)
    : options_(options), links_(detail::rows(graph)), input_(std::move(input)) {
  detail::require(input_.rows() == graph.size(), "the graph has ", graph.size(),
                  " nodes, but the input has ", input_.rows(), " rows");
  detail::require(
      detail::is_within(options.validation, 0, 1) && detail::is_within(options.test, 0, 1),
      "the shares of held-out links are ", options.validation, " and ", options.test,
      "; each must lie in 0 to 1");
  const auto count_of = [&](double share) {
    return static_cast<std::size_t>(std::ceil(share * static_cast<double>(links_.size())));
  };
  for (const Index link : Random(options.key.child(0)).permutation(links_.size())) {
    (test_.size() < count_of(options.test)               ? test_
     : validation_.size() < count_of(options.validation) ? validation_
                                                         : training_)
        .push_back(links_[link]);
  }
  detail::require(!training_.empty(), "the graph has ", links_.size(),
                  " link(s), and none is left for training");
  detail::require(links_.gaps() > 0, "every two of the graph's ", graph.size(),
                  " nodes are linked, so no link is missing");
  graph_ = detail::LinkTable::without(detail::LinkTable::without(graph, test_), validation_);
}

template <Real T>
LinkSource<T> LinkSource<T>::with_edge_features(
    std::type_identity_t<Features<T>> edge_features) const {
  detail::require_edge_rows(detail::rows(graph_), edge_features);
  LinkSource source = *this;
  source.edge_features_ = std::move(edge_features);
  return source;
}

template <Real T>
Batch<T> LinkSource<T>::operator()(Index links, Key key) const {
  detail::require(links >= 1 && links <= max_nodes(), "cannot draw ", links,
                  " links; a batch has 1 to ", max_nodes());
  Random random(key.child(0));
  std::vector<Pair> asked;
  for (const Index link : detail::pick_uniformly(std::ssize(training_), links, random)) {
    asked.push_back(training_[link]);
  }
  return ask(detail::LinkTable::without(graph_, asked), asked, key.child(1));
}

template <Real T>
Batch<T> LinkSource<T>::ask(const Graph<T>& graph, std::vector<Pair> pairs, Key key) const {
  const Index links = std::ssize(pairs);
  Random random(key);
  for (Index negative = 0; negative < links; ++negative) {
    pairs.push_back(links_.draw_gap(random));
  }
  Batch<T> batch{.graph = graph,
                 .input = input_,
                 .target = Matrix<T>::Zero(2 * links, 1),
                 .edge_features = edge_features_};
  batch.target.topRows(links).setOnes();
  batch.pairs[Domain::pairs().name] = std::move(pairs);
  return batch;
}

template <Real T>
Settings LinkSource<T>::settings() const {
  Settings all = detail::batch_settings(validation());
  all.insert({{"type", "LinkSource"},
              {"links", std::to_string(links_.size())},
              {"key", std::to_string(options_.key.seed)}});
  return all;
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(LinkSource)
