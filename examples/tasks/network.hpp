#pragma once

#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <graphonet/nn/layers/edge_node_block.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/gcn2.hpp>
#include <graphonet/nn/layers/gin.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/layers/link_scores.hpp>
#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <graphonet/nn/layers/sage.hpp>
#include <graphonet/nn/model.hpp>
#include <string>
#include <tasks/end_layers.hpp>
#include <tasks/task_data.hpp>

namespace graphonet::examples {

/// `layer`, plus a linear map of its input.
template <class L>
struct WithResidual {
  L layer;

  Value<float> build(Builder<float>& builder, const Value<float>& x) const {
    const Value<float> y = builder.apply("layer", layer, x);
    return y + builder.apply("residual", Linear{.width = y.width()}, x);
  }
};

/// Layers of convolution, residual, norm, ReLU and dropout, and then a head that suits the task.
struct Network {
  /// The convolution: filter, gcn, sage, gat, gcnii, gin or gine; or mlp, which ignores the graph.
  std::string model = "gcn";
  Index layers = 2;
  Index width = 64;
  double dropout = 0;
  std::string norm = "none";
  bool residual = false;
  std::string link_score = "mlp";

  /// How far a node's output looks.
  Index hops() const { return model == "mlp" ? 0 : model == "filter" ? 2 * layers : layers; }
  bool reads_weights() const { return model == "filter" || model == "gcn" || model == "gcnii"; }

  /// How many of the edges' features it takes.
  Index edge_width(const TaskData& data) const {
    return model == "gine" || data.domain == DomainKind::edges ? data.edges.values.cols() : 0;
  }

  void add_to(Model<float>& network, const TaskData& data) const {
    const bool is_collection = data.domain == DomainKind::graphs;
    if (edge_width(data) > 0) {
      network.add(OnEdges(Encoder{data.edges.categories, width}));
    }
    if (is_collection || !data.nodes.categories.empty()) {
      network.add(Encoder{data.nodes.categories, width});
    } else if (model == "gcnii" || model == "gin" || model == "gine") {
      // These work at the width of their input, which may be thousands of words.
      network.add(Linear{.width = width});
      activate(network);
    }
    const Index first = network.depth();
    for (Index layer = 1; layer <= layers; ++layer) {
      const Index before = network.depth();
      convolve(network, layer, first);
      if (norm == "batch") {
        network.add(BatchNorm{});
      } else if (norm == "layer") {
        network.add(LayerNorm{});
      }
      activate(network);
      if (is_collection) {
        network.add(Skip{.span = network.depth() - before});
      }
    }
    add_head(network, data);
  }

 private:
  void add_head(Model<float>& network, const TaskData& data) const {
    if (data.domain == DomainKind::pairs) {
      network.add(Linear{.width = width});
      link_score == "dot" ? network.add(LinkDot{}) : network.add(LinkScore(Mlp{width, 1}));
      return;
    }
    if (data.domain == DomainKind::edges) {
      network.add(EdgeReadout{}).add(Relu{});
    } else if (data.domain == DomainKind::graphs) {
      network.add(GraphReadout{std::max(1.0, static_cast<double>(data.graph.size()) /
                                                 static_cast<double>(data.graph.graph_count()))});
    }
    if (data.domain != DomainKind::nodes) {
      network.add(Linear{.width = width}).add(Relu{});
    }
    network.add(Linear{.width = data.outputs()});
  }

  void activate(Model<float>& network) const {
    network.add(Relu{});
    if (dropout > 0) {
      network.add(Dropout{dropout});
    }
  }

  void convolve(Model<float>& network, Index layer, Index first) const {
    const auto add = [&](const auto& convolution) {
      residual ? network.add(WithResidual{convolution}) : network.add(convolution);
    };
    if (model == "filter") {
      add(GraphFilter{.width = width, .convention = {.normalization = Normalization::symmetric}});
    } else if (model == "gcn") {
      add(Gcn{.width = width});
    } else if (model == "sage") {
      add(Sage{.width = width});
    } else if (model == "gat") {
      const Index heads = width % 4 == 0 ? 4 : 1;
      add(Gat{.width = width / heads, .heads = heads});
    } else if (model == "gcnii") {
      add(Gcn2{.theta = 0.5, .layer = layer, .initial = first});
    } else if (model == "gin") {
      add(Gin(Mlp{width, width}));
    } else if (model == "gine") {
      add(Gine(Mlp{width, width}, {.project_edges = false}));
    } else {
      add(Linear{.width = width});
    }
  }
};

}  // namespace graphonet::examples
