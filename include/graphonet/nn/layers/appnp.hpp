#pragma once

#include <graphonet/nn/builder.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/shift.hpp>

namespace graphonet {

/// Personalised PageRank by iteration (Gasteiger, Bojchevski and Günnemann, 2019): from Z = X,
/// repeat Z ← (1 − α)·Â·Z + α·X, with Â as in `Gcn`. It keeps the width and has no parameters.
struct Appnp {
  Index steps = 10;    ///< The number of shifts; not negative.
  double alpha = 0.1;  ///< α, from 0 to 1.
  /// As `Dropout`, on the entries of Â. Each step draws anew from all of them.
  double dropout = 0;
  Normalization normalization = Normalization::symmetric;  ///< As in `Gcn`.
  SelfLoops loops = SelfLoops::added;                      ///< As in `Gcn`.

  /// See `ComposedLayer`.
  LayerInfo describe(Index width) const {
    detail::require(steps >= 0, "Appnp has steps = ", steps, "; it must not be negative");
    detail::require_share("Appnp", "alpha", alpha);
    detail::require_rate("Appnp", dropout);
    detail::require(normalization != Normalization::laplacian &&
                        normalization != Normalization::normalized_laplacian,
                    "Appnp's normalization must be symmetric, random_walk or none");
    return {.type = "Appnp",
            .width = width,
            .graph = Convention{.loops = loops, .normalization = normalization},
            .needs_whole_graph = dropout > 0,
            .is_local = true};
  }

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) const {
    const detail::Record shift{.a = dropout, .convention = describe(x.width()).graph};
    const Value<T> restart = alpha * x;
    Value<T> z = x;
    for (Index step = 0; step < steps; ++step) {
      const Value<T> walked = dropout > 0 ? detail::record<"shift_with_dropout">({&z}, shift)
                                          : shifted(z, *shift.convention);
      z = (1 - alpha) * walked + restart;
    }
    return z;
  }
};

}  // namespace graphonet
