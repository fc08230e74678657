#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/graph/side.hpp>
#include <graphonet/nn/detail/edge_rows.hpp>
#include <graphonet/train/detail/link_table.hpp>
#include <graphonet/train/detail/node_selection.hpp>
#include <graphonet/train/source.hpp>
#include <memory>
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
  /// The side of each node, if there are two. Each pair then has its source first, and a negative
  /// keeps a link's source and takes another target.
  std::vector<Side> sides{};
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
  Index max_nodes() const { return (training_count() + 1) / 2; }

  /// The graph of the training links, with the inputs, and no pairs.
  const Batch<T>& whole() const& { return whole_; }
  /// The same of a temporary, as a copy.
  Batch<T> whole() const&& { return whole(); }
  /// The same graph.
  const Graph<T>& graph() const& { return graph_; }
  /// The same of a temporary, as a copy.
  Graph<T> graph() const&& { return graph(); }
  /// The nodes that a link may lead to: those of the targets' side, or without sides all.
  std::vector<Index> targets() const { return *targets_; }
  /// The links for validation, on that graph. It is the same at each call.
  Batch<T> validation() const { return held_out(tests_, held_, options_.key.child(1)); }
  /// The same for the test.
  Batch<T> test() const { return held_out(0, tests_, options_.key.child(2)); }

  /// What a batch asks about: `links` training links, and then as many negatives. Throws unless
  /// that is from 1 to `max_nodes()`.
  std::vector<Pair> pairs(Index links, Key key) const;
  /// The batch for those. It costs time for the whole graph, which a `BlockSource` does not.
  Batch<T> operator()(Index links, Key key) const;

  /// See `Settings`. They hold digests of the graph and the data.
  Settings settings() const;

 private:
  Index training_count() const { return links_->size() - held_; }
  Pair link(Index place) const {
    const Pair ends = (*links_)[(*order_)[place]];
    return options_.sides.empty() || options_.sides[ends.source] == Side::source
               ? ends
               : Pair{ends.target, ends.source};
  }
  Pair draw_across(Index source, Random& random) const;
  std::vector<Pair> links_between(Index first, Index last) const;
  std::vector<Pair> with_negatives(std::vector<Pair> pairs, Key key) const;
  Batch<T> ask(std::vector<Pair> pairs) const;
  Batch<T> held_out(Index first, Index last, Key key) const {
    return ask(with_negatives(links_between(first, last), key));
  }

  LinkSourceOptions options_;
  std::shared_ptr<const detail::LinkTable> links_;
  /// The links for the test, for validation, and for training.
  std::shared_ptr<const std::vector<Index>> order_;
  std::shared_ptr<const std::vector<Index>> targets_;
  Index tests_ = 0;
  Index held_ = 0;  ///< With those for validation.
  Graph<T> graph_;  ///< Less the held-out links.
  Batch<T> whole_;
};

template <Real T>
LinkSource<T>::LinkSource(const Graph<T>& graph, std::type_identity_t<Features<T>> input,
                          LinkSourceOptions options)
    : options_(std::move(options)),
      links_(std::make_shared<const detail::LinkTable>(detail::rows(graph))) {
  detail::require(input.rows() == graph.size(), "the graph has ", graph.size(),
                  " nodes, but the input has ", input.rows(), " rows");
  detail::require(
      detail::is_within(options_.validation, 0, 1) && detail::is_within(options_.test, 0, 1),
      "the shares of held-out links are ", options_.validation, " and ", options_.test,
      "; each must lie in 0 to 1");
  const auto count_of = [&](double share) {
    return static_cast<Index>(std::ceil(share * static_cast<double>(links_->size())));
  };
  tests_ = count_of(options_.test);
  held_ = tests_ + count_of(options_.validation);
  detail::require(training_count() > 0, "the graph has ", links_->size(),
                  " link(s), and none is left for training");
  detail::require(links_->gaps() > 0, "every two of the graph's ", graph.size(),
                  " nodes are linked, so no link is missing");
  const std::vector<Side>& sides = options_.sides;
  targets_ = std::make_shared<const std::vector<Index>>(
      detail::nodes_on(Side::target, sides, graph.size()));
  detail::rows(graph).for_each([&](Index row, Index entry) {
    const Index other = detail::rows(graph).columns[entry];
    detail::require(sides.empty() || (sides[row] != sides[other] &&
                                      std::max(sides[row], sides[other]) == Side::target),
                    "the edge ", other, " -> ", row, " does not join the two sides");
  });
  detail::require(
      sides.empty() ||
          links_->size() < std::ranges::count(sides, Side::source) * std::ssize(*targets_),
      "every source is linked to every target, so no link is missing; see the option `one_sided`");
  order_ = std::make_shared<const std::vector<Index>>(
      Random(options_.key.child(0)).permutation(links_->size()));
  graph_ = detail::LinkTable::without(graph, links_between(0, held_));
  whole_ = {.graph = graph_, .input = std::move(input)};
}

template <Real T>
LinkSource<T> LinkSource<T>::with_edge_features(
    std::type_identity_t<Features<T>> edge_features) const {
  detail::require_edge_rows(detail::rows(graph_), edge_features);
  LinkSource source = *this;
  source.whole_.edge_features = std::move(edge_features);
  return source;
}

template <Real T>
std::vector<Pair> LinkSource<T>::links_between(Index first, Index last) const {
  std::vector<Pair> pairs(last - first);
  detail::for_rows(last - first, 64, [&](Index k) { pairs[k] = link(first + k); });
  return pairs;
}

// A source that has nearly every target gives way to any other.
template <Real T>
Pair LinkSource<T>::draw_across(Index source, Random& random) const {
  constexpr Index own_tries = 32;
  for (Index tries = 0;; ++tries) {
    const Pair pair{tries < own_tries ? source : random.below(graph_.size()),
                    (*targets_)[random.below(std::ssize(*targets_))]};
    if (options_.sides[pair.source] == Side::source && !links_->contains(pair)) {
      return pair;
    }
  }
}

template <Real T>
std::vector<Pair> LinkSource<T>::with_negatives(std::vector<Pair> pairs, Key key) const {
  Random random(key);
  for (std::size_t k = 0, links = pairs.size(); k < links; ++k) {
    pairs.push_back(options_.sides.empty() ? links_->draw_gap(random)
                                           : draw_across(pairs[k].source, random));
  }
  return pairs;
}

template <Real T>
std::vector<Pair> LinkSource<T>::pairs(Index links, Key key) const {
  detail::require(links >= 1 && links <= max_nodes(), "cannot draw ", links,
                  " links; a batch has 1 to ", max_nodes());
  Random random(key.child(0));
  std::vector<Pair> asked;
  for (const Index place : detail::pick_uniformly(training_count(), links, random)) {
    asked.push_back(link(held_ + place));
  }
  return with_negatives(std::move(asked), key.child(1));
}

template <Real T>
Batch<T> LinkSource<T>::operator()(Index links, Key key) const {
  Batch<T> batch = ask(pairs(links, key));
  batch.graph =
      detail::LinkTable::without(graph_, std::span(batch.pairs.begin()->second).first(links));
  return batch;
}

template <Real T>
Batch<T> LinkSource<T>::ask(std::vector<Pair> pairs) const {
  Batch<T> batch = whole_;
  batch.target = Matrix<T>::Zero(std::ssize(pairs), 1);
  batch.target.topRows(std::ssize(pairs) / 2).setOnes();
  batch.pairs[Domain::pairs().name] = std::move(pairs);
  return batch;
}

template <Real T>
Settings LinkSource<T>::settings() const {
  Settings all = detail::batch_settings(validation());
  all.insert({{"type", "LinkSource"},
              {"links", std::to_string(links_->size())},
              {"key", std::to_string(options_.key.seed)}});
  return all;
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(LinkSource)
