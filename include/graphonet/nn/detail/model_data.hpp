#pragma once

#include <graphonet/nn/layer_info.hpp>
#include <graphonet/ops/detail/program.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

namespace graphonet::detail {

/// The name of the input that `Model(input_width, edge_width)` declares.
inline constexpr std::string_view edge_input = "edge_features";

/// A layer as its user added it.
struct AddedLayer {
  std::shared_ptr<const void> object;
  const std::type_info* type = nullptr;
};

/// What a `Model` is: a program, and its layers and parameters as the user sees them.
template <Real T>
struct ModelData {
  /// Without an `edge_width`, the model has no edge features.
  [[gnu::cold]] explicit ModelData(const Shape& input, Index edge_width = 0) {
    program.inputs.push_back({"input", program.add_leaf(input)});
    if (edge_width > 0) {
      first_edge_features = program.add_leaf({listed_edges(), edge_width});
      program.inputs.push_back({std::string(edge_input), first_edge_features});
    }
  }

  Index depth() const { return std::ssize(infos); }
  Index parameter_count() const {
    return slots.empty() ? 0 : slots.back().offset + slots.back().rows * slots.back().cols;
  }
  bool is_trained(Index slot) const { return !program.nodes[slot_values[slot]].is_statistic; }
  /// The edge features that `layer` starts from, or `absent`.
  Index edge_features_of(Index layer) const {
    return layer == 0 ? first_edge_features : program.layers[layer - 1].edge_features;
  }

  Program<T> program;
  Index first_edge_features = absent;
  std::vector<LayerInfo> infos;
  std::vector<AddedLayer> added;
  std::vector<ParameterSlot> slots;
  std::vector<Index> slot_values;  ///< The value of each slot.
  Numbering slot_numbers;          ///< The first slot of each name.
};

}  // namespace graphonet::detail
