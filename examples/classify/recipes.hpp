#pragma once

#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/gcn2.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/model.hpp>
#include <graphonet/train/optimizers.hpp>
#include <string>

namespace graphonet::examples::classify {

/// The settings that a user may change.
struct Recipe {
  Index layers = 2;             ///< The number of layers that use the graph.
  Index width = 16;             ///< Of the hidden layers; for GAT, of each of its 8 heads.
  double dropout = 0.5;         ///< Before every layer, and for GAT on the attention too.
  double learning_rate = 0.01;  ///< Adam's.
  Index epochs = 200;           ///< The most steps, each on the whole graph.
  Index patience = 100;         ///< Stop after this many without a lower validation loss.
  double theta = 0.5;           ///< GCNII's.
};

/// What each model's authors used on Cora.
inline Recipe published_recipe(const std::string& name) {
  if (name == "gat") {
    return {.width = 8, .dropout = 0.6, .learning_rate = 0.005, .epochs = 1000};
  }
  if (name == "gcnii") {
    return {.layers = 64, .width = 64, .dropout = 0.6, .epochs = 1500};
  }
  return {};
}

/// The network called `name`, from features to one logit a class.
inline Model<float> make_model(const std::string& name, const Recipe& recipe, Index features,
                               Index classes) {
  const Dropout dropout{.rate = recipe.dropout};
  Model<float> model(features);
  model.add(dropout);
  if (name == "gcnii") {
    model.add(Linear{.width = recipe.width}).add(Relu{}).add(dropout);
    for (Index layer = 1; layer <= recipe.layers; ++layer) {
      model.add(Gcn2{.theta = recipe.theta, .layer = layer}).add(Relu{}).add(dropout);
    }
    return model.add(Linear{.width = classes});
  }
  if (name == "gat") {
    for (Index layer = 1; layer < recipe.layers; ++layer) {
      model.add(Gat{.width = recipe.width, .heads = 8, .dropout = recipe.dropout});
      model.add(Elu{}).add(dropout);
    }
    return model.add(Gat{.width = classes, .dropout = recipe.dropout});
  }
  for (Index layer = 1; layer < recipe.layers; ++layer) {
    model.add(Gcn{.width = recipe.width}).add(Relu{}).add(dropout);
  }
  return model.add(Gcn{.width = classes});
}

/// Adam with a weight decay of 5e-4, but none on GCN's last layer and 0.01 on GCNII's convolutions.
inline Adam make_optimizer(const Model<float>& model, const Recipe& recipe) {
  Adam adam{.learning_rate = recipe.learning_rate, .weight_decay = 1};
  for (const LayerInfo& info : model.layers()) {
    const bool is_exempt = info.type == "Gcn" && &info == &model.layers().back();
    const double decay = info.type == "Gcn2" ? 0.01 : 5e-4;
    for (const ParameterShape& shape : info.parameters) {
      adam.decay_factors.insert(adam.decay_factors.end(), shape.rows * shape.cols,
                                is_exempt ? 0 : decay);
    }
  }
  return adam;
}

}  // namespace graphonet::examples::classify
