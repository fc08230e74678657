#pragma once

#include <graphonet/io/detail/model_files/read_operations.hpp>
#include <graphonet/io/detail/model_files/write_operations.hpp>
#include <optional>
#include <string>

// A model's architecture in JSON: {"input_width": 8, "layers": [{"type": "Linear", "width": 2}]}.
// A layer is given by its fields if its type is known, and otherwise by its operations.

namespace graphonet::detail {

/// All that can be known of a user's hand-written layer from outside.
template <class = void>
Json custom_layer_json(LayerInfo info) {
  Json object = {{"type", info.type}, {"custom", true}};
  FieldArchive archive(object);
  archive("width", info.width)("convention", info.graph);
  for (const ParameterShape& shape : info.parameters) {
    object["parameters"][shape.name] = {shape.rows, shape.cols};
  }
  return object;
}

inline void require_depth(Index layers) {
  require(layers <= max_layers, "it has ", layers, " layers; the limit is ", max_layers);
}

/// Throws if `layers` list too much, before any of them is read.
template <class = void>
void require_few_operations(const Json::array_t& layers) {
  Index operations = 0;
  Index operands = 0;
  Index named = 0;
  for (const Json& layer : layers) {
    if (const auto listed = layer.find("operations"); listed != layer.end()) {
      operations += std::ssize(*listed);
      named += layer.contains("outputs") ? std::ssize(layer["outputs"]) : 0;
      for (const Json& operation : *listed) {
        named += operation.contains("op") && operation["op"] == "input" ? 1 : 0;
        operands += operation.contains("inputs") ? std::ssize(operation["inputs"]) : 0;
      }
    }
  }
  require(operations <= max_operations, "it lists ", operations, " operations; the limit is ",
          max_operations);
  require(operands <= max_operands, "its operations have ", operands, " inputs; the limit is ",
          max_operands);
  require(named <= max_named_values, "it names ", named,
          " further inputs and outputs; the limit is ", max_named_values);
}

/// A few operations could otherwise make a value of gigabytes from nothing, by doubling it.
template <Real T>
void require_modest_values(const Model<T>& model) {
  const Program<T>& program = data_of(model).program;
  Index given = model.parameter_count();
  for (const NamedValue& input : program.inputs) {
    given += program.nodes[input.value].width;
  }
  const Index limit = (Index{1} << 20) + 64 * given;
  for (const Node<T>& node : program.nodes) {
    if (node.operation && node.template as<KernelOperation<T>>() == nullptr &&
        node.width > limit / std::max<Index>(program.domains[node.domain].rows, 1)) {
      fail(program.layer_name(node.stream.layer), ", computes ", node.width, " features on the ",
           program.domains[node.domain].text(), "; for this model the limit is ", limit,
           " numbers");
    }
  }
}

template <Real T>
Json layer_json(const Model<T>& model, Index layer) {
  if (const std::optional<KnownLayer> known = known_layer(model, layer)) {
    return layer_json(*known);
  }
  const std::optional<Json> listed = OperationWriter<T>(data_of(model), layer).write();
  return listed ? *listed : custom_layer_json(model.layers()[layer]);
}

template <Real T>
Json architecture_json(const Model<T>& model) {
  require_depth(model.depth());
  Json::array_t layers;
  for (Index i = 0; i < model.depth(); ++i) {
    layers.push_back(naming(text("layer ", i), [&] { return layer_json(model, i); }));
  }
  require_few_operations(layers);
  require_modest_values(model);
  Json object = {{"input_width", model.input_width()}, {"layers", std::move(layers)}};
  if (model.edge_width() > 0) {
    object["edge_width"] = model.edge_width();
  }
  return object;
}

template <Real T>
void add_saved(Model<T>& model, const Json& layer) {
  if (!layer.contains("operations")) {
    add_declared(model, parse_layer(layer));
    return;
  }
  JsonMembers members(layer, "layer");
  model.add(SavedLayer{bounded_name(members.get<std::string>("type")), &members});
  members.require_all_taken(too_new);
}

template <Real T>
Model<T> parse_architecture(const Json& object) {
  JsonMembers members(object, "architecture");
  const Index width = bounded_count(members.get<Index>("input_width"), "input_width");
  Model<T> model(width, bounded_count(members.get<Index>("edge_width", 0), "edge_width"));
  const Json::array_t& layers = members.list("layers");
  members.require_all_taken(too_new);
  require_depth(std::ssize(layers));
  require_few_operations(layers);
  for (const Json& layer : layers) {
    naming(text("layer ", model.depth()), [&] { add_saved(model, layer); });
  }
  require_modest_values(model);
  return model;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::architecture_json)
GRAPHONET_COMPILE(detail::parse_architecture)
