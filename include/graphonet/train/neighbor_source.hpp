#pragma once

#include <algorithm>
#include <graphonet/nn/detail/edge_rows.hpp>
#include <graphonet/shift/detail/part_shift.hpp>
#include <graphonet/train/detail/node_data.hpp>
#include <graphonet/train/detail/node_selection.hpp>
#include <graphonet/train/source.hpp>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet {

/// How a `NeighborSource` draws.
struct NeighborSourceOptions {
  /// The most neighbours that a node keeps, for each hop from the seeds outwards; each at least 1.
  /// List as many hops as the model looks.
  std::vector<Index> fanouts{10, 10};
  /// Applied once to the whole graph, for layers that use S as given; not a Laplacian. A layer
  /// whose `Convention` normalises, such as `Gcn`, starts from the graph as it was before.
  Normalization normalization = Normalization::symmetric;
};

/// A `Source` for neighbour sampling (Hamilton, Ying and Leskovec, "Inductive Representation
/// Learning on Large Graphs", 2017). Its size is a number of seeds, which are drawn from the nodes
/// that count in the loss. A batch holds them, a sample of the nodes that reach them, a sample of
/// those that reach these, and so on. Its target and its output have rows for the seeds alone,
/// and a pass computes only what those depend on: see `Batch::seeds`.
///
/// A node that keeps k of its d neighbours has their weights multiplied by d/k, and keeps its
/// loops. Degrees are those of the whole graph, so S·x at such a node is an unbiased estimate of
/// the whole graph's. So is a sum through `shifted` that ignores weights. `aggregate` and attention
/// see just the k neighbours. A `BlockSource` finds the hops itself, and lets a schedule raise k.
template <Real T = float>
class NeighborSource {
 public:
  /// The arguments are as for a `SubgraphSource`, with the same errors. Also throws if no node
  /// counts in the loss.
  NeighborSource(Graph<T> graph, std::type_identity_t<Features<T>> input,
                 std::type_identity_t<Matrix<T>> target,
                 std::type_identity_t<Matrix<T>> weights = {}, NeighborSourceOptions options = {});

  /// A source whose batches have their rows of `edge_features` too, of which there is one for each
  /// listed edge of the graph. Throws otherwise, or if the graph has merged some of its edges.
  NeighborSource with_edge_features(std::type_identity_t<Features<T>> edge_features) const;

  /// The most seeds: the number of nodes that count in the loss.
  Index max_nodes() const { return std::ssize(counted_); }

  /// The whole graph, normalised, with all the data: what validation and testing run on.
  const Batch<T>& whole() const& { return whole_; }
  /// The same of a temporary, as a copy.
  Batch<T> whole() const&& { return whole(); }

  /// The batch around `seeds` seeds, with its nodes in order of hop. Under one key, the seeds
  /// of a larger draw include those of a smaller. Throws unless `seeds` is from 1 to `max_nodes()`.
  Batch<T> operator()(Index seeds, Key key) const;

  /// See `Source`.
  static bool draws_in_parallel() { return true; }

  /// See `Settings`. They hold digests of the graph and the data.
  Settings settings() const;

 private:
  NeighborSourceOptions options_;
  Batch<T> whole_;
  detail::PartCutter<T> cutter_;
  std::vector<detail::NodeId> counted_;
};

template <Real T>
NeighborSource<T>::NeighborSource(Graph<T> graph, std::type_identity_t<Features<T>> input,
                                  std::type_identity_t<Matrix<T>> target,
                                  std::type_identity_t<Matrix<T>> weights,
                                  NeighborSourceOptions options)
    : options_(std::move(options)),
      whole_{detail::normalized_once(graph, options_.normalization), std::move(input),
             std::move(target), std::move(weights)},
      cutter_(whole_.graph) {
  detail::require_node_rows(whole_);
  detail::require_loss_weights(whole_);
  detail::require(!detail::is_laplacian(options_.normalization),
                  "neighbours cannot be sampled from a Laplacian, which has other edges than its "
                  "graph; let the layers' Convention make one");
  for (const Index fanout : options_.fanouts) {
    detail::require(fanout >= 1, "a fanout is ", fanout, "; each must be at least 1");
  }
  counted_ = detail::rows_in_loss(whole_);
}

template <Real T>
NeighborSource<T> NeighborSource<T>::with_edge_features(
    std::type_identity_t<Features<T>> edge_features) const {
  detail::require_edge_rows(cutter_.rows(), edge_features);
  detail::usable_origins(cutter_.rows());
  NeighborSource source = *this;
  source.whole_.edge_features = std::move(edge_features);
  return source;
}

template <Real T>
Batch<T> NeighborSource<T>::operator()(Index seeds, Key key) const {
  detail::require(seeds >= 1 && seeds <= max_nodes(), "cannot draw ", seeds, " seeds from the ",
                  max_nodes(), " nodes that count in the loss");
  const auto layout =
      detail::lay_out_part(cutter_.rows(), detail::pick_among(counted_, seeds, key.child(0)),
                           {.fanouts = options_.fanouts, .key = key.child(1)});
  const std::vector<Index> counted(layout->nodes.begin(), layout->nodes.begin() + seeds);
  Batch<T> batch{.graph = cutter_.cut(layout),
                 .input = whole_.input.select(layout->nodes),
                 .target = detail::select_rows(whole_.target, counted),
                 .weights = whole_.weights.size() > 0 ? detail::select_rows(whole_.weights, counted)
                                                      : Matrix<T>::Ones(seeds, 1),
                 .seeds = seeds};
  if (whole_.edge_features.cols() > 0) {
    batch.edge_features = detail::edge_rows(cutter_.rows(), layout->entries, whole_.edge_features);
  }
  return batch;
}

template <Real T>
Settings NeighborSource<T>::settings() const {
  Settings all = detail::batch_settings(whole_);
  all.insert({{"type", "NeighborSource"},
              {"fanouts", detail::digest(options_.fanouts)},
              {"normalization", std::to_string(static_cast<int>(options_.normalization))}});
  return all;
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(NeighborSource)
