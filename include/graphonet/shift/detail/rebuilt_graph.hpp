#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/core/capacity.hpp>
#include <graphonet/shift/any_shift.hpp>
#include <memory>
#include <numeric>
#include <span>

namespace graphonet::detail {

/// A graph that is rebuilt in place from lists, as PyTorch Geometric gives them. Parallel edges and
/// loops stay, and the edges keep their order. It is a `Shift`.
template <Real T>
class RebuiltGraph {
 public:
  struct Lists {
    Index nodes = 0;
    std::span<const std::int64_t> ends{};      ///< All the sources, and then all the targets.
    std::span<const T> weights{};              ///< Empty for ones.
    std::span<const std::int64_t> graph_of{};  ///< For each node; empty for a single graph.
    Index graphs = 1;
  };

  RebuiltGraph() = default;
  RebuiltGraph(const RebuiltGraph&) = delete;
  RebuiltGraph& operator=(const RebuiltGraph&) = delete;

  void reserve(const Capacity& capacity) {
    rows_.reserve(capacity.nodes, capacity.entries);
    starts_.reserve(capacity.nodes + 1);
    by_source_.reserve(capacity.entries);
    order_->to_refill().origins.reserve(capacity.entries);
    members_->graph_of_node.reserve(capacity.nodes);
  }

  /// Throws, naming the edge or node, on a number out of range or a weight that is not finite.
  void rebuild(const Lists& lists);

  Index size() const { return rows_.rows(); }
  void apply(ConstView<T> x, View<T> y) const { multiply_sparse(rows_, x, y); }
  void apply_transposed(ConstView<T> x, View<T> y) const {
    multiply_sparse(transposed_rows(to_graph()), x, y);
  }
  const Csr<T>& compressed_rows(ShiftHook /*hook*/) const { return rows_; }

  /// A copy, which later rebuilds leave alone.
  Graph<T> to_graph() const {
    Csr<T> copy = rows_;
    copy.order = std::make_shared<const EdgeOrder>(order_->listing());
    copy.members = std::make_shared<const GraphMembers>(*members_);
    return graph_of(std::move(copy));
  }

 private:
  static void check(const Lists& lists);

  Csr<T> rows_;
  Buffer<std::int64_t> starts_;
  Buffer<Origin> by_source_;
  std::shared_ptr<EdgeOrder> order_ = std::make_shared<EdgeOrder>(EdgeListing{});
  std::shared_ptr<GraphMembers> members_ = std::make_shared<GraphMembers>();
};

template <Real T>
void RebuiltGraph<T>::check(const Lists& lists) {
  const auto& [nodes, ends, weights, graph_of, graphs] = lists;
  const Index count = std::ssize(ends) / 2;
  require_node_count(nodes);
  require(count <= most_listed_edges, "there are ", count, " edges; the limit is ",
          most_listed_edges);
  require(weights.empty() || std::ssize(weights) == count, "there are ", weights.size(),
          " weights for ", count, " edges");
  for (Index k = 0; k < count; ++k) {
    const auto [low, high] = std::minmax(ends[k], ends[count + k]);
    require(low >= 0 && high < nodes, "edge ", k, " (", ends[k], " -> ", ends[count + k],
            ") is out of range for a graph of ", nodes, " nodes");
    require(weights.empty() || is_finite(weights[k]), "the weight of edge ", k, " is not finite");
  }
  require(graph_of.empty() || std::ssize(graph_of) == nodes, "the batch gives the graph of ",
          graph_of.size(), " nodes, but there are ", nodes);
  for (const std::int64_t& graph : graph_of) {
    require(graph >= 0 && graph < graphs, "node ", &graph - graph_of.data(), " is put in graph ",
            graph, ", but there are ", graphs, " graphs");
  }
}

// Two counting sorts, by source and then by target, put each row in order.
template <Real T>
void RebuiltGraph<T>::rebuild(const Lists& lists) {
  check(lists);
  const Index count = std::ssize(lists.ends) / 2;
  const std::int64_t* const sources = lists.ends.data();
  const std::int64_t* const targets = sources + count;
  starts_.assign(lists.nodes + 1, 0);
  rows_.offsets.assign(lists.nodes + 1, 0);
  for (Index k = 0; k < count; ++k) {
    ++starts_[sources[k] + 1];
    ++rows_.offsets[targets[k] + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  rows_.allocate_counted();
  by_source_.resize(count);
  for (Index k = 0; k < count; ++k) {
    by_source_[starts_[sources[k]]++] = static_cast<Origin>(k);
  }
  EdgeListing& listing = order_->to_refill();
  listing.count = count;
  listing.origins.resize(count);
  std::copy(rows_.offsets.begin(), rows_.offsets.end(), starts_.begin());
  for (const Origin k : by_source_) {
    const Index entry = starts_[targets[k]]++;
    rows_.columns[entry] = static_cast<NodeId>(sources[k]);
    rows_.weights[entry] = lists.weights.empty() ? 1 : lists.weights[k];
    listing.origins[entry] = k;
  }
  members_->count = lists.graphs;
  members_->graph_of_node.assign(lists.graph_of.begin(), lists.graph_of.end());
  members_->graph_of_node.resize(lists.nodes);
  rows_.order = order_;
  rows_.members = members_;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::RebuiltGraph)
