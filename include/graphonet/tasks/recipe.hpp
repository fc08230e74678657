#pragma once

#include <algorithm>
#include <cmath>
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
  // With fewer training nodes than features, even a linear model could learn them all by heart.
  const auto labels = static_cast<double>(data.split.train.size());
  const bool can_memorize = has_many_features && data.release == Release::current &&
                            labels < static_cast<double>(data.nodes.breadth);
  if (can_memorize) {
    recipe.dropout = recipe.input_dropout = 0.5;
    recipe.weight_decay = std::clamp(std::round(7000 / labels), 5.0, 100.0) / 10'000;
  }
  if (filters) {
    recipe.model = Convolution::filter;
    recipe.width = 32;
  } else if (!model && !data.has_few_labels()) {
    recipe.norm = can_memorize ? Norm::batch : Norm::layer;
    recipe.residual = true;
  }
  // Training holds about ten copies of the weights, nearly all of which lie in the first layer.
  constexpr Index most_weights = Index{1} << 20;
  while (recipe.width > 16 && recipe.width * data.nodes.breadth > most_weights) {
    recipe.width /= 2;
  }
  return recipe;
}

/// Without a batch norm, such a network often ends with one answer for every node. `Gin` sums its
/// neighbours, and a deep stack compounds any drift, unless it keeps returning to its first layer.
inline bool needs_batch_norm(const Recipe& recipe) {
  return recipe.model == Convolution::gin ||
         (recipe.is_deep() && recipe.model != Convolution::gcnii &&
          recipe.model != Convolution::lightgcn);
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

/// A node that a negative weight leads to, if `model` would have to normalise that.
inline std::optional<Index> negative_weight_for(Convolution model, const Graph<float>& graph) {
  const bool reads_weights =
      model == Convolution::filter || model == Convolution::gcn || model == Convolution::gcnii;
  for (Index node = 0; reads_weights && node < graph.size(); ++node) {
    if (std::ranges::any_of(graph.weights(node), [](float weight) { return weight < 0; })) {
      return node;
    }
  }
  return std::nullopt;
}

inline void require_suitable(const Recipe& recipe, const TaskData& data) {
  require_positive("the network", "layers", recipe.layers);
  require_positive("the network", "width", recipe.width);
  for (const double rate : {recipe.dropout, recipe.input_dropout}) {
    require(is_within(rate, 0, 1), "the dropout is ", rate, "; it must be from 0 to 1");
  }
  require(recipe.model != Convolution::gine || data.edges.values.cols() > 0,
          "the option `model` gine needs features on the edges, but the data has none; try gin");
  if (const std::optional<Index> node = negative_weight_for(recipe.model, data.graph)) {
    fail("an edge to ", shown(data.ids[*node]), " has a negative weight, which ",
         choice_name(recipe.model), " cannot normalise; the option `model` sage ignores weights");
  }
}

/// `recipe` with a batch norm if it needs one, and then with whatever `options` set.
inline Recipe overruled(const Recipe& recipe, const FitOptions& options, const TaskData& data) {
  Recipe given{options.model.value_or(recipe.model),
               options.layers.value_or(recipe.layers),
               options.width.value_or(recipe.width),
               options.dropout.value_or(recipe.dropout),
               options.input_dropout.value_or(options.dropout ? 0 : recipe.input_dropout),
               recipe.norm,
               options.residual.value_or(recipe.residual),
               options.link_score.value_or(recipe.link_score),
               options.learning_rate.value_or(recipe.learning_rate),
               options.weight_decay.value_or(recipe.weight_decay)};
  const bool needs_norm = needs_batch_norm(given) && data.release == Release::current;
  given.norm = options.norm.value_or(needs_norm ? Norm::batch : recipe.norm);
  return given;
}

}  // namespace detail

/// The default network for `data`, with whatever `options` set in place of its own choice. Throws
/// if that network cannot take the data.
inline Recipe choose_recipe(const TaskData& data, const FitOptions& options) {
  detail::require(!options.link_score || data.task == TaskKind::links,
                  "the option `link_score` needs `task` links");
  const Recipe recipe = detail::overruled(
      options.own_model ? Recipe{} : detail::usual_recipe(data, options.model), options, data);
  if (!options.own_model) {
    detail::require_suitable(recipe, data);
  }
  return recipe;
}

}  // namespace graphonet
