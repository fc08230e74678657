#pragma once

#include <cmath>
#include <graphonet/nn/layer.hpp>

namespace graphonet {

/// Y = X·W + b at each node. Parameters: `weight` (inputs × width) and `bias` (1 × width), both
/// drawn from ±1/√inputs.
struct Linear {
  Index width = 0;   ///< The number of output features; at least 1.
  bool bias = true;  ///< Whether there is a b.

  /// See `Layer`.
  LayerInfo describe(Index input_width) const {
    const double spread = 1 / std::sqrt(static_cast<double>(input_width));
    LayerInfo info{.type = "Linear",
                   .width = width,
                   .parameters = {{"weight", input_width, width, spread}},
                   .backward_reads_output = false};
    if (bias) {
      info.parameters.push_back({"bias", 1, width, spread});
    }
    return info;
  }

  /// See `Layer`.
  template <Real T>
  void forward(const Pass<T>& pass) const {
    detail::mix_input(pass, pass.parameter(0).data(), pass.output(),
                      bias ? pass.parameter(1).data() : nullptr);
  }

  /// See `Layer`.
  template <Real T>
  void backward(const Pass<T>& pass) const {
    detail::mix_input_gradient(pass, {pass.output_gradient()}, pass.gradient(0).data());
    detail::unmix_input(pass, {pass.output_gradient()}, pass.parameter(0).data());
    if (bias) {
      detail::bias_gradient(pass, 1);
    }
  }
};

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldLayer, Linear)
