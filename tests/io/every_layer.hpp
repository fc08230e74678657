#pragma once

#include <graphonet/io/detail/model_files/layer_table.hpp>

namespace graphonet::test {

/// The layers of format version 1, with every field away from its default somewhere.
template <Real T>
Model<T> every_layer() {
  const Convention convention{.unweighted = true,
                              .loops = SelfLoops::added,
                              .loop_weight = 0.1,
                              .normalization = Normalization::random_walk,
                              .out_degree = true};
  Model<T> model(3);
  model.add(GraphFilter{.width = 4, .taps = 2, .bias = false, .convention = convention});
  model.add(Residual(LeakyRelu{.negative_slope = 0.3}, Dropout{.rate = 0.25}, Linear{.width = 4}));
  const auto walk = Normalization::random_walk;
  const auto given = SelfLoops::as_given;
  model.add(Chebyshev{4, 2, false, walk, 3.0}).add(Gcn{4, false, walk, SelfLoops::removed, 2});
  model.add(Gcn2{0.3, 0.5, 2, false, walk, given, 1}).add(DropEdge{0.1});
  model.add(Appnp{2, 0.6, 0.2, walk, given}).add(PairNorm{2, true, 0.01});
  model.add(Gat{3, 2, false, 0.1, 0.3, given, true, false});
  model.add(GatV2{3, 2, false, 0.1, 0.3, given, true, false, true});
  model.add(Sage{4, Aggregation::max, false, true, true, false});
  model.add(LayerNorm{NormScope::graph, 0.01, false, false});
  model.add(Elu{.alpha = 0.7}).add(Gelu{}).add(Tanh{}).add(Sigmoid{}).add(Relu{});
  return model.add(Linear{.width = 2, .bias = false});
}

/// A layer that files do not know: Y = X times a learnt number.
struct Gain {
  static LayerInfo describe(Index width) {
    return {.type = "Gain", .width = width, .parameters = {{"gain", 1, 1, 1}}};
  }
  static void forward(const Pass<float>& pass) {
    pass.output() = pass.input() * pass.parameter(0)(0, 0);
  }
  static void backward(const Pass<float>& pass) {
    pass.gradient(0)(0, 0) = pass.input().cwiseProduct(pass.output_gradient()).sum();
    if (pass.needs_input_gradient()) {
      pass.input_gradient() = pass.output_gradient() * pass.parameter(0)(0, 0);
    }
  }
};

}  // namespace graphonet::test
