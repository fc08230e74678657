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

/// Nothing if layer `index` is of any other type.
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

/// Nothing if `kernel` is the user's own.
template <Real T>
std::optional<KnownLayer> known_kernel(const AnyLayer<T>& kernel) {
  std::optional<KnownLayer> known;
  for_each_layer_type([&]<class L>(const L& /*type*/) {
    if constexpr (HandWritten<L, T>) {
      if (const auto* const held = dynamic_cast<const HeldLayer<T, L>*>(&kernel)) {
        known = held->layer();
      }
    }
  });
  return known;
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
void add_declared(Model<T>& model, const KnownLayer& known) {
  require_declared_budget(model, known);
  std::visit([&](const auto& layer) { model.add(layer); }, known);
}

}  // namespace graphonet::detail
