#pragma once

#include <graphonet/cpu/detail/kernels.hpp>
#include <graphonet/nn/layer_info.hpp>
#include <graphonet/program/detail/lists.hpp>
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

/// Where the first `Gcn2` of a model was applied, even within another layer.
struct FirstGcn2 {
  Index layer = absent;
  Index input = absent;
};

/// What a `Model` is: a program, and its layers and parameters as the user sees them.
template <Real T>
struct ModelData {
  /// Without an `edge_width`, the model has no edge features.
  [[gnu::cold]] ModelData(Index input_width, Index edge_width) {
    provide<"input">(kernels);
    provide<"parameter">(kernels);
    add_input("input", Domain::nodes(), input_width, 0);
    if (edge_width > 0) {
      first_edge_features =
          add_input(std::string(edge_input), as_listed(Domain::edges()), edge_width, 0);
    }
  }

  [[gnu::cold]] Index add_input(const std::string& name, const Domain& domain, Index width,
                                Index layer) {
    Emitter emit(program, operation_table);
    emit.layer = layer;
    const Term leaf = emit(
        "input", {},
        {.first = std::ssize(program.inputs), .domain = program.domain(domain), .width = width});
    program.inputs.push_back({name, leaf.value, layer});
    return leaf.value;
  }

  Index depth() const { return std::ssize(infos); }
  Index parameter_count() const {
    return slots.empty() ? 0 : slots.back().offset + slots.back().rows * slots.back().cols;
  }
  bool is_trained(Index slot) const { return !program[slot_values[slot]].is_statistic; }
  /// The edge features that `layer` starts from, or `absent`.
  Index edge_features_of(Index layer) const {
    return layer == 0 ? first_edge_features : program.layers[layer - 1].edge_features;
  }

  /// How long each list is.
  struct Extent {
    std::size_t records, domains, maps, thinnings, inputs, outputs, hand_written, slots;
  };
  Extent extent() const {
    return {program.records.size(),      program.domains.size(),
            program.maps.size(),         program.thinnings.size(),
            program.inputs.size(),       program.outputs.size(),
            kernels.hand_written.size(), slots.size()};
  }
  /// Takes back a layer that was begun, and not finished.
  [[gnu::cold]] void shrink_to(const Extent& before) {
    truncate(program.records, before.records);
    truncate(program.domains, before.domains);
    truncate(program.maps, before.maps);
    truncate(program.thinnings, before.thinnings);
    truncate(program.inputs, before.inputs);
    truncate(program.outputs, before.outputs);
    truncate(program.layers, depth());
    truncate(kernels.hand_written, before.hand_written);
    first_gcn2 = first_gcn2.layer == depth() ? FirstGcn2{} : first_gcn2;
    truncate(slots, before.slots);
    truncate(slot_values, before.slots);
    forget_from(slot_numbers, before.slots);
  }

  Network program;
  Kernels<T> kernels;
  /// Why it must not be trained, and why not even differentiated. They are empty if it may.
  std::string without_training;
  std::string without_gradients;
  FirstGcn2 first_gcn2;
  Index first_edge_features = absent;
  std::vector<LayerInfo> infos;
  std::vector<AddedLayer> added;
  std::vector<ParameterSlot> slots;
  std::vector<Index> slot_values;  ///< The value of each slot.
  Numbering slot_numbers;          ///< The first slot of each name.
};

}  // namespace graphonet::detail
