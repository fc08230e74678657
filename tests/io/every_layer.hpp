#pragma once

#include <graphonet/io/layer_table.hpp>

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
