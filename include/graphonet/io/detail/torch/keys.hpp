#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <graphonet/io/detail/model_files/architecture.hpp>
#include <graphonet/io/detail/model_files/safetensors.hpp>
#include <graphonet/io/detail/torch/listed_layers.hpp>
#include <string>
#include <string_view>
#include <vector>

// Where each of a model's parameters lies in a state_dict.

namespace graphonet::detail {

enum class TorchLayout : std::uint8_t {
  transposed,  ///< [out, in]
  as_ours,     ///< [in, out]
  vector,      ///< [out]
  heads,       ///< [1, heads, out]
  taps,        ///< An [out, in] for each tap k, under "lins.k.weight".
};

struct TorchRule {
  std::string_view type;  ///< Empty for any.
  std::string_view parameter;
  std::string_view key;
  TorchLayout layout;
};

/// The first that fits applies.
inline constexpr auto torch_rules = std::to_array<TorchRule>({
    {"Linear", "weight", "weight", TorchLayout::transposed},
    {"LayerNorm", "weight", "weight", TorchLayout::vector},
    {"GraphFilter", "weight", "lins", TorchLayout::taps},
    {"Chebyshev", "weight", "lins", TorchLayout::taps},
    {"Gcn", "weight", "lin.weight", TorchLayout::transposed},
    {"Gcn2", "weight", "weight1", TorchLayout::as_ours},
    {"Gcn2", "initial_weight", "weight2", TorchLayout::as_ours},
    {"Gat", "weight", "lin.weight", TorchLayout::transposed},
    {"Gat", "source_attention", "att_src", TorchLayout::heads},
    {"Gat", "target_attention", "att_dst", TorchLayout::heads},
    {"TwoSidedGat", "weight", "lin_src.weight", TorchLayout::transposed},
    {"TwoSidedGat", "target_weight", "lin_dst.weight", TorchLayout::transposed},
    {"TwoSidedGat", "source_attention", "att_src", TorchLayout::heads},
    {"TwoSidedGat", "target_attention", "att_dst", TorchLayout::heads},
    {"GatV2", "attention", "att", TorchLayout::heads},
    {"GatV2", "source_weight", "lin_l.weight", TorchLayout::transposed},
    {"GatV2", "source_bias", "lin_l.bias", TorchLayout::vector},
    {"GatV2", "target_weight", "lin_r.weight", TorchLayout::transposed},
    {"GatV2", "target_bias", "lin_r.bias", TorchLayout::vector},
    {"Sage", "weight", "lin_l.weight", TorchLayout::transposed},
    {"Sage", "bias", "lin_l.bias", TorchLayout::vector},
    {"Sage", "root_weight", "lin_r.weight", TorchLayout::transposed},
    {"Sage", "project_weight", "lin.weight", TorchLayout::transposed},
    {"Sage", "project_bias", "lin.bias", TorchLayout::vector},
    {"", "residual", "res.weight", TorchLayout::transposed},
    {"", "bias", "bias", TorchLayout::vector},
});

/// One tensor of a state_dict, and the matrix of the flat vector that it holds.
struct TorchTensor {
  ParameterSlot slot;  ///< Its name is the key.
  TorchLayout layout;
  /// Empty, or a second key for the same tensor, which a file may have in place of the first.
  std::string alias{};
  std::string prefix{};  ///< Of all the module's keys.
  bool is_gat = false;

  bool is_transposed() const { return layout == TorchLayout::transposed; }

  TensorShape shape() const {
    switch (layout) {
      case TorchLayout::transposed:
        return {slot.cols, slot.rows};
      case TorchLayout::vector:
        return {slot.cols};
      case TorchLayout::heads:
        return {1, slot.rows, slot.cols};
      default:
        return {slot.rows, slot.cols};
    }
  }
};

using TorchVisitor = std::function<void(const TorchTensor&)>;

/// The tensors of one module, whose parameters start at `offset`.
inline void visit_module(const KnownLayer& layer, const LayerInfo& info, Index input_width,
                         const std::string& name, Index offset, const TorchVisitor& visit) {
  const std::string prefix = name.empty() || name.ends_with('.') ? name : name + '.';
  const auto* const gat = std::get_if<GatV2>(&layer);
  for (const ParameterShape& shape : info.parameters) {
    const auto rule = std::ranges::find_if(torch_rules, [&](const TorchRule& candidate) {
      return candidate.parameter == shape.name &&
             (candidate.type.empty() || candidate.type == info.type);
    });
    require(rule != torch_rules.end(), "PyTorch has no key for ", info.type, "'s ", shape.name);
    TorchTensor tensor{{text(prefix, rule->key), offset, shape.rows, shape.cols},
                       rule->layout,
                       {},
                       prefix,
                       std::holds_alternative<Gat>(layer)};
    if (gat != nullptr && gat->shared_weights && rule->key.starts_with("lin_l")) {
      tensor.alias = text(prefix, "lin_r", rule->key.substr(rule->key.find('.')));
    }
    if (rule->layout != TorchLayout::taps) {
      visit(tensor);
    }
    for (Index k = 0; rule->layout == TorchLayout::taps && k < shape.rows / input_width; ++k) {
      visit({{text(tensor.slot.name, '.', k, ".weight"), offset + k * input_width * shape.cols,
              input_width, shape.cols},
             TorchLayout::transposed,
             {},
             prefix});
    }
    offset += shape.rows * shape.cols;
  }
}

/// Visits them one by one, since a file may declare more taps than there is memory to list.
template <Real T>
void visit_torch_tensors(const Model<T>& model, const std::vector<std::string>& names,
                         const TorchVisitor& visit) {
  const auto layers = model.layers();
  const Index modules =
      std::ranges::count_if(layers, [](const LayerInfo& info) { return !info.parameters.empty(); });
  require(modules == std::ssize(names), "the model has ", modules,
          " layers with parameters, but there are ", names.size(), " names");
  auto name = names.begin();
  auto slot = model.parameter_slots().begin();
  for (Index i = 0; i < model.depth(); ++i) {
    if (!layers[i].parameters.empty()) {
      const std::optional<KnownLayer> known = known_layer(model, i);
      if (!known && model.template layer_as<TwoSidedGat>(i) == nullptr) {
        fail("layer ", i, " (", layers[i].type,
             ") is not one of graphonet's, so its keys in PyTorch are not known");
      }
      visit_module(known.value_or(Gat{}), layers[i],
                   i == 0 ? model.input_width() : layers[i - 1].width, *name++, slot->offset,
                   visit);
      slot += std::ssize(layers[i].parameters);
    }
  }
}

}  // namespace graphonet::detail
