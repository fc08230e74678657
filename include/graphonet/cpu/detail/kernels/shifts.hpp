#pragma once

#include <algorithm>
#include <graphonet/cpu/detail/call.hpp>
#include <graphonet/cpu/detail/kernels/dropout.hpp>
#include <graphonet/graph/degrees.hpp>

// The kernels that read a graph's matrix.
namespace graphonet::detail {

/// The graph under the convention of the call's operation.
template <Real T>
DerivedGraph<T>& graph_of(const Call<T>& call) {
  Convention convention = *call.record->convention;
  // A graphon's values are the chances of the edges, so they weigh a plain mean over neighbours.
  if (convention.unweighted && call.record->relation == absent &&
      call.pass.topology.node_weights() != nullptr) {
    convention = {.normalization = Normalization::random_walk, .out_degree = convention.out_degree};
  }
  return call.pass.topology.graph_of(*call.record).derived(convention);
}

/// The call's input and output as nodes × (batch · features), so that one shift serves all signals.
/// The one on the side of the sources has the rows of any halo too.
template <Real T>
std::pair<ConstView<T>, View<T>> by_node(const Call<T>& call, const DerivedGraph<T>& graph) {
  const Index batch = call.pass.topology.batch();
  const Index halo = size_of(graph.halo());
  const bool is_back = call.record->transposed;
  const ConstView<T> x = call.whole_input(0);
  View<T> y = call.whole_output();
  return {{x.data(), x.rows() / batch + (is_back ? 0 : halo), batch * x.cols()},
          {y.data(), y.rows() / batch + (is_back ? halo : 0), batch * y.cols()}};
}

template <Real T>
void compute(Is<"shift">, const Call<T>& call) {
  DerivedGraph<T>& graph = graph_of(call);
  const auto [x, y] = by_node(call, graph);
  graph.apply(x, y, call.record->transposed);
}

// All signals share one draw, and each rank has its own.
template <Real T>
void compute(Is<"dropped_shift">, const Call<T>& call) {
  const Record& record = *call.record;
  DerivedGraph<T>& graph = graph_of(call);
  const Csr<T>& edges = graph.edges();
  const DropoutMask mask(
      record.a, call.pass.settings.key.child(record.stream.layer).child(record.stream.number));
  T* const weights = ensure_size(call.pass.scratch[0], graph.entry_capacity());
  const Index first = graph.halo() != nullptr ? graph.halo()->rank << 40 : 0;
  parallel_ranges(edges.entries(), 2, [&](Index begin, Index end) {
    mask.apply(first + begin, end - begin, edges.weights.data() + begin, weights + begin);
  });
  const auto [x, y] = by_node(call, graph);
  record.transposed ? multiply_transposed(edges, weights, x, y)
                    : multiply_sparse(edges, weights, x, y);
}

/// Of the graph whose weights `graph` holds negated.
template <Real T>
double largest_out_degree(DerivedGraph<T>& graph, const Call<T>& call) {
  const Csr<T>& by_source = graph.reverse_edges();
  View<T> degrees = call.pass.scratch.view(0, by_source.rows(), 1);
  for (Index node = 0; node < degrees.rows(); ++node) {
    degrees(node, 0) = static_cast<T>(-row_sum(by_source, node));
  }
  if (graph.halo() != nullptr) {
    graph.halo()->transfer(Transfer::add_back, degrees);
  }
  const Index own = degrees.rows() - size_of(graph.halo());
  return own > 0 ? *std::max_element(degrees.data(), degrees.data() + own) : 0;
}

// Under a Laplacian's convention the graph holds L. Under any other it holds I − L, and the
// diagonal of L is 1.
template <Real T>
void compute(Is<"chebyshev_scale">, const Call<T>& call) {
  DerivedGraph<T>& graph = graph_of(call);
  const bool is_normalized = graph.convention().normalization != Normalization::laplacian;
  double largest = is_normalized ? 1 : 0;
  if (is_normalized && graph.wraps()) {  // Listing its entries would cost far more.
    largest = std::max(largest, graph.most_negative());
  } else {
    const Csr<T>& by_source = graph.reverse_edges();
    for (const T weight : by_source.weights) {
      largest = std::max<double>(largest, is_normalized ? -weight : weight);
    }
    largest = is_normalized ? largest : std::max(largest, largest_out_degree(graph, call));
  }
  if (graph.halo() != nullptr) {
    graph.halo()->transfer(Transfer::max, View<double>(&largest, 1, 1));
  }
  call.whole_output()(0, 0) = static_cast<T>(largest > 0 ? 1 / largest : 0);
}

}  // namespace graphonet::detail
