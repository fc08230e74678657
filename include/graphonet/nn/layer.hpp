#pragma once

#include <concepts>
#include <graphonet/nn/detail/fields.hpp>
#include <graphonet/nn/layer_info.hpp>
#include <graphonet/nn/pass.hpp>

namespace graphonet {

namespace detail {

template <Real T>
using Array = Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>>;
template <Real T>
using ConstArray = Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>>;

}  // namespace detail

/// A layer with a hand-written backward pass, which is for tuned kernels: a `ComposedLayer` needs
/// none. It is a description, which holds no parameters and never changes:
///
///     LayerInfo describe(Index input_width) const;
///     void forward(const Pass<T>& pass) const;   // fills pass.output()
///     void backward(const Pass<T>& pass) const;  // fills pass.gradient(i), pass.input_gradient()
///
/// A layer that also reads an earlier signal of its input's width says which, with the `Builder`:
///
///     auto second_input(auto& builder, auto x) const;  // such as builder.layer_output(0)
template <class L, class T>
concept Layer = requires(const L& layer, const Pass<T>& pass) {
  { layer.describe(Index{}) } -> std::same_as<LayerInfo>;
  layer.forward(pass);
  layer.backward(pass);
};

/// The short way to write a layer y = σ(x). Beside `describe` it has two members on Eigen arrays:
///
///     auto value(const auto& x) const;                 // σ(x)
///     auto slope(const auto& x, const auto& y) const;  // σ′(x), where y = σ(x)
template <class A, class T>
concept Activation = requires(const A& activation, const detail::ConstArray<T>& x) {
  { activation.describe(Index{}) } -> std::same_as<LayerInfo>;
  activation.value(x);
  activation.slope(x, x);
};

}  // namespace graphonet
