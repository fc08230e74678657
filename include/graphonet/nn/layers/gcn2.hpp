#pragma once

#include <cmath>
#include <graphonet/nn/detail/declared_parameters.hpp>
#include <graphonet/nn/detail/initial_features.hpp>
#include <graphonet/ops/linear.hpp>
#include <graphonet/ops/shift.hpp>
#include <optional>

namespace graphonet {

/// The GCNII layer Y = ((1 − α)·Â·X + α·X₀)·((1 − β)·I + β·W) (Chen, Wei, Huang, Ding and Li,
/// 2020), with Â as in `Gcn`. It keeps the width. Parameters: `weight`, and unless
/// `shared_weights`, `initial_weight`, which takes W's place for X₀ (both width × width, Glorot).
struct Gcn2 {
  double alpha = 0.1;             ///< α, from 0 to 1.
  std::optional<double> theta{};  ///< Not negative: β = ln(theta/layer + 1). If empty, β = 1.
  Index layer = 1;                ///< This one's place among the `Gcn2` layers, from 1.
  bool shared_weights = true;     ///< Whether one W serves both terms.
  Normalization normalization = Normalization::symmetric;  ///< As in `Gcn`.
  SelfLoops loops = SelfLoops::added;                      ///< As in `Gcn`.
  /// The number of the model's layer whose input is X₀. If empty, X₀ is the input of the first
  /// `Gcn2`, even one within another layer, before any `Dropout` or `DropEdge` directly in front of
  /// that.
  std::optional<Index> initial{};

  /// See `ComposedLayer`.
  LayerInfo describe(Index width) const {
    detail::require_share("Gcn2", "alpha", alpha);
    detail::require_positive("Gcn2", "layer", layer);
    const double strength = theta.value_or(0);
    detail::require(strength >= 0 && detail::is_finite(strength), "Gcn2 has theta = ", strength,
                    "; it must be finite and not negative");
    LayerInfo info{.type = "Gcn2",
                   .width = width,
                   .parameters = {detail::glorot("weight", width, width)},
                   .graph = Convention{.loops = loops, .normalization = normalization},
                   .one_hop = true};
    if (!shared_weights) {
      info.parameters.push_back(detail::glorot("initial_weight", width, width));
    }
    return info;
  }

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    detail::LayerTrace<T>& trace = detail::trace_of(builder);
    const Index own = trace.model().depth();
    detail::require(!initial || (*initial >= 0 && *initial <= own), "Gcn2 at layer ", own,
                    " reads the input of layer ", initial.value_or(0),
                    ", which does not come before it");
    return build(builder, x,
                 initial ? trace.input_of(*initial) : detail::initial_features(trace, x));
  }
  /// The same with X₀ given.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x, const Value<T>& x0) const {
    const LayerInfo info = describe(x.width());
    const detail::DeclaredParameters<T> parameter(builder, info, x);
    detail::require_second_input(builder, "Gcn2", x, x0);
    if (detail::LayerTrace<T>& trace = detail::trace_of(builder);
        trace.first_gcn2().layer == detail::absent) {
      trace.first_gcn2() = {trace.model().depth(), trace.number(x)};
    }
    const double beta = theta ? std::log1p(*theta / static_cast<double>(layer)) : 1;
    const auto mixed = [&](const Value<T>& h, const char* name) {
      if (!theta) {
        return linear(h, parameter(name));
      }
      const Value<T> kept = (1 - beta) * h;
      return kept + linear(h, beta * parameter(name));
    };
    const Value<T> heard = (1 - alpha) * shifted(x, *info.graph);
    const Value<T> recalled = alpha * x0;
    if (shared_weights) {
      return mixed(heard + recalled, "weight");
    }
    const Value<T> first = mixed(heard, "weight");
    return first + mixed(recalled, "initial_weight");
  }
};

}  // namespace graphonet
