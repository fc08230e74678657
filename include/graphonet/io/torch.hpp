#pragma once

#include <filesystem>
#include <graphonet/io/detail/torch/layer_list.hpp>
#include <graphonet/io/detail/torch/state_dict.hpp>
#include <graphonet/io/model_file.hpp>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace graphonet {

/// What `import_torch` assumes where a layer list is silent.
struct TorchOptions {
  /// The number of input features, for a list whose first layers are lazy or take any width.
  std::optional<Index> input_width{};
  /// Whether the model's `forward` hands the edges' weights to the layers that take them. If not,
  /// `ModelUsage::unweighted` is set, and GCNConv's `improved` does nothing, as in PyTorch
  /// Geometric.
  bool edge_weights = true;
};

/// A model that came from PyTorch.
template <Real T = float>
struct ImportedModel : LoadedModel<T> {
  /// The name of each module that has parameters, in order, for `save_torch_parameters`.
  std::vector<std::string> names{};
};

/// The parameters in the safetensors file `state_dict`, for a `model` built in C++. `names` has the
/// module's name, such as "conv1", for each layer that has parameters. Throws, naming the key, on
/// one that is missing, extra, of another shape or not finite.
template <Real T>
Vector<T> load_torch_parameters(const std::filesystem::path& state_dict, const Model<T>& model,
                                const std::vector<std::string>& names) {
  return detail::read_safetensors(state_dict, [&](detail::TensorFile& file) {
    return detail::read_state_dict(file, model, names);
  });
}

/// Builds the model that the JSON file `layers` lists, with the parameters of the safetensors file
/// `state_dict`. It agrees with PyTorch Geometric on a graph built with `DuplicatePolicy::keep`.
/// Throws, naming it, on a class or argument that is not supported, and on a key that is missing,
/// extra, of another shape or not finite.
template <Real T = float>
ImportedModel<T> import_torch(const std::filesystem::path& state_dict,
                              const std::filesystem::path& layers,
                              const TorchOptions& options = {}) {
  ImportedModel<T> imported = detail::read_with(layers, [&](std::string_view source) {
    const detail::LayerList list = detail::parse_layer_list(source, options.edge_weights);
    detail::ListedModel<T> listed(list, options.input_width);
    return ImportedModel<T>{{std::move(listed.model), {}, {.unweighted = !list.edge_weights}},
                            std::move(listed.names)};
  });
  imported.parameters = load_torch_parameters(state_dict, imported.model, imported.names);
  return imported;
}

/// Writes the file that `load_torch_parameters` reads, and that PyTorch's `load_state_dict`
/// accepts. Throws as `save_model` does, and if layers of one name hold different parameters.
template <Real T>
void save_torch_parameters(const std::filesystem::path& state_dict, const Model<T>& model,
                           const Vector<T>& parameters, const std::vector<std::string>& names) {
  detail::require_parameters(model, parameters);
  Vector<T> values(parameters.size());
  detail::Tensors tensors;
  detail::visit_torch_tensors(model, names, [&](const detail::TorchTensor& wanted) {
    const auto& [key, offset, rows, cols] = wanted.slot;
    const ConstView<T> matrix(parameters.data() + offset, rows, cols);
    if (wanted.is_transposed()) {
      View<T>(values.data() + offset, cols, rows) = matrix.transpose();
    } else {
      View<T>(values.data() + offset, rows, cols) = matrix;
    }
    const detail::Tensor tensor = detail::tensor_of(values.data() + offset, wanted.shape());
    const detail::Tensor& first = tensors.emplace(key, tensor).first->second;
    detail::require(first.shape == tensor.shape && first.bytes == tensor.bytes,
                    "two layers have the key '", key, "', but not the same parameters");
    if (!wanted.alias.empty()) {
      tensors.emplace(wanted.alias, tensor);
    }
  });
  detail::write_safetensors(state_dict, tensors, {{"format", "pt"}});
}

}  // namespace graphonet

GRAPHONET_COMPILE(load_torch_parameters)
GRAPHONET_COMPILE(import_torch)
GRAPHONET_COMPILE(save_torch_parameters)
