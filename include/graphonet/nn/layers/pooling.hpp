#pragma once

#include <graphonet/nn/builder.hpp>
#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/softmax.hpp>
#include <utility>

namespace graphonet {

/// One row for each graph of a batch: the mean, sum, maximum or minimum of its rows, and zeros if
/// it has none. It is the readout of Gilmer, Schoenholz, Riley, Vinyals and Dahl, "Neural Message
/// Passing for Quantum Chemistry", 2017. It has no parameters.
struct Pool {
  Aggregation aggregation = Aggregation::mean;  ///< See `Aggregation`.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) const {
    return pool(x, aggregation);
  }
};

/// One row for each graph, Σ_i p_i ∘ x_i, where p is the softmax of g(x_i) over its nodes (Li, Gu,
/// Dullien, Vinyals and Kohli, "Graph Matching Networks", 2019), as in
/// `AttentionPool(Linear{.width = 1})`. The parameters of g are named within `gate`.
template <class G>
class AttentionPool {
 public:
  /// `gate` is g, a layer that gives one feature, or as many as it takes.
  explicit AttentionPool(G gate) : gate_(std::move(gate)) {}

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    return pool(graph_softmax(builder.apply("gate", gate_, x)) * x, Aggregation::sum);
  }

 private:
  G gate_;
};

}  // namespace graphonet
