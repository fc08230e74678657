#pragma once

#include <graphonet/io/detail/model_files/field_archive.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/appnp.hpp>
#include <graphonet/nn/layers/chebyshev.hpp>
#include <graphonet/nn/layers/drop_edge.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gat_v2.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/gcn2.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <graphonet/nn/layers/sage.hpp>
#include <variant>

// The layers that files hold by type. To add one, name it in `KnownLayer` and give it an
// `archive_layer`, which lists its fields and returns its name. Files hold all of these names, so
// none may change. The bindings stop the build when a layer gains a field that is not listed.

namespace graphonet::detail {

using KnownLayer = std::variant<Linear, GraphFilter, Chebyshev, Gcn, Gcn2, Appnp, Gat, GatV2, Sage,
                                PairNorm, LayerNorm, Dropout, DropEdge, Skip, LeakyRelu, Elu, Relu,
                                Tanh, Sigmoid, Gelu, Silu>;

inline const char* archive_layer(FieldArchive& field, Linear& layer) {
  auto& [width, bias] = layer;
  field("width", width)("bias", bias);
  return "Linear";
}

inline const char* archive_layer(FieldArchive& field, GraphFilter& layer) {
  auto& [width, taps, bias, convention] = layer;
  field("width", width)("taps", taps)("bias", bias)("convention", convention);
  return "GraphFilter";
}

inline const char* archive_layer(FieldArchive& field, Chebyshev& layer) {
  auto& [width, taps, bias, normalization, lambda_max] = layer;
  field("width", width)("taps", taps)("bias", bias);
  field("normalization", normalization)("lambda_max", lambda_max);
  return "Chebyshev";
}

inline const char* archive_layer(FieldArchive& field, Gcn& layer) {
  auto& [width, bias, normalization, loops, loop_weight] = layer;
  field("width", width)("bias", bias)("normalization", normalization);
  field("loops", loops)("loop_weight", loop_weight);
  return "Gcn";
}

inline const char* archive_layer(FieldArchive& field, Gcn2& layer) {
  auto& [alpha, theta, place, shared_weights, normalization, loops, initial] = layer;
  field("alpha", alpha)("theta", theta)("layer", place);
  field("shared_weights", shared_weights)("normalization", normalization)("loops", loops);
  field("initial", initial);
  return "Gcn2";
}

inline const char* archive_layer(FieldArchive& field, Appnp& layer) {
  auto& [steps, alpha, dropout, normalization, loops] = layer;
  field("steps", steps)("alpha", alpha)("dropout", dropout);
  field("normalization", normalization)("loops", loops);
  return "Appnp";
}

inline const char* archive_layer(FieldArchive& field, Gat& layer) {
  auto& [width, heads, concat, negative_slope, dropout, loops, residual, bias] = layer;
  field("width", width)("heads", heads)("concat", concat);
  field("negative_slope", negative_slope)("dropout", dropout)("loops", loops);
  field("residual", residual)("bias", bias);
  return "Gat";
}

inline const char* archive_layer(FieldArchive& field, GatV2& layer) {
  auto& [width, heads, concat, negative_slope, dropout, loops, residual, bias, shared_weights] =
      layer;
  field("width", width)("heads", heads)("concat", concat);
  field("negative_slope", negative_slope)("dropout", dropout)("loops", loops);
  field("residual", residual)("bias", bias)("shared_weights", shared_weights);
  return "GatV2";
}

inline const char* archive_layer(FieldArchive& field, Sage& layer) {
  auto& [width, aggregation, root_weight, project, normalize, bias] = layer;
  field("width", width)("aggregation", aggregation)("root_weight", root_weight);
  field("project", project)("normalize", normalize)("bias", bias);
  return "Sage";
}

inline const char* archive_layer(FieldArchive& field, PairNorm& layer) {
  auto& [scale, scale_individually, epsilon] = layer;
  field("scale", scale)("scale_individually", scale_individually)("epsilon", epsilon);
  return "PairNorm";
}

inline const char* archive_layer(FieldArchive& field, LayerNorm& layer) {
  auto& [scope, epsilon, affine, bias, epsilon_under_root] = layer;
  field("scope", scope)("epsilon", epsilon)("affine", affine);
  field("bias", bias).if_set("epsilon_under_root", epsilon_under_root);
  return "LayerNorm";
}

inline const char* archive_layer(FieldArchive& field, Dropout& layer) {
  auto& [rate] = layer;
  field("rate", rate);
  return "Dropout";
}

inline const char* archive_layer(FieldArchive& field, DropEdge& layer) {
  auto& [rate] = layer;
  field("rate", rate);
  return "DropEdge";
}

inline const char* archive_layer(FieldArchive& field, Skip& layer) {
  auto& [span] = layer;
  field("span", span);
  return "Skip";
}

inline const char* archive_layer(FieldArchive& field, LeakyRelu& layer) {
  auto& [negative_slope] = layer;
  field("negative_slope", negative_slope);
  return "LeakyRelu";
}

inline const char* archive_layer(FieldArchive& field, Elu& layer) {
  auto& [alpha] = layer;
  field("alpha", alpha);
  return "Elu";
}

inline const char* archive_layer(FieldArchive& /*field*/, Relu& /*layer*/) { return "Relu"; }
inline const char* archive_layer(FieldArchive& /*field*/, Tanh& /*layer*/) { return "Tanh"; }
inline const char* archive_layer(FieldArchive& /*field*/, Sigmoid& /*layer*/) { return "Sigmoid"; }
inline const char* archive_layer(FieldArchive& /*field*/, Gelu& /*layer*/) { return "Gelu"; }
inline const char* archive_layer(FieldArchive& /*field*/, Silu& /*layer*/) { return "Silu"; }

}  // namespace graphonet::detail
