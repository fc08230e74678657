#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <graphonet/io/read.hpp>
#include <graphonet/io/torch.hpp>
#include <iomanip>
#include <map>
#include <optional>
#include <predict/arguments.hpp>
#include <sstream>
#include <string>
#include <string_view>
#include <support/require.hpp>
#include <tasks/graph_features.hpp>

// Reads the user's files as a model needs them.
namespace graphonet::examples::predict_program {

inline Dataset<double> read(const Arguments& arguments, DatasetOptions options) {
  options.keep_sparse = true;
  options.sort_ids = arguments.writes_csv();
  options.edges.duplicates =
      arguments.sum_duplicates ? DuplicatePolicy::sum : DuplicatePolicy::keep;
  try {
    return read_dataset<double>(arguments.graph, options);
  } catch (const Error& error) {
    if (arguments.layers.empty() || options.first_id ||
        std::string_view(error.what()).find("from 0 or from 1") == std::string_view::npos) {
      throw;
    }
  }
  // The files leave open whether node 0 is isolated or absent, but the model's origin does not.
  options.first_id = 0;
  Dataset data = read_dataset<double>(arguments.graph, options);
  data.notes.emplace_back(
      "ids are taken to count from 0, as in PyTorch Geometric; --first-id 1 says otherwise");
  return data;
}

inline bool has_weights(const Graph<double>& graph) {
  for (Index node = 0; node < graph.size(); ++node) {
    if (std::ranges::any_of(graph.weights(node), [](double weight) { return weight != 1; })) {
      return true;
    }
  }
  return false;
}

inline bool has_improved_gcn(const Model<double>& model) {
  return std::ranges::any_of(model.layers(), [](const LayerInfo& layer) {
    return layer.graph && layer.graph->loops == SelfLoops::added && layer.graph->loop_weight != 1;
  });
}

inline LoadedModel<double> import_model(const Arguments& arguments, Dataset<double>& data) {
  const auto imported = [&](bool edge_weights) -> LoadedModel<double> {
    return import_torch<double>(
        arguments.model, arguments.layers,
        {.input_width = data.feature_count(), .edge_weights = edge_weights});
  };
  LoadedModel loaded = imported(true);
  // Only here does PyTorch Geometric tell weights of 1 from no weights.
  if (has_improved_gcn(loaded.model) && !has_weights(data.graph)) {
    loaded = imported(false);
    if (loaded.usage.unweighted) {
      data.notes.emplace_back(
          "the graph has no weights, so GCNConv's 'improved' does nothing, as in PyTorch "
          "Geometric; "
          "if the model was given weights of 1, put \"edge_weights\": true in the layer list");
    }
  }
  return loaded;
}

/// The place of each of `ids` among the `known`, which are quoted and one to a line.
inline Matrix<double> numbers_among(const std::string& known, const Ids& ids) {
  std::map<std::string, double> numbers;
  std::istringstream lines(known);
  for (std::string line; std::getline(lines, line);) {
    numbers.emplace(line, numbers.size());
  }
  Matrix<double> column(ids.size(), 1);
  for (Index node = 0; node < ids.size(); ++node) {
    const auto found = numbers.find(fmt::format("{:?}", ids[node]));
    require(found != numbers.end(),
            "the model has learnt a vector for each node, but none for {:?}", ids[node]);
    column(node) = found->second;
  }
  return column;
}

/// Reads edges that may still have the column of labels that a model of `width` features learnt.
inline Dataset<double> read_edges(const Arguments& arguments, DatasetOptions options,
                                  const std::string& heading, Index width) {
  options.keep_edge_features = true;
  DatasetOptions labeled = options;
  labeled.label_domain = DomainKind::edges;
  labeled.label_heading = options.label_heading.empty() ? heading : options.label_heading;
  try {
    Dataset data = read(arguments, labeled);
    return data.edge_features.cols() == width ? data : read(arguments, options);
  } catch (const Error&) {
    return read(arguments, options);
  }
}

/// Some model files hold the headings among their metadata.
inline ModelUsage with_headings(ModelUsage usage) {
  if (usage.id_heading.empty() && usage.edge_headings.empty()) {
    usage.id_heading = usage.metadata["id_heading"];
    for (Index k = 0; usage.metadata.contains(fmt::format("edge_heading.{}", k)); ++k) {
      usage.edge_headings.push_back(usage.metadata[fmt::format("edge_heading.{}", k)]);
    }
  }
  return usage;
}

/// Reads by the headings that training read by, as far as the files have them and the user has not
/// chosen others.
inline Dataset<double> read_alike(const Arguments& arguments, const DatasetOptions& given,
                                  const ModelUsage& usage) {
  const bool finds_ends = given.edge_table.headings.empty() && given.edge_table.columns.empty();
  const std::vector<std::string> edge_headings =
      finds_ends ? usage.edge_headings : std::vector<std::string>();
  const bool finds_ids = given.feature_table.id_heading.empty() && !given.feature_table.id_column;
  const std::string id_heading = finds_ids ? usage.id_heading : "";
  const auto attempt = [&](bool by_edges, bool by_id) -> std::optional<Dataset<double>> {
    if ((by_edges && edge_headings.size() < 2) || (by_id && id_heading.empty())) {
      return std::nullopt;
    }
    DatasetOptions options = given;
    options.edge_table.headings = by_edges ? edge_headings : given.edge_table.headings;
    options.feature_table.id_heading = by_id ? id_heading : given.feature_table.id_heading;
    try {
      return read(arguments, options);
    } catch (const Error&) {
      return std::nullopt;  // Any other fault of the files comes up again in the plain reading.
    }
  };
  std::optional<Dataset<double>> data;
  for (const auto& [by_edges, by_id] : {std::pair(true, true), {true, false}, {false, true}}) {
    if (!data) {
      data = attempt(by_edges, by_id);
    }
  }
  if (!data) {
    data = read(arguments, given);
  }
  require(edge_headings.size() < 3 || data->edge_headings.size() == 3 || has_weights(data->graph),
          "the model was trained with the edges' weights in the column {:?}, which {} lacks; name "
          "the ends in --columns to do without",
          edge_headings.empty() ? "" : edge_headings.back(), arguments.graph.string());
  if (edge_headings.size() >= 2 && data->edge_headings != edge_headings) {
    data->notes.push_back(fmt::format(
        "the model was trained on edges headed {}; these {}", fmt::join(edge_headings, ", "),
        data->edge_headings.empty()
            ? "have no header"
            : fmt::format("are read from {}", fmt::join(data->edge_headings, ", "))));
  }
  return std::move(*data);
}

/// Reads what a `saved` model needs beside the graph, and the features that it makes up for nodes
/// that have none.
inline Dataset<double> read_for(const LoadedModel<double>& saved, const Arguments& arguments,
                                DatasetOptions options) {
  const DomainKind rows = saved.model.output_domain().kind;
  require(rows != DomainKind::pairs,
          "the model scores pairs of nodes, which only C++ can give it; fit --output lists links");
  options.keep_edge_features = saved.model.edge_width() > 0;
  if (rows != DomainKind::nodes) {
    options.label_domain.reset();
  }
  std::map<std::string, std::string> metadata = saved.usage.metadata;
  options.feature_columns = saved.usage.feature_columns;
  options.edge_feature_columns = saved.usage.edge_feature_columns;
  options.directed |= metadata.contains("directed");
  const bool has_headings =
      !options.edge_feature_columns.empty() && !options.edge_feature_columns[0].name.empty();
  Dataset data =
      metadata.contains("edge_label") && !has_headings
          ? read_edges(arguments, options, metadata["edge_label"], saved.model.edge_width())
          : read_alike(arguments, options, with_headings(saved.usage));
  if (!saved.usage.feature_columns.empty() && !arguments.float64) {  // As training saw them.
    data.features = data.features.cast<float>().cast<double>();
  }
  if (metadata["features"] == "diffusion") {
    const Graph<float> graph = from_edges<float>(data.graph.size(), to_edges(data.graph));
    data.features =
        diffusion_features(graph, data.ids, saved.model.input_width() - 1).cast<double>();
  } else if (data.feature_count() == 0 && metadata["features"] == "ones") {
    data.features = Matrix<double>::Ones(data.graph.size(), 1);
  } else if (data.feature_count() == 0 && metadata["features"] == "numbers") {
    data.features = numbers_among(metadata["ids"], data.ids);
  }
  require(data.edge_features.cols() == saved.model.edge_width() || data.edge_features.cols() == 0,
          "the model takes {} features on each edge, but the edges have {}",
          saved.model.edge_width(), data.edge_features.cols());
  return data;
}

/// The graph as `loaded` expects it, and the features, which are taken from `data`.
inline Batch<double> take_batch(const LoadedModel<double>& loaded, Dataset<double>& data) {
  return {.graph = loaded.prepare(data.graph),
          .input = data.kept_sparse.cols() > 0 ? Features<double>(data.kept_sparse)
                                               : std::move(data.features),
          .edge_features = std::move(data.edge_features)};
}

/// Release 1.0 kept the names of the classes, in quotes, among the metadata.
inline void recall_class_names(ModelUsage& usage) {
  const bool has_names = !usage.class_names.empty();
  for (Index k = 0; !has_names && usage.metadata.contains(fmt::format("class.{}", k)); ++k) {
    std::istringstream(usage.metadata[fmt::format("class.{}", k)]) >>
        std::quoted(usage.class_names.emplace_back());
  }
}

}  // namespace graphonet::examples::predict_program
