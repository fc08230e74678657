#pragma once

#include <cmath>
#include <graphonet/nn/attention_score.hpp>
#include <graphonet/nn/detail/attend.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace graphonet {

/// z_iᵀ·z_j/√width. It is written with operations, as any score may be in place of an
/// `AttentionScore`: it then needs no derivative, and files can hold its layer.
struct DotProductScore {
  /// A column for each of the `heads`, from z_i and z_j on the edges. A score that has a
  /// `parameter_count` is given its parameters too, as one row.
  template <Real T>
  static Value<T> build(const Value<T>& target, const Value<T>& source, Index heads) {
    const Index width = source.width() / heads;
    return row_dot(target, source, heads) / std::sqrt(static_cast<double>(width));
  }
};

/// `Gat` with any `AttentionScore`: y_i = Σ_j p_ij·z_j, where z = x·W and p_i is the softmax of the
/// scores of the edges j → i. Parameters: `weight` (inputs × (heads · width)), `score` (heads × its
/// parameter count) if the score has any, and `residual` and `bias` as in `Gat`.
template <class S = DotProductScore>
struct Attention {
  S score{};                           ///< See `AttentionScore`.
  Index width = 0;                     ///< As in `Gat`.
  Index heads = 1;                     ///< As in `Gat`.
  bool concat = true;                  ///< As in `Gat`.
  double dropout = 0;                  ///< As in `Gat`.
  SelfLoops loops = SelfLoops::added;  ///< As in `Gat`.
  bool residual = false;               ///< As in `Gat`.
  bool bias = true;                    ///< As in `Gat`.

  /// See `ComposedLayer`.
  LayerInfo describe(Index input_width) const {
    std::vector<ParameterShape> parameters{detail::glorot("weight", input_width, heads * width)};
    if (count() != 0) {
      parameters.push_back(detail::glorot("score", heads, count()));
    }
    return detail::attention_info("Attention", *this, input_width, std::move(parameters));
  }

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const detail::DeclaredParameters<T> parameter(builder, describe(x.width()), x);
    const Domain edges = Domain::edges(loops);
    const Value<T> z = linear(x, parameter("weight"));
    std::vector<Value<T>> read{at_target(z, edges), at_source(z, edges)};
    if (count() != 0) {
      read.push_back(detail::as_row(parameter("score")));
    }
    return detail::with_residual_and_bias(
        detail::attend(*this, scores(builder, read), read[1], true), x, parameter);
  }

 private:
  Index count() const {
    if constexpr (requires { score.parameter_count(width); }) {
      return score.parameter_count(width);
    } else {
      return 0;
    }
  }

  template <Real T>
  Value<T> scores(Builder<T>& builder, const std::vector<Value<T>>& read) const {
    if constexpr (AttentionScore<S, T>) {
      detail::LayerTrace<T>& trace = detail::trace_of(builder);
      detail::provide<"function">(*trace.tracing()->kernels);
      return trace.hand_written(
          detail::KindName("function").kind,
          std::make_shared<detail::ScoreCode<T, S>>(score, heads, count()),
          {.type = "Attention", .width = heads, .backward_reads_output = false}, read);
    } else if constexpr (requires { score.parameter_count(width); }) {
      return score.build(read[0], read[1], heads, read.size() > 2 ? read[2] : Value<T>());
    } else {
      return score.build(read[0], read[1], heads);
    }
  }
};

}  // namespace graphonet
