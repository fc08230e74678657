#pragma once

#include <concepts>
#include <graphonet/nn/detail/fields.hpp>
#include <graphonet/nn/detail/kernel_steps.hpp>
#include <graphonet/nn/layer_info.hpp>
#include <graphonet/nn/pass.hpp>
#include <utility>

namespace graphonet {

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

namespace detail {

template <Real T>
class AnyLayer {
 public:
  virtual ~AnyLayer() = default;
  virtual bool is_activation() const = 0;
  virtual void forward(const Pass<T>& pass) const = 0;
  virtual void backward(const Pass<T>& pass) const = 0;
};

template <Real T, class L>
class HeldLayer final : public AnyLayer<T> {
 public:
  explicit HeldLayer(L layer) : layer_(std::move(layer)) {}

  const L& layer() const { return layer_; }
  bool is_activation() const override { return !Layer<L, T>; }

  void forward(const Pass<T>& pass) const override {
    if constexpr (Layer<L, T>) {
      layer_.forward(pass);
    } else {
      for_entries(
          2, [&](Array<T> y, ConstArray<T> x) { y = layer_.value(x); }, pass.output(),
          pass.input());
    }
  }

  void backward(const Pass<T>& pass) const override {
    if constexpr (Layer<L, T>) {
      layer_.backward(pass);
    } else {
      const auto chain = [&](Array<T> dx, ConstArray<T> dy, ConstArray<T> x, ConstArray<T> y) {
        dx = dy * layer_.slope(x, y);
      };
      for_entries(2, chain, pass.input_gradient(), pass.output_gradient(), pass.input(),
                  const_view(pass.output()));
    }
  }

 private:
  L layer_;
};

}  // namespace detail
}  // namespace graphonet
