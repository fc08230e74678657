#pragma once

#include <graphonet/io/detail/model_files/layer_table.hpp>
#include <graphonet/nn/model.hpp>
#include <map>
#include <optional>
#include <string>
#include <variant>

// A layer that files know by its type and fields, in JSON: {"type": "Linear", "width": 2}.

namespace graphonet::detail {

/// Calls `visit` with each known layer, at its defaults.
template <class Visit>
void for_each_layer_type(const Visit& visit) {
  [&]<class... Layers>(const std::variant<Layers...>* /*types*/) {
    (visit(Layers{}), ...);
  }(static_cast<const KnownLayer*>(nullptr));
}

/// In a file, a `Gcn2` without `initial` refers to the first one that is a layer by itself. That is
/// not the default in C++ if an earlier one lies within another layer.
template <Real T>
bool first_gcn2_is_nested(const Model<T>& model) {
  const Index first = data_of(model).first_gcn2.layer;
  return first != absent && model.template layer_as<Gcn2>(first) == nullptr;
}

/// Nothing if layer `index` is of any other type.
template <Real T>
std::optional<KnownLayer> known_layer(const Model<T>& model, Index index) {
  std::optional<KnownLayer> known;
  for_each_layer_type([&]<class L>(const L& /*type*/) {
    if (const L* const layer = model.template layer_as<L>(index)) {
      known = *layer;
    }
  });
  Gcn2* const gcn2 = known ? std::get_if<Gcn2>(&*known) : nullptr;
  if (gcn2 != nullptr && !gcn2->initial && first_gcn2_is_nested(model)) {
    gcn2->initial = data_of(model).program.layers[index].second_input;
  }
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

inline void require_parameter_budget(const ParameterShape& shape, Index so_far) {
  require(shape.rows < 1 || shape.cols <= (max_bytes - so_far) / shape.rows, "its ", shape.name,
          " of ", shape.rows, " x ", shape.cols, " takes the model past ", max_bytes,
          " parameters");
}

/// Throws if the count of parameters could overflow when `known` is added.
template <Real T>
void require_declared_budget(const Model<T>& model, const KnownLayer& known) {
  const Index inputs = model.output_width();
  const LayerInfo info =
      std::visit([&](const auto& layer) { return layer.describe(inputs); }, known);
  bounded_count(info.width, "width");
  for (const ParameterShape& shape : info.parameters) {
    require_parameter_budget(shape, model.parameter_count());
  }
}

/// Adds a layer that a file declares. Nothing is allocated for its parameters.
template <Real T>
void add_declared(Model<T>& model, KnownLayer known) {
  require_declared_budget(model, known);
  Gcn2* const gcn2 = std::get_if<Gcn2>(&known);
  if (gcn2 != nullptr && !gcn2->initial && first_gcn2_is_nested(model)) {
    const std::span<const LayerInfo> layers = model.layers();
    gcn2->initial = before_dropouts(
        layers, std::ranges::find(layers, "Gcn2", &LayerInfo::type) - layers.begin());
  }
  std::visit([&](const auto& layer) { model.add(layer); }, known);
}

}  // namespace graphonet::detail
