#pragma once

#include <graphonet/io/field_archive.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <variant>

// The layers that files can hold. To add one, name it in `KnownLayer` and give it an
// `archive_layer`, which lists its fields and returns its name. Files hold all of these names, so
// none may change. The bindings stop the build when a layer gains a field that is not listed.

namespace graphonet::detail {

using KnownLayer =
    std::variant<Linear, GraphFilter, Dropout, Skip, Relu, LeakyRelu, Tanh, Sigmoid, Elu, Gelu>;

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

inline const char* archive_layer(FieldArchive& field, Dropout& layer) {
  auto& [rate] = layer;
  field("rate", rate);
  return "Dropout";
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

}  // namespace graphonet::detail
