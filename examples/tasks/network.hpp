#pragma once

#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/gcn2.hpp>
#include <graphonet/nn/layers/gin.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/sage.hpp>
#include <graphonet/nn/model.hpp>
#include <string>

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

/// Layers of convolution, residual, norm, ReLU and dropout, and then a linear head.
struct Network {
  /// The convolution: filter, gcn, sage, gat, gcnii or gin; or mlp, which ignores the graph.
  std::string model = "gcn";
  Index layers = 2;
  Index width = 64;
  double dropout = 0;
  std::string norm = "none";
  bool residual = false;

  /// How far a node's output looks.
  Index hops() const { return model == "mlp" ? 0 : model == "filter" ? 2 * layers : layers; }
  bool reads_weights() const { return model == "filter" || model == "gcn" || model == "gcnii"; }

  void add_to(Model<float>& network, Index outputs) const {
    // These two work at the width of their input, which may be thousands of words.
    if (model == "gcnii" || model == "gin") {
      network.add(Linear{.width = width});
      activate(network);
    }
    const Index first = network.depth();
    for (Index layer = 1; layer <= layers; ++layer) {
      convolve(network, layer, first);
      if (norm == "batch") {
        network.add(BatchNorm{});
      } else if (norm == "layer") {
        network.add(LayerNorm{});
      }
      activate(network);
    }
    network.add(Linear{.width = outputs});
  }

 private:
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
    } else {
      add(Linear{.width = width});
    }
  }
};

}  // namespace graphonet::examples
