#pragma once

#include <graphonet/graphon/signal.hpp>
#include <graphonet/nn/layers/edge_conv.hpp>
#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/train/graphon_source.hpp>
#include <graphonet/train/train.hpp>

namespace graphonet::examples {

/// Each node takes the mean, over its neighbours, of an MLP of its own and their features.
inline Model<double> edge_network(Index width) {
  Model<double> model(1);
  model.add(EdgeConv(Mlp({width, width}, Tanh{}), Aggregation::mean));
  return model.add(Tanh{}).add(Linear{.width = 1});
}

/// Trains `parameters` to take `input` to `target`, on samples of `w` that grow from 20 nodes to
/// `limit`. Returns the history.
template <Graphon W, GraphonSignal X, GraphonSignal Y, Loss<double> L>
TrainResult train_on_growing_samples(const Model<double>& model, Vector<double>& parameters,
                                     const W& w, const X& input, const Y& target, const L& loss,
                                     Index limit, Key key) {
  const auto signals = [&](const SampledGraph<double>& graph, Key /*key*/) {
    return Batch<double>{.input = sample_signal<double>(input, graph.latents()),
                         .target = sample_signal<double>(target, graph.latents())};
  };
  return train(model, parameters, GraphonSource<double>(w, signals),
               GeometricGrowth{.start = 20, .limit = limit}, loss, Adam{.learning_rate = 0.02},
               {.epochs = 20, .steps_per_epoch = 10, .key = key});
}

}  // namespace graphonet::examples
