#pragma once

#include <graphonet/io/detail/model_files/layer_table.hpp>
#include <graphonet/nn/model.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// A model's architecture in JSON: {"input_width": 8, "layers": [{"type": "Linear", "width": 2}]}.

namespace graphonet::detail {

/// Calls `visit` with each known layer, at its defaults.
template <class Visit>
void for_each_layer_type(const Visit& visit) {
  [&]<class... Layers>(const std::variant<Layers...>* /*types*/) {
    (visit(Layers{}), ...);
  }(static_cast<const KnownLayer*>(nullptr));
}

/// Nothing if layer `index` is the user's own.
template <Real T>
std::optional<KnownLayer> known_layer(const Model<T>& model, Index index) {
  std::optional<KnownLayer> known;
  for_each_layer_type([&]<class L>(const L& /*type*/) {
    if (const L* const layer = model.template layer_as<L>(index)) {
      known = *layer;
    }
  });
  return known;
}

template <class = void>
const char* archive_known(FieldArchive archive, KnownLayer& known) {
  return std::visit([&](auto& layer) { return archive_layer(archive, layer); }, known);
}

template <class = void>
Json layer_json(KnownLayer layer) {
  Json object;
  const char* const type = archive_known(FieldArchive(object), layer);
  object["type"] = type;
  return object;
}

/// All that can be known of a user's layer from outside.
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

template <class = void>
KnownLayer parse_layer(const Json& object) {
  static const auto defaults = [] {
    std::map<std::string, KnownLayer> by_name;
    for_each_layer_type([&](auto layer) {
      Json ignored;
      FieldArchive archive(ignored);
      by_name.emplace(archive_layer(archive, layer), layer);
    });
    return by_name;
  }();
  JsonMembers members(object, "layer");
  const auto type = members.get<std::string>("type");
  require(!members.get("custom", false), shown(type),
          " is not one of graphonet's layers; build the model in C++ and call load_parameters");
  require(defaults.contains(type), "the type ", shown(type), ' ', too_new);
  KnownLayer layer = defaults.at(type);
  archive_known(FieldArchive(members), layer);
  members.require_all_taken(too_new);
  return layer;
}

inline void require_depth(Index layers) {
  require(layers <= max_layers, "it has ", layers, " layers; the limit is ", max_layers);
}

/// Adds a layer that a file declares. Nothing is allocated for its parameters, and their count
/// cannot overflow.
template <Real T>
void add_declared(Model<T>& model, const KnownLayer& known) {
  const Index inputs = model.output_width();
  const LayerInfo info =
      std::visit([&](const auto& layer) { return layer.describe(inputs); }, known);
  bounded_count(info.width, "width");
  for (const ParameterShape& shape : info.parameters) {
    require(shape.rows < 1 || shape.cols <= (max_bytes - model.parameter_count()) / shape.rows,
            "its ", shape.name, " of ", shape.rows, " x ", shape.cols, " takes the model past ",
            max_bytes, " parameters");
  }
  std::visit([&](const auto& layer) { model.add(layer); }, known);
}

template <Real T>
Json architecture_json(const Model<T>& model) {
  require_depth(model.depth());
  Json layers = Json::array();
  for (Index i = 0; i < model.depth(); ++i) {
    const std::optional<KnownLayer> known = known_layer(model, i);
    layers.push_back(naming(text("layer ", i), [&] {
      return known ? layer_json(*known) : custom_layer_json(model.layers()[i]);
    }));
  }
  return {{"input_width", model.input_width()}, {"layers", std::move(layers)}};
}

template <Real T>
Model<T> parse_architecture(const Json& object) {
  JsonMembers members(object, "architecture");
  Model<T> model(bounded_count(members.get<Index>("input_width"), "input_width"));
  const Json::array_t& layers = members.list("layers");
  members.require_all_taken(too_new);
  require_depth(std::ssize(layers));
  for (const Json& layer : layers) {
    naming(text("layer ", model.depth()), [&] { add_declared(model, parse_layer(layer)); });
  }
  return model;
}

}  // namespace graphonet::detail
