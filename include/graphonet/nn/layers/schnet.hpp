#pragma once

#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/nn/layers/radial.hpp>
#include <graphonet/ops/aggregate.hpp>
#include <numbers>
#include <string>

namespace graphonet {

/// ln((1 + eˣ)/2) of each entry: a smooth ramp through 0.
struct ShiftedSoftplus {
  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) const {
    constexpr double most = 40;  // From there on it is x to every digit, and eˣ could overflow.
    const Value<T> excess = maximum(x - most, 0);
    return excess + log1p(exp(x - excess)) - std::numbers::ln2;
  }
};

/// Blocks of x_i ← x_i + f(Σ_j (x_j·W) ∘ g(`GaussianBasis`(r_ij)) · `CosineCutoff`(r_ij)) over the
/// edges j → i, where f and g are perceptrons of two layers with `ShiftedSoftplus` (Schütt,
/// Sauceda, Kindermans, Tkatchenko and Müller, "SchNet", 2018). The edge features must be the
/// edges' vectors, whose lengths are r. The parameters of block k are named within "k.source",
/// "k.filter" and "k.update".
struct SchNet {
  Index blocks = 3;   ///< At least 1.
  Index bases = 50;   ///< At least 2.
  double cutoff = 5;  ///< Positive.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, Value<T> x) const {
    detail::require_positive("SchNet", "blocks", blocks);
    const Value<T> r = detail::edge_lengths("SchNet", builder);
    const Value<T> basis = builder.apply("basis", GaussianBasis{bases, cutoff}, r);
    const Value<T> fade = builder.apply(CosineCutoff{cutoff}, r);
    const Mlp perceptron({x.width(), x.width()}, ShiftedSoftplus{});
    for (Index block = 0; block < blocks; ++block) {
      const std::string name = std::to_string(block) + ".";
      const Value<T> sent = builder.apply(name + "source", Linear{x.width(), false}, x);
      const Value<T> filter = builder.apply(name + "filter", perceptron, basis) * fade;
      const Value<T> received = aggregate(at_source(sent) * filter, Aggregation::sum);
      x = x + builder.apply(name + "update", perceptron, received);
    }
    return x;
  }
};

}  // namespace graphonet
