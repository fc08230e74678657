#pragma once

#include <cmath>
#include <graphonet/graphonet.hpp>
#include <string>
#include <vector>

namespace graphonet::examples::cures {

/// What a network may have against oversmoothing. A name that ends in "rescale" differs from the
/// one without only in its initial weights.
inline const std::vector<std::string> all_cures{
    "none",     "rescale",   "residual", "residual+rescale",
    "pairnorm", "layernorm", "dropedge", "initial"};

/// `Gcn2` with attention in place of its fixed average: a tenth of the first features is fed back
/// in, and the weights count for less with each layer.
struct InitialAttention {
  Index first = 0;  ///< The model's layer whose output is fed back in.
  Index place = 1;  ///< Among these layers, from 1.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const Domain edges = Domain::edges(SelfLoops::added);
    const Value<T> from = builder.apply("source", Linear{.width = 1, .bias = false}, x);
    const Value<T> to = builder.apply("target", Linear{.width = 1, .bias = false}, x);
    const Value<T> shares =
        edge_softmax(builder.apply(LeakyRelu{0.2}, at_source(from, edges) + at_target(to, edges)));
    const Value<T> mixed = 0.9 * aggregate(shares * at_source(x, edges), Aggregation::sum) +
                           0.1 * builder.layer_output(first);
    const double beta = std::log1p(0.5 / static_cast<double>(place));
    const Value<T> mapped = builder.apply("map", Linear{.width = x.width(), .bias = false}, mixed);
    return (1 - beta) * mixed + beta * mapped;
  }
};

/// One network of the experiment.
struct Network {
  std::string cure;    ///< One of `all_cures`.
  Index depth = 0;     ///< The number of attention layers.
  Index width = 0;     ///< Of each.
  double dropout = 0;  ///< On the input of each.
};

/// A linear layer, the attention layers with their cure, and a linear classifier.
inline Model<float> make_model(const Network& network, Index features, Index classes) {
  const std::string& cure = network.cure;
  const Dropout dropout{.rate = network.dropout};
  const Dropout outer{.rate = 0.6};
  const Gat attention{.width = network.width};
  Model<float> model(features);
  if (cure == "dropedge") {
    model.add(DropEdge{});
  }
  model.add(outer).add(Linear{.width = network.width}).add(Relu{});
  const Index first = model.depth() - 1;
  for (Index place = 1; place <= network.depth; ++place) {
    if (cure.starts_with("residual")) {
      model.add(Residual(dropout, attention, Relu{}));
    } else if (cure == "layernorm") {
      model.add(Residual(LayerNorm{}, dropout, attention, Relu{}));
    } else if (cure == "pairnorm") {
      model.add(dropout).add(attention).add(PairNorm{}).add(Relu{});
    } else if (cure == "initial") {
      model.add(dropout).add(InitialAttention{first, place}).add(Relu{});
    } else {
      model.add(dropout).add(attention).add(Relu{});
    }
  }
  return model.add(outer).add(Linear{.width = classes});
}

/// Adam with a weight decay of 5e-4, and as in GCNII of 0.01 on `InitialAttention`.
inline Adam make_optimizer(const Model<float>& model, double learning_rate) {
  Adam adam{.learning_rate = learning_rate, .weight_decay = 1};
  for (Index layer = 0; layer < model.depth(); ++layer) {
    const double decay = model.layer_as<InitialAttention>(layer) != nullptr ? 0.01 : 5e-4;
    for (const ParameterShape& shape : model.layers()[layer].parameters) {
      adam.decay_factors.insert(adam.decay_factors.end(), shape.rows * shape.cols, decay);
    }
  }
  return adam;
}

}  // namespace graphonet::examples::cures
