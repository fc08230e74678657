#pragma once

#include <graphonet/nn/builder.hpp>
#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/reduce.hpp>

namespace graphonet {

/// eˣ/Σ eˣ over the features of each row (Bridle, "Probabilistic Interpretation of Feedforward
/// Classification Network Outputs", 1990). `CrossEntropy` takes the scores before it.
struct Softmax {
  /// See `ComposedLayer`.
  template <Real T>
  static Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) {
    const Value<T> powers = exp(x - reduce_features(x, Aggregation::max));
    return powers / reduce_features(powers, Aggregation::sum);
  }
};

}  // namespace graphonet
