#pragma once

#include <algorithm>
#include <graphonet/data/read.hpp>
#include <graphonet/io/torch.hpp>
#include <predict/arguments.hpp>
#include <string_view>

// A state_dict with a list of its layers, and its data as PyTorch Geometric would take that.
namespace graphonet::examples::predict_program {

inline Dataset<double> read_for_torch(const Arguments& arguments, DatasetOptions options) {
  options.keep_sparse = true;
  options.edges.duplicates =
      arguments.sum_duplicates ? DuplicatePolicy::sum : DuplicatePolicy::keep;
  try {
    return read_dataset<double>(arguments.graph, options);
  } catch (const Error& error) {
    if (options.first_id ||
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

}  // namespace graphonet::examples::predict_program
