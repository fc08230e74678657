#pragma once

#include <cstdint>
#include <graphonet/nn/detail/declared_parameters.hpp>
#include <graphonet/ops/aggregate.hpp>
#include <graphonet/ops/batch_norm.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/gather.hpp>
#include <graphonet/ops/layer_norm.hpp>
#include <graphonet/ops/reduce.hpp>

namespace graphonet {

/// What a norm takes its statistics over.
enum class NormScope : std::uint8_t {
  node,   ///< The features of one node.
  graph,  ///< All features of all nodes, for each signal and each graph of a batch.
};

/// Keeps the nodes apart (Zhao and Akoglu, 2020). With C = X less its mean row,
/// Y = scale·C/√(epsilon + mean_i ‖c_i‖²). It has no parameters.
struct PairNorm {
  double scale = 1;                 ///< Finite.
  bool scale_individually = false;  ///< Instead y_i = scale·c_i/(epsilon + ‖c_i‖).
  double epsilon = 1e-5;            ///< Positive.

  /// See `ComposedLayer`.
  LayerInfo describe(Index width) const {
    detail::require_finite_field("PairNorm", "scale", scale);
    detail::require_above_zero("PairNorm", "epsilon", epsilon);
    return {.type = "PairNorm", .width = width, .needs_whole_graph = true};
  }

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) const {
    describe(x.width());
    const Value<T> c = x - at_graph(pool(x, Aggregation::mean), x.domain());
    const Value<T> squares = row_dot(c, c);
    if (scale_individually) {
      return c * (scale / (sqrt(squares) + epsilon));
    }
    return c * at_graph(scale / sqrt(pool(squares, Aggregation::mean) + epsilon), x.domain());
  }
};

/// Y = (X − mean)/√(variance + epsilon) ∘ w + b over each node's features (Ba, Kiros and Hinton,
/// 2016). Over the graph the divisor is √variance + epsilon, as in PyTorch Geometric. Parameters:
/// `weight` (ones) and `bias` (zeros), each 1 × width.
struct LayerNorm {
  NormScope scope = NormScope::node;  ///< What the mean and the variance are taken over.
  double epsilon = 1e-5;              ///< Positive.
  bool affine = true;                 ///< Whether there are a w and a b.
  bool bias = true;                   ///< If false there is no b, even if `affine`.
  /// Divide by √(variance + epsilon) over the graph too, as PyTorch Geometric does given `batch`.
  bool epsilon_under_root = false;

  /// See `ComposedLayer`.
  LayerInfo describe(Index width) const {
    detail::require_above_zero("LayerNorm", "epsilon", epsilon);
    LayerInfo info{
        .type = "LayerNorm", .width = width, .needs_whole_graph = scope == NormScope::graph};
    if (affine) {
      info.parameters.push_back({.name = "weight", .cols = width, .center = 1});
    }
    if (affine && bias) {
      info.parameters.push_back({"bias", 1, width});
    }
    return info;
  }

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const detail::DeclaredParameters<T> parameter(builder, describe(x.width()), x);
    if (scope == NormScope::node) {
      return layer_norm(x, parameter("weight"), parameter("bias"), epsilon);
    }
    const Value<T> mean = reduce_features(pool(x, Aggregation::mean), Aggregation::mean);
    const Value<T> c = x - at_graph(mean, x.domain());
    const Value<T> squares = pool(row_dot(c, c), Aggregation::mean);
    const Value<T> variance = squares / static_cast<double>(x.width());
    const Value<T> divisor =
        epsilon_under_root ? sqrt(variance + epsilon) : sqrt(variance) + epsilon;
    const Value<T> scaled =
        c * at_graph(affine ? parameter("weight") / divisor : 1 / divisor, x.domain());
    return affine && bias ? scaled + parameter("bias") : scaled;
  }
};

/// Y = (X − mean)/√(variance + epsilon) ∘ w + b, feature by feature (Ioffe and Szegedy, "Batch
/// Normalization", 2015). Training takes the mean and variance of all rows of the batch, and other
/// passes their running averages. Parameters, each 1 × width: `weight` (ones), `bias` (zeros), and
/// the untrained `running_mean` (zeros) and `running_var` (ones).
struct BatchNorm {
  double epsilon = 1e-5;  ///< Positive.
  double momentum = 0.1;  ///< How far the running averages move in one step; from 0 to 1.
  bool affine = true;     ///< Whether there are a w and a b.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const auto row = [&](const char* name, double center, bool trained) {
      return builder.parameter({name, 1, x.width(), 0, center, trained});
    };
    BatchNormInputs<T> with{.epsilon = epsilon, .momentum = momentum};
    if (affine) {
      with.weight = row("weight", 1, true);
      with.bias = row("bias", 0, true);
    }
    with.running_mean = row("running_mean", 0, false);
    with.running_variance = row("running_var", 1, false);
    return batch_norm(x, with);
  }
};

/// With C = X − α ∘ mean X, Y = C/√(mean C² + epsilon) ∘ w + b, where the means are over the nodes
/// of each graph, feature by feature (Cai, Luo, Xu, He, Liu and Wang, "GraphNorm", 2021).
/// Parameters, each 1 × width: `weight` (ones), `bias` (zeros) and `mean_scale` (α, ones).
struct GraphNorm {
  double epsilon = 1e-5;  ///< Positive.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    detail::require_above_zero("GraphNorm", "epsilon", epsilon);
    const Value<T> w = builder.parameter({.name = "weight", .cols = x.width(), .center = 1});
    const Value<T> b = builder.parameter({.name = "bias", .cols = x.width()});
    const Value<T> alpha =
        builder.parameter({.name = "mean_scale", .cols = x.width(), .center = 1});
    const Value<T> c = x - at_graph(pool(x, Aggregation::mean) * alpha, x.domain());
    return c * at_graph(w / sqrt(pool(c * c, Aggregation::mean) + epsilon), x.domain()) + b;
  }
};

}  // namespace graphonet
