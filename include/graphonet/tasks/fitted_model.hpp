#pragma once

#include <filesystem>
#include <graphonet/tasks/detail/complete.hpp>
#include <graphonet/tasks/detail/later_data.hpp>
#include <graphonet/tasks/detail/older_usage.hpp>
#include <graphonet/tasks/detail/outliers.hpp>
#include <graphonet/tasks/detail/running.hpp>
#include <graphonet/tasks/detail/typed_edges.hpp>
#include <string>
#include <utility>
#include <vector>

namespace graphonet {

/// A trained model with all that its predictions depend on: the columns, their categories and
/// scaling, the names of the classes, the direction of edges and the rule for repeated ones. It
/// takes raw data and gives the labels' own units. Copies are independent, and threads may share
/// one.
template <Real T = float>
class FittedModel {
 public:
  /// Any model that `load_model` or `import_torch` gave, of this release or an earlier one.
  explicit FittedModel(LoadedModel<T> loaded) : loaded_(std::move(loaded)) {
    detail::recall_older_usage(loaded_.usage);
  }

  /// The layers, the parameters and the usage. The model takes what `batch` gives.
  const LoadedModel<T>& loaded() const& { return loaded_; }
  /// The same of a temporary.
  LoadedModel<T> loaded() && { return std::move(loaded_); }

  /// Writes a model file, with the errors of `save_model`.
  void save(const std::filesystem::path& path) const {
    save_model(path, loaded_.model, loaded_.parameters, loaded_.usage);
  }

  /// The predictions for the files of `graph` and `reading`, with text ids in order. Throws as
  /// `read` and the next function do.
  Predictions predict(const std::filesystem::path& graph, DatasetOptions reading = {},
                      const PredictOptions& options = {}) const {
    reading.sort_ids = true;
    return predict(read(graph, std::move(reading)), options);
  }

  /// The predictions for `data`, whose labels are not read. Columns with names are found by those,
  /// and text needs `DatasetOptions::keep_raw_columns`. Nodes go in pieces, and a collection a few
  /// graphs at a time. Throws, naming it, on a column or an id that is missing.
  template <Real U>
  Predictions predict(Dataset<U> data, const PredictOptions& options = {}) const {
    Dataset<double> wide = detail::widened(std::move(data));
    return run(wide, options);
  }

  /// Reads files as training did. `reading` names the table of features, and settles what the files
  /// leave open. Throws as `read_dataset` does, and if weights that training had are missing.
  Dataset<double> read(const std::filesystem::path& graph, DatasetOptions reading = {}) const {
    return detail::read_alike(graph, std::move(reading), loaded_.usage,
                              loaded_.model.output_domain().kind, loaded_.model.edge_width());
  }

  /// The two ids in each row of a table, for `PredictOptions::pairs`. Throws as `read_dataset`
  /// does.
  std::vector<std::pair<std::string, std::string>> read_pairs(const std::filesystem::path& path,
                                                              TableOptions table = {}) const {
    table.usual_headings = loaded_.usage.edge_headings;
    table.usual_headings.resize(std::min<std::size_t>(2, table.usual_headings.size()));
    const Dataset data = read_dataset<double>(path, {.edges = {.duplicates = DuplicatePolicy::keep},
                                                     .edge_table = table,
                                                     .directed = true,
                                                     .two_sided = true});
    std::vector<std::pair<std::string, std::string>> pairs;
    for (const Edge& edge : edge_list(data.graph)) {
      pairs.emplace_back(data.ids[edge.source], data.ids[edge.target]);
    }
    return pairs;
  }

  /// The graph and the encoded features, for a `Workspace` of `loaded().model`. `data` loses its
  /// features, and gains notes. The errors are those of `predict`.
  Batch<T> batch(Dataset<double>& data) const {
    const Graph<T> graph = prepare(data);
    return take_features(data, graph, {}, {});
  }

 private:
  Graph<T> prepare(Dataset<double>& data) const;
  Batch<T> take_features(Dataset<double>& data, const Graph<T>& graph,
                         const std::vector<double>& node_origins,
                         const std::vector<double>& edge_origins) const;
  Predictions run(Dataset<double>& data, const PredictOptions& options) const;

  LoadedModel<T> loaded_;
};

/// \cond
template <Real T>
Graph<T> FittedModel<T>::prepare(Dataset<double>& data) const {
  const auto& [model, parameters, usage] = loaded_;
  detail::complete_nodes(data);
  detail::require(
      !usage.has_sides || !data.sides.empty(),
      "the model links sources to targets, but some node here is both, or there are too few");
  if (!usage.relation_names.empty()) {
    detail::use_edge_types(data, usage.relation_names, usage.undirected);
  }
  Graph<T> graph = loaded_.prepare(data.graph.cast<T>());
  if (usage.made_features != MadeFeatures::none) {
    detail::make_features(data, graph.template cast<float>(), usage, model.input_width(),
                          model.edge_width());
  }
  if (model.edge_width() == 0 || data.graph.edge_count() == 0) {
    data.edge_features = Matrix<double>(0, model.edge_width());
    data.edge_feature_columns.clear();
  }
  detail::require(data.feature_count() > 0,
                  "the nodes have no features; give them with `features`");
  // What `read` has encoded comes through unchanged.
  detail::encode_as_given(
      data,
      usage.made_features == MadeFeatures::none ? usage.feature_columns
                                                : std::vector<FeatureColumn>(),
      data.edge_features.size() > 0 ? usage.edge_feature_columns : std::vector<FeatureColumn>());
  detail::require(!usage.feature_columns.empty() ||
                      std::ranges::none_of(data.feature_columns, &FeatureColumn::is_numbered),
                  "the features hold text, but the model was trained on numbers");
  detail::require(data.feature_count() == model.input_width(), "the model takes ",
                  model.input_width(), " features, but the nodes have ", data.feature_count());
  detail::require(data.edge_features.cols() == model.edge_width() || data.edge_features.cols() == 0,
                  "the model takes ", model.edge_width(),
                  " features on each edge, but the edges have ", data.edge_features.cols());
  if (usage.duplicates) {  // As `fit` would.
    detail::refuse_outlying_features(data);
  }
  return graph;
}

template <Real T>
Batch<T> FittedModel<T>::take_features(Dataset<double>& data, const Graph<T>& graph,
                                       const std::vector<double>& node_origins,
                                       const std::vector<double>& edge_origins) const {
  if (data.kept_sparse.cols() > 0 && !node_origins.empty()) {
    data.features = std::exchange(data.kept_sparse, {});
  }
  // What `fit` did not scale, it kept sparse.
  const ModelUsage& usage = loaded_.usage;
  if (usage.duplicates && usage.made_features == MadeFeatures::none && node_origins.empty() &&
      data.features.cols() > 0 &&
      10 * (data.features.array() != 0).count() < data.features.size()) {
    data.kept_sparse = std::exchange(data.features, {}).sparseView();
  }
  Batch<T> whole{.graph = graph};
  whole.input = data.kept_sparse.cols() > 0
                    ? Features<T>(SparseMatrix<T>(data.kept_sparse.cast<T>()))
                    : detail::narrowed<T>(data.features, node_origins);
  whole.edge_features = detail::narrowed<T>(data.edge_features, edge_origins);
  return whole;
}

template <Real T>
Predictions FittedModel<T>::run(Dataset<double>& data, const PredictOptions& options) const {
  using detail::ScalingLayer;
  const Model<T>& model = loaded_.model;
  const Graph<T> graph = prepare(data);
  data.graph = {};
  detail::note_far_columns(loaded_, ScalingLayer::of_nodes, data.features, data.feature_columns,
                           data.notes);
  detail::note_far_columns(loaded_, ScalingLayer::of_edges, data.edge_features,
                           data.edge_feature_columns, data.notes);
  Vector<T> parameters = loaded_.parameters;
  const std::vector<double> node_origins =
      detail::take_origins(model, parameters, ScalingLayer::of_nodes);
  const std::vector<double> edge_origins =
      detail::take_origins(model, parameters, ScalingLayer::of_edges);
  Batch<T> whole = take_features(data, graph, node_origins, edge_origins);
  for (const auto& [source, target] : options.pairs) {
    const std::optional<Index> from = data.ids.find_source(source);
    const std::optional<Index> to = data.ids.find_target(target);
    detail::require(from && to, "the graph has no ",
                    !data.ids.has_sides() ? "node "
                    : from                ? "target "
                                          : "source ",
                    detail::shown(from ? target : source));
    whole.pairs[Domain::pairs().name].push_back({*from, *to});
  }
  return detail::run_model(model, std::move(parameters), loaded_.usage, graph, whole,
                           {loaded_.usage.has_sides ? data.sides : std::vector<Side>(), options.top,
                            options.top_of_each},
                           {.ids = std::move(data.ids), .notes = std::move(data.notes)});
}
/// \endcond

/// Loads a model that `fit`, `FittedModel::save` or `save_model` wrote, in this release or an
/// earlier one. Throws as `load_model` does.
template <Real T = float>
FittedModel<T> load_fitted(const std::filesystem::path& path) {
  return FittedModel<T>(load_model<T>(path));
}

/// `network`, which was trained on the prepared `data`, as a model of the raw data. Throws if a
/// layer has a hand-written backward pass, since a file cannot hold that.
inline FittedModel<float> fitted_model(const TaskData& data, const Model<float>& network,
                                       const Vector<float>& parameters) {
  return FittedModel<float>(detail::with_scaling(data, network, parameters, true));
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(FittedModel)
