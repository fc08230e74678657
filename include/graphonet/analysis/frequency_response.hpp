#pragma once

#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/model.hpp>
#include <string>

namespace graphonet {
namespace detail {

/// The taps of a `GraphFilter`, 1 for a `Linear`, and 0 for any other layer.
template <Real T>
Index taps_of(const Model<T>& model, Index layer) {
  if (const auto* filter = model.template layer_as<GraphFilter>(layer)) {
    return filter->taps;
  }
  return model.template layer_as<Linear>(layer) != nullptr ? 1 : 0;
}

}  // namespace detail

/// h(λ) = Σ_k λᵏ·H_k, inputs × outputs, for layer number `layer`: but for its bias, the layer
/// multiplies the Fourier coefficients at the eigenvalue λ by this. Throws unless the layer is a
/// `GraphFilter` or a `Linear`, and if `parameters` has the wrong length.
template <Real T>
Matrix<double> frequency_response(const Model<T>& model, const Vector<T>& parameters, Index layer,
                                  double lambda) {
  const Index taps = detail::taps_of(model, layer);
  detail::require(taps > 0, "layer ", layer, " is a ", model.layers()[layer].type,
                  "; only a GraphFilter or a Linear has a frequency response");
  const ConstView<T> weight = model.parameter(parameters, std::to_string(layer) + ".weight");
  const Index inputs = weight.rows() / taps;
  Matrix<double> response = Matrix<double>::Zero(inputs, weight.cols());
  for (Index k = taps - 1; k >= 0; --k) {
    response = lambda * response + weight.middleRows(k * inputs, inputs).template cast<double>();
  }
  return response;
}

}  // namespace graphonet
