#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/ops/aggregate.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/gather.hpp>
#include <graphonet/ops/shift.hpp>
#include <string>
#include <vector>

namespace graphonet {

/// The gated graph convolution (Li, Tarlow, Brockschmidt and Zemel, "Gated Graph Sequence Neural
/// Networks", 2016). From H = X, filled up with zeros to `width`, step k takes
/// H ← GRU(S·H·W_k, H), with one gated recurrent unit for all steps.
///
/// Parameters: `weight_0`, `weight_1` and so on (W_k, width × width), and the unit's two `Linear`
/// layers, named within `input` and `hidden`. Their 3 · width outputs are the reset gate, the
/// update gate and the candidate, in that order.
struct GatedGraphConv {
  Index width = 0;   ///< The number of output features; at least that of the input.
  Index steps = 1;   ///< At least 1.
  bool bias = true;  ///< Whether the unit has any.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    detail::require_positive("GatedGraphConv", "steps", steps);
    detail::require(width >= x.width(), "GatedGraphConv has width = ", width,
                    "; it must be at least the ", x.width(), " features of its input");
    const double spread = 1 / std::sqrt(static_cast<double>(width));
    Value<T> h = x;
    while (h.width() < width) {
      h = concat(h, 0 * slice(h, 0, std::min(h.width(), width - h.width())));
    }
    for (Index k = 0; k < steps; ++k) {
      const Value<T> w = builder.parameter({"weight_" + std::to_string(k), width, width, spread});
      h = recur(builder, shifted(linear(h, w)), h);
    }
    return h;
  }

 private:
  template <Real T>
  Value<T> recur(Builder<T>& builder, const Value<T>& message, const Value<T>& h) const {
    const Linear gates{.width = 3 * width, .bias = bias};
    const Value<T> fresh = builder.apply("input", gates, message);
    const Value<T> old = builder.apply("hidden", gates, h);
    const Value<T> opened = builder.apply(Sigmoid{}, slice(fresh + old, 0, 2 * width));
    const Value<T> reset = slice(opened, 0, width);
    const Value<T> update = slice(opened, width, width);
    const Value<T> recalled = reset * slice(old, 2 * width, width);
    const Value<T> candidate = builder.apply(Tanh{}, slice(fresh, 2 * width, width) + recalled);
    return candidate + update * (h - candidate);
  }
};

/// The residual gated graph convolution (Bresson and Laurent, "Residual Gated Graph ConvNets",
/// 2017): y_i = x_i·R + b + Σ_j Sigmoid(k_i + q_j) ∘ v_j over the edges j → i. Each of k, q, v and
/// x·R + b is a `Linear` of x, with parameters named within `key`, `query`, `value` and `root`.
struct ResGatedGraphConv {
  Index width = 0;  ///< The number of output features; at least 1.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    detail::require_positive("ResGatedGraphConv", "width", width);
    const Linear each{.width = width};
    const Value<T> k = at_target(builder.apply("key", each, x));
    const Value<T> q = at_source(builder.apply("query", each, x));
    const Value<T> v = at_source(builder.apply("value", each, x));
    const Value<T> heard = aggregate(builder.apply(Sigmoid{}, k + q) * v, Aggregation::sum);
    return heard + builder.apply("root", each, x);
  }
};

}  // namespace graphonet
