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
  const Network& program = data_of(model).program;
  Index given = model.parameter_count();
  for (const NamedValue& input : program.inputs) {
    given += program[input.value].width;
  }
  const Index limit = (Index{1} << 20) + 64 * given;
  for (const Record& record : program.records) {
    if (!record.inputs.empty() && !is_hand_written(record) &&
        record.width > limit / std::max<Index>(program.domains[record.domain].rows, 1)) {
      fail(program.layer_name(record.layer), ", computes ", record.width, " features on the ",
           program.domains[record.domain].text(), "; for this model the limit is ", limit,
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
  const ModelData<T>& data = data_of(model);
  for (const NamedValue& input : data.program.inputs) {
    if (!input.role.empty()) {
      object[input.role + "_name"] = input.name;
    }
  }
  for (const auto& [key, reason] : {std::pair("without_training", &data.without_training),
                                    {"without_gradients", &data.without_gradients}}) {
    if (!reason->empty()) {
      object[key] = *reason;
    }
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
  ModelData<T>& data = own_data(model);
  for (NamedValue& input : data.program.inputs) {
    const std::string own = bounded_name(members.get(input.name + "_name", input.name));
    if (own != input.name) {
      require(find_name(data.program.inputs, own) == absent, "two inputs are called ", shown(own));
      input.role = std::exchange(input.name, own);
    }
  }
  data.without_gradients = members.get<std::string>("without_gradients", "");
  data.without_training = members.get("without_training", data.without_gradients);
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

/// The first `depth` layers of `model`.
template <Real T>
Model<T> first_layers(const Model<T>& model, Index depth) {
  Model<T> shorter(model.input_width());
  auto& data = const_cast<ModelData<T>&>(data_of(shorter));  // No copy shares it.
  data = data_of(model);
  Network& program = data.program;
  truncate(program.records, program.layers[depth].first);
  std::erase_if(program.inputs,
                [&](const NamedValue& named) { return named.value >= program.size(); });
  std::erase_if(program.outputs, [&](const NamedValue& named) { return named.layer >= depth; });
  std::erase_if(data.slot_values, [&](Index value) { return value >= program.size(); });
  truncate(data.slots, data.slot_values.size());
  forget_from(data.slot_numbers, std::ssize(data.slots));
  truncate(program.layers, depth);
  truncate(data.infos, depth);
  truncate(data.added, depth);
  data.first_gcn2 = data.first_gcn2.layer < depth ? data.first_gcn2 : FirstGcn2{};
  return shorter;
}

/// The `saved` layer number `layer` of a model that may be `model`, as it would be written today.
/// An earlier release may have listed other operations for it, or known it only from outside.
template <Real T>
Json as_written_today(const Json& saved, const Model<T>& model, Index layer) {
  if (saved == custom_layer_json(model.layers()[layer])) {
    return layer_json(model, layer);
  }
  try {
    Model<T> again = first_layers(model, layer);
    add_saved(again, saved);
    return layer_json(again, layer);
  } catch (const Error&) {
    return saved;  // It is another layer, and comparing the two will say how.
  }
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::architecture_json)
GRAPHONET_COMPILE(detail::parse_architecture)
