#pragma once

#include <graphonet/nn/builder.hpp>
#include <graphonet/ops/aggregate.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/gather.hpp>
#include <utility>

namespace graphonet {

/// Applies a layer to the edge features, and hands the result to later layers in their place. The
/// nodes' features pass unchanged. `OnEdges(Mlp{64, 64})` is the usual encoder.
template <class F>
class OnEdges {
 public:
  /// `layer` takes each row alone.
  explicit OnEdges(F layer) : layer_(std::move(layer)) {}

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    builder.set_edge_features(detail::record_layer(builder, layer_, builder.edge_features()));
    return x;
  }

 private:
  F layer_;
};

/// How an `EdgeNodeBlock` is built.
struct EdgeNodeBlockOptions {
  Aggregation aggregation = Aggregation::sum;  ///< Of the edges that enter a node.
  bool residual = true;  ///< Add the old features to the new, which must then be as wide.
};

/// Updates the edges and then the nodes (Pfaff, Fortunato, Sanchez-Gonzalez and Battaglia,
/// "Learning Mesh-Based Simulation with Graph Networks", 2021):
///
///     e_ji ← e_ji + f([x_i, x_j, e_ji]),    x_i ← x_i + g([x_i, agg_j e_ji]).
///
/// In that paper f and g are each `Sequence(Mlp{w, w, w}, LayerNorm{})`. Later layers see the new
/// edge features. The parameters of f are named within `edge`, and those of g within `node`.
template <class F, class G>
class EdgeNodeBlock {
 public:
  /// `edge` is f and `node` is g, layers that take each row alone.
  EdgeNodeBlock(F edge, G node, EdgeNodeBlockOptions options = {})
      : edge_(std::move(edge)), node_(std::move(node)), options_(options) {}

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const Value<T> old = builder.edge_features();
    const Value<T> here = at_target(x);
    const Value<T> e = updated(old, builder.apply("edge", edge_, concat(here, at_source(x), old)));
    builder.set_edge_features(e);
    return updated(x, builder.apply("node", node_, concat(x, aggregate(e, options_.aggregation))));
  }

 private:
  template <Real T>
  Value<T> updated(const Value<T>& old, const Value<T>& change) const {
    detail::require(!options_.residual || old.width() == change.width(), "EdgeNodeBlock adds ",
                    change.width(), " new features to the ", old.width(), " on the ",
                    old.domain().text(), "; make them as wide, or unset residual");
    return options_.residual ? old + change : change;
  }

  F edge_;
  G node_;
  EdgeNodeBlockOptions options_;
};

}  // namespace graphonet
