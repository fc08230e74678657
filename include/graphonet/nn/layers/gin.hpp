#pragma once

#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/ops/aggregate.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/gather.hpp>
#include <graphonet/ops/shift.hpp>
#include <utility>

namespace graphonet {

/// How `Gin` and `Gine` weigh a node's own features, by 1 + ε.
struct GinOptions {
  double epsilon = 0;          ///< ε; finite.
  bool train_epsilon = false;  ///< Make ε the parameter `epsilon` (1 × 1), which starts at that.
};

namespace detail {

template <Real T>
Value<T> own_share(Builder<T>& builder, const Value<T>& x, const GinOptions& options,
                   const char* type) {
  require_finite_field(type, "epsilon", options.epsilon);
  if (options.train_epsilon) {
    return x * (1 + builder.parameter({.name = "epsilon", .center = options.epsilon}));
  }
  return options.epsilon == 0 ? x : x * (1 + options.epsilon);
}

}  // namespace detail

/// The graph isomorphism network (Xu, Hu, Leskovec and Jegelka, "How Powerful Are Graph Neural
/// Networks?", 2019): y_i = f((1 + ε)·x_i + Σ_j x_j) over the edges j → i, as in
/// `Gin(Mlp{64, 64})`. Edge weights are ignored. The parameters of f are named within `update`.
template <class F>
class Gin {
 public:
  /// `update` is f, a layer of any kind.
  explicit Gin(F update, GinOptions options = {}) : update_(std::move(update)), options_(options) {}

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const Value<T> own = detail::own_share(builder, x, options_, "Gin");
    return builder.apply("update", update_, own + shifted(x, {.unweighted = true}));
  }

 private:
  F update_;
  GinOptions options_;
};

/// How `Gine` is built.
struct GineOptions {
  double epsilon = 0;          ///< As in `GinOptions`.
  bool train_epsilon = false;  ///< As in `GinOptions`.
  /// Take the edge features to the nodes' width with a `Linear`, whose parameters are `edge.weight`
  /// and `edge.bias`. Otherwise they must have that width.
  bool project_edges = true;
};

/// `Gin` with edge features e (Hu, Liu, Gomes, Zitnik, Liang, Pande and Leskovec, "Strategies for
/// Pre-training Graph Neural Networks", 2020): y_i = f((1 + ε)·x_i + Σ_j Relu(x_j + e_ji)).
template <class F>
class Gine {
 public:
  /// `update` is f, as in `Gin`.
  explicit Gine(F update, GineOptions options = {})
      : update_(std::move(update)), options_(options) {}

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const Value<T> own =
        detail::own_share(builder, x, {options_.epsilon, options_.train_epsilon}, "Gine");
    Value<T> e = builder.edge_features();
    if (options_.project_edges) {
      e = builder.apply("edge", Linear{.width = x.width()}, e);
    }
    detail::require(e.width() == x.width(), "Gine adds ", e.width(), " edge features to ",
                    x.width(), " node features; set project_edges");
    const Value<T> messages = builder.apply(Relu{}, at_source(x) + e);
    return builder.apply("update", update_, own + aggregate(messages, Aggregation::sum));
  }

 private:
  F update_;
  GineOptions options_;
};

}  // namespace graphonet
