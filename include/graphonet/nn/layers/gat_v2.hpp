#pragma once

#include <graphonet/nn/detail/attend.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <string>
#include <utility>
#include <vector>

namespace graphonet {

/// GATv2 (Brody, Alon and Yahav, 2022). For each head, with u = x·W_s + b_s and v = x·W_t + b_t:
/// y_i = Σ_j p_ij·u_j, where p_i is the softmax, over the edges j → i, of aᵀ·LeakyRelu(u_j + v_i).
///
/// Parameters: `attention` (a, heads × width), `source_weight` (inputs × (heads · width)),
/// `source_bias` (1 × (heads · width)), `target_weight` and `target_bias` alike, and `residual` and
/// `bias` as in `Gat`.
struct GatV2 {
  Index width = 0;                     ///< As in `Gat`.
  Index heads = 1;                     ///< As in `Gat`.
  bool concat = true;                  ///< As in `Gat`.
  double negative_slope = 0.2;         ///< As in `Gat`.
  double dropout = 0;                  ///< As in `Gat`.
  SelfLoops loops = SelfLoops::added;  ///< As in `Gat`.
  bool residual = false;               ///< As in `Gat`.
  bool bias = true;                    ///< Whether there are b_s, b_t and the output's bias.
  bool shared_weights = false;         ///< v = u, with no `target_weight` or `target_bias`.

  /// See `ComposedLayer`.
  LayerInfo describe(Index input_width) const {
    detail::require_finite_field("GatV2", "negative_slope", negative_slope);
    std::vector<ParameterShape> parameters{detail::glorot("attention", heads, width)};
    for (Index end = 0; end < (shared_weights ? 1 : 2); ++end) {
      const std::string name = end == 0 ? "source" : "target";
      parameters.push_back(detail::glorot(name + "_weight", input_width, heads * width));
      if (bias) {
        parameters.push_back({name + "_bias", 1, heads * width});
      }
    }
    return detail::attention_info("GatV2", *this, input_width, std::move(parameters));
  }

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const detail::DeclaredParameters<T> parameter(builder, describe(x.width()), x);
    const Domain edges = Domain::edges(loops);
    const Value<T> u = linear(x, parameter("source_weight"), parameter("source_bias"));
    const Value<T> v =
        shared_weights ? u : linear(x, parameter("target_weight"), parameter("target_bias"));
    const Value<T> sent = at_source(u, edges);
    const Value<T> mixed = builder.apply(LeakyRelu{negative_slope}, sent + at_target(v, edges));
    const Value<T> scores = row_dot(mixed, detail::as_row(parameter("attention")), heads);
    return detail::with_residual_and_bias(detail::attend(*this, scores, sent, true), x, parameter);
  }
};

}  // namespace graphonet
