#pragma once

#include <graphonet/nn/layer.hpp>

namespace graphonet::test {

/// Y = X less its mean row. It is hand-written, so the library cannot see that it combines rows.
struct Center {
  static LayerInfo describe(Index width) { return {.type = "Center", .width = width}; }
  static void forward(const Pass<double>& pass) {
    pass.output() = pass.input().rowwise() - pass.input().colwise().mean();
  }
  static void backward(const Pass<double>& pass) {
    const ConstView<double> dy = pass.output_gradient();
    pass.input_gradient() = dy.rowwise() - dy.colwise().mean();
  }
};

}  // namespace graphonet::test
