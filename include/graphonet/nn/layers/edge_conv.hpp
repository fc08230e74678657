#pragma once

#include <graphonet/nn/builder.hpp>
#include <graphonet/ops/aggregate.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/gather.hpp>
#include <utility>

namespace graphonet {

/// y_i = agg_j f([x_i, x_j − x_i]) over the edges j → i (Wang, Sun, Liu, Sarma, Bronstein and
/// Solomon, "Dynamic Graph CNN for Learning on Point Clouds", 2019), as in `EdgeConv(Mlp{64, 64})`.
/// The parameters of f are named within `message`. With a mean, it has a limit on a graphon.
template <class F>
class EdgeConv {
 public:
  /// `message` is f, a layer that takes each row alone.
  explicit EdgeConv(F message, Aggregation aggregation = Aggregation::max)
      : message_(std::move(message)), aggregation_(aggregation) {}

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const Value<T> here = at_target(x);
    const Value<T> joined = concat(here, at_source(x) - here);
    return aggregate(builder.apply("message", message_, joined), aggregation_);
  }

 private:
  F message_;
  Aggregation aggregation_;
};

}  // namespace graphonet
