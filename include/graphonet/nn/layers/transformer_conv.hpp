#pragma once

#include <cmath>
#include <graphonet/nn/detail/attend.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/gather.hpp>

namespace graphonet {

/// The graph transformer (Shi, Huang, Feng, Zhong, Wang and Sun, "Masked Label Prediction", 2021).
/// For each head, y_i = r_i + Σ_j p_ij·(v_j + e_ji), where p_i is the softmax, over the edges j →
/// i, of q_iᵀ·(k_j + e_ji)/√width. No loops are added. q, k, v and r are `Linear` layers of x, and
/// e one of the edge features, with parameters named within `query`, `key`, `value`, `root` and
/// `edge`.
struct TransformerConv {
  Index width = 0;             ///< The number of features of each head; at least 1.
  Index heads = 1;             ///< At least 1.
  bool concat = true;          ///< Put the heads side by side; otherwise take their mean.
  bool edge_features = false;  ///< Whether there is an e, which has no bias.
  bool root_weight = true;     ///< Whether there is an r.
  /// With m the sum, y = β·r + (1 − β)·m instead, where β = Sigmoid([m, r, m − r]·`gate.weight`).
  bool gated = false;
  double dropout = 0;  ///< As `Dropout`, on each p_ij after the softmax.
  bool bias = true;    ///< Whether q, k, v and r have one.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    detail::require_attention("TransformerConv", *this);
    detail::require(root_weight || !gated, "TransformerConv is gated, which needs root_weight");
    const Linear each_head{.width = heads * width, .bias = bias};
    const Value<T> q = at_target(builder.apply("query", each_head, x));
    Value<T> k = at_source(builder.apply("key", each_head, x));
    Value<T> v = at_source(builder.apply("value", each_head, x));
    if (edge_features) {
      const Value<T> e = builder.apply("edge", Linear{.width = heads * width, .bias = false},
                                       builder.edge_features());
      k = k + e;
      v = v + e;
    }
    const Value<T> scores = row_dot(q, k, heads) / std::sqrt(static_cast<double>(width));
    Value<T> m = detail::attend(*this, scores, v);
    if (!root_weight) {
      return m;
    }
    const Value<T> r = builder.apply("root", Linear{.width = m.width(), .bias = bias}, x);
    if (!gated) {
      return m + r;
    }
    const Value<T> gap = m - r;
    const Value<T> gate =
        builder.apply("gate", Linear{.width = 1, .bias = false}, graphonet::concat(m, r, gap));
    return m - builder.apply(Sigmoid{}, gate) * gap;
  }
};

}  // namespace graphonet
