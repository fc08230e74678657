#pragma once

#include <cmath>
#include <graphonet/nn/detail/declared_parameters.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/linear.hpp>
#include <graphonet/ops/shift.hpp>
#include <vector>

namespace graphonet {

/// The polynomial graph filter Y = Σ_{k < taps} Sᵏ·X·H_k + b. Parameters: `weight`, which stacks
/// H_0, H_1, … as (taps · inputs) × width, and `bias` (1 × width), both drawn from
/// ±1/√(taps · inputs). Only the narrower of the input and the output is ever shifted.
struct GraphFilter {
  Index width = 0;          ///< The number of output features; at least 1.
  Index taps = 3;           ///< The powers of S run from 0 to taps − 1; at least 1.
  bool bias = true;         ///< Whether there is a b.
  Convention convention{};  ///< By default S is the graph as given, so normalise that first.

  /// See `ComposedLayer`.
  LayerInfo describe(Index input_width) const {
    detail::require_positive("GraphFilter", "taps", taps);
    const double spread = 1 / std::sqrt(static_cast<double>(taps * input_width));
    LayerInfo info{.type = "GraphFilter",
                   .width = width,
                   .parameters = {{"weight", taps * input_width, width, spread}},
                   .graph = convention,
                   .one_hop = taps <= 2,
                   .is_local = true};
    if (bias) {
      info.parameters.push_back({"bias", 1, width, spread});
    }
    return info;
  }

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const detail::DeclaredParameters<T> parameter(builder, describe(x.width()), x);
    const Value<T> weight = parameter("weight");
    // At equal widths, an input that has no gradient spares the shifts of the backward pass if it
    // is shifted first. For any other, the powers would only have to be kept.
    if (width > x.width() || (width == x.width() && !detail::is_learnt(x))) {
      std::vector<Value<T>> powers{x};
      for (Index k = 1; k < taps; ++k) {
        powers.push_back(shifted(powers.back(), convention));
      }
      return linear(taps > 1 ? concat(powers) : x, weight, parameter("bias"));
    }
    Value<T> y;  // By Horner's rule.
    for (Index k = taps - 1; k >= 0; --k) {
      const Value<T> heard = y ? shifted(y, convention) : y;
      y = linear(x, detail::part_of(weight, k * x.width() * width, x.width(), width));
      y = heard ? heard + y : y;
    }
    return bias ? y + parameter("bias") : y;
  }
};

}  // namespace graphonet
