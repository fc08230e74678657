#pragma once

#include <graphonet/nn/builder.hpp>
#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/gather.hpp>
#include <graphonet/ops/reduce.hpp>
#include <utility>

namespace graphonet {

/// The logit x_iᵀ·x_j for each pair (i, j) of `Domain::pairs()` (Kipf and Welling, "Variational
/// Graph Auto-Encoders", 2016). It has no parameters.
struct LinkDot {
  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) const {
    const Value<T> source = at_source(x, Domain::pairs());
    return row_dot(source, at_target(x, Domain::pairs()));
  }
};

/// f(x_i ∘ x_j) for each pair (i, j) of `Domain::pairs()`, as in `LinkScore(Mlp{64, 1})` (Hu and
/// others, "Open Graph Benchmark", 2020). The parameters of f are named within `score`.
template <class F>
class LinkScore {
 public:
  /// `score` is f, a layer that takes each row alone.
  explicit LinkScore(F score) : score_(std::move(score)) {}

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const Value<T> source = at_source(x, Domain::pairs());
    return builder.apply("score", score_, source * at_target(x, Domain::pairs()));
  }

 private:
  F score_;
};

}  // namespace graphonet
