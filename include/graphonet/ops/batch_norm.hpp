#pragma once

#include <graphonet/ops/value.hpp>

namespace graphonet {

/// What `batch_norm` needs beside its input. Each value is one row, as wide as that.
template <Real T>
struct BatchNormInputs {
  Value<T> running_mean{};      ///< A parameter that is not trained.
  Value<T> running_variance{};  ///< Another.
  Value<T> weight{};            ///< It may be empty.
  Value<T> bias{};              ///< It may be empty, and needs a weight.
  double epsilon = 1e-5;        ///< Positive.
  double momentum = 0.1;        ///< How far the running values move in one step; from 0 to 1.
};

/// (x − mean)/√(variance + epsilon) ∘ weight + bias, feature by feature. In training, the mean and
/// variance are those of all rows of x but dropped edges, with a quadrature's weights, and the
/// running ones move towards them if there were at least two. Otherwise the running ones serve.
template <Real T>
Value<T> batch_norm(const Value<T>& x, const BatchNormInputs<T>& with) {
  detail::require(with.weight || !with.bias, "batch_norm has a bias, but no weight");
  return detail::record<"batch_norm", 3>(
      {&x, &with.running_mean, &with.running_variance, &with.weight, &with.bias},
      {.a = with.epsilon, .b = with.momentum});
}

}  // namespace graphonet
