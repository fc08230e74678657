#pragma once

#include <cmath>
#include <graphonet/nn/builder.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/ops/aggregate.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/embed.hpp>
#include <graphonet/ops/gather.hpp>
#include <graphonet/ops/reduce.hpp>
#include <vector>

namespace graphonet {

/// The relational convolution (Schlichtkrull, Kipf, Bloem, van den Berg, Titov and Welling, 2018):
/// y_i = x_i·R + b + Σ_r agg_j(x_j)·W_r, over the edges j → i of the type r. The model's one edge
/// feature is that type, from 0. With `bases`, W_r = Σ_k c_rk·V_k, so that many types share a few
/// matrices. A pass takes time for each edge times the number of matrices, and throws on a type out
/// of range if there are bases.
///
/// Parameters: `weight` (inputs × (matrices · width), with each W_r or V_k side by side),
/// `coefficients` (c, types × bases), and as in `Linear` `root.weight` and `root.bias`.
struct Rgcn {
  Index width = 0;                              ///< The number of output features; at least 1.
  Index types = 0;                              ///< At least 1.
  Index bases = 0;                              ///< 0 gives each type a matrix of its own.
  Aggregation aggregation = Aggregation::mean;  ///< The mean or the sum, within each type.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    detail::require_positive("Rgcn", "width", width);
    detail::require_positive("Rgcn", "types", types);
    const bool averages = aggregation == Aggregation::mean;
    const Value<T> type = builder.edge_features();
    detail::require(
        bases >= 0 && (averages || aggregation == Aggregation::sum) && type.width() == 1,
        "Rgcn needs bases that are not negative, a mean or a sum, and one edge feature");
    const Index matrices = bases > 0 ? bases : types;
    const auto glorot = [](Index rows, Index cols) {
      return std::sqrt(6.0 / static_cast<double>(rows + cols));
    };
    const Value<T> weight =
        builder.parameter({"weight", x.width(), matrices * width, glorot(x.width(), width)});
    Value<T> shares = bases > 0 && !averages ? Value<T>() : one_hot(type);
    if (averages) {
      shares = shares / at_target(maximum(aggregate(shares, Aggregation::sum), 1));
    }
    if (bases > 0) {
      const Value<T> coefficients =
          builder.parameter({"coefficients", types, bases, glorot(types, bases)});
      const Value<T> own = embed(type, coefficients, {types});
      shares = averages ? own * reduce_features(shares, Aggregation::sum) : own;
    }
    const Value<T> heard =
        aggregate(scale_heads(at_source(linear(x, weight)), shares), Aggregation::sum);
    return reduce_heads(heard, Aggregation::sum, matrices) +
           builder.apply("root", Linear{.width = width}, x);
  }

 private:
  template <Real T>
  Value<T> one_hot(const Value<T>& type) const {
    std::vector<Value<T>> columns(types);
    for (Index r = 0; r < types; ++r) {
      columns[r] = type - static_cast<double>(r);
    }
    return maximum(1 - abs(concat(columns)), 0);
  }
};

}  // namespace graphonet
