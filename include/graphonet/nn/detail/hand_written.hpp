#pragma once

#include <algorithm>
#include <graphonet/nn/layer.hpp>
#include <memory>
#include <string>
#include <utility>

// Code that a model's user wrote, as the kernels of the operations that stand for it.
namespace graphonet::detail {

/// A `Layer`, as the kernel of "layer", "layer_gradient" and "layer_result".
template <Real T, class L>
class LayerCode final : public HandWrittenCode<T> {
 public:
  LayerCode(L layer, std::string type) : layer_(std::move(layer)), type_(std::move(type)) {}

  void compute(const Call<T>& call) const override {
    const Record& record = *call.record;
    if (record.kind == "layer") {
      layer_.forward(Pass<T>(call, type_));
      return;
    }
    Slots<T>& gradients = gradients_of(call);
    if (record.kind == "layer_result") {
      View<T> y = call.whole_output();
      std::copy_n(gradients[record.count].data(), y.size(), y.data());
      return;
    }
    for (Index k = 1; k < call.input_count() - 2; ++k) {
      const Index size = call.whole_input(k).size();
      std::fill_n(ensure_size(gradients[k], size), size, T{0});
    }
    layer_.backward(Pass<T>(call, type_));
  }

 private:
  L layer_;
  std::string type_;
};

/// An `Activation`, as the kernel of "function" and "function_gradient".
template <Real T, class A>
class ActivationCode final : public HandWrittenCode<T> {
 public:
  explicit ActivationCode(A activation) : activation_(std::move(activation)) {}

  void compute(const Call<T>& call) const override {
    const Index size = call.rows * call.width();
    const auto input = [&](Index k) { return ConstArray<T>(call.input(k).data, size); };
    Array<T> out(call.output(), size);
    if (call.record->kind == "function") {
      out = activation_.value(input(0));
    } else {
      out = input(2) * activation_.slope(input(0), input(1));
    }
  }

 private:
  A activation_;
};

}  // namespace graphonet::detail
