#pragma once

#include <algorithm>
#include <graphonet/tasks/task_data.hpp>
#include <optional>

namespace graphonet {

namespace detail {

/// Many features say most of a node themselves, and need a guard against overfitting and, given the
/// labels to train it, a path around the graph. A few leave more to the graph, into which a filter
/// sees twice as far.
inline Recipe node_recipe(const TaskData& data, std::optional<Convolution> model) {
  const bool has_many_features = data.nodes.breadth > 100;
  const Index n = data.graph.size();
  // A checkpoint of release 1.1 has no filter on a large sparse graph.
  const bool had_none =
      data.release != Release::current && n > 16'384 && 4096 * data.graph.entries() / n < n;
  const bool filters = model ? model == Convolution::filter
                             : !has_many_features && !data.has_few_labels() && !had_none;
  Recipe recipe{.learning_rate = filters && !has_many_features ? 0.03 : 0.01,
                .weight_decay = data.nodes.is_mostly_zero ? 5e-4 : 0};
  if (has_many_features) {
    recipe.dropout = data.has_few_labels() ? 0.5 : 0.2;
  }
  if (filters) {
    recipe.model = Convolution::filter;
    recipe.width = 32;
  } else if (!model && !data.has_few_labels()) {
    recipe.norm = Norm::layer;
    recipe.residual = true;
  }
  // Training holds about ten copies of the weights, nearly all of which lie in the first layer.
  constexpr Index most_weights = Index{1} << 20;
  while (recipe.width > 16 && recipe.width * data.nodes.breadth > most_weights) {
    recipe.width /= 2;
  }
  return recipe;
}

inline Recipe usual_recipe(const TaskData& data, std::optional<Convolution> model) {
  const bool has_edge_features = data.edges.values.cols() > 0;
  if (!data.usage.relation_names.empty()) {
    return {.model = Convolution::rgcn,
            .width = 32,
            .dropout = data.nodes.breadth > 100 || data.links ? 0.2 : 0,
            .norm = Norm::layer,
            .link_score = data.ranks() ? PairScore::dot : PairScore::mlp};
  }
  if (data.ranks()) {
    return {.model = Convolution::lightgcn,
            .dropout = 0.5,
            .link_score = PairScore::dot,
            .learning_rate = 0.03};
  }
  switch (data.task) {
    case TaskKind::graphs:
      return {.model = has_edge_features ? Convolution::gine : Convolution::gin,
              .layers = 4,
              .dropout = 0.2,
              .norm = Norm::batch,
              .learning_rate = 0.002};
    case TaskKind::edges:
      // Summed over many edges, their features would drown a node's learnt row.
      return {.model = has_edge_features && data.usage.node_ids.empty() ? Convolution::gine
                                                                        : Convolution::sage,
              .norm = Norm::layer};
    case TaskKind::links:
      return {.dropout = 0.2, .norm = Norm::batch};
    default:
      return node_recipe(data, model);
  }
}

inline void require_suitable(const Recipe& recipe, const TaskData& data) {
  const Convolution model = recipe.model;
  require_positive("the network", "layers", recipe.layers);
  require_positive("the network", "width", recipe.width);
  require(is_within(recipe.dropout, 0, 1), "the dropout is ", recipe.dropout,
          "; it must be from 0 to 1");
  require(model != Convolution::gine || data.edges.values.cols() > 0,
          "the option `model` gine needs features on the edges, but the data has none; try gin");
  const bool reads_weights =
      model == Convolution::filter || model == Convolution::gcn || model == Convolution::gcnii;
  for (Index node = 0; reads_weights && node < data.graph.size(); ++node) {
    if (std::ranges::any_of(data.graph.weights(node), [](float weight) { return weight < 0; })) {
      fail("an edge to ", shown(data.ids[node]), " has a negative weight, which ",
           choice_name(model), " cannot normalise; the option `model` sage ignores weights");
    }
  }
}

}  // namespace detail

/// The default network for `data`, with whatever `options` set in place of its own choice. Throws
/// if that network cannot take the data.
inline Recipe choose_recipe(const TaskData& data, const FitOptions& options) {
  detail::require(!options.link_score || data.task == TaskKind::links,
                  "the option `link_score` needs `task` links");
  const Recipe usual = options.own_model ? Recipe{} : detail::usual_recipe(data, options.model);
  const Recipe recipe{options.model.value_or(usual.model),
                      options.layers.value_or(usual.layers),
                      options.width.value_or(usual.width),
                      options.dropout.value_or(usual.dropout),
                      options.norm.value_or(usual.norm),
                      options.residual.value_or(usual.residual),
                      options.link_score.value_or(usual.link_score),
                      options.learning_rate.value_or(usual.learning_rate),
                      options.weight_decay.value_or(usual.weight_decay)};
  if (!options.own_model) {
    detail::require_suitable(recipe, data);
  }
  return recipe;
}

}  // namespace graphonet
