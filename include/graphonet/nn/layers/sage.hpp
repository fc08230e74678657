#pragma once

#include <cmath>
#include <graphonet/nn/detail/declared_parameters.hpp>
#include <graphonet/nn/detail/shifted_linear.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/ops/aggregate.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/gather.hpp>
#include <graphonet/ops/reduce.hpp>

namespace graphonet {

/// GraphSAGE (Hamilton, Ying and Leskovec, 2017) on all neighbours: y_i = agg_j(x_j)·W + x_i·R + b.
/// Edge weights are ignored, parallel edges count one by one, and no loops are added.
///
/// Parameters, each drawn from ±1/√inputs: `weight` (W, inputs × width), `root_weight` (R, alike),
/// `project_weight` (inputs × inputs), `project_bias` (1 × inputs) and `bias` (1 × width).
struct Sage {
  Index width = 0;                              ///< The number of output features; at least 1.
  Aggregation aggregation = Aggregation::mean;  ///< See `Aggregation`.
  bool root_weight = true;                      ///< Whether there is an R.
  bool project = false;    ///< Gather Relu(x_j·`project_weight` + `project_bias`) in place of x_j.
  bool normalize = false;  ///< Divide each y_i by the larger of ‖y_i‖ and 1e-12.
  bool bias = true;        ///< Whether there is a b.

  /// See `ComposedLayer`.
  LayerInfo describe(Index input_width) const {
    const double spread = 1 / std::sqrt(static_cast<double>(input_width));
    LayerInfo info{.type = "Sage",
                   .width = width,
                   .parameters = {{"weight", input_width, width, spread}},
                   .graph = convention(),
                   .needs_whole_graph = true};
    if (root_weight) {
      info.parameters.push_back({"root_weight", input_width, width, spread});
    }
    if (project) {
      info.parameters.push_back({"project_weight", input_width, input_width, spread});
      info.parameters.push_back({"project_bias", 1, input_width, spread});
    }
    if (bias) {
      info.parameters.push_back({"bias", 1, width, spread});
    }
    return info;
  }

  /// See `ComposedLayer`.
  template <Real T>
  [[gnu::cold]] Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const detail::DeclaredParameters<T> parameter(builder, describe(x.width()), x);
    Value<T> sent = x;
    if (project) {
      sent =
          builder.apply(Relu{}, linear(x, parameter("project_weight"), parameter("project_bias")));
    }
    Value<T> y = aggregation == Aggregation::mean || aggregation == Aggregation::sum
                     ? detail::shifted_linear(sent, convention(), parameter("weight"), {})
                     : linear(aggregate(at_source(sent), aggregation), parameter("weight"));
    if (root_weight) {
      y = y + linear(x, parameter("root_weight"), parameter("bias"));
    } else if (bias) {
      y = y + parameter("bias");
    }
    return normalize ? y / maximum(sqrt(row_dot(y, y)), 1e-12) : y;
  }

 private:
  Convention convention() const {
    const bool averages = aggregation == Aggregation::mean;
    return {.unweighted = true,
            .normalization = averages ? Normalization::random_walk : Normalization::none};
  }
};

}  // namespace graphonet
