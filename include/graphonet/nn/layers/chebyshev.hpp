#pragma once

#include <graphonet/nn/detail/declared_parameters.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/linear.hpp>
#include <graphonet/ops/shift.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace graphonet {

/// The Chebyshev filter Y = Σ_{k < taps} T_k(2L/λ − I)·X·H_k + b (Defferrard, Bresson and
/// Vandergheynst, 2016), where L is a Laplacian of the graph less its loops, with D the
/// out-degrees. Parameters: `weight`, which stacks H_0, H_1, … as (taps · inputs) × width, each
/// Glorot, and `bias` (1 × width, zero).
struct Chebyshev {
  Index width = 0;   ///< The number of output features; at least 1.
  Index taps = 3;    ///< The degrees run from 0 to taps − 1; at least 1.
  bool bias = true;  ///< Whether there is a b.
  /// `symmetric` gives L = I − D^−½·A·D^−½, `random_walk` I − A·D⁻¹, and `none` D − A.
  Normalization normalization = Normalization::symmetric;
  /// λ; positive. If empty it is twice L's largest entry, which is 2 for a normalised Laplacian of
  /// weights that are not negative.
  std::optional<double> lambda_max{};

  /// See `ComposedLayer`.
  LayerInfo describe(Index input_width) const {
    detail::require_positive("Chebyshev", "taps", taps);
    detail::require_above_zero("Chebyshev", "lambda_max", lambda_max.value_or(2));
    detail::require(!is_normalized() || normalization == Normalization::symmetric ||
                        normalization == Normalization::random_walk,
                    "Chebyshev's normalization must be symmetric, random_walk or none");
    ParameterShape weight = detail::glorot("weight", input_width, width);
    weight.rows *= taps;
    LayerInfo info{.type = "Chebyshev",
                   .width = width,
                   .parameters = {weight},
                   .graph = Convention{.loops = SelfLoops::removed,
                                       .normalization = is_normalized() ? normalization
                                                                        : Normalization::laplacian,
                                       .out_degree = true},
                   .needs_whole_graph = !is_normalized() && !lambda_max,
                   .is_local = true};
    if (bias) {
      info.parameters.push_back({"bias", 1, width});
    }
    return info;
  }

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const detail::DeclaredParameters<T> parameter(builder, describe(x.width()), x);
    const Convention convention = *describe(x.width()).graph;
    const Value<T> scale = lambda_max ? Value<T>()
                                      : detail::record_beside<"chebyshev_scale">(
                                            x, {.convention = convention}, nullptr);
    // factor·(2L/λ − I)·z. The shift is by I − L if that is normalised, and otherwise by L.
    const auto rescaled = [&](double factor, const Value<T>& z) {
      const Value<T> heard = shifted(z, convention);
      const Value<T> laplacian = is_normalized() ? z - heard : heard;
      const Value<T> own = factor * z;
      return (scale ? laplacian * (factor * scale) : laplacian * (factor * 2 / *lambda_max)) - own;
    };
    const Value<T> weight = parameter("weight");
    if (width >= x.width()) {
      std::vector<Value<T>> terms{x};
      for (Index k = 1; k < taps; ++k) {
        terms.push_back(k == 1 ? rescaled(1, x) : rescaled(2, terms[k - 1]) - terms[k - 2]);
      }
      return linear(concat(terms), weight, parameter("bias"));
    }
    // Clenshaw's rule mixes before it shifts: B_k = X·H_k + 2·L̂·B_{k+1} − B_{k+2}, and Y is B_0
    // with L̂ for 2·L̂.
    Value<T> next;
    Value<T> after;
    for (Index k = taps - 1; k >= 0; --k) {
      Value<T> sum = next ? rescaled(k == 0 ? 1 : 2, next) : Value<T>();
      sum = after ? sum - after : sum;
      const Value<T> own =
          linear(x, detail::part_of(weight, k * x.width() * width, x.width(), width));
      after = std::exchange(next, sum ? sum + own : own);
    }
    return bias ? next + parameter("bias") : next;
  }

 private:
  bool is_normalized() const { return normalization != Normalization::none; }
};

}  // namespace graphonet
