#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <graphonet/graph/duplicates.hpp>
#include <graphonet/graph/edit.hpp>
#include <graphonet/io/detail/model_files/architecture.hpp>
#include <graphonet/io/detail/model_files/checksum.hpp>
#include <graphonet/io/detail/model_files/envelope.hpp>
#include <graphonet/io/detail/model_files/usage_json.hpp>
#include <graphonet/shift/detail/normalized_once.hpp>
#include <map>
#include <span>
#include <string>
#include <utility>

namespace graphonet {

/// A model that is ready to run.
template <Real T = float>
struct LoadedModel {
  Model<T> model;          ///< The layers.
  Vector<T> parameters{};  ///< In the model's layout.
  ModelUsage usage{};      ///< As it was saved.

  /// `graph` as `usage` says that the model expects it. Throws as `normalize` does.
  Graph<T> prepare(const Graph<T>& graph) const {
    Graph<T> prepared = usage.duplicates ? with_duplicates(graph, *usage.duplicates) : graph;
    prepared = usage.removes_loops ? without_loops(prepared) : prepared;
    prepared = usage.undirected ? with_reverse_edges(prepared) : prepared;
    prepared = usage.unweighted ? without_weights(prepared) : prepared;
    return usage.normalizes_once ? detail::normalized_once(prepared, usage.normalization)
                                 : normalize(prepared, usage.normalization);
  }
};

namespace detail {

template <Real T>
void require_parameters(const Model<T>& model, const Vector<T>& parameters) {
  require_length(model, parameters);
  for (const ParameterSlot& slot : model.parameter_slots()) {
    require_finite<T>({parameters.data() + slot.offset, slot.rows, slot.cols},
                      "'" + slot.name + "'");
  }
}

/// The contents of a model file. Those of releases before 1.2 have no checksum.
inline TensorFile open_model_file(std::string_view bytes) {
  TensorFile file(bytes);
  require_kind(file, "model");
  if (file.has(seal_key)) {
    require_seal(bytes);
    file.pass_over(seal_key);
  }
  return file;
}

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Whether the model file in these bytes was saved in doubles.
inline bool holds_doubles(std::span<const std::byte> bytes) {
  const TensorFile file(as_text(bytes));
  return std::ranges::any_of(file.tensors(),
                             [](const auto& entry) { return entry.second.dtype == "F64"; });
}

template <Real T>
Vector<T> read_parameters(TensorFile& file, const Model<T>& model) {
  // Every shape is checked first, so that the vector is no longer than the file's data.
  for (const ParameterSlot& slot : model.parameter_slots()) {
    file.take(slot.name, {slot.rows, slot.cols});
  }
  file.require_all_taken();
  Vector<T> parameters(model.parameter_count());
  for (const ParameterSlot& slot : model.parameter_slots()) {
    parameters.segment(slot.offset, slot.rows * slot.cols) = values_of<T>(file.take(slot.name));
  }
  require_parameters(model, parameters);
  return parameters;
}

}  // namespace detail

/// Writes a safetensors file with a tensor for each of `model.parameter_slots()`, the layers in
/// its metadata, and a checksum, for `load_parameters`. Throws if `parameters` do not fit the model
/// or are not finite, or if the file cannot be written; an existing file is then left as it was.
template <Real T>
[[gnu::cold]] void save_parameters(const std::filesystem::path& path, const Model<T>& model,
                                   const Vector<T>& parameters, ModelUsage usage = {}) {
  detail::require_parameters(model, parameters);
  detail::Tensors tensors;
  for (const ParameterSlot& slot : model.parameter_slots()) {
    detail::require(!tensors.contains(slot.name), "two parameters are called '", slot.name, "'");
    tensors[slot.name] = detail::tensor_of(parameters.data() + slot.offset, {slot.rows, slot.cols});
  }
  detail::Metadata metadata = detail::usage_metadata(std::move(usage));
  metadata.merge(detail::envelope("model", {{"architecture", detail::architecture_json(model)}}));
  detail::write_sealed(path, tensors, metadata);
}

/// The same file, for `load_model`. It also throws if that could not restore a layer, because it is
/// hand-written. The file is written even then, so that no training is lost.
template <Real T>
[[gnu::cold]] void save_model(const std::filesystem::path& path, const Model<T>& model,
                              const Vector<T>& parameters, ModelUsage usage = {}) {
  save_parameters(path, model, parameters, std::move(usage));
  for (Index layer = 0; layer < model.depth(); ++layer) {
    detail::require(!detail::layer_json(model, layer).contains("custom"), "layer ", layer, ", ",
                    model.layers()[layer].type,
                    ", is hand-written, so load_model cannot open what was saved; use "
                    "save_parameters and load_parameters");
  }
}

/// Restores what `save_model` wrote, in either scalar type, from the bytes of the file, which it
/// does not keep. Throws, with the layer or key and the cause, on what is damaged, unknown or past
/// a limit, and on a hand-written `Layer` or `Activation` of the user's own. A `ComposedLayer` is
/// restored without its C++ type.
template <Real T = float>
LoadedModel<T> model_from_bytes(std::span<const std::byte> bytes) {
  detail::TensorFile file = detail::open_model_file(detail::as_text(bytes));
  Model<T> model = detail::parse_part(file, "architecture", detail::parse_architecture<T>);
  Vector<T> parameters = detail::read_parameters(file, model);
  ModelUsage usage = detail::read_usage(file);
  usage.weight_by_place |= !file.has(detail::seal_key) && !usage.duplicates;
  return {std::move(model), std::move(parameters), std::move(usage)};
}

/// The same from the file at `path`, which errors name.
template <Real T = float>
LoadedModel<T> load_model(const std::filesystem::path& path) {
  return detail::read_with(path, [](std::string_view bytes) {
    return model_from_bytes<T>(std::as_bytes(std::span(bytes)));
  });
}

/// The parameters that `save_parameters` or `save_model` wrote, for a `model` built in C++, which
/// may have layers of the user's own. Only names and shapes must agree: it throws, naming the key,
/// on one that is missing, extra, of another shape or not finite.
template <Real T>
Vector<T> load_parameters(const std::filesystem::path& path, const Model<T>& model) {
  return detail::read_with(path, [&](std::string_view bytes) {
    detail::TensorFile file = detail::open_model_file(bytes);
    return detail::read_parameters(file, model);
  });
}

}  // namespace graphonet

GRAPHONET_COMPILE(save_parameters)
GRAPHONET_COMPILE(save_model)
GRAPHONET_COMPILE(model_from_bytes)
GRAPHONET_COMPILE(load_model)
GRAPHONET_COMPILE(load_parameters)
