#pragma once

#include <graphonet/nn/detail/as_kernel.hpp>
#include <graphonet/ops/dropout.hpp>

namespace graphonet {

/// In training, sets each entry to 0 with probability `rate` and divides the others by 1 − rate.
/// Otherwise it changes nothing.
struct Dropout {
  double rate = 0.5;  ///< From 0 to 1, rounded to a multiple of 2⁻¹⁶.

  /// See `Layer`.
  LayerInfo describe(Index width) const {
    detail::require_rate("Dropout", rate);
    return {.type = "Dropout",
            .width = width,
            .backward_reads_input = false,
            .backward_reads_output = false,
            .elementwise = true,
            .keeps_zeros = true};
  }

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& /*builder*/, const Value<T>& x) const {
    return dropout(x, rate);
  }

  /// For a `Layer` of your own that wraps this one, as is `backward`.
  template <Real T>
  void forward(const Pass<T>& pass) const {
    detail::as_kernel(*this, pass).forward(pass);
  }
  /// See `forward`.
  template <Real T>
  void backward(const Pass<T>& pass) const {
    detail::as_kernel(*this, pass).backward(pass);
  }
  /// Whether all settings are equal.
  friend bool operator==(const Dropout&, const Dropout&) = default;
};

template <>
inline constexpr bool detail::is_composed<Dropout> = true;

}  // namespace graphonet
