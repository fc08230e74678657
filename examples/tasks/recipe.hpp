#pragma once

#include <fmt/format.h>

#include <string>
#include <tasks/network_task.hpp>

namespace graphonet::examples {

/// A network, and the settings of its optimiser.
struct Recipe {
  Network network{};
  double learning_rate = 0.01;
  double weight_decay = 0;

  /// As the flags that give it.
  std::string flags() const {
    return fmt::format(
        "--model {} --layers {} --width {} --dropout {} --norm {}{} --learning-rate {} "
        "--weight-decay {}",
        network.model, network.layers, network.width, network.dropout, network.norm,
        network.residual ? " --residual" : "", learning_rate, weight_decay);
  }
};

/// What suits labels on nodes, with the convolution `model` if that is not empty. Many features say
/// most of a node themselves, and need a guard against overfitting and, given the labels to train
/// it, a path around the graph. A few leave more to the graph, into which a filter sees twice as
/// far.
inline Recipe node_recipe(const TaskData& data, const std::string& model) {
  const bool has_many_features = data.nodes.values.cols() > 100;
  const bool filters =
      model.empty() ? !has_many_features && suits_random_subsets(data) : model == "filter";
  Recipe recipe{.learning_rate = filters && !has_many_features ? 0.03 : 0.01,
                .weight_decay = data.nodes.values.is_sparse() ? 5e-4 : 0};
  if (has_many_features) {
    recipe.network.dropout = data.has_few_labels() ? 0.5 : 0.2;
  }
  if (filters) {
    recipe.network.model = "filter";
    recipe.network.width = 32;
  } else if (!model.empty()) {
    recipe.network.model = model;
  } else if (!data.has_few_labels()) {
    recipe.network.norm = "layer";
    recipe.network.residual = true;
  }
  // Training holds about ten copies of the weights, nearly all of which lie in the first layer.
  constexpr Index most_weights = Index{1} << 20;
  for (Index& width = recipe.network.width;
       width > 16 && width * data.nodes.values.cols() > most_weights;) {
    width /= 2;
  }
  return recipe;
}

/// What suits `data`, with the convolution `model` if that is not empty.
inline Recipe default_recipe(const TaskData& data, const std::string& model) {
  if (data.domain == DomainKind::nodes) {
    return node_recipe(data, model);
  }
  const bool has_edge_features = data.edges.values.cols() > 0;
  Recipe recipe;
  if (data.domain == DomainKind::graphs) {
    recipe = {.network = {.model = has_edge_features ? "gine" : "gin",
                          .layers = 4,
                          .dropout = 0.2,
                          .norm = "batch"},
              .learning_rate = 0.002};
  } else if (data.domain == DomainKind::edges) {
    recipe.network = {.model = has_edge_features ? "gine" : "sage", .norm = "layer"};
  } else {
    recipe.network = {.dropout = 0.2, .norm = "batch"};
  }
  recipe.network.model = model.empty() ? recipe.network.model : model;
  return recipe;
}

}  // namespace graphonet::examples
