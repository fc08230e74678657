#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/core/types.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet {

/// What is to be predicted.
enum class TaskKind : std::uint8_t {
  nodes,   ///< A label for each node.
  edges,   ///< A label for each listed edge.
  links,   ///< Which nodes an edge ought to join.
  graphs,  ///< A label for each graph of a collection.
};

/// What each step of training sees.
enum class Training : std::uint8_t {
  growing,    ///< A fresh batch whose size grows.
  full,       ///< The whole graph.
  fixed,      ///< A fresh subgraph of one size.
  neighbors,  ///< Some nodes, with a sample of their neighbours.
  clusters,   ///< Some whole clusters.
};

/// The layer that reads the graph in one of the default networks.
enum class Convolution : std::uint8_t {
  filter,    ///< `GraphFilter`, of three taps.
  gcn,       ///< `Gcn`.
  sage,      ///< `Sage`.
  gat,       ///< `Gat`, of four heads.
  gcnii,     ///< `Gcn2`.
  gin,       ///< `Gin`.
  gine,      ///< `Gine`, which reads the features of edges.
  none,      ///< `Linear`, which ignores the graph.
  lightgcn,  ///< `LightGcn`, with a step for each layer and nothing between them.
  rgcn,      ///< `Rgcn`, which reads the type and direction of edges.
};

/// What follows each convolution.
enum class Norm : std::uint8_t {
  none,   ///< Nothing.
  batch,  ///< `BatchNorm`.
  layer,  ///< `LayerNorm`.
};

/// What scores a pair of nodes.
enum class PairScore : std::uint8_t {
  dot,  ///< `LinkDot`.
  mlp,  ///< `LinkScore`, with two linear layers.
};

/// The names of a choice's values, in their order.
inline std::vector<std::string> choice_names(TaskKind /*type*/) {
  return {"nodes", "edges", "links", "graphs"};
}
/// The same.
inline std::vector<std::string> choice_names(Training /*type*/) {
  return {"growing", "full", "fixed", "neighbors", "clusters"};
}
/// The same.
inline std::vector<std::string> choice_names(Convolution /*type*/) {
  return {"filter", "gcn", "sage", "gat", "gcnii", "gin", "gine", "none", "lightgcn", "rgcn"};
}
/// The same.
inline std::vector<std::string> choice_names(Norm /*type*/) { return {"none", "batch", "layer"}; }
/// The same.
inline std::vector<std::string> choice_names(PairScore /*type*/) { return {"dot", "mlp"}; }

/// The name of `choice`, as the program `fit` spells it.
template <class Choice>
  requires requires(Choice choice) { choice_names(choice); }
std::string choice_name(Choice choice) {
  return choice_names(choice).at(static_cast<std::size_t>(choice));
}

/// The choice called `word`, if any is.
template <class Choice>
std::optional<Choice> choice_called(const std::string& word) {
  const std::vector<std::string> names = choice_names(Choice{});
  const auto found = std::ranges::find(names, word);
  return found == names.end() ? std::nullopt
                              : std::optional(static_cast<Choice>(found - names.begin()));
}

}  // namespace graphonet
