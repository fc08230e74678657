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

/// A value as nodes × (batch · features), so that one shift serves all signals.
template <Real T, class Signal>
Signal by_node(const Call<T>& call, Signal signal) {
  const Index batch = call.pass.topology.batch();
  return {signal.data(), signal.rows() / batch, batch * signal.cols()};
}

template <Real T>
void compute(Is<"shift">, const Call<T>& call) {
  graph_of(call).apply(by_node(call, call.whole_input(0)), by_node(call, call.whole_output()),
                       call.record->transposed);
}

// All signals share one draw.
template <Real T>
void compute(Is<"dropped_shift">, const Call<T>& call) {
  const Record& record = *call.record;
  DerivedGraph<T>& graph = graph_of(call);
  const Csr<T>& edges = graph.edges();
  const DropoutMask mask(
      record.a, call.pass.settings.key.child(record.stream.layer).child(record.stream.number));
  T* const weights = ensure_size(call.pass.scratch[0], graph.entry_capacity());
  parallel_ranges(edges.entries(), 2, [&](Index begin, Index end) {
    mask.apply(begin, end - begin, edges.weights.data() + begin, weights + begin);
  });
  const ConstView<T> x = by_node(call, call.whole_input(0));
  const View<T> y = by_node(call, call.whole_output());
  record.transposed ? multiply_transposed(edges, weights, x, y)
                    : multiply_sparse(edges, weights, x, y);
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
    for (Index node = 0; !is_normalized && node < by_source.rows(); ++node) {
      largest = std::max(largest, -row_sum(by_source, node));
    }
  }
  call.whole_output()(0, 0) = static_cast<T>(largest > 0 ? 1 / largest : 0);
}

}  // namespace graphonet::detail
