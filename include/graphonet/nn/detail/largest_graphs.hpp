#pragma once

#include <algorithm>
#include <graphonet/core/capacity.hpp>
#include <graphonet/graph/batch_graphs.hpp>
#include <graphonet/nn/model.hpp>
#include <utility>
#include <vector>

// A workspace reserves by running its model on graphs that stand in for the largest to come. That
// serves every layer, a user's too, without any of them having to state its needs.
namespace graphonet::detail {

/// Whether a layer does more with the graph than shift by it as given.
template <Real T>
bool derives_graph(const Model<T>& model) {
  const Network& program = data_of(model).program;
  return program.uses(DomainKind::edges) || program.uses(DomainKind::listed_edges) ||
         std::ranges::any_of(program.records, [&](const Record& record) {
           return record.convention &&
                  (*record.convention != Convention{} || needs_whole_graph(program, record));
         });
}

/// A graph that hides its rows, as a dense one does. A convention wraps it, in other memory.
template <Real T>
struct UnlistedGraph {
  Graph<T> graph;

  Index size() const { return graph.size(); }
  void apply(ConstView<T> /*x*/, View<T> y) const { y.setZero(); }
  void apply_transposed(ConstView<T> /*x*/, View<T> y) const { y.setZero(); }
  T loop_weight(Index /*node*/) const { return 0; }
  Graph<T> to_graph() const { return graph; }
};

template <Real T>
std::vector<AnyShift<T>> largest_graphs(const Model<T>& model, const Capacity& capacity) {
  require_node_count(capacity.nodes);
  const Index entries = derives_graph(model) ? capacity.entries : 0;
  Csr<T> ring;
  for (Index row = 0; row < capacity.nodes; ++row) {
    for (Index entry = row; entry < entries; entry += capacity.nodes) {
      ring.push((row + 1) % capacity.nodes, T{1});
    }
    ring.end_row();
  }
  std::vector<Index> sizes(capacity.graphs);
  sizes.front() = capacity.nodes;
  const Graph<T> graph = batch_graphs(graph_of(std::move(ring)), sizes);
  if (derives_graph(model)) {
    return {graph, UnlistedGraph<T>{graph}};
  }
  return {graph};
}

}  // namespace graphonet::detail
