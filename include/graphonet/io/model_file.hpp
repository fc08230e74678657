#pragma once

#include <algorithm>
#include <filesystem>
#include <graphonet/io/detail/model_files/architecture.hpp>
#include <graphonet/io/detail/model_files/data_json.hpp>
#include <graphonet/io/detail/model_files/envelope.hpp>
#include <map>
#include <string>
#include <utility>

namespace graphonet {

/// What someone who runs a saved model must know beside its layers.
struct ModelUsage {
  /// Each missing reverse edge is added to a graph first.
  bool undirected = false;
  /// Then each entry gets the weight 1.
  bool unweighted = false;
  /// Then the graph is normalised like this.
  Normalization normalization = Normalization::none;
  /// Any other UTF-8 text. No key may start with "graphonet.".
  std::map<std::string, std::string> metadata{};
  /// The columns that the features were made of, for `DatasetOptions::feature_columns`.
  std::vector<FeatureColumn> feature_columns{};
  /// The same for the features of edges.
  std::vector<FeatureColumn> edge_feature_columns{};
  /// What the data calls each class, if the model tells classes apart.
  std::vector<std::string> class_names{};
  /// The heading of the nodes' ids, from `Dataset::id_heading`.
  std::string id_heading{};
  /// The headings of the edges' ends and, if one was read, of their weight, from
  /// `Dataset::edge_headings`. Without them a later reader may take another column for the weight.
  std::vector<std::string> edge_headings{};
};

/// A model that is ready to run.
template <Real T = float>
struct LoadedModel {
  Model<T> model;          ///< The layers.
  Vector<T> parameters{};  ///< In the model's layout.
  ModelUsage usage{};      ///< As it was saved.

  /// `graph` as `usage` says that the model expects it. Throws as `normalize` does.
  Graph<T> prepare(const Graph<T>& graph) const {
    Graph<T> prepared = usage.undirected ? with_reverse_edges(graph) : graph;
    if (usage.unweighted) {
      detail::Csr<T> rows = detail::rows(prepared);
      std::fill(rows.weights.begin(), rows.weights.end(), T{1});
      prepared = detail::GraphAccess::adopt(std::move(rows));
    }
    return normalize(prepared, usage.normalization);
  }
};

namespace detail {

inline void archive_usage(FieldArchive field, ModelUsage& usage) {
  field("undirected", usage.undirected)("unweighted", usage.unweighted);
  field("normalization", usage.normalization);
}

inline Json names_json(const ModelUsage& usage) {
  Json names{{"features", columns_json(usage.feature_columns)},
             {"edge_features", columns_json(usage.edge_feature_columns)},
             {"classes", texts_json(usage.class_names)}};
  if (!usage.id_heading.empty()) {
    names["id_heading"] = text_json(usage.id_heading);
  }
  if (!usage.edge_headings.empty()) {
    names["edge_headings"] = texts_json(usage.edge_headings);
  }
  return names;
}

inline ModelUsage read_usage(const TensorFile& file) {
  ModelUsage usage;
  parse_part(file, "graph", [&](const Json& object) {
    JsonMembers members(object, "graph");
    archive_usage(FieldArchive(members), usage);
    members.require_all_taken(too_new);
  });
  if (file.metadata().contains(std::string(own_prefix) + "data")) {
    parse_part(file, "data", [&](const Json& object) {
      JsonMembers members(object, "data");
      usage.feature_columns = columns_from(members.list("features"));
      usage.edge_feature_columns = columns_from(members.list("edge_features"));
      usage.class_names = texts_from(members.list("classes"));
      if (const Json* const heading = members.find("id_heading")) {
        usage.id_heading = text_from(*heading);
      }
      if (members.find("edge_headings") != nullptr) {
        usage.edge_headings = texts_from(members.list("edge_headings"));
      }
      members.require_all_taken(too_new);
    });
  }
  for (const auto& entry : file.metadata()) {
    if (!entry.first.starts_with(own_prefix)) {
      usage.metadata.insert(entry);
    }
  }
  return usage;
}

template <Real T>
void require_parameters(const Model<T>& model, const Vector<T>& parameters) {
  require_length(model, parameters);
  for (const ParameterSlot& slot : model.parameter_slots()) {
    require_finite<T>({parameters.data() + slot.offset, slot.rows, slot.cols},
                      "'" + slot.name + "'");
  }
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

/// Writes a safetensors file with a tensor for each of `model.parameter_slots()`, and the layers in
/// its metadata. Throws if `parameters` do not fit the model or are not finite, or if the file
/// cannot be written; an existing file is then left as it was.
template <Real T>
[[gnu::cold]] void save_model(const std::filesystem::path& path, const Model<T>& model,
                              const Vector<T>& parameters, ModelUsage usage = {}) {
  detail::require_parameters(model, parameters);
  detail::Tensors tensors;
  for (const ParameterSlot& slot : model.parameter_slots()) {
    detail::require(!tensors.contains(slot.name), "two parameters are called '", slot.name, "'");
    tensors[slot.name] = detail::tensor_of(parameters.data() + slot.offset, {slot.rows, slot.cols});
  }
  detail::Json graph;
  detail::archive_usage(detail::FieldArchive(graph), usage);
  detail::Metadata metadata = detail::envelope(
      "model", {{"architecture", detail::architecture_json(model)}, {"graph", graph}});
  if (const detail::Json data = detail::names_json(usage); data != detail::names_json({})) {
    metadata.merge(detail::envelope("model", {{"data", data}}));
  }
  for (const auto& entry : usage.metadata) {
    detail::require(!entry.first.starts_with(detail::own_prefix), "the metadata key '", entry.first,
                    "' is reserved");
    metadata.insert(entry);
  }
  detail::write_safetensors(path, tensors, metadata);
}

/// Restores what `save_model` wrote, in either scalar type. Throws, with the file, the layer or key
/// and the cause, on what is damaged, unknown or past a limit, and on a hand-written `Layer` or
/// `Activation` of the user's own. A `ComposedLayer` is restored without its C++ type.
template <Real T = float>
LoadedModel<T> load_model(const std::filesystem::path& path) {
  return detail::read_safetensors(path, [](detail::TensorFile& file) {
    detail::require_kind(file, "model");
    Model<T> model = detail::parse_part(file, "architecture", detail::parse_architecture<T>);
    Vector<T> parameters = detail::read_parameters(file, model);
    return LoadedModel<T>{std::move(model), std::move(parameters), detail::read_usage(file)};
  });
}

/// The parameters that `save_model` wrote, for a `model` built in C++, which may have layers of the
/// user's own. Only names and shapes must agree: it throws, naming the key, on one that is missing,
/// extra, of another shape or not finite.
template <Real T>
Vector<T> load_parameters(const std::filesystem::path& path, const Model<T>& model) {
  return detail::read_safetensors(path, [&](detail::TensorFile& file) {
    detail::require_kind(file, "model");
    return detail::read_parameters(file, model);
  });
}

}  // namespace graphonet

GRAPHONET_COMPILE(save_model)
GRAPHONET_COMPILE(load_model)
GRAPHONET_COMPILE(load_parameters)
