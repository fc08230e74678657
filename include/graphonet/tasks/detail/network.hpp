#pragma once

#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <graphonet/nn/layers/edge_node_block.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/gcn2.hpp>
#include <graphonet/nn/layers/gin.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/light_gcn.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/layers/link_scores.hpp>
#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <graphonet/nn/layers/rgcn.hpp>
#include <graphonet/nn/layers/sage.hpp>
#include <graphonet/nn/model.hpp>
#include <graphonet/tasks/detail/end_layers.hpp>
#include <graphonet/tasks/task_data.hpp>

// The default networks. A checkpoint compares their layers and operations, so those stay as they
// are.
namespace graphonet::detail {

/// `layer`, plus a linear map of its input.
template <class L>
struct WithResidual {
  L layer;

  Value<float> build(Builder<float>& builder, const Value<float>& x) const {
    const Value<float> y = builder.apply("layer", layer, x);
    return y + builder.apply("residual", Linear{.width = y.width()}, x);
  }
};

template <class = void>
void add_activation(Model<float>& network, const Recipe& recipe) {
  network.add(Relu{});
  if (recipe.dropout > 0) {
    network.add(Dropout{recipe.dropout});
  }
}

/// `layer` counts the convolutions from 1, and the first of them is layer `first` of the network.
template <class = void>
void add_convolution(Model<float>& network, const Recipe& recipe, Index layer, Index first,
                     const ModelUsage& usage) {
  const Index width = recipe.width;
  const Index heads = width % 4 == 0 ? 4 : 1;
  const auto add = [&](const auto& convolution) {
    recipe.residual ? network.add(WithResidual{convolution}) : network.add(convolution);
  };
  switch (recipe.model) {
    case Convolution::filter:
      return add(
          GraphFilter{.width = width, .convention = {.normalization = Normalization::symmetric}});
    case Convolution::gcn:
      return add(Gcn{.width = width});
    case Convolution::sage:
      return add(Sage{.width = width});
    case Convolution::gat:
      return add(Gat{.width = width / heads, .heads = heads});
    case Convolution::gcnii:
      return add(Gcn2{.theta = 0.5, .layer = layer, .initial = first});
    case Convolution::gin:
      return add(Gin(Mlp{width, width}));
    case Convolution::gine:
      return add(Gine(Mlp{width, width}, {.project_edges = false}));
    case Convolution::rgcn: {
      // A sum, since a mean within each type could not count edges.
      constexpr Index most_matrices = 12;
      const Index types = std::ssize(usage.relation_names) * (usage.undirected ? 1 : 2);
      return add(Rgcn{width, types, types > most_matrices ? most_matrices : 0, Aggregation::sum});
    }
    case Convolution::lightgcn:
      return void(network.add(LightGcn{.steps = recipe.layers, .unweighted = true}));
    case Convolution::none:
      return add(Linear{.width = width});
  }
}

template <class = void>
void add_head(Model<float>& network, const Recipe& recipe, const TaskData& data) {
  const Linear hidden{.width = recipe.width};
  if (data.task == TaskKind::links) {
    if (recipe.model != Convolution::lightgcn) {
      network.add(hidden);
    }
    recipe.link_score == PairScore::dot ? network.add(LinkDot{})
                                        : network.add(LinkScore(Mlp{recipe.width, 1}));
    return;
  }
  if (data.task == TaskKind::edges) {
    network.add(EdgeReadout{}).add(Relu{});
  } else if (data.task == TaskKind::graphs) {
    network.add(GraphReadout{std::max(1.0, static_cast<double>(data.graph.size()) /
                                               static_cast<double>(data.graph.graph_count()))});
  }
  if (data.task != TaskKind::nodes) {
    network.add(hidden).add(Relu{});
  }
  network.add(Linear{.width = data.shape().output_width});
}

template <class = void>
Model<float> make_network(const Recipe& recipe, const TaskData& data) {
  const Convolution model = recipe.model;
  const bool is_collection = data.task == TaskKind::graphs;
  const bool reads_edges =
      model == Convolution::gine || model == Convolution::rgcn || data.task == TaskKind::edges;
  Model<float> network(data.nodes.values.cols(), reads_edges ? data.edges.values.cols() : 0);
  const auto encoder_for = [&](const TaskInput& input) {
    return Encoder{input.categories, recipe.width, input.breadth > input.values.cols()};
  };
  if (network.edge_width() > 0 && model != Convolution::rgcn) {
    network.add(OnEdges(encoder_for(data.edges)));
  }
  const bool encodes =
      is_collection || !data.nodes.categories.empty() || model == Convolution::lightgcn;
  if (encodes) {
    network.add(encoder_for(data.nodes));
  }
  if (recipe.input_dropout > 0) {  // Not before an encoder, whose input may number categories.
    network.add(Dropout{recipe.input_dropout});
  }
  if (!encodes &&
      (model == Convolution::gcnii || model == Convolution::gin || model == Convolution::gine)) {
    // These work at the width of their input, which may be thousands of words.
    network.add(Linear{.width = recipe.width});
    add_activation(network, recipe);
  }
  const Index first = network.depth();
  for (Index layer = 1; layer <= recipe.layers; ++layer) {
    const Index before = network.depth();
    if (model == Convolution::lightgcn && recipe.dropout > 0) {
      network.add(Dropout{recipe.dropout});
    }
    add_convolution(network, recipe, layer, first, data.usage);
    if (model == Convolution::lightgcn) {
      break;
    }
    if (recipe.norm == Norm::batch) {
      network.add(BatchNorm{});
    } else if (recipe.norm == Norm::layer) {
      network.add(LayerNorm{});
    }
    add_activation(network, recipe);
    if (is_collection) {
      network.add(Skip{.span = network.depth() - before});
    }
  }
  add_head(network, recipe, data);
  return network;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_ONCE(detail::make_network)
