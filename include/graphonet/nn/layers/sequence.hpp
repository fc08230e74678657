#pragma once

#include <graphonet/nn/builder.hpp>
#include <tuple>
#include <utility>

namespace graphonet {
namespace detail {

template <Real T, class... Layers>
Value<T> apply_in_turn(Builder<T>& builder, const std::tuple<Layers...>& layers, Value<T> x) {
  std::apply([&](const auto&... layer) { ((x = builder.apply(layer, x)), ...); }, layers);
  return x;
}

}  // namespace detail

/// The given layers in turn, as one layer: `Sequence(Linear{.width = 64}, LayerNorm{}, Silu{})`.
/// Their parameters are numbered as by `Builder::apply`.
template <class First, class... Rest>
class Sequence {
 public:
  /// The layers, of any kind.
  explicit Sequence(First first, Rest... rest) : layers_(std::move(first), std::move(rest)...) {}

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    return detail::apply_in_turn(builder, layers_, x);
  }

 private:
  std::tuple<First, Rest...> layers_;
};

/// A layer with the parameters of an earlier one: `Tied(0, Gcn{.width = 16})`. It throws, when it
/// is added, unless that has parameters of the same names and shapes.
template <class L>
class Tied {
 public:
  /// `layer`, with the parameters of the model's layer number `earlier`.
  Tied(Index earlier, L layer) : earlier_(earlier), layer_(std::move(layer)) {}

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    return builder.apply_tied(earlier_, layer_, x);
  }

 private:
  Index earlier_;
  L layer_;
};

}  // namespace graphonet
