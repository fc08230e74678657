#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/gcn2.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <graphonet/nn/model.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace graphonet::examples::oversmoothing {

/// The leaky ReLUs on offer, with their slopes.
inline constexpr std::array<std::pair<std::string_view, double>, 5> leaks{
    {{"leaky_relu", 0.01},
     {"leaky_relu_0.01", 0.01},
     {"leaky_relu_0.4", 0.4},
     {"leaky_relu_0.8", 0.8},
     {"identity", 1}}};

/// One network of the experiment.
struct Network {
  /// "gat", "gcn", "gcnii", or GAT with a cure: "pairnorm" or "residual".
  std::string model = "gat";
  std::string activation = "relu";  ///< "relu", "gelu", "elu", "tanh" or one of `leaks`.
  Index layers = 128;               ///< The number that use the graph.
  Index width = 32;                 ///< Of every layer.
  bool bias = false;                ///< Whether GAT and GCN add one.

  /// Whether the model is one of the cures.
  bool is_cured() const { return model == "gcnii" || model == "pairnorm" || model == "residual"; }
};

/// Appends the activation called `name`. Throws if there is none.
template <Real T>
void add_activation(Model<T>& model, const std::string& name) {
  const auto* const leak = std::ranges::find(leaks, name, [](auto entry) { return entry.first; });
  if (leak != leaks.end()) {
    model.add(LeakyRelu{leak->second});
  } else if (name == "relu") {
    model.add(Relu{});
  } else if (name == "gelu") {
    model.add(Gelu{});
  } else if (name == "elu") {
    model.add(Elu{});
  } else if (name == "tanh") {
    model.add(Tanh{});
  } else {
    throw Error(fmt::format("there is no activation '{}'", name));
  }
}

/// The layers that are measured: all but the classifier.
template <Real T>
Model<T> make_body(const Network& network, Index features) {
  Model<T> model(features);
  if (network.model == "gcnii") {
    add_activation(model.add(Linear{.width = network.width}), network.activation);
  }
  for (Index layer = 1; layer <= network.layers; ++layer) {
    if (network.model == "gcnii") {
      model.add(Gcn2{.theta = 0.5, .layer = layer});
    } else if (network.model == "gcn") {
      model.add(Gcn{.width = network.width,
                    .bias = network.bias,
                    .normalization = Normalization::random_walk});
    } else {
      model.add(Gat{.width = network.width, .bias = network.bias});
    }
    if (network.model == "pairnorm") {
      model.add(PairNorm{});
    }
    add_activation(model, network.activation);
    if (network.model == "residual" && layer > 1) {
      model.add(Skip{.span = 2});
    }
  }
  return model;
}

}  // namespace graphonet::examples::oversmoothing
