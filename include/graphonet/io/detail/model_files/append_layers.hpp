#pragma once

#include <graphonet/io/detail/model_files/architecture.hpp>
#include <string>

// Puts one model behind another, by way of the description that a file would hold.
namespace graphonet::detail {

/// Adds `shift` to each number of a layer that the saved `layer` holds.
inline void renumber_layers(Json& layer, Index shift) {
  if (const auto initial = layer.find("initial"); initial != layer.end() && !initial->is_null()) {
    *initial = initial->get<Index>() + shift;
  }
  if (!layer.contains("operations")) {
    return;
  }
  for (Json& operation : layer["operations"]) {
    if (operation["op"] == "layer_input") {
      operation["layer"] = operation["layer"].get<Index>() + shift;
    } else if (operation["op"] == "shared_parameter") {
      const auto name = operation["name"].get<std::string>();
      const std::size_t dot = name.find('.');
      operation["name"] = text(std::stol(name.substr(0, dot)) + shift, name.substr(dot));
    }
  }
}

/// Makes the saved `layer` take edge features that are already in the graph's own order.
inline void skip_edge_ordering(Json& layer) {
  if (!layer.contains("operations")) {
    return;
  }
  Json& operations = layer["operations"];
  for (Json& operation : operations) {
    if (operation.value("relation", "") == "same_edge" &&
        operations[operation["inputs"][0].get<std::size_t>()]["op"] == "edge_features" &&
        operation["domain"]["loops"] == "as_given") {
      operation = {{"op", "edge_features"}};
    }
  }
}

/// Appends the layers of `later`, whose input is then the output of `model` so far. Throws on a
/// layer that a file cannot hold.
template <Real T>
void append_layers(Model<T>& model, const Model<T>& later) {
  const Index shift = model.depth();
  const bool has_ordered_edges =
      data_of(model).edge_features_of(shift) != data_of(model).first_edge_features;
  for (Index i = 0; i < later.depth(); ++i) {
    Json layer = layer_json(later, i);
    require(
        !layer.contains("custom"), "layer ", i, ", ", later.layers()[i].type,
        ", has a hand-written backward pass, which a file cannot hold; write it with operations");
    renumber_layers(layer, shift);
    if (has_ordered_edges) {
      skip_edge_ordering(layer);
    }
    add_saved(model, layer);
  }
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::append_layers)
