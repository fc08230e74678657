#pragma once

#include <graphonet/nn/pass.hpp>
#include <graphonet/ops/detail/signal_product.hpp>

// The steps that the library's hand-written layers are made of: threaded, free of allocation, and
// alike for a dense and a sparse input X.
namespace graphonet::detail {

template <Real T>
Buffer<T>& kernel_scratch(const Pass<T>& pass) {
  return step_of(pass).kernel_scratch();
}

template <Real T>
bool has_sparse_input(const Pass<T>& pass) {
  return step_of(pass).signal(0).pattern != nullptr;
}

/// The graph under the convention of the pass's layer.
template <Real T>
DerivedGraph<T>& graph_of(const Pass<T>& pass) {
  return step_of(pass).graph();
}

/// A signal as nodes × (batch · features).
template <Real T, class Signal>
Signal by_node(const Pass<T>& pass, Signal signal) {
  return {signal.data(), pass.nodes(), pass.batch() * signal.cols()};
}

/// out = X·W + b, or with `accumulate` out += that.
template <Real T>
void linear_output(const Pass<T>& pass, const T* weight, View<T> out, const T* bias = nullptr,
                   bool accumulate = false) {
  multiply_input(step_of(pass), weight, out, bias, accumulate);
}

/// dW_k = Xᵀ·dY_k, end to end at `out`.
template <Real T>
void linear_weight_gradient(const Pass<T>& pass, const Stack<T>& dy, T* out) {
  weight_gradient(step_of(pass), dy, out);
}

/// dX = Σ_k dY_k·W_kᵀ, if it is needed; or with `accumulate` dX += that.
template <Real T>
void linear_input_gradient(const Pass<T>& pass, const Stack<T>& dy, const T* weights,
                           bool accumulate = false) {
  if (pass.needs_input_gradient()) {
    multiply(dy, weights, pass.input_gradient(), kernel_scratch(pass),
             {.transpose = true, .accumulate = accumulate});
  }
}

/// Fills the gradient of parameter `which`, a bias that was added to every row of the output.
template <Real T>
void bias_gradient(const Pass<T>& pass, Index which) {
  sum_rows(pass.output_gradient(), pass.gradient(which).data(), kernel_scratch(pass));
}

}  // namespace graphonet::detail
