#pragma once

#include <concepts>
#include <graphonet/nn/detail/attend.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gat_v2.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/ops/gather.hpp>

namespace graphonet {

/// A `Gat` or a `GatV2` whose scores see the edge features e too, as in
/// `WithEdgeFeatures(Gat{.width = 8, .heads = 4})`. With f = e·`edge_weight`, the score of the edge
/// j → i is LeakyRelu(sᵀ·z_j + tᵀ·z_i + cᵀ·f_ji) in `Gat`, and aᵀ·LeakyRelu(u_j + v_i + f_ji) in
/// `GatV2`. A loop that the layer adds has the mean features of the other edges into its node.
///
/// The parameters are the layer's own, then `edge_weight` (edge width × (heads · width)) and for
/// `Gat` `edge_attention` (c). Each attention vector is one row, with the heads side by side.
template <class L>
  requires std::same_as<L, Gat> || std::same_as<L, GatV2>
class WithEdgeFeatures {
 public:
  /// The layer, with any settings.
  explicit WithEdgeFeatures(L layer) : layer_(layer) {}

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    LayerInfo info = layer_.describe(x.width());
    const Value<T> e = features(builder.edge_features());
    info.parameters.push_back(
        detail::glorot("edge_weight", e.width(), layer_.heads * layer_.width));
    if constexpr (std::same_as<L, Gat>) {
      info.parameters.push_back(detail::glorot("edge_attention", layer_.heads, layer_.width));
    }
    for (ParameterShape& shape : info.parameters) {
      shape.cols *= shape.name.ends_with("attention") ? std::exchange(shape.rows, 1) : 1;
    }
    const detail::DeclaredParameters<T> parameter(builder, info, x);
    const Value<T> y = attend(builder, parameter, x, linear(e, parameter("edge_weight")));
    return detail::with_residual_and_bias(y, x, parameter);
  }

 private:
  template <Real T>
  Value<T> features(const Value<T>& e) const {
    if (layer_.loops == SelfLoops::as_given) {
      return e;
    }
    detail::require(layer_.loops != SelfLoops::appended,
                    "attention with edge features cannot have appended loops");
    const Value<T> others = without_loop_rows(e);
    return layer_.loops == SelfLoops::removed
               ? others
               : with_loop_rows(e, aggregate(others, Aggregation::mean));
  }

  template <Real T>
  Value<T> attend(Builder<T>& builder, const detail::DeclaredParameters<T>& parameter,
                  const Value<T>& x, const Value<T>& f) const {
    const Domain edges = f.domain();
    const Index heads = layer_.heads;
    const LeakyRelu leaky{layer_.negative_slope};
    if constexpr (std::same_as<L, Gat>) {
      const Value<T> z = linear(x, parameter("weight"));
      Value<T> sum = row_dot(f, parameter("edge_attention"), heads);
      sum = sum + at_source(row_dot(z, parameter("source_attention"), heads), edges);
      sum = sum + at_target(row_dot(z, parameter("target_attention"), heads), edges);
      const Value<T> scores = builder.apply(leaky, sum);
      return detail::attend(layer_, scores, at_source(z, edges));
    } else {
      const Value<T> u = linear(x, parameter("source_weight"), parameter("source_bias"));
      const Value<T> v = layer_.shared_weights
                             ? u
                             : linear(x, parameter("target_weight"), parameter("target_bias"));
      const Value<T> sent = at_source(u, edges);
      const Value<T> partial = sent + f;
      const Value<T> mixed = builder.apply(leaky, partial + at_target(v, edges));
      return detail::attend(layer_, row_dot(mixed, parameter("attention"), heads), sent);
    }
  }

  L layer_;
};

}  // namespace graphonet
