#pragma once

#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/layers/sequence.hpp>
#include <graphonet/nn/model.hpp>
#include <graphonet/ops/arithmetic.hpp>
#include <tuple>
#include <utility>

namespace graphonet {

/// Adds to its input the input of the layer `span` places before it, which must be as wide.
/// Within a `Sequence`, each layer of that has a place. `Residual` counts the places for you.
struct Skip {
  Index span = 1;  ///< The number of layers that the connection passes over; at least 1.

  /// See `ComposedLayer`.
  LayerInfo describe(Index width) const {
    detail::require_positive("Skip", "span", span);
    return {.type = "Skip", .width = width, .elementwise = true};
  }

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    describe(x.width());
    detail::LayerTrace<T>& trace = detail::trace_of(builder);
    const Index first = trace.chain_length() - span;
    detail::require(first >= 0, "Skip at layer ", trace.model().depth(),
                    " reads the input of layer ", first, ", which does not come before it");
    return build(builder, x, trace.chain_input(first));
  }
  /// The same with the `earlier` signal given.
  template <Real T>
  static Value<T> build(Builder<T>& builder, const Value<T>& x, const Value<T>& earlier) {
    detail::require_second_input(builder, "Skip", x, earlier);
    return x + earlier;
  }
};

/// Y = X + f(X), where f is the given layers in turn and keeps the width:
/// `model.add(Residual(GraphFilter{.width = 32}, Relu{}))`. They join the model one by one,
/// followed by a `Skip`. For an f that changes the width there is `ProjectedResidual`.
template <class First, class... Rest>
class Residual {
 public:
  /// The layers of f, which may be combinators too.
  explicit Residual(First first, Rest... rest) : layers_(std::move(first), std::move(rest)...) {}

  /// See `Combinator`.
  template <Real T>
  void add_to(Model<T>& model) const {
    const Index before = model.depth();
    std::apply([&](const auto&... layer) { (model.add(layer), ...); }, layers_);
    model.add(Skip{.span = model.depth() - before});
  }

  /// For use within another layer: see `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const Value<T> y = detail::apply_in_turn(builder, layers_, x);
    detail::require(y.width() == x.width(), "Residual joins the ", x.width(),
                    " features that enter it with the ", y.width(), " that leave its layers");
    return x + y;
  }

 private:
  std::tuple<First, Rest...> layers_;
};

/// `Residual(Residual(...))` is two connections, not a copy of one.
template <class First, class... Rest>
Residual(Residual<First, Rest...>) -> Residual<Residual<First, Rest...>>;

/// Y = X·W + f(X), where f is the given layers in turn and may change the width (He, Zhang, Ren and
/// Sun, "Deep Residual Learning for Image Recognition", 2016). It is one layer of a model.
/// Parameters: those of f, numbered as by `Builder::apply`, and `projection.weight` (W).
template <class First, class... Rest>
class ProjectedResidual {
 public:
  /// The layers of f.
  explicit ProjectedResidual(First first, Rest... rest)
      : layers_(std::move(first), std::move(rest)...) {}

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    const Value<T> y = detail::apply_in_turn(builder, layers_, x);
    return y + builder.apply("projection", Linear{.width = y.width(), .bias = false}, x);
  }

 private:
  std::tuple<First, Rest...> layers_;
};

/// As for `Residual`.
template <class First, class... Rest>
ProjectedResidual(ProjectedResidual<First, Rest...>)
    -> ProjectedResidual<ProjectedResidual<First, Rest...>>;

}  // namespace graphonet
