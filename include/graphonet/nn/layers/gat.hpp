#pragma once

#include <graphonet/nn/detail/attend.hpp>
#include <graphonet/nn/layers/activations.hpp>

namespace graphonet {

/// Graph attention (Veličković et al., 2018). For each head, with z = x·W: y_i = Σ_j p_ij·z_j,
/// where p_i is the softmax, over the edges j → i, of LeakyRelu(sᵀ·z_j + tᵀ·z_i). Edge weights are
/// ignored, and parallel edges count one by one.
///
/// Parameters: `weight` (inputs × (heads · width)), `source_attention` and `target_attention` (s
/// and t, heads × width), `residual` (inputs × outputs), all Glorot, and `bias` (1 × outputs,
/// zero).
struct Gat {
  Index width = 0;                     ///< The number of features of each head; at least 1.
  Index heads = 1;                     ///< At least 1.
  bool concat = true;                  ///< Put the heads side by side; otherwise take their mean.
  double negative_slope = 0.2;         ///< Of the LeakyRelu; finite.
  double dropout = 0;                  ///< As `Dropout`, on each p_ij after the softmax.
  SelfLoops loops = SelfLoops::added;  ///< By default a node attends to itself exactly once.
  bool residual = false;               ///< Add X·`residual` to the output.
  bool bias = true;                    ///< Add `bias` to the output.

  /// See `ComposedLayer`.
  LayerInfo describe(Index input_width) const {
    detail::require_finite_field("Gat", "negative_slope", negative_slope);
    return detail::attention_info("Gat", *this, input_width,
                                  {detail::glorot("weight", input_width, heads * width),
                                   detail::glorot("source_attention", heads, width),
                                   detail::glorot("target_attention", heads, width)});
  }

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const detail::DeclaredParameters<T> parameter(builder, describe(x.width()), x);
    const Domain edges = Domain::edges(loops);
    const Value<T> z = linear(x, parameter("weight"));
    const Value<T> as_source = row_dot(z, detail::as_row(parameter("source_attention")), heads);
    const Value<T> as_target = row_dot(z, detail::as_row(parameter("target_attention")), heads);
    const Value<T> sent = at_source(as_source, edges);
    const Value<T> scores =
        builder.apply(LeakyRelu{negative_slope}, sent + at_target(as_target, edges));
    return detail::with_residual_and_bias(detail::attend(*this, scores, at_source(z, edges), true),
                                          x, parameter);
  }
};

}  // namespace graphonet
