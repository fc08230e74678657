#pragma once

#include <graphonet/io/detail/model_files/architecture.hpp>
#include <graphonet/io/detail/torch/modules.hpp>
#include <graphonet/io/detail/torch/state_dict.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// A layer list: {"layers": [{"type": "GCNConv", "name": "conv1", "in_channels": 8, ...}, ...]}.

namespace graphonet::detail {

struct ListedModule {
  std::string place;  ///< How messages name it.
  std::string name;
  std::optional<Index> input_width;
  std::optional<KnownLayer> layer;
  bool is_two_sided = false;  ///< See `TwoSidedGat`.
};

struct LayerList {
  bool edge_weights = true;
  std::vector<ListedModule> modules;
};

inline ListedModule parse_module(const Json& entry, Index number, Adjacency adjacency) {
  ListedModule module{.place = text("layer ", number)};
  TorchArguments given = naming(module.place, [&] { return TorchArguments(entry, adjacency); });
  const auto type = naming(module.place, [&] { return given.get<std::string>("type"); });
  module.place += " (" + shown(type) + ")";
  naming(module.place, [&] {
    module.name = given.get<std::optional<std::string>>("name", {}).value_or("");
    module.layer = torch_layer(type, given);
    module.input_width = given.input_width();
    module.is_two_sided = type == "GATConv" && given.at("in_channels").is_array();
    given.require_all_taken("is not a supported argument");
  });
  return module;
}

/// `edge_weights` holds unless the list says otherwise.
inline LayerList parse_layer_list(std::string_view source, bool edge_weights) {
  const Json document = parse_json(source);
  JsonMembers members(document, "the layer list");
  LayerList list{.edge_weights = members.get("edge_weights", edge_weights)};
  const Adjacency adjacency{list.edge_weights, members.get("adj_t", false)};
  const Json::array_t& entries = members.list("layers");
  members.require_all_taken(
      "is not a key of a layer list, which has 'layers', 'edge_weights' and 'adj_t'");
  require(!entries.empty(), "it lists no layers");
  require_depth(std::ssize(entries));
  for (const Json& entry : entries) {
    list.modules.push_back(parse_module(entry, std::ssize(list.modules), adjacency));
  }
  return list;
}

/// The first width that the list states, unless a lazy module has changed the width by then.
inline std::optional<Index> stated_input_width(const LayerList& list) {
  for (const ListedModule& module : list.modules) {
    const auto has_width = [](const auto& layer) { return requires { layer.width; }; };
    if (module.input_width || (module.layer && std::visit(has_width, *module.layer))) {
      return module.input_width;
    }
  }
  return std::nullopt;
}

/// Builds a model module by module.
template <Real T>
class ListedModel {
 public:
  ListedModel(const LayerList& list, std::optional<Index> input_width)
      : model(settled_width(list, input_width)) {
    for (const ListedModule& module : list.modules) {
      naming(module.place, [&] { add(module); });
    }
  }

  Model<T> model;
  std::vector<std::string> names;  ///< One for each layer that has parameters.

 private:
  static Index settled_width(const LayerList& list, std::optional<Index> given) {
    const std::optional<Index> stated = stated_input_width(list);
    require(stated || given,
            "it does not state the width of the input; give the first layer's, or the option "
            "`input_width`");
    return bounded_count(stated.value_or(given.value_or(0)), "input_width");
  }

  void add(const ListedModule& module) {
    const Index width = model.output_width();
    require(module.input_width.value_or(width) == width, "it takes ",
            module.input_width.value_or(width), " features, but ", width, " reach it");
    depths_.push_back(model.depth());
    if (!module.layer) {
      return;
    }
    KnownLayer layer = *module.layer;
    if (auto* const gcn2 = std::get_if<Gcn2>(&layer)) {
      gcn2->initial = initial_layer(gcn2->initial);
    }
    const std::string prefix = module.name.ends_with('.') ? module.name : module.name + '.';
    const std::pair identity(uncompiled(prefix), layer.index());
    if (const auto first = first_uses_.find(identity); first != first_uses_.end()) {
      model.add(ModuleAgain{model.layers()[first->second].type, first->second, layer,
                            module.is_two_sided});
      return;
    }
    if (module.is_two_sided) {
      require_declared_budget(model, layer);
      model.add(TwoSidedGat{std::get<Gat>(layer)});
    } else {
      add_declared(model, layer);
    }
    if (!model.layers().back().parameters.empty()) {
      names.push_back(module.name);
      first_uses_.emplace(identity, model.depth() - 1);
    }
  }

  /// The layer whose input is a GCN2Conv's x_0, from the entry of the list that `x_0` names.
  Index initial_layer(std::optional<Index> entry) {
    const auto [first, is_new] = first_gcn2_.emplace(model.output_width(), model.depth());
    while (is_new && first->second > 0 && model.layers()[first->second - 1].type == "Dropout") {
      --first->second;
    }
    if (!entry) {
      return first->second;
    }
    require(*entry >= 0 && *entry < std::ssize(depths_), "'x_0' is ", *entry,
            "; it must be the number of this layer or of one before it");
    return depths_[*entry];
  }

  std::map<std::pair<std::string, std::size_t>, Index> first_uses_;  // By name and class.
  std::vector<Index> depths_;          // For each entry so far, the layers before it.
  std::map<Index, Index> first_gcn2_;  // For each width, the default x_0.
};

}  // namespace graphonet::detail
